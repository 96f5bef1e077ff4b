"""Puts a request in the coordinator's terms."""

import re
from collections.abc import Sequence

from ...policy import Passage
from ...reading import Intent, Part, Reading
from ...result import Notice, Option
from .classifier import FAULTS, Classifier
from .encoder import has_model, similarity, words_of
from .requests import Request, wanted
from .stretches import Stretch, numbers, verbatim

COMMONEST = ("order_status", "return", "order_cancel")

_REASONS = {"faulty": "damaged", "wrong_item": "wrong_item"}
_QUESTIONS = ("order_status", "order_status.list", "refund_status", "loyalty")
# For each policy label: the kind that it is near, and what a page that answers it would be called.
_POLICIES = {
    "policy.return": ("return", "Returns and exchanges"),
    "policy.refund": ("refund_status", "Refunds"),
    "policy.cancel": ("order_cancel", "Cancelling or changing an order"),
    "policy.shipping": ("order_status", "Shipping and delivery"),
    "policy.payment": ("payment_method", "Payment methods"),
    "policy.loyalty": ("loyalty", "Loyalty points"),
    "policy.hours": ("other", "Opening hours"),
}


def part_of(request: Request, reading: Reading, classifier: Classifier) -> Part:
    stretches = [*request.stretches, *request.details]
    said, words = numbers(stretches), verbatim(stretches, reading.text)
    kind, _, topic = request.label.partition(".")
    if not kind:
        return Part("other", said, words=words, guesses=_guesses(request, reading, classifier))
    if kind == "policy":
        kind, heading = _POLICIES.get(request.label, ("other", ""))
        passage = _passage(request.text, heading, reading)
        kind = kind if kind in reading.kinds else "other"
        return Part(kind, said, "policy", passages=[passage.number] if passage else [], words=words)
    if kind == "other" and "?" in request.text and (passage := _passage(request.text, "", reading)):
        return Part(kind, said, "policy", passages=[passage.number], words=words)
    kind = "return" if kind in FAULTS else kind
    if kind not in reading.kinds:
        return Part("other", said, words=words)
    known = _topic(kind, topic)
    if kind in ("return", "exchange") and (reason := _reason(stretches)):
        known["reason"] = reason
    if kind == "address_change" and all(each.sentence.mark for each in request.stretches):
        words = [re.split(r"\d", each)[0] or each for each in words]  # An address in a signature is no new address.
    return Part(kind, said, _intent(request), words=words, known=known)


def _intent(request: Request) -> Intent:
    """Unlike "Can you cancel it?", "Can I still return it?" is a question. Either gets the same offer."""
    words = set(words_of(request.text))
    wonders = "?" in words and words.isdisjoint({"you", "u", "please"}) and request.kind != "invoice"
    return "question" if wonders or request.label in _QUESTIONS or request.label.endswith(".question") else "request"


def _topic(kind: str, topic: str) -> dict[str, str]:
    topic = topic or ("account" if kind == "address_change" else "")
    return {"topic": topic} if topic not in ("", "bare") else {}


def _reason(stretches: Sequence[Stretch]) -> str | None:
    faults = (each.guess.kind if each.guess.kind in FAULTS else each.guess.fault for each in stretches)
    return next((_REASONS[fault] for fault in faults if fault), None)


def _passage(question: str, heading: str, reading: Reading) -> Passage | None:
    """The heading steers a question such as "Do you take Amex?", whose own words are on no page."""
    passages = reading.policy.passages
    queries = [question, heading] if heading else [question]
    cosines = similarity(queries, [f"{each.title}. {each.text}" for each in passages]).mean(axis=0)
    least = (0.3 if heading else 0.5) * (1 if has_model() else 0.6)
    return passages[cosines.argmax()] if cosines.max(initial=0) >= least else None


def _guesses(request: Request, reading: Reading, classifier: Classifier) -> list[Option]:
    guess = request.guess
    likely = [guess.label(kind) for kind in wanted(guess) if guess.chance(kind) >= 0.04]
    options: dict[str, Option] = {}
    for label in (*likely, *COMMONEST):
        if label in _POLICIES:
            if (passage := _passage(request.text, _POLICIES[label][1], reading)) and passage.title:
                options[label] = Option(passage.title, {"passage": str(passage.number)})
            continue
        kind, _, topic = ("return" if label in FAULTS else label).partition(".")
        if kind in reading.kinds and kind not in ("other", "human"):
            name = Notice(f"choice.{kind}") if kind in classifier.bundled else reading.kinds[kind]
            options.setdefault(kind, Option(name, {"kind": kind, **_topic(kind, topic)}))
    return list(options.values())[:3]


def in_another_language(reading: Reading, sentences: Sequence[int]) -> Part:
    options = [Option(Notice(f"choice.{kind}"), {"kind": kind}) for kind in COMMONEST if kind in reading.kinds]
    return Part("other", sentences, guesses=options)
