"""Follows money after the provider has accepted it, since a refund can stay pending for weeks and can still fail.

Only the order, read afresh, says what happened. So a provider's events may come twice, late or out of order.
"""

from dataclasses import replace
from datetime import datetime, timedelta

from ..gates import Records
from ..gates.outcomes import record_outcome, with_receipt
from ..handoff import Referral
from ..ledger import LIVE, Action, Books
from ..shop import Money, Order, Receipt
from .action_status import outcome_of
from .hold import Hold, when_free
from .setup import Setup

OVERDUE_AFTER = timedelta(days=50)


class ShopUnavailableError(Exception):
    """The shop could not be read. Nothing was changed, and the call can be repeated."""


async def recheck(setup: Setup, key: str) -> None:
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


def record_missed_failures(books: Books, hold: Hold, records: Records) -> None:
    """A turn may read of a failed refund before the provider's event comes, if that ever does."""
    for order in records.orders_seen.values():
        if order.failed_refunds and hold.setup.mode != "shadow":
            books.lock("customer", order.customer_id)
            for action in books.on_order(order.customer_id, order.id):
                if action.status == "executed" and action.updated_at < records.read_at:
                    listed = as_listed(action, order, hold.setup.clock())
                    if listed.payout == "failed":
                        record_change(books, hold, action, listed)


def record_change(books: Books, hold: Hold, before: Action, after: Action) -> None:
    if after == before:
        return
    books.lock("customer", after.customer_id or "")
    if (stored := books.by_key(after.key or "")) and stored.unpaid != before.unpaid:
        return  # A turn in another conversation has just recorded the failure.
    record_outcome(books, after, amending=True)
    outcome = outcome_of(books, after, hold.setup.replies)
    if outcome.referral and after.conversation_id != hold.conversation_id:
        # A handoff follows only its own conversation's actions, so a person closes this one.
        outcome = replace(outcome, referral=outcome.referral.model_copy(update={"action_ids": ()}))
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
