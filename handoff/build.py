"""Fills a handoff in from the conversation's concerns and the ledger's actions."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from ..gates import Concern
from ..ledger import LIVE, Action
from ..shop import Money
from .record import BlockedAction, Handoff

Status = Literal["resolved", "needs_customer", "declined", "handed_off"]

_STANDING = {
    "resolved": "resolved",
    "needs_customer": "waiting for the customer",
    "declined": "declined",
    "handed_off": "needs you",
}


class Referral(BaseModel, frozen=True):
    """Why one concern needs a person."""

    cause: str
    recommendation: str
    summary: str = ""
    amount: Money | None = None
    evidence: tuple[str, ...] = ()
    action_ids: tuple[str, ...] = ()
    """The actions that it waits on, if deciding them is all that it needs."""


class Case(BaseModel, frozen=True):
    """A concern and where it stands."""

    concern: Concern
    status: Status
    referral: Referral | None = None
    acted: bool = False
    """A write for it reached the shop."""
    verified: bool = True


def build_handoff(
    cases: Sequence[Case],
    actions: Sequence[Action],
    describe: Callable[[Action], str],
    *,
    handoff_id: str,
    conversation_id: str,
    customer_id: str | None,
    claim: str | None,
    trace_id: str | None,
    now: datetime,
) -> Handoff:
    referrals = [case.referral for case in cases if case.referral]
    blocked = [_blocked(action, describe) for action in actions if action.status == "awaiting_approval"]
    amounts = [each.requested_amount for each in blocked if each.requested_amount]
    amounts = amounts or list(dict.fromkeys(referral.amount for referral in referrals if referral.amount))
    one_currency = len({amount.currency for amount in amounts}) == 1
    return Handoff(
        id=handoff_id,
        conversation_id=conversation_id,
        customer_id=customer_id,
        unverified_claim=None if customer_id else claim,
        conversation_summary=_joined(
            [*(f"{_label(case)}: {_STANDING[case.status]}." for case in cases), *(each.summary for each in referrals)]
        ),
        # A denial's reason ends with the model's next step, which is none for a person.
        root_cause=_joined(referral.cause.replace(" Call escalate_to_human.", "") for referral in referrals),
        refund_amount=Money.total(amounts, amounts[0].currency) if one_currency else None,
        recommended_action=_joined(referral.recommendation for referral in referrals),
        evidence=tuple(dict.fromkeys(fact for referral in referrals for fact in referral.evidence)),
        actions_taken=tuple(
            f"{action.status.capitalize()}{f', its refund {action.payout}' if action.payout else ''}: {describe(action)}"
            + (f" ({action.reference})." if action.reference else ".")
            for action in actions
            if action.status in LIVE or action.status == "failed"
        ),
        open_items=tuple(
            dict.fromkeys(
                f"{_label(case)}: {_STANDING[case.status]}."
                for case in cases
                if case.status in ("handed_off", "needs_customer")
            )
        ),
        blocked_actions=tuple(blocked),
        decisions=tuple(
            f"{action.decision.by} {action.decision.verdict}: {describe(action)}."
            for action in actions
            if action.decision
        ),
        trace_id=trace_id,
        updated_at=now,
    )


def _blocked(action: Action, describe: Callable[[Action], str]) -> BlockedAction:
    return BlockedAction(
        id=action.id,
        tool=action.tool,
        description=describe(action),
        order_id=action.order_id,
        rule=action.verdicts[0].gate,
        reason=action.verdicts[0].reason,
        amount=action.amount,
        requested_amount=action.requested or action.amount,
        eligible_amount=action.eligible,
        paid_amount=action.refunded,
        breakdown=action.quote.breakdown if action.quote else "",
    )


def _label(case: Case) -> str:
    concern = case.concern
    order = f" on order {concern.order_id}" if concern.order_id else ""
    doubt = "" if case.verified else ", from someone NOT VERIFIED"
    words = " ".join(" / ".join(concern.quotes).split()) or "[erased]"
    return f'{concern.kind.replace("_", " ").capitalize()}{order} ("{words}"){doubt}'


def _joined(parts: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(part for part in parts if part))
