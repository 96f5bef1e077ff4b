"""A new address, e-mail, phone number or name must be what the customer typed: no more, and no less."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, product

from ...ledger import Verdict
from ..proposal import ALLOW, Proposal
from .options import PolicyGate

_Span = tuple[int, int]

_MOST_PLACES = 3
_PUNCTUATION = " ,.-/#'()+"
# What people put between the parts of an address. A word that is missing here costs a question.
_BETWEEN = frozenset(
    "in at the is it's its and zip code postal postcode post city town state province country street plz ort à a en".split()
)
# Beside an address, a short number or a capitalised name that only a comma sets apart belongs to it.
_BEFORE = re.compile(r"(?:(?<![\w#$.,/-])\d{1,4}[a-z]?[ ,/-]*\n? *|(?<=[\w:] )[A-ZÀ-Þ][\w&.'-]*, *)\Z")
_AFTER = re.compile(
    r"[ ,]*\n? *(?:[^\W\d]+\.? )?#?\d{1,4}[a-zA-Z]?(?= *(?:[,.!\n]|$))|-\d+|, *[A-ZÀ-Þ]\w+(?: [A-ZÀ-Þ]\w+)*(?= *(?:[.!\n]|$))"
)


class OwnWords(PolicyGate, frozen=True):
    """A new address, e-mail, phone number or name must be what the customer typed, and an address must be whole."""

    only_for = ("change_contact", "change_default_address", "change_order_address")

    def __call__(self, proposal: Proposal) -> Verdict:
        messages, values = proposal.evidence.concern.messages, proposal.effect.supplied
        for value in values:
            if not any(any(_places(value, message)) for message in messages):
                return _denial(f"The customer did not write {value!r}. Copy their words exactly, or ask them.")
        if proposal.effect.address and values and (lost := left_out(values, messages)):
            return _denial(f"The address leaves out {lost!r}, which they wrote. Put it in, or ask for the address.")
        return ALLOW


def left_out(parts: Sequence[str], messages: Sequence[str]) -> str:
    """Words of the address that none of its parts has, where it was last written."""
    for message in reversed(messages):
        places = [found for part in parts if (found := list(_places(part, message))[-_MOST_PLACES:])]
        if len(places) > 1:
            readings = (_lost(message, sorted(spans)) for spans in islice(product(*places), 200))
            return min(readings, key=len)
    return ""


def _lost(message: str, spans: Sequence[_Span]) -> str:
    start, end = spans[0][0], max(end for _, end in spans)
    inside = list(message[start:end])
    for first, last in spans:
        inside[first - start : last - start] = " " * (last - first)
    unlabelled = re.sub(r"(?:[^\W\d]+ )?[^\W\d]+(?: \d)? ?:", " ", "".join(inside))  # "City:", "Line 2:"
    words = [word for word in re.findall(r"[\w']+", unlabelled) if word.lower() not in _BETWEEN]
    before, after = _BEFORE.search(message[max(start - 60, 0) : start]), _AFTER.match(message, end)
    return " ".join(filter(None, (before and before[0].strip(" ,\n"), *words, after and after[0].strip(" ,\n"))))


def _places(value: str, message: str) -> Iterator[_Span]:
    letters = re.findall(r"[^\W_]", value)
    if not letters or any(not sign.isalnum() and sign not in _PUNCTUATION and sign not in message for sign in value):
        return
    if "@" in value:
        pattern = rf"(?<![\w.+'-]){re.escape(value)}(?![\w@-]|\.\w)"
    else:
        # Spacing and punctuation may differ, but not where the value starts or ends: 12 is not in 112.
        pattern = r"(?<![\w@])" + r"[\W_]{0,4}".join(letters) + r"(?![\w@])"
    yield from (match.span() for match in re.finditer(pattern, message, re.IGNORECASE))


def _denial(reason: str) -> Verdict:
    return Verdict(decision="deny", cause="not_their_words", reason=reason)
