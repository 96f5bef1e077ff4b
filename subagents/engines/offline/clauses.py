"""Cuts a message into passages, sentences and clauses, with or without the help of its punctuation."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from . import cues
from .details import on_one_line

_BULLET = re.compile(r"(?m)^[ \t]*(?:[-*]|\d{1,2}[.)])[ \t]+|[\u2022\u00b7\u25aa]")
_NUMBERING = re.compile(r"(?i)(?<!\S)\(?(\d(?=[.)] )|[a-e](?=\) ))[.)] ")
_SENTENCE = re.compile(
    r"(?:[^.!?\n]|(?<=\w)\.(?=[a-z\d])|(?<=\d)\.(?=\w)|(?<=\w)\.(?=\S*@|(?:COM|ORG|NET)\b)|"
    r"(?i:(?<=\b(?:st|no|rd|mr|ms|dr))|(?<=\b(?:ave|apt|mrs)))\.)+[.!?]*"
)
BREAK = re.compile(
    r"(?i)[;,](?!\d)| [-\u2013]+ |\u2014|(?=\b(?:and(?! (?:the|my) \w+ to \d+ )|but|(?<!\bi )(?<!\bi'm )(?<!\bi'd )(?<!you )(?<!to )also|"
    r"plus|then|so(?! (?:high|long|much|far|slow|late|expensive))|because|cause)\b)"
)
_GREETING = r"hi+|hiya|hello|hey|good (?:morning|afternoon|evening)"
_NEW_PASSAGE = re.compile(
    rf"(?i)\W*(?:{_GREETING}|also|additionally|lastly|finally|second(?:ly)?|separately|by the way|one more thing)\b"
)
_ADDS = re.compile(r"(?i)\W*(?:and|also|plus)\b")
_VERB = r"(?:is|are|was|were|do|does|did|has|have|can|could|will|would|should)(?:n'?t)?"
_DID = r"ordered|bought|made|placed|got|received|purchased|requested|asked|returned|used|paid"
_OPENING = re.compile(
    r"(?i)(?<=\w) +(?=(?:"
    + "|".join(
        (
            rf"{_GREETING}|please \w+|there(?:'?s| is| seems)|im",
            rf"i(?! (?:{_DID}|did|also|was looking)\b)|i (?:{_DID}) (?:an?|the|my|some|this|it|\d+)",
            rf"(?:why|where|when|what|how|who)(?: about| happened|'?s| (?:{_VERB}|am|to|many|much|long|soon))",
            rf"{_VERB} (?:i|you|u|ya|there|it)|(?:is|was|has|did|does|will) my",
            r"my (?:(?!there|it |that|which|i |you)\w+ ){1,2}(?:(?:is|are|was|has|does|did)(?:n'?t)?|needs|seems|got)",
            r"(?:show|tell|give|send|help|let) me|(?:need|want) (?:to|help|assistance)|just (?:refund|return|cancel|exchange)",
            r"(?:get|see|check|download|track|contact|find) (?:my|the|an?|order|bills?|support|customer)",
        )
    )
    + r")\b)"
)
_CAPITAL = re.compile(r"(?<=[a-z\d]) +(?=[A-Z][a-z]+ [a-zI])")
# No sentence ends in one of these, and before a capital letter, none in the first lot.
_NEVER_LAST = (
    r"the|my|an?|some|these|those|your|to|of|from|at|with|for|in|on|if|and|but|because|so|or|when|that|what|how"
)
_UNFINISHED = re.compile(rf"(?i)\b(?:{_NEVER_LAST}|this|is|can|do|did|have|(?<!#)\d{{1,4}}|(?-i:[A-Z][a-z]+))$")
_RUNS_ON = re.compile(
    rf"(?i)\b(?:{_NEVER_LAST}|{_VERB}|am|may|must|wont|cant|\w+n't|not|never|i|you|we|"
    r"also|then|whether|where|why|which|who|wh(?:at|ich) \w+(?: address| number)?|as|since|until|before|about|like|just|really|still|"
    r"think|know|sure|said|says|shows|told|see|explain|wanna|double|(?:tell|show|help|let) me|you please|need help|"
    r"long|longer|much|than|no|soon|days|time|item|something)$"
)
_TAKES_AN_OBJECT = re.compile(
    r"(?i)\b(?:updat|chang|edit|fix|correct|return|cancel|track|check|get|receiv|find|download|send)\w*$"
)
_LEAD_IN = re.compile(
    r"(?i)(?:\b(?:i|want|need|would|like|to|was|got|have|been|can|you|please|do|not|don'?t|never|no|a|the|my|they|he|she|guys|will) )*$"
)
_GOVERNS_WHAT_FOLLOWS = re.compile(r"(?i)(?:^\W*return|\b(?:nor|for|of|on|about|than|get|not|if|the|my|an?)) *$")


@dataclass(frozen=True)
class Clause:
    text: str
    kind: str
    cue: re.Pattern[str] | None
    run_up: str
    """The words without a cue that run into it unpunctuated. They may negate it."""
    earlier: str
    """Its sentence, up to here."""
    sentence: str
    place: int
    statement: int
    """Shared by clauses that a comma, "so", "but" or "because" ties together."""
    passage: int
    """A greeting or an "also" starts a new one."""

    @property
    def words(self) -> str:
        return cues.plain(self.text).strip(" ,;-*")

    def in_context(self, *, guess: bool = True) -> str:
        return cues.plain(self.run_up + self.text, guess=guess).strip(" ,;-*")


def sentences(text: str) -> list[str]:
    text = on_one_line(text)
    # Inside a line, "4) " numbers a list only if the list starts. It might close "(flat 4) ".
    if [mark.lower() for mark in _NUMBERING.findall(text)[:2]] in (["1", "2"], ["a", "b"]):
        text = _NUMBERING.sub("\n", text)
    return _SENTENCE.findall(_BULLET.sub("\n", text))


def clauses(text: str, known: cues.Cues) -> Iterator[Clause]:
    """Together they spell each sentence."""
    places, statement, passage = itertools.count(), 0, 0
    for sentence in sentences(text):
        earlier = ""
        for marked in _cut(sentence, [match.start() for match in BREAK.finditer(sentence)]):
            run_up = ""
            for number, piece in enumerate(_cut(marked, _openings(marked))):
                statement += bool(number or not earlier or _ADDS.match(piece))
                passage += bool(_NEW_PASSAGE.match(piece))
                for words, kind, cue in _by_cue(piece, known):
                    yield Clause(words, kind, cue, run_up, earlier, sentence, next(places), statement, passage)
                    earlier, run_up = earlier + words, "" if cue else run_up + words


def _openings(text: str) -> list[int]:
    """Where a new sentence starts, though nothing marks it."""
    places = set()
    for opening, unfinished in ((_OPENING, _RUNS_ON), (_CAPITAL, _UNFINISHED)):
        for at in (match.start() for match in opening.finditer(text)):
            before = text[max(at - 24, 0) : at]
            is_object = _TAKES_AN_OBJECT.search(before) and text[at:].lstrip().startswith("my ")
            if _NEW_PASSAGE.match(text, at) or not (unfinished.search(before) or is_object):
                places.add(at)
    return sorted(places)


def _cut(text: str, places: list[int]) -> list[str]:
    return [text[start:end] for start, end in itertools.pairwise((0, *places, len(text))) if start < end]


def _by_cue(clause: str, known: cues.Cues) -> list[tuple[str, str, re.Pattern[str] | None]]:
    """A clause with cues of two kinds is cut before the second."""
    words = cues.plain(clause).strip(" ,;-*")
    ranked: list[tuple[int, int, str, re.Pattern[str]]] = []
    for kind, cue in known:
        for match in cue.finditer(words):
            if all(match.end() <= start or end <= match.start() for start, end, *_ in ranked):
                ranked.append((*match.span(), kind, cue))
    if not (found := sorted(ranked, key=lambda each: each[0])):
        return [(clause, "", None)]
    for start, _, kind, cue in found[1:]:
        if kind == found[0][2] or cue is cues.REFUND:
            continue
        at = _place_in(clause, len(words[start:].split()))
        lead_in = _LEAD_IN.search(clause, max(at - 60, 0), at)
        head = clause[: lead_in.start()] if lead_in else ""
        neither = re.search(r"(?i)\bor *$", head) and cues.NEGATIVE.search(cues.plain(head))
        if not (neither or _GOVERNS_WHAT_FOLLOWS.search(head)) and found[0][3].search(cues.plain(head).strip(" ,;-*")):
            return [*_by_cue(head, known), *_by_cue(clause[len(head) :], known)]
    # "Refund the double charge" is about the charge, and "a return, not an exchange" about what is not refused.
    wanted = [each for each in ranked if not cues.refuses(words[: each[0]])]
    _, _, kind, cue = (wanted if wanted and not cues.refuses(words[: found[0][0]]) else found)[0]
    return [(clause, kind, cue)]


def _place_in(clause: str, plain_words: int) -> int:
    """Where the clause's last so many plain words start. One typed word can make two."""
    for word in reversed(list(re.finditer(r"\S+", clause.rstrip(" ,;-*")))):
        if (plain_words := plain_words - len(cues.plain(word[0]).split())) <= 0:
            return word.start()
    return 0
