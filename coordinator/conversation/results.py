"""What an action's status means for its concern, for the person who takes the case, and for background work."""

from collections.abc import Sequence
from datetime import timedelta

from ...gates.proposal import Basis
from ...handoff import Referral
from ...handoff.build import Status
from ...handoff.diagnosis import action_diagnosis, order_diagnosis, order_evidence
from ...ledger import Action, Books, Facts
from ...shop.protocols import Payments, Settlement
from ...subagents.answers import Notice
from ..replies.catalog import Replies
from ..runtime import Setup
from .outcome import Outcome
from .state import WaitsFor

CONFIRMATION_LIFETIME = timedelta(hours=24)
SETTLE_AFTER = timedelta(seconds=30)
SETTLE_FOR = timedelta(days=3)
FOLLOW_EVERY = timedelta(minutes=5)


def ending(action: Action, replies: Replies) -> tuple[Status, Notice] | None:
    """None for a denial that the customer is not told about."""
    if action.payout == "failed":
        return "handed_off", replies.about(action, "payout_failed")
    if action.payout:
        return "handed_off" if action.payout == "overdue" else "resolved", replies.about(action, "payout_pending")
    match action.status:
        case "executed":
            return "resolved", replies.about(action, "done")
        case "awaiting_confirmation":
            offer = action.verdicts[0].cause == "offer"
            return "needs_customer", replies.about(
                action, "needs_code" if needs_code(action) else "offer" if offer else "confirm"
            )
        case "awaiting_approval":
            if action.requested and action.eligible and action.requested > action.eligible:
                sums: Facts = {"requested": action.requested, "eligible": action.eligible}
                return "handed_off", replies.about(action, "more_than_eligible", sums)
            return "handed_off", replies.about(action, "approval")
        case "failed":
            return "handed_off", replies.about(action, "failed")
        case "unknown" | "pending":
            return "handed_off", replies.about(action, "unknown")
        case "denied":
            if (cause := action.verdicts[0].cause) in ("withdrawn", "lapsed", "rejected"):
                return "declined", replies.about(action, cause)
            return (ends, replies.denial(action)) if (ends := action.verdicts[0].ends) else None


def needs_code(action: Action) -> bool:
    return action.status == "awaiting_confirmation" and any(each.cause == "needs_code" for each in action.verdicts)


def waits_for(actions: Sequence[Action]) -> WaitsFor | None:
    if any(map(needs_code, actions)):
        return "code"
    return "yes" if any(action.status == "awaiting_confirmation" for action in actions) else None


def outcome_of(books: Books, action: Action, replies: Replies) -> Outcome:
    """For an action that moved on outside its turn, from what was stored with it."""
    basis, ended = Basis.model_validate(books.basis(action.id)), ending(action, replies)
    concern = basis.concern.model_copy(update={"order_id": action.order_id})
    status, notices = (ended[0], [ended[1]]) if ended else ("handed_off", [])
    referral = None
    if status == "handed_off":
        cause, advice = action_diagnosis(action, replies.describe(action))
        referral = Referral(
            cause=f"{order_diagnosis(basis.order) if basis.order else ''} {cause}".strip(),
            recommendation=advice,
            evidence=tuple(order_evidence(basis.order)) if basis.order else (),
            amount=action.unpaid,
            action_ids=(action.id,),
        )
    return Outcome(concern, status, notices, [action], referral, waits_for([action]))


def next_look(action: Action, setup: Setup) -> float | None:
    """When background work has something to do for it."""
    now = setup.clock()
    if action.status == "awaiting_confirmation":
        return (action.updated_at + CONFIRMATION_LIFETIME).timestamp()
    if action.status == "awaiting_approval" and action.decision:
        return (now + SETTLE_AFTER).timestamp()
    if action.status == "unknown" and can_settle(action, setup) and action.sent_at:
        pause = max(SETTLE_AFTER, (now - action.updated_at) / 2)
        return (now + pause).timestamp() if now - action.sent_at < SETTLE_FOR else None
    if action.payout == "pending":
        return (now + max(FOLLOW_EVERY, (now - action.updated_at) / 4)).timestamp()
    return None


def is_listed_by_key(action: Action, setup: Setup) -> bool:
    return action.tool == "process_refund" and isinstance(setup.shop, Payments)


def can_settle(action: Action, setup: Setup) -> bool:
    return is_listed_by_key(action, setup) or isinstance(setup.shop, Settlement)
