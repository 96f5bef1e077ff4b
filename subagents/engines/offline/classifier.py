"""Says what a stretch of text is, and where a sentence may turn to something else.

Linear models do both. With the encoder, a small network over the tokens has an equal say in the label, since it can
find the few words that ask for something in a long sentence. `benchmarks/train_classifier.py` fits all their weights
to the files in `messages/`.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ...amounts import MONEY
from .encoder import MOST_CHARACTERS, Encoder, Vector, buckets, word_counts, words_of

WEIGHTS = Path(__file__).with_name("weights.npz")
FAULTS = ("", "faulty", "wrong_item")
POLITE = frozenset({"courtesy", "signature", "automatic"})
ASIDES = POLITE | {"background", "answer", "second_thoughts", "unclear", "withdraw", "news", "new_code"}
"""The labels that ask for nothing new."""
CUT_BUCKETS = 32768
_SURE_OF_A_FAULT = 0.7
_BLEND = 0.55  # About an average of the two.

Weights = Mapping[str, np.ndarray]


@dataclass(frozen=True, slots=True)
class Guess:
    chances: Mapping[str, float]
    """For each label, the likeliest first. A label is a kind, and perhaps a dot and a topic."""
    kinds: Mapping[str, float]
    """The same, added up for each kind."""
    fault: str
    """Empty unless it is near certain, since a fault changes what a customer is paid."""

    @property
    def kind(self) -> str:
        return next(iter(self.kinds))

    def chance(self, *kinds: str) -> float:
        return sum(self.kinds.get(kind, 0) for kind in kinds)

    def label(self, kind: str) -> str:
        return next(label for label in self.chances if label.partition(".")[0] == kind)


class Classifier:
    def __init__(self, encoder: Encoder, examples: Mapping[str, Sequence[str]], weights: Weights | None = None) -> None:
        self.encoder, weights = encoder, weights or stored_weights()
        prefix = "model" if encoder.has_model else "words"
        self._names = [str(name) for name in weights["names"]]
        self._labels, self._faults = (weights[f"{prefix}_{head}"].astype(np.float32) for head in ("labels", "faults"))
        self._cuts, self._hidden, self._out = (weights[name].astype(np.float32) for name in ("cuts", "hidden", "out"))
        self.bundled = {name.partition(".")[0] for name in self._names}
        self._vocabulary = frozenset(weights["vocabulary"].tolist())
        self._example_labels = [label for label, texts in examples.items() for _ in texts]
        self._examples = np.array([encoder.encode(text) for texts in examples.values() for text in texts])

    def guess(self, text: str, kinds: Mapping[str, str]) -> Guess:
        text = MONEY.sub("$40", text[:MOST_CHARACTERS])  # Neither the sum nor its currency says what is wanted.
        vector = features(text, self.encoder)
        present = vector.nonzero()[0]
        labels, faults = (np.einsum("f,fl->l", vector[present], head[present]) for head in (self._labels, self._faults))
        if self.encoder.has_model:
            strongest = np.einsum("td,dh->th", self.encoder.tokens(text), self._hidden).max(axis=0, initial=0)
            labels = (labels + np.einsum("h,hl->l", strongest, self._out)) * _BLEND
        chances = dict(zip(self._names, softmax(labels).tolist(), strict=True))
        for label, share in (self._described(text, kinds), self._shown(text)):
            if share:
                chances = {name: chance * (1 - share) for name, chance in chances.items()}
                chances[label] = chances.get(label, 0) + share
        totals: dict[str, float] = {}
        for label, chance in chances.items():
            kind = label.partition(".")[0]
            totals[kind] = totals.get(kind, 0) + chance
        odds = softmax(faults)
        return Guess(_ranked(chances), _ranked(totals), FAULTS[odds.argmax()] if odds.max() >= _SURE_OF_A_FAULT else "")

    def _shown(self, text: str) -> tuple[str, float]:
        """The label of the host's nearest example, and how much of the say that it gets."""
        if not self._example_labels:
            return "", 0
        cosines = np.einsum("ed,d->e", self._examples, self.encoder.encode(text))
        return self._example_labels[cosines.argmax()], self._share(cosines.max(), (0.45, 0.8), (0.3, 0.65))

    def _described(self, text: str, kinds: Mapping[str, str]) -> tuple[str, float]:
        """The same for a kind of the host's own, if no other kind's name and description are nearer."""
        if self.bundled.issuperset(kinds):
            return "", 0
        descriptions = [f"{kind.replace('_', ' ')}: {description}" for kind, description in kinds.items()]
        cosines = self.encoder.similarity([text], descriptions)[0]
        kind = list(kinds)[cosines.argmax()]
        return kind, 0 if kind in self.bundled else self._share(cosines.max(), (0.2, 0.45), (0.12, 0.32))

    def _share(self, cosine: float, with_model: tuple[float, float], without: tuple[float, float]) -> float:
        return float(np.interp(cosine, with_model if self.encoder.has_model else without, (0, 0.98)))

    def is_foreign(self, text: str) -> bool:
        """Few of its words are in any message that it was trained on."""
        known = [word in self._vocabulary for word in words_of(text) if word.isalpha() and len(word.encode()) > 2]
        return bool(known) and sum(known) <= len(known) / 3

    def cuts(self, text: str) -> dict[int, float]:
        """For the start of each word but the first, the log odds that a new stretch begins there."""
        return {at: float(self._cuts[found].sum()) for at, found in cut_features(text).items()}


def features(text: str, encoder: Encoder) -> Vector:
    meaning = [encoder.encode(text)] if encoder.has_model else []
    return np.concatenate([*meaning, 2 * word_counts(text), np.ones(1, np.float32)])


def cut_features(text: str) -> dict[int, list[int]]:
    """The words on either side of each gap, and the punctuation in it."""
    found = list(re.finditer(r"\S+", text))
    words = ["^", "^", *(re.sub(r"\d+", "0", re.sub(r"\W", "", each[0].casefold())) for each in found), ".", "."]
    gaps = {}
    for at in range(1, len(found)):
        a, b, c, d, e = words[at : at + 5]
        mark, capital = re.sub(r"\w", "", found[at - 1][0][-1]), found[at][0].istitle()
        near = ["", f"a {a}", f"b {b}", f"c {c}", f"d {d}", f"e {e}", f"ab {a} {b}", f"bc {b} {c}", f"cd {c} {d}"]
        near += [f"cde {c} {d} {e}", f"mark {mark} {capital}", f"mark {mark} {c}", f"{b} mark {mark}"]
        near += [f"from {min(at, 4)}", f"to {min(len(found) - at, 4)}"]
        gaps[found[at].start()] = buckets(near, CUT_BUCKETS)
    return gaps


def softmax(scores: Vector) -> Vector:
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares: Vector = powers / powers.sum(axis=-1, keepdims=True)
    return shares


def _ranked(chances: Mapping[str, float]) -> dict[str, float]:
    return dict(sorted(chances.items(), key=lambda each: -each[1]))


@cache
def stored_weights() -> Weights:
    with np.load(WEIGHTS) as stored:
        return dict(stored)
