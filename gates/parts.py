"""A refund over several payments is one action, and each of its parts goes to the shop under a key of its own."""

from collections.abc import Sequence
from datetime import datetime

from ..ledger import Action, Facts, Part
from ..shop import Charge, Money, Order, Receipt


def new_parts(shares: Sequence[tuple[Charge, Money]], key: str) -> tuple[Part, ...]:
    return tuple(
        Part(charge_id=charge.id, method=charge.method.label, amount=amount, key=f"{key}-{number}")
        for number, (charge, amount) in enumerate(shares, 1)
    )


def key_of_action(key: str) -> str:
    """The same key, unless it is a part's."""
    return "-".join(key.split("-")[:2])


def answered(part: Part, receipt: Receipt | None) -> Part:
    """With None, it certainly did not happen."""
    if receipt is None:
        return part.model_copy(update={"state": "failed"})
    return part.model_copy(update={"state": "pending" if receipt.pending else "paid", "reference": receipt.reference})


def part_as_listed(part: Part, order: Order) -> Part:
    if paid := next(filter(part.made, order.refunds), None):
        return answered(part, Receipt(reference=paid.id, pending=paid.pending))
    return answered(part, None) if any(map(part.made, order.failed_refunds)) else part


def with_parts(action: Action, parts: Sequence[Part], now: datetime) -> Action:
    """The action as its parts leave it. It is unknown while any of them is, and failed only if all of them are."""
    states = {part.state for part in parts}
    action = action.model_copy(update={"parts": tuple(parts)})
    if "unknown" in states:
        return action if action.status == "unknown" else action.moved_to("unknown", now)
    sent = [part for part in parts if part.state != "failed"]
    if not sent and action.status != "executed":
        return action.moved_to("failed", now)
    facts: Facts = {"reference": ", ".join(part.reference or "" for part in sent)}
    if "failed" in states:
        assert action.amount is not None
        paid = Money.total((part.amount for part in sent), action.amount.currency)
        if action.unpaid == action.amount - paid:
            return action
        facts |= {"unpaid": action.amount - paid, "paid": paid, "paid_to": " and ".join(x.method for x in sent)}
        changes = {"payout": "failed", "facts": action.facts | facts, "reference": facts["reference"], "done_by": None}
        return action.moved_to("executed" if sent else "failed", now, **changes)
    payout = (action.payout or "pending") if "pending" in states else None
    if action.status == "executed":  # Its time stays, since the daily limits counted it when it was sent.
        return action.model_copy(update={"payout": payout})
    return action.moved_to("executed", now, payout=payout, facts=action.facts | facts, reference=facts["reference"])
