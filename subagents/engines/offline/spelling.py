"""Makes `plain` text: lower case, with contractions written out and slips of the finger put right."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

_KEYWORDS = """return returned refund refunded cancel canceled cancelled canceling cancelling exchange address charged invoice
    invoices receipt loyalty duplicate twice double damaged broken payment delivery delivered shipping tracking order
    update change points representative received arrived arrive replace replacement please status package email phone
    number membership agent human person operator speak where purchase""".split()
# Real words that lie one slip from a keyword.
_NOT_TYPOS = frozenset(
    """broke broker cancer chance chancel charge charger charges charmed charred charted damage damages deliver delivers
    doable doublet doubly humane loyally numbed odder older paints parson peaks persona phoney phony pintos pints point
    pointy prints prone purchased purchaser receive receiver receives shopping sipping skipping slipping sneak snipping spear speck states
    stats statue statues steak tacking tracing trice tricking trucking twine were""".split()
)
# A space that was left out.
_RUN_TOGETHER = re.compile(
    r"(to|my|the|with|i|u|can|would|have|need|want|cancel|cancell?ing|return|change|check|track|find|get|talk|speak|chat|download)"
    r"(to|my|the|with|order|purchase|address|bill|invoice|refund|cancel|return|change|help|need|want|someone|somebody|talk|speak|chat|get|like)"
)
_SPELLED_OUT = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=n)[\u2019;`](?=t\b)|\u2019", "'"),
        (r"\b(?:can'?t|cannot)\b", "can not"),
        (r"\bwon'?t\b", "will not"),
        # A missed negation would turn a refusal into a request.
        (r"\b(?:dno'?t|odn'?t|dotn|dont'|don'?tt|doon'?t|donn'?t|dn'?t|don'?r|donot|dnot)(?!\w)", "do not"),
        (r"\b(?:nto|nott|noot|nt)\b", "not"),
        (r"\b(?:nevr|nver|nevre|neevr|nveer)\b", "never"),
        (r"\b(do|does|did|is|are|was|were|has|have|had|would|should|could|need|must)n'?t\b", r"\1 not"),
        (r"\bi'?m\b", "i am"),
        (r"\bi'?ve\b", "i have"),
        (r"\bi'd\b", "i would"),
        (r"\bi'll\b", "i will"),
        (r"\b(where|what|how|when|that|there)'?s\b|\b(it)'s\b", r"\1\2 is"),
        (r"\bwanna\b", "want to"),
        (r"\bpl[sz]+\b", "please"),
        (r"\b(?:u|ya)\b", "you"),
        (r"\be-mail", "email"),
    )
)


class Speller:
    """Finds the known word that lies one slip from another."""

    def __init__(self, known: Iterable[str]) -> None:
        self._near: dict[str, list[str]] = {}
        for word in known:
            for form in (word, *_shortened(word)):
                self._near.setdefault(form, []).append(word)

    def correct(self, word: str) -> str:
        near = [known for form in (word, *_shortened(word)) for known in self._near.get(form, ())]
        near = [known for known in near if _one_slip(word, known)]
        return word if word in near else max(near, key=lambda known: _is_sure(word, known), default=word)


def _shortened(word: str) -> Iterator[str]:
    return (word[:at] + word[at + 1 :] for at in range(len(word)))


def _one_slip(typed: str, word: str) -> bool:
    same_but_one = typed[0] == word[0] and (len(typed) != len(word) or sum(map(str.__ne__, typed, word)) <= 1)
    return same_but_one or sorted(typed) == sorted(word)


def _is_sure(typed: str, word: str) -> bool:
    """Letters swapped, doubled or left out. A letter that does not belong may well make another word."""
    return set(typed) <= set(word) and (len(typed) != len(word) or sorted(typed) == sorted(word))


_SPELLER = Speller(_KEYWORDS)


def plain(text: str, *, guess: bool = True) -> str:
    """Without `guess`, only the slips that can mean nothing else are put right."""
    words = " ".join(_plain_word(word, guess) for word in text.lower().split())
    return re.sub(r"\bid(?= like| rather| love)", "i would", words)


@lru_cache(maxsize=8192)
def _plain_word(word: str, guess: bool) -> str:
    def spelled(match: re.Match[str]) -> str:
        typed = match[0]
        if typed in _NOT_TYPOS or typed.removesuffix("s") in _KEYWORDS or typed.removesuffix("d") in _KEYWORDS:
            return typed
        if guess and (apart := _RUN_TOGETHER.fullmatch(typed)):
            return " ".join(filter(None, apart.groups()))
        known = _SPELLER.correct(typed)
        return known if guess or _is_sure(typed, known) else typed

    # No cue is inside a word this long, and patterns would try every way to cut one up.
    word = word if len(word) <= 40 else word[:8]
    for pattern, replacement in _SPELLED_OUT:
        word = pattern.sub(replacement, word)
    return re.sub(r"\b[a-z]{4,20}\b", spelled, word)
