"""Finds what a message asks for, and gives each request the words around it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from .classifier import ASIDES, FAULTS, Guess
from .encoder import similarity
from .stretches import Stretch

# Chances, chosen by cross-validation. A guess that is acted on is only an offer, so the bar for the first is low.
CLEAR = 0.7
_LIKELY = 0.12
_LIKELY_FOR_A_PERSON = 0.35
_NOTHING = 0.75
# Those for any further request. One that the whole message echoes may look more like an aside.
_SECOND = 0.45
_SECOND_FOR_A_PERSON = 0.75
_MAY_BE_AN_ASIDE = 0.04
_ECHO = 0.45
_ASKS_SOMETHING = 0.97
_FOR_A_PERSON = ("other", "human")

# "I want my money back" is mostly said in support of another request.
_REFUND_SUPPORTS = ("return", "order_cancel", "billing_dispute", "refund_status", "faulty", "wrong_item")


@dataclass(slots=True, eq=False)
class Request:
    label: str
    """Empty if it is unclear."""
    guess: Guess
    stretches: list[Stretch]
    """Those that ask for it."""
    details: list[Stretch] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return self.label.partition(".")[0]

    @property
    def text(self) -> str:
        return " ".join(each.text for each in self.stretches)

    @property
    def start(self) -> int:
        return min(each.start for each in self.stretches)


def wanted(guess: Guess) -> list[str]:
    """The kinds of request, the likeliest first."""
    return [kind for kind in guess.kinds if kind not in ASIDES]


def clear_requests(stretches: Sequence[Stretch]) -> list[Request]:
    return [_request(each) for each in stretches if each.guess.chance(wanted(each.guess)[0]) >= CLEAR]


def find_requests(stretches: Sequence[Stretch], whole: Guess) -> list[Request]:
    """One stretch often says too little, so the message as a whole has a say in what is chiefly wanted."""

    def support(stretch: Stretch, kind: str) -> float:
        return (stretch.guess.chance(kind) + whole.chance(kind)) / 2

    chief, kind = max(((x, kind) for x in stretches for kind in wanted(whole)), key=lambda pair: support(*pair))
    found = [each for each in stretches if _stands_alone(each, whole)]
    requests = [_request(each) for each in found]
    if chief not in found and support(chief, kind) >= (_LIKELY_FOR_A_PERSON if kind in _FOR_A_PERSON else _LIKELY):
        requests.append(Request(whole.label(kind), whole, [chief]))
        found.append(chief)
    if not requests:
        asks_nothing = (whole.chance(*ASIDES) + chief.guess.chance(*ASIDES)) / 2 >= _NOTHING
        is_vague = any(each.guess.kind in ("unclear", "answer") for each in stretches)
        return [] if asks_nothing and not is_vague else [Request("", whole, [chief])]
    kinds = {each.kind for each in requests}
    for each in stretches:
        is_left_over = each not in found and kinds.isdisjoint(wanted(each.guess)[:3])
        if is_left_over and each.guess.chance(*wanted(each.guess)) >= _ASKS_SOMETHING:
            requests.append(Request("", each.guess, [each]))
    return sorted(requests, key=lambda each: each.start)


def _stands_alone(stretch: Stretch, whole: Guess) -> bool:
    """Whether it asks for anything matters more than what. A story about a parcel is near to asking where it is."""
    guess, kind = stretch.guess, wanted(stretch.guess)[0]
    if kind in _FOR_A_PERSON:
        return guess.chance(kind) >= _SECOND_FOR_A_PERSON
    leeway = _MAY_BE_AN_ASIDE + _ECHO * math.sqrt(whole.chance(kind))
    return guess.chance(kind) >= _SECOND and guess.chance(*ASIDES) <= leeway


def _request(stretch: Stretch) -> Request:
    return Request(stretch.guess.label(wanted(stretch.guess)[0]), stretch.guess, [stretch])


def joined(requests: Sequence[Request]) -> list[Request]:
    """Those that are about the same thing become one."""
    kept: list[Request] = []
    for request in sorted(requests, key=_rank):
        hosts = [each for each in kept if _belongs(request, each) and not name_other_orders(request.text, each.text)]
        hosts = [x for x in hosts if x.kind == request.kind or not any(_is_between(y, request, x) for y in requests)]
        if not hosts:
            kept.append(request)
            continue
        host = min(hosts, key=lambda each: abs(each.start - request.start))
        host.stretches += request.stretches
        clear = {each.label for each in (host, request) if each.guess.chances.get(each.label, 0) >= CLEAR}
        if clear == {"address_change", "address_change.order"}:
            host.label = "address_change.both"
    return sorted(kept, key=lambda each: each.start)


def _is_between(request: Request, one: Request, other: Request) -> bool:
    is_own = request.label not in (*FAULTS, "billing_dispute.refund") and request.kind != other.kind
    return is_own and min(one.start, other.start) < request.start < max(one.start, other.start)


def _rank(request: Request) -> tuple[int, float]:
    """The first of a group gives it its label."""
    is_refund, is_fault = request.label == "billing_dispute.refund", request.label in FAULTS
    if is_refund:
        return 1 if re.search(r"\d", request.text) else 3, 0
    return 2 if is_fault or request.label.endswith(".question") else 0, -request.guess.chances.get(request.label, 0)


def _belongs(request: Request, host: Request) -> bool:
    if request.label in FAULTS[1:]:
        return host.kind in ("return", "exchange", *FAULTS[1:]) or host.label == "billing_dispute.refund"
    if request.label == "billing_dispute.refund":
        has_own_figure = set(re.findall(r"\d+", request.text)) - set(re.findall(r"\d+", host.text))
        return host.kind == request.kind or (host.kind in _REFUND_SUPPORTS and not has_own_figure)
    if request.kind == host.kind == "policy":
        return request.label == host.label
    return request.kind == host.kind


def name_other_orders(text: str, other: str) -> bool:
    mine, theirs = (set(re.findall(r"(?<![\d$€£.,])\d{4,}(?![.,]?\d)", each)) for each in (text, other))
    return bool(mine and theirs and mine.isdisjoint(theirs))


def add_details(requests: Sequence[Request], rest: Sequence[Stretch]) -> None:
    """Each goes to the request before it or the one after it. A sign-off, and what stands below that, go to neither."""
    leads = sorted(((x, request) for request in requests for x in request.stretches), key=lambda pair: pair[0].start)
    last_courtesy = -1
    for stretch in rest:
        before = [pair for pair in leads if pair[0].start < stretch.start][-1:]
        after = [pair for pair in leads if pair[0].start > stretch.start][:1]
        beside = [pair for pair in before + after if pair[0].sentence is stretch.sentence]
        if stretch.guess.chance("courtesy") >= CLEAR:
            last_courtesy = stretch.start
            continue
        is_bare = stretch.guess.kind in ("signature", "answer")
        if is_bare and before and last_courtesy > before[0][0].start:
            continue
        if near := beside or (before if is_bare else []) or before + after:
            cosines = similarity([stretch.text], [lead.text for lead, _ in near])[0]
            near[cosines.argmax()][1].details.append(stretch)
