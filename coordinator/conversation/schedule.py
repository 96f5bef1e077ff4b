"""How long things may wait, and when background work next has something to do for an action."""

from datetime import timedelta

from ...ledger import Action
from ...shop.protocols import Payments, Settlement
from ..runtime import Runtime

CONFIRMATION_LIFETIME = timedelta(hours=24)
"""For a yes, and for the answer to any other question."""
UNPROVEN_REQUEST_LIFETIME = timedelta(hours=1)
"""For a request that waits for proof of who made it."""
SETTLE_AFTER = timedelta(seconds=30)
"""Until then, a request whose answer was lost may still be on its way."""
RETRY_FOR = timedelta(days=3)
FOLLOW_EVERY = timedelta(minutes=5)


def next_look(action: Action, runtime: Runtime) -> float | None:
    now = runtime.clock()
    age = now - action.updated_at
    if action.status == "awaiting_confirmation":
        return (action.updated_at + CONFIRMATION_LIFETIME).timestamp()
    if action.status == "awaiting_approval" and action.decision:
        return (now + SETTLE_AFTER).timestamp()
    if action.sent_at and is_too_soon_to_settle(action, runtime):
        return (action.sent_at + SETTLE_AFTER).timestamp()
    if _is_worth_retrying(action, runtime):
        return (now + max(SETTLE_AFTER, age / 2)).timestamp()
    return (now + max(FOLLOW_EVERY, age / 4)).timestamp() if action.is_being_paid else None


def _is_worth_retrying(action: Action, runtime: Runtime) -> bool:
    """Its answer is lost, or its rest has no action yet."""
    unsettled = action.status == "unknown" and can_settle(action, runtime)
    has_rest = action.status == "executed" and action.rest is not None
    return (unsettled or has_rest) and action.sent_at is not None and runtime.clock() - action.sent_at < RETRY_FOR


def is_too_soon_to_settle(action: Action, runtime: Runtime) -> bool:
    young = action.sent_at is not None and runtime.clock() < action.sent_at + SETTLE_AFTER
    return young and action.status == "unknown" and can_settle(action, runtime)


def is_listed_by_key(action: Action, runtime: Runtime) -> bool:
    return runtime.tool_of(action).only_pays and isinstance(runtime.shop, Payments)


def can_settle(action: Action, runtime: Runtime) -> bool:
    return is_listed_by_key(action, runtime) or isinstance(runtime.shop, Settlement)
