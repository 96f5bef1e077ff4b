"""Cuts a message's sentences into stretches that each do one thing, within a bound on the work."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...reading import Reading, Sentence
from .classifier import Classifier, Guess

# The work is counted in tokens and not in seconds, so that a message is read alike on every machine.
_MOST_TOKENS = 3000
_TOKENS_FOR_A_CALL = 20
_LONGEST_STRETCH = 400
_MOST_CUTS = 4
_FAINTEST_CUT = -3.5
_CUT_WEIGHT = 0.3


@dataclass(frozen=True, slots=True, eq=False)
class Stretch:
    sentence: Sentence
    start: int
    """Its place in the message."""
    text: str
    guess: Guess


class Cutter:
    def __init__(self, reading: Reading, classifier: Classifier) -> None:
        self._kinds, self._classifier = reading.kinds, classifier
        self._tokens_left = _MOST_TOKENS

    def cut(self, sentences: Sequence[Sentence]) -> tuple[list[Stretch], list[Sentence]]:
        """The stretches, and the sentences past the bound. Each is read whole before any is tried in parts."""
        wholes: list[Stretch] = []
        unread: list[Sentence] = []
        for sentence in sentences:
            for start, text in self._pieces(sentence):
                if self._tokens_left <= 0:
                    unread.append(sentence)
                    break
                wholes.append(self._read(sentence, start, text))
        return [stretch for whole in wholes for stretch in self._divided(whole)], unread

    def _pieces(self, sentence: Sentence) -> Iterator[tuple[int, str]]:
        start, text = sentence.start, sentence.text
        while len(text) > _LONGEST_STRETCH and self._tokens_left > 0:
            odds = {at: x for at, x in self._classifier.cuts(text[:_LONGEST_STRETCH]).items() if at > 100}
            end = max(odds, key=odds.__getitem__, default=_LONGEST_STRETCH)
            yield start, text[:end]
            start, text = start + end, text[end:]
        yield start, text

    def _divided(self, whole: Stretch) -> list[Stretch]:
        """The best division: its cuts are where people tend to change the subject, and its stretches are clear."""
        if whole.sentence.mark or self._tokens_left <= 0:
            return [whole]
        odds = self._classifier.cuts(whole.text)
        likeliest = sorted(odds, key=odds.__getitem__, reverse=True)[:_MOST_CUTS]
        places = [0, *sorted(at for at in likeliest if odds[at] > _FAINTEST_CUT), len(whole.text)]
        best: dict[int, tuple[float, list[Stretch]]] = {0: (0, [])}
        for start, end in itertools.combinations(places, 2):
            is_whole = end - start == len(whole.text)
            if self._tokens_left <= 0:
                return [whole]
            stretch = whole if is_whole else self._read(whole.sentence, whole.start + start, whole.text[start:end])
            score, before = best[start]
            score += math.log(stretch.guess.chance(stretch.guess.kind)) + _CUT_WEIGHT * min(odds.get(start, 0), _TOP)
            if end not in best or score > best[end][0]:
                best[end] = score, [*before, stretch]
        return best[len(whole.text)][1]

    def _read(self, sentence: Sentence, start: int, text: str) -> Stretch:
        text = text.rstrip()
        self._tokens_left -= _TOKENS_FOR_A_CALL + min(len(re.findall(r"[A-Za-z]{1,4}|\S", text)), 128)
        return Stretch(sentence, start, text, self._classifier.guess(text, self._kinds))


_TOP = -1


def numbers(stretches: Sequence[Stretch]) -> list[int]:
    return sorted({each.sentence.number for each in stretches})


def verbatim(stretches: Sequence[Stretch], message: str) -> list[str]:
    """As they were typed, with neighbours joined."""
    spans: list[tuple[int, int]] = []
    for each in sorted(stretches, key=lambda each: each.start):
        joins = spans and not message[spans[-1][1] : each.start].strip()
        spans.append((spans.pop()[0] if joins else each.start, each.start + len(each.text)))
    return [message[start:end] for start, end in spans]
