"""What one concern's words say about the customer's items, and how plainly they say it."""

import itertools
import re
from collections.abc import Collection, Sequence

from ....gates import Concern
from ....shop import Line, Order
from . import cues
from .clauses import BREAK, sentences
from .details import misspelt, order_numbers, possible_things, stems
from .numbers import real_numbers

_ASIDE = re.compile(r"(?i)[.!?;](?:\s+|$)|\b(?:because|since|as it|so that|which|although|though|while|once|until)\b")
_SPARED = re.compile(
    r"\b(?:not|except|keep(?:ing)?|(?:everything|all)(?: \w+){0,3},? but|other than|"
    r"(?:apart|aside) from|minus|besides|excluding|without|leave out|love|"
    r"(?<!'d )(?<!would )like)(?: for)? (?:the|my) "
    r"[\w ]+?(?=[,.;]|$| and | but )|(?:the|my) \w+ (?:is|are) (?:really |very )?(?:fine|great|ok|good|perfect|lovely|nice)"
)
# What goes on with a list of items, and says nothing of its own.
_LISTED = re.compile(
    r"(?i)\W*(?:(?:and|also|plus)\W*)*(?:(?:(?:the|my|an?) )?(?:(?!(?:is|are|was|not|i)\b)\w+ ?){1,2}"
    r"(?:too|as well|please|(?:from|in|on) order \S+)?)?\W*"
)
_COUNTS = "one two three four five six seven eight nine ten eleven twelve".split()
_IN_A_LIST = stems(
    f"and also plus the my a an too as well please both back from order thanks pair of {' '.join(_COUNTS)}"
)
_IN_AN_ANSWER = stems("it is that one just only all everything of them yes ok number")
_CORRECTION = re.compile(r"(?i)\b(?:i meant?|typo|never ?mind)\b")
_UNDECIDED = re.compile(rf"{_CORRECTION.pattern}|\b(?:or|one of|either)\b")
ACCESSORY = (
    r"(?:case|cover|bag|sleeve|stand|charger|cable|cord|lid|jar|jug|blade|filter|strap|shade|bulb|cushion|part|"
    r"accessor|attachment|warranty|batter)"
)
_COLOUR = r"(?:black|white|red|green|blue|yellow|pink|purple|orange|brown|gr[ae]y|silver|gold)"
_DEALT_WITH = re.compile(
    r"\b(?:return\w*|exchang\w+|swap|cancel|refund|bought|ordered|purchased|where (?:is|are)|track|twice for|status of) "
    r"((?:the|my|this|these|those|an?|some) \w+)"
)
_RETURNS_ONE_OF_TWO = re.compile(r"\breturn (?:the |my |these |some )?\w+(?= (?:that|which|i|from|and)\b)")


class Said:
    def __init__(self, concern: Concern, orders: Collection[Order]) -> None:
        self.concern, self._orders = concern, orders
        self._names = {
            word for order in orders for line in order.lines for word in re.findall(r"[a-z]+", line.name.lower())
        }
        self._slips = misspelt(cues.plain(" ".join(concern.messages)), self._names)
        self.words = self.spelled(cues.plain(". ".join(concern.quotes)))
        self.whole_message = cues.plain(concern.messages[-1])
        self.latest = self.spelled(self._not_about_other_concerns())

    @property
    def is_undecided(self) -> bool:
        return bool(_UNDECIDED.search(self.latest))

    @property
    def answers_in_passing(self) -> bool:
        """Asked which item, they said more than its name: "I gave the scarf away"."""
        words = stems(re.sub(r"\d+", "", self.latest)) - _IN_A_LIST - _IN_AN_ANSWER - stems(" ".join(self._names))
        return len(self.concern.messages) > 1 and bool(words) and not self._has_cue(self.latest)

    def apart_from(self, others: Sequence[Line]) -> tuple[str, str]:
        """The concern's clauses that name none of these items, and those that do."""
        heads = {word for line in others for word in head(line)}
        parts = [part for piece in _ASIDE.split(self.words) for part in BREAK.split(piece)]
        theirs = [part for part in parts if heads & stems(part)]
        return ", ".join(part for part in parts if part not in theirs), ", ".join(theirs)

    @property
    def opening_quotes(self) -> list[str]:
        """Those from the message that raised the concern, and not from a follow-up."""
        first, *later = self.concern.messages
        answers = set(later) - {self.concern.quotes[0]}
        return [quote for quote in self.concern.quotes if stems(quote) <= stems(first) and quote not in answers]

    @property
    def names_another_item(self) -> bool:
        """Plainly enough to tell the customer that it was not found."""
        return any(map(self.strange_things, _DEALT_WITH.findall(self.words)))

    def order_numbers(self, text: str) -> list[str]:
        return order_numbers(text, self._orders)

    def spelled(self, text: str) -> str:
        """With the names of the customer's items put right."""
        return re.sub(r"[A-Za-z]+", lambda word: self._slips.get(word[0].lower(), (word[0], True))[0], text)

    def strange_things(self, text: str) -> set[str]:
        """What the text may name that is in none of the customer's orders."""
        known = stems(" ".join(self._names))
        for written in real_numbers(text, self._orders):
            text = text.replace(written, "0")
        return {word for word in possible_things(self.spelled(cues.plain(text))) if not stems(word) <= known}

    def spares(self, line: Line) -> bool:
        """Somewhere in the message, they say that they are keeping it."""
        return any(head(line) & stems(words) for words in _SPARED.findall(self.spelled(self.whole_message)))

    def mentioned(self, order: Order) -> list[Line]:
        """The lines that the message names in any way, and that no other concern accounts for."""
        return [line for line in order.lines if head(line) & stems(self.latest)]

    def direct_request(self) -> str:
        """The clauses that make the request, each with the list of items that it begins."""
        kept = []
        for piece in self._pieces():
            listing = False
            for clause in BREAK.split(piece):
                listing = self._has_cue(clause) or (listing and bool(_LISTED.fullmatch(clause)))
                if listing:
                    kept.append(clause.strip())
        return ", ".join(kept)

    def most_telling_first(self, *, direct: bool = True) -> list[str]:
        """Follow-ups, newest first; then the words that make the request; then what was said around them."""
        opening, pieces = self.opening_quotes, self._pieces()
        request = ". ".join(filter(self._has_cue, pieces))
        numbered = [piece for piece in pieces if self.order_numbers(piece)]
        follow_ups = [self.spelled(quote) for quote in reversed(self.concern.quotes) if quote not in opening]
        closest = [self.direct_request()] if direct else []
        return [*follow_ups, *closest, request, *numbered, ". ".join(pieces)]

    def may_be_another(self, lines: Sequence[Line], text: str) -> bool:
        """A "blender lid", a "floor lamp" or "books" is only close to what they bought."""
        words, request = cues.plain(text), next(filter(None, self.most_telling_first(direct=False)), "")
        # "Return the jeans. They came with the blender" names the blender only in passing.
        if self.strange_things(request) and not any(head(line) & stems(request) for line in lines):
            return True
        for line in lines:
            if any(stems(name) <= stems(line.name) and not plainly for name, plainly in self._slips.values()):
                return True
            noun, own = max(sorted(head(line)), key=len, default=""), stems(f"{line.name} {line.options}")
            if re.search(rf"\b{noun}\w* {ACCESSORY}|\b{ACCESSORY}\w* (?:for|of) (?:my|the) {noun}", words):
                return True
            for before in re.findall(rf"\b([a-z]+) {noun}", words):
                other_colour = line.options and re.fullmatch(_COLOUR, before)
                other_sort = " " in line.name and possible_things(f"the {before}")
                if (other_colour or other_sort) and not stems(before) <= own:
                    return True
        # "Return the jeans that came with the blender."
        return bool(self.strange_things(" ".join(_RETURNS_ONE_OF_TWO.findall(words))))

    def _not_about_other_concerns(self) -> str:
        """This concern's share of the last message, and any correction in it, wherever the split put that."""
        last = self.concern.messages[-1]
        follow_ups = [quote for quote in self.concern.quotes if quote not in self.opening_quotes]
        own = [quote for quote in follow_ups or self.concern.quotes if stems(quote) <= stems(last)]
        return cues.plain(". ".join((*own, *filter(_CORRECTION.search, sentences(last)))))

    def _pieces(self) -> list[str]:
        return [piece for quote in self.opening_quotes for piece in _ASIDE.split(self.spelled(quote))]

    def _has_cue(self, text: str) -> bool:
        return any(kind == self.concern.kind and cue.search(cues.plain(text)) for kind, cue in cues.CUES)


def named_lines(order: Order, text: str) -> list[Line]:
    """Lines named in the text, leaving out any that the customer says they are keeping."""
    said = stems(_SPARED.sub(" ", " ".join(text.lower().split())))
    exact = [line for line in order.lines if stems(line.name) <= said]
    return exact or [line for line in order.lines if head(line) & said]


def count_meant(line: Line, text: str, held: int) -> int | None:
    """How many of an item the text speaks of, if it says."""
    noun = max(sorted(head(line)), key=len, default="")
    count = rf"(?<![\w#$.,/-])(\d{{1,4}}|{'|'.join(_COUNTS)}|both|all|another|an?(?= (?:pair|set|{re.escape(noun)})))"
    filler = r"(?: ?[x\u00d7])?(?: (?:more|pairs?|sets?|units?|out|of|the|my|those|these)\b)*(?: [a-z0-9]+){0,2}?"
    asking = r"(?:^|\b(?:return|back|exchange|swap|change) )(?:(?:just|only) )?"
    unnamed = rf"{asking}{count}(?: more| pairs?)?(?: of (?:them|these|those)| please|\W*$)"
    words = cues.plain(text)
    found = re.search(rf"{count}{filler} {re.escape(noun)}", words) or re.search(unnamed, words)
    if not found:
        return None
    named = {"both": 2, "all": held, "another": 1, "a": 1, "an": 1} | {word: n for n, word in enumerate(_COUNTS, 1)}
    return named.get(found[1]) or (int(found[1]) if found[1].isdigit() else None)


def head(line: Line) -> set[str]:
    """The word that an item goes by: "lamp" for a desk lamp."""
    return stems(line.name.split(",")[0].rpartition(" ")[2])


def are_listed(lines: Sequence[Line], text: str) -> bool:
    """Several items are all meant only in a bare list: not in "the sweater that came with the scarf"."""
    heads = {word for line in lines for word in head(line)}
    allowed = _IN_A_LIST.union(*(stems(f"{line.name} {line.options}") for line in lines))
    from_first = itertools.dropwhile(lambda word: not stems(word) & heads, re.findall(r"[a-z]+", cues.plain(text)))
    return len(heads) < 2 or all(stems(word) <= allowed for word in from_first)
