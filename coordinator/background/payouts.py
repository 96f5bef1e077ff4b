"""Follows money after the provider has accepted it, since a refund can stay pending for weeks and can still fail.

Only the order, read afresh, says what happened. So a provider's events may come twice, late or out of order.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

import anyio

from ...gates.outcomes import record_outcome, with_receipt
from ...gates.parts import key_of_action, part_as_listed, with_parts
from ...handoff import Referral
from ...ledger import LIVE, Action, Books, StorageError
from ...shop import Money, Order, Receipt
from ..conversation.conversation import Hold, when_free
from ..conversation.results import outcome_of
from ..runtime import Setup

OVERDUE_AFTER = timedelta(days=50)


class ShopUnavailableError(Exception):
    """The shop could not be read. Nothing was changed, and the call can be repeated."""


async def recheck(setup: Setup, key: str) -> None:
    key = key_of_action(key)
    known = await setup.ledger.read(lambda books: books.by_key(key))
    if known is None:
        return
    if setup.mode == "shadow":  # So that the provider sends it again.
        raise ShopUnavailableError("a coordinator in shadow mode takes no events")
    with setup.telemetry.errand("shop_event", known.conversation_id):
        hold: Hold = await when_free(setup, lambda books: Hold.try_take(books, setup, known.conversation_id))
        async with hold.kept():
            before = await setup.ledger.read(lambda books: books.by_key(key)) or known
            after = as_listed(before, await read_order(setup, before), setup.clock())
            await hold.finish(lambda books: record_change(books, hold, before, after))


async def read_order(setup: Setup, action: Action) -> Order:
    try:
        order = await setup.records(action.customer_id).order(action.order_id or "")
    except Exception as error:
        raise ShopUnavailableError(f"the shop failed with {type(error).__name__}") from error
    if order is None:
        raise ShopUnavailableError(f"the shop no longer has order {action.order_id}")
    return order


def as_listed(action: Action, order: Order, now: datetime) -> Action:
    """The action as the order's refunds show it, or unchanged if they do not."""
    if action.parts:
        parts = tuple(part_as_listed(part, order) for part in action.parts)
        return or_overdue(action, now) if parts == action.parts else with_parts(action, parts, now)
    paid, failed = ([each for each in listed if action.made(each)] for listed in (order.refunds, order.failed_refunds))
    only_pays = action.tool == "process_refund"  # A cancellation stands, even if its refund does not.
    if only_pays and paid and action.status != "executed":
        return with_receipt(action, Receipt(reference=paid[0].id, pending=paid[0].pending), now)
    if action.status != "executed" and not (only_pays and action.status == "unknown"):
        return action
    if failed and not (only_pays and paid):
        unpaid = Money.total((each.amount for each in failed), order.currency)
        if action.unpaid == unpaid:
            return action
        facts = action.facts | {"failure": failed[-1].note, "unpaid": unpaid}
        return action.moved_to("failed" if only_pays else "executed", now, payout="failed", facts=facts, done_by=None)
    # From here its time stays, since the daily limits counted it when it was sent.
    if paid and not any(each.pending for each in paid) and action.payout in ("pending", "overdue"):
        return action.model_copy(update={"payout": None})
    if any(each.pending for each in paid) and action.payout is None:
        return action.model_copy(update={"payout": "pending"})
    return or_overdue(action, now)


def or_overdue(action: Action, now: datetime) -> Action:
    late = action.payout == "pending" and now > action.updated_at + OVERDUE_AFTER
    return action.model_copy(update={"payout": "overdue"}) if late else action


async def recheck_missed_failures(setup: Setup, orders: Iterable[Order]) -> None:
    """A turn may read of a failed refund before the provider's event comes, if that ever does. The next one tries again."""
    for order in orders:
        # One that has been made good, perhaps by hand, must not be raised as owed.
        paid_on = {refund.charge_id: refund.amount for refund in sorted(order.refunds, key=lambda x: x.amount)}
        if owed := [x for x in order.failed_refunds if x.charge_id not in paid_on or paid_on[x.charge_id] < x.amount]:
            with anyio.move_on_after(setup.read_seconds), suppress(ShopUnavailableError, StorageError):
                actions = await setup.ledger.read(
                    partial(Books.on_order, customer_id=order.customer_id, order_id=order.id)
                )
                for action in actions:
                    if action.key and action.payout != "failed" and any(map(action.made, owed)):
                        await recheck(setup, action.key)


def record_change(books: Books, hold: Hold, before: Action, after: Action) -> None:
    if after == before:
        return
    record_outcome(books, after, amending=True)
    outcome = outcome_of(books, after, hold.setup.replies)
    if before.payout in ("pending", "overdue") and after.payout is None:
        outcome = replace(outcome, notices=[hold.setup.replies.about(after, "payout_made")])
    others = books.on_order(after.customer_id or "", after.order_id or "") if before.status == "failed" else []
    if twice := [each.id for each in others if each.status in LIVE and after.repeats(each)]:
        cause = f"The provider has carried out {after.id}, which it had not shown before, and {twice[0]} paid the same."
        referral = Referral(
            cause=cause, recommendation="Ask the customer to pay one of the two back.", amount=after.amount
        )
        outcome = replace(outcome, status="handed_off", referral=referral, notices=())
    hold.tell(books, [outcome])
