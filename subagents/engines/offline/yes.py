"""Labels a yes or a no that has more beside it. Any doubt leaves it unlabelled, and the question is then put again."""

from collections.abc import Sequence

from ...reading import Label, OpenConcern
from .classifier import POLITE
from .encoder import words_of
from .follow_ups import continued, replaced
from .requests import CLEAR, Request, clear_requests
from .stretches import Stretch, numbers

_POINTERS = {"it", "them", "that", "the", "my"}


def plain_answers(stretches: Sequence[Stretch], waiting: Sequence[OpenConcern]) -> list[Stretch]:
    """Those that add nothing to a no, or add only words of our own question to a yes, as "yes, cancel it" does."""
    awaiting = [each for each in waiting if each.waits_for == "yes"]
    plain = []
    for stretch in stretches:
        sentence = stretch.sentence
        if awaiting and sentence.opens_with and stretch.start == sentence.start:
            own = [each for each in stretches if each.sentence is sentence]
            if not sentence.beyond or (sentence.opens_with == "yes" and _asked_with(sentence.beyond, awaiting)):
                plain += own
            elif _goes_on_to_another_concern(own, waiting):
                plain.append(stretch)
    return plain


def _asked_with(beyond: str, awaiting: Sequence[OpenConcern]) -> list[str]:
    """The ids of the concerns whose question has all these words."""
    words = set(words_of(beyond)) - _POINTERS
    return [each.concern.id for each in awaiting if words <= set(words_of(each.concern.asked or ""))]


def _goes_on_to_another_concern(own: Sequence[Stretch], waiting: Sequence[OpenConcern]) -> bool:
    first, *rest = own
    requests = clear_requests(rest)
    # The catalogs' words end where `beyond` begins, so all of it must lie past the first stretch.
    is_bare = len(words_of(first.sentence.beyond)) <= sum(len(words_of(each.text)) for each in rest)
    is_new = all(each.kind not in ("policy", "other") and _is_apart(each, waiting) for each in requests)
    return bool(rest) and is_bare and len(requests) == len(rest) and is_new


def _is_apart(request: Request, waiting: Sequence[OpenConcern]) -> bool:
    return bool(request.kind) and not continued(request, waiting) and not replaced(request, waiting)


def label(
    plain: Sequence[Stretch], rest: Sequence[Stretch], requests: Sequence[Request], waiting: Sequence[OpenConcern]
) -> list[Label]:
    answers = {each.sentence.opens_with for each in plain}
    if answers == {"no"}:
        return [Label("no", numbers(plain))]
    if answers != {"yes"} or not all(_leaves_it_standing(each, requests, waiting) for each in rest):
        return []
    beyond = " ".join(each.sentence.beyond for each in plain)
    about = _asked_with(beyond, [each for each in waiting if each.waits_for == "yes"]) if beyond.strip() else []
    return [Label("yes", numbers(plain), about)]


def _leaves_it_standing(stretch: Stretch, requests: Sequence[Request], waiting: Sequence[OpenConcern]) -> bool:
    if stretch.sentence.opens_with == "no":
        return False
    is_bare = stretch.sentence.mark == "signature"  # It may give a street or a telephone number.
    for request in requests:
        if stretch in request.stretches:
            return _is_apart(request, waiting)
        is_bare |= stretch in request.details and request.kind in ("address_change", "contact_change")
    details = sum(stretch.guess.chances[f"answer.{kind}"] for kind in ("address_change", "contact_change"))
    words = stretch.text.split()
    if len(words) > 1 and not any(map(str.islower, words)):  # A name, or a street.
        details += stretch.guess.chance("background", "address_change")
    return stretch.guess.chance(*POLITE) + details * is_bare >= CLEAR
