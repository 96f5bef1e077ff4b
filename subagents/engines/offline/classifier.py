"""Guesses what a clause is about: each word, and each pair of words, votes for the kinds whose examples have it."""

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, lru_cache
from importlib.resources import files

from .spelling import Speller, plain

BACKGROUND = "background"

# How much these count, beside a telling word that the examples agree on.
_UNKNOWN_WORD = 0.6
_PAIR = 0.6
_COMMON_WORD = 0.35
_SKIPPED = frozenset("a an the please just really also and but so hi hello hey".split())
# The ways into a request, which say nothing of its kind.
_FRAME = re.compile(
    r"\b(?:(?:i )?(?:do not|want to|would like to|need to) know(?= how| what| if| where)|what (?:do )?i (?:have|need) to do to|"
    r"what to do to|(?:i )?(?:was|am) (?:wondering|hoping)(?: if)?|(?:can|could|would) you(?: help me| tell me)?(?= (?!do\b)\w)|"
    r"(?:i )?(?:need|want) (?:help|assistance)(?= \w)|my name is (?!misspel|spel|wrong|incorrect|not )\w+|(?:mrs?|ms)\.? \w+)\b"
)
_COMMON = frozenset(
    """i my me we our you your it its this that these those they them there is am are was were be been being have has had do
    does did can could would will to of in on at for from with as by about some any if or 0 want like not what how why who
    help know possible try trying think thought get understand sure""".split()
)


class Classifier:
    """It reads the examples when it is first asked."""

    def __init__(self, more: Mapping[str, Sequence[str]]) -> None:
        self._more = more

    def guess(self, words: str, among: Collection[str] = ()) -> tuple[str, float]:
        """The likeliest kind of this plain text, and how like that kind it is, from 0 to about 1."""
        return self._index.guess(words, among)

    @cached_property
    def _index(self) -> "_Index":
        sections = files(__package__).joinpath("examples.md").read_text("utf-8").split("\n## ")[1:]
        bundled = {section.split()[0]: re.findall(r"(?m)^- (.+)", section) for section in sections}
        synonyms = {word: line.split()[0] for line in bundled.pop("synonyms") for word in line.split()}
        phrases = itertools.chain(bundled.items(), self._more.items())
        return _Index([(kind, plain(phrase)) for kind, each in phrases for phrase in each], synonyms)


class _Index:
    def __init__(self, examples: Sequence[tuple[str, str]], synonyms: Mapping[str, str]) -> None:
        self._synonyms = {f"{word}s": first for word, first in synonyms.items() if len(word) > 2} | dict(synonyms)
        self._known = dict.fromkeys(word for _, text in examples for word in _words(text)) | self._synonyms
        self._known |= dict.fromkeys(sorted(_COMMON))
        self._speller = Speller(word for word in self._known if len(word) > 3)
        sizes = Counter(kind for kind, _ in examples)
        seen: dict[str, Counter[str]] = defaultdict(Counter)
        for kind, text in examples:
            for feature in self._features(_words(text)):
                seen[feature][kind] += 1
        self._weights = {feature: _weight(feature, counts) for feature, counts in seen.items()}
        self._votes = {feature: _shares(counts, sizes) for feature, counts in seen.items()}

    def guess(self, text: str, among: Collection[str]) -> tuple[str, float]:
        words = [word if word in self._known or len(word) < 5 else self._speller.correct(word) for word in _words(text)]
        weights = {each: self._weights.get(each, 0 if " " in each else _UNKNOWN_WORD) for each in self._features(words)}
        if _COMMON.issuperset(self._synonyms.get(word, word) for word in words):
            return BACKGROUND, 1
        # Between an average and a sum, so that more evidence counts for more, but length alone does not.
        scale = math.sqrt(2 * sum(weights.values()) * math.hypot(*weights.values())) + 0.3
        scores: dict[str, float] = defaultdict(float)
        for feature, weight in weights.items():
            for kind, share in self._votes.get(feature, {}).items():
                if not among or kind in among:
                    scores[kind] += share * weight / scale
        return max(scores.items(), key=lambda each: each[1], default=(BACKGROUND, 0))

    def _features(self, words: Sequence[str]) -> list[str]:
        """Words, stems, pairs of neighbours, and pairs of telling words in either order."""
        words = ["0" if word.isdigit() else self._synonyms.get(word, word) for word in words]
        telling = [f"{_stem(word)}-" for word in words if word not in _COMMON]
        near = (sorted((word, other)) for at, word in enumerate(telling) for other in telling[at + 1 : at + 3])
        pairs = (*itertools.pairwise(map(_stem, words)), *near)
        return list(dict.fromkeys((*words, *telling, *map(" ".join, pairs))))


def _words(text: str) -> list[str]:
    return [word for word in re.findall(r"[a-z]+|\d+", _FRAME.sub("", text)) if word not in _SKIPPED]


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    return re.sub(r"(?<=\w{3})(?:ing|ed|es|s|e|ly)$", "", word)[:6]


def _weight(feature: str, counts: Counter[str]) -> float:
    """A feature says more, the more its examples agree on a kind."""
    agreement = math.hypot(*counts.values()) / (counts.total() + 1)
    return agreement * (_PAIR if " " in feature else 1) * (_COMMON_WORD if _COMMON.issuperset(feature.split()) else 1)


def _shares(counts: Counter[str], sizes: Counter[str]) -> dict[str, float]:
    """A kind with few examples gets a little more for each, and a rare feature keeps part of its vote back."""
    evened = {kind: count * (50 / sizes[kind]) ** 0.25 for kind, count in counts.items()}
    total = sum(evened.values()) + 0.5
    return {kind: count / total for kind, count in evened.items()}
