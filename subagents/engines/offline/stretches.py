"""Cuts a message's sentences into stretches that each do one thing, within a bound on the work."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...reading import Reading, Sentence
from .classifier import ASIDES, Classifier, Guess

# The work is counted in tokens and not in seconds, so that a message is read alike on every machine.
_MOST_TOKENS = 2600
_TOKENS_FOR_A_CALL = 20
_LONGEST_STRETCH = 400
_MOST_CUTS = 3
_FAINTEST_CUT = -3.5
_CUT_WEIGHT = 0.14
_CLEAR_CUT = 0.45
_ADDRESS_BELOW = re.compile(r"(?i)(?<= to):?\s{1,5}(?<=\n)\d.{0,40}")


@dataclass(frozen=True, slots=True, eq=False)
class Stretch:
    sentence: Sentence
    start: int
    """Its place in the message."""
    text: str
    guess: Guess


class Cutter:
    def __init__(self, reading: Reading, classifier: Classifier) -> None:
        self._kinds, self._classifier, self._message = reading.kinds, classifier, reading.text
        self._tokens_left = _MOST_TOKENS
        self._is_reply = bool(reading.open_concerns)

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
            end = text.rfind(" ", 100, _LONGEST_STRETCH) + 1 or _LONGEST_STRETCH
            yield start, text[:end]
            start, text = start + end, text[end:]
        yield start, text

    def _divided(self, whole: Stretch) -> list[Stretch]:
        """It is cut where people tend to change the subject, if each side then clearly does something else."""
        if self._tokens_left <= 0 or whole.sentence.mark:
            return [whole]
        odds = self._classifier.cuts(whole.text)
        best, halves = _CLEAR_CUT, None
        for at in sorted(odds, key=odds.__getitem__, reverse=True)[:_MOST_CUTS]:
            # "Actually don't cancel it" must not be cut into a take-back and a request.
            if odds[at] < (0 if whole.guess.kind == "withdraw" else _FAINTEST_CUT) or self._tokens_left <= 0:
                break
            left = self._read(whole.sentence, whole.start, whole.text[:at])
            right = self._read(whole.sentence, whole.start + at, whole.text[at:])
            is_fragment = odds[at] < 0 and min(each.guess.chance(each.guess.kind) for each in (left, right)) < 0.5
            if (score := self._contrast(left.guess, right.guess) + _CUT_WEIGHT * odds[at] - 0.2 * is_fragment) > best:
                best, halves = score, (left, right)
        return [each for half in halves for each in self._divided(half)] if halves else [whole]

    def _contrast(self, left: Guess, right: Guess) -> float:
        """Background stays with its request, which is often unclear without it."""
        may_open = ("withdraw", "answer", "courtesy") if self._is_reply else ("withdraw",)
        if left.kind == right.kind or left.kind in ASIDES - {*may_open} or right.kind in ASIDES - {"withdraw"}:
            return 0
        overlap = sum(min(chance, right.chance(kind)) for kind, chance in left.kinds.items())
        return min(_purpose(left), _purpose(right)) - overlap

    def _read(self, sentence: Sentence, start: int, text: str) -> Stretch:
        text = text.rstrip()
        read = text + below[0] if (below := _ADDRESS_BELOW.match(self._message, start + len(text))) else text
        tokens = max(len(self._classifier.encoder.tokens(read)), len(text) // 4)
        self._tokens_left -= _TOKENS_FOR_A_CALL + tokens
        return Stretch(sentence, start, text, self._classifier.guess(read, self._kinds))


def _purpose(guess: Guess) -> float:
    """A side may still hold two requests, so any kind counts. A fragment is easily taken for `other`, or for an aside."""
    return guess.chance(guess.kind) ** 2 if guess.kind in (*ASIDES, "other") else 1 - guess.chance(*ASIDES)


def numbers(stretches: Sequence[Stretch]) -> list[int]:
    return sorted({each.sentence.number for each in stretches})


def verbatim(stretches: Sequence[Stretch], message: str) -> list[str]:
    """As they were typed, with neighbours joined."""
    spans: list[tuple[int, int]] = []
    for each in sorted(stretches, key=lambda each: each.start):
        joins = spans and not message[spans[-1][1] : each.start].strip()
        spans.append((spans.pop()[0] if joins else each.start, each.start + len(each.text)))
    return [message[start:end] for start, end in spans]
