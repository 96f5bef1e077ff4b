"""Reads a message as a reply: which open concern it answers, and whether it is a yes."""

import re
from collections.abc import Sequence

from ...reading import OpenConcern, Reading, Sentence
from ...result import Choice
from .encoder import similarity, words_of
from .requests import CLEAR, POLITE, Request, name_other_orders
from .stretches import Stretch

_SAME_AS_A_CHOICE = 0.6
_PLACES = (("1", "1st", "first"), ("2", "2nd", "second"), ("3", "3rd", "third"), ("4", "4th", "fourth"))
# "Make it blue" reads as either, and only the order's state tells them apart.
_SWAPS = {"exchange", "order_change"}
_ALTERNATIVES = {*_SWAPS, "return", "order_cancel", "billing_dispute"}


def repeats_the_question(sentence: Sentence, waiting: Sequence[OpenConcern]) -> bool:
    """As "yes, cancel it" does. Words of one or two letters are too common to say anything new, unless they are sizes."""
    asked = {word for each in waiting for word in words_of(each.concern.asked or "")}
    return set(words_of(sentence.beyond)) <= asked | {"it", "them", "that", "the", "my"}


def leaves_a_yes_standing(stretch: Stretch, waiting: Sequence[OpenConcern], requests: Sequence[Request]) -> bool:
    if stretch.sentence.opens_with == "no":
        return False
    if request := next((each for each in requests if stretch in each.stretches), None):
        return not continued(request, waiting) and not replaced(request, waiting)
    bare = ("answer",) if stretch.sentence.mark else ()  # A street or a telephone number.
    return stretch.guess.chance(*POLITE, *bare) >= CLEAR


def continued(request: Request, waiting: Sequence[OpenConcern]) -> OpenConcern | None:
    """The open concern that this says more about."""
    for each in sorted(waiting, key=lambda each: not each.just_asked):
        kinds = {request.kind, each.concern.kind}
        is_same = len(kinds) == 1 or kinds == _SWAPS or kinds in ({"return", "faulty"}, {"exchange", "faulty"})
        if is_same and not name_other_orders(request.text, " ".join(each.concern.quotes)):
            return each
    return None


def replaced(request: Request, waiting: Sequence[OpenConcern]) -> OpenConcern | None:
    """The open concern in whose place this is wanted, so that one yes does not agree to both."""
    if request.kind in _ALTERNATIVES and re.search(r"(?i)\b(?:instead|rather)\b", request.text):
        return next((x for x in reversed(waiting) if x.just_asked and x.concern.kind in _ALTERNATIVES), None)
    return None


def names_a_choice(stretch: Stretch, waiting: Sequence[OpenConcern]) -> bool:
    labels = [choice.label for each in waiting for choice in each.choices if not choice.action_id]
    return bool(similarity([stretch.text], labels).max(initial=0) >= _SAME_AS_A_CHOICE)


def answered(stretches: Sequence[Stretch], waiting: Sequence[OpenConcern]) -> list[tuple[OpenConcern, list[Stretch]]]:
    """Gives each stretch to the question that it fits best. The lines of an address stay together."""
    answers: dict[int, list[Stretch]] = {}
    place = None
    for stretch in stretches:
        fits = [_fit(stretch, each) + 0.15 * (at == place) for at, each in enumerate(waiting)]
        place = fits.index(max(fits))
        answers.setdefault(place, []).append(stretch)
    return [(waiting[at], each) for at, each in answers.items()]


def _fit(stretch: Stretch, waiting: OpenConcern) -> float:
    kind = waiting.concern.kind
    nearest = similarity([stretch.text], [waiting.concern.quotes[0], *(each.label for each in waiting.choices)]).max()
    of_its_kind = stretch.guess.chance(kind) + stretch.guess.chances.get(f"answer.{kind}", 0)
    return float(nearest) + of_its_kind + 0.2 * waiting.just_asked + 0.2 * (waiting.waits_for == "answer")


def picked_guess(reading: Reading, text: str) -> tuple[OpenConcern, Choice] | None:
    """One of the guesses that we offered, by its place in the list or in nearly its words."""
    for waiting in reading.open_concerns:
        if waiting.concern.kind != "other" or not waiting.choices or not waiting.just_asked:
            continue
        words = words_of(text)
        for names, choice in zip(_PLACES, waiting.choices, strict=False):
            if len(words) <= 4 and any(name in words for name in names):
                return waiting, choice
        cosines = similarity([text], [each.label for each in waiting.choices])[0]
        if cosines.max() >= _SAME_AS_A_CHOICE:
            return waiting, waiting.choices[cosines.argmax()]
    return None
