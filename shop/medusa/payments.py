"""An order's payments and refunds, as casework's records."""

from ..money import Money
from ..records import Charge, PaymentMethod, Refund, RefundReason
from .amounts import exact_sum, rounded
from .api import Json

CANCELLATION_MARK = "casework_cancellation"
"""The field of an order's metadata that holds the key under which casework cancels it."""

_PREFIX = "casework:"
_GOODWILL = ("customer_care_adjustment", "goodwill")


def idempotency_key(key: str, payment_id: str) -> str:
    """Medusa hands it to the payment provider, which would take one key on two payments for a mistake."""
    return f"{_PREFIX}{key}:{payment_id}"


def payments_of(order: Json) -> list[Json]:
    return [payment for collection in order["payment_collections"] for payment in collection["payments"]]


def charges_of(order: Json) -> tuple[Charge, ...]:
    """One for each payment, however many captures it had, since Medusa refunds a payment."""
    charges = (
        Charge(
            id=payment["id"],
            amount=_captured(payment),
            method=PaymentMethod(id=payment["provider_id"], label="original payment method"),
            captured_at=min(capture["created_at"] for capture in payment["captures"]),
        )
        for payment in payments_of(order)
        if payment["captures"]
    )
    return tuple(sorted(charges, key=lambda charge: str(charge.captured_at)))


def refunds_of(order: Json) -> tuple[Refund, ...]:
    refunds = (_refund(order, payment, refund) for payment in payments_of(order) for refund in payment["refunds"])
    return tuple(sorted(refunds, key=lambda refund: str(refund.issued_at)))


def payment_doubt(order: Json) -> str:
    """A payment that is only authorised raises none, since Medusa's cancellation releases it."""
    if any(collection["status"] == "awaiting" for collection in order["payment_collections"]):
        return "Medusa is still waiting for a payment."
    for payment in payments_of(order):
        if payment["captures"] and _captured(payment) < rounded(payment["amount"], payment["currency_code"].upper()):
            return "A payment is captured only in part."
    return ""


def _captured(payment: Json) -> Money:
    return rounded(exact_sum(capture["amount"] for capture in payment["captures"]), payment["currency_code"].upper())


def _refund(order: Json, payment: Json, refund: Json) -> Refund:
    reason, sent_as = _reason(order, payment, refund), refund["idempotency_key"] or ""
    key = sent_as.removeprefix(_PREFIX).rpartition(":")[0] if sent_as.startswith(_PREFIX) else ""
    return Refund(
        id=refund["id"],
        charge_id=payment["id"],
        amount=rounded(refund["amount"], payment["currency_code"].upper()),
        issued_at=refund["created_at"],
        key=(order["metadata"] or {}).get(CANCELLATION_MARK, "") if reason == "cancellation" else key,
        pending=refund["status"] == "pending",
        note=refund["note"] or "",
        reason=reason,
    )


def _reason(order: Json, payment: Json, refund: Json) -> RefundReason | None:
    # A cancellation books its refund under the payment's id, and any other refund is booked under its own.
    booked = {each["reference_id"] for each in order["transactions"] if each["reference"] == "refund"}
    by_cancelling = payment["id"] in booked and refund["id"] not in booked and not refund["idempotency_key"]
    if order["status"] == "canceled" and by_cancelling:
        return "cancellation"
    # Staff may pick this reason for a return's refund too. Medusa adds a credit line only for what was not owed.
    code = (refund["refund_reason"] or {}).get("code")
    credited = [each["amount"] for each in order["credit_lines"] if each["reference_id"] == code]
    currency = payment["currency_code"].upper()
    if code in _GOODWILL and any(not rounded(refund["amount"] - credit, currency) for credit in credited):
        return "goodwill"
    return None
