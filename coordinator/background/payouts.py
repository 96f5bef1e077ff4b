"""Follows money after the provider has accepted it, since a refund can stay pending for weeks and can still fail.

Only the order, read afresh, says what happened. So a provider's events may come twice, late or out of order.
"""

from collections.abc import Iterable
from contextlib import suppress

import anyio

from ...gates import lifecycle
from ...gates.weighing import key_of_action
from ...ledger import LIVE, Action, StorageError, Transaction
from ...shop import Order, Refund
from ...subagents.result import ConcernResult, Referral
from ..conversation.conversation import Conversation, holding
from ..conversation.results import result_of
from ..errors import ShopUnavailableError
from ..runtime import Runtime


async def recheck(runtime: Runtime, key: str) -> None:
    key = key_of_action(key)
    if (known := await runtime.ledger.read(lambda tx: tx.actions.by_key(key))) is None:
        return
    with runtime.telemetry.workflow("shop_event", known.conversation_id):
        async with holding(runtime, known.conversation_id) as conversation:
            before = await runtime.ledger.read(lambda tx: tx.actions.by_key(key)) or known
            after = await as_listed(runtime, before)
            await conversation.finish(lambda tx: record_change(tx, conversation, before, after))


async def as_listed(runtime: Runtime, action: Action) -> Action:
    try:
        order = await runtime.records(action.customer_id).order(action.order_id or "")
    except Exception as error:
        raise ShopUnavailableError(f"the shop failed with {type(error).__name__}") from error
    if order is None:
        raise ShopUnavailableError(f"the shop no longer has order {action.order_id}")
    return lifecycle.as_listed(action, order, runtime.clock(), only_pays=runtime.tool_of(action).only_pays)


async def follow(runtime: Runtime, action: Action) -> Action:
    with suppress(ShopUnavailableError):
        return await as_listed(runtime, action)
    return lifecycle.or_overdue(action, runtime.clock())


async def recheck_missed_failures(runtime: Runtime, orders: Iterable[Order]) -> None:
    """A turn may read of a failed refund before the provider's event comes, if that ever does. The next one tries again."""
    for order in orders:
        if failures := _not_made_good(order):
            with anyio.move_on_after(runtime.read_seconds), suppress(ShopUnavailableError, StorageError):
                await _recheck_those_that_made(runtime, order, failures)


def record_change(tx: Transaction, conversation: Conversation, before: Action, after: Action) -> None:
    if after == before:
        return
    lifecycle.store(tx, after, amending=True)
    if (after.status, after.payout, after.unpaid) == (before.status, before.payout, before.unpaid):
        return  # One part of several has moved on, and what is owed is as it was.
    result = result_of(tx, after, conversation.runtime.replies)
    if before.payout in ("pending", "overdue") and after.payout is None:
        result = result.but(notices=(conversation.runtime.replies.about(after, "payout_made"),))
    conversation.tell(tx, [_unless_paid_twice(tx, result, after) if before.status == "failed" else result])


def _not_made_good(order: Order) -> list[Refund]:
    """One that has been made good, perhaps by hand, must not be raised as owed."""
    paid_on = {refund.charge_id: refund.amount for refund in sorted(order.refunds, key=lambda x: x.amount)}
    return [x for x in order.failed_refunds if x.charge_id not in paid_on or paid_on[x.charge_id] < x.amount]


async def _recheck_those_that_made(runtime: Runtime, order: Order, failures: list[Refund]) -> None:
    for action in await runtime.ledger.read(lambda tx: tx.actions.on_order(order.customer_id, order.id)):
        noticed = action.payout == "failed" and not action.parts
        if action.key and not noticed and any(map(action.made, failures)):
            await recheck(runtime, action.key)


def _unless_paid_twice(tx: Transaction, result: ConcernResult, late: Action) -> ConcernResult:
    others = tx.actions.on_order(late.customer_id or "", late.order_id or "")
    if (twin := next((each for each in others if each.status in LIVE and late.repeats(each)), None)) is None:
        return result
    cause = f"The provider has carried out {late.id}, which it had not shown before, and {twin.id} paid the same."
    referral = Referral(cause=cause, recommendation="Ask the customer to pay one of the two back.", amount=late.amount)
    return result.but(status="handed_off", referral=referral, notices=())
