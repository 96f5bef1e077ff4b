"""Records what came of a write.

In a turn, another transaction nearly always follows at once, for the next write or for the reply. The outcome goes into
that one, ahead of its own work, so nothing is decided or told before it is stored. If none follows, it goes in alone.
"""

import asyncio
import logging
from collections.abc import Callable
from datetime import datetime
from typing import TypeVar

from ..ledger import LIVE, Action, Books, Ledger, StorageError
from ..shop import Receipt
from .parts import answered, with_parts

logger = logging.getLogger("casework")

T = TypeVar("T")

_WAIT_SECONDS = 0.005


class Outcomes:
    """With `shared`, its owner must end with `transact` or `flush`."""

    def __init__(self, ledger: Ledger, *, shared: bool = False) -> None:
        self._ledger, self._shared = ledger, shared
        self._unsaved: list[Action] = []
        self._saving = asyncio.Lock()
        self._timer: asyncio.TimerHandle | None = None
        self._late: set[asyncio.Task[None]] = set()

    async def add(self, action: Action) -> None:
        self._unsaved.append(action)
        if not self._shared:
            await self.flush()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_WAIT_SECONDS, self._save_alone)

    async def flush(self) -> None:
        async with self._saving:
            if self._unsaved:
                await self._save(lambda _: None)

    async def transact(self, work: Callable[[Books], T]) -> T:
        async with self._saving:
            return await self._save(work)

    async def _save(self, work: Callable[[Books], T]) -> T:
        def after_outcomes(books: Books) -> T:
            for action in unsaved:
                books.lock("conversation", action.conversation_id)
                books.lock("customer", action.customer_id or "")
                record_outcome(books, action)
            return work(books)

        if self._timer:
            self._timer.cancel()
        unsaved, self._timer = list(self._unsaved), None
        result = await self._ledger.transact(after_outcomes)
        del self._unsaved[: len(unsaved)]
        return result

    def _save_alone(self) -> None:
        async def save() -> None:
            try:
                await self.flush()
            except StorageError as error:  # The turn's next transaction tries again.
                logger.warning("An outcome could not be stored yet: %s", error)

        self._timer = None
        self._late.add(asyncio.create_task(save()))


def with_receipt(action: Action, receipt: Receipt, now: datetime) -> Action:
    facts = {**action.facts, "reference": receipt.reference, "instructions": receipt.instructions}
    facts |= {"unpaid": receipt.unpaid} if receipt.unpaid else {}
    payout = "failed" if receipt.unpaid else "pending" if receipt.pending else None
    return action.moved_to("executed", now, reference=receipt.reference, facts=facts, payout=payout, done_by=None)


def with_outcome(action: Action, receipt: Receipt | None, now: datetime) -> Action:
    """Settles whatever of it is unknown. With None, that never happened."""
    if action.parts:
        return with_parts(action, [answered(x, receipt) if x.state == "unknown" else x for x in action.parts], now)
    return with_receipt(action, receipt, now) if receipt else action.moved_to("failed", now)


def record_outcome(books: Books, action: Action, *, amending: bool = False) -> None:
    """What was paid here is taken off every other conversation's handoff, so that nobody pays it by hand as well."""
    books.save(action, amending=amending)
    if (
        action.status == "executed"
        and action.payout != "failed"
        and action.spends
        and action.customer_id
        and action.order_id
    ):
        for other in books.on_order(action.customer_id, action.order_id, besides=action.id):
            if other.needs_person and _makes_good(action, other):
                if other.status == "awaiting_approval":
                    other = other.withdrawn("superseded", f"Done by {action.id}.", action.updated_at)
                books.save(other.model_copy(update={"done_by": action.id}), amending=True)
                if other.conversation_id != action.conversation_id:
                    books.set_conversation(other.conversation_id, due_at=action.updated_at.timestamp())


def _makes_good(action: Action, other: Action) -> bool:
    paid_all_that_was_left = action.amount and action.amount == action.balance
    if other.payout == "failed" and paid_all_that_was_left and action.sent_at:
        # A refund that failed afterwards still counted as paid when that balance was worked out.
        return other.updated_at <= action.sent_at
    return action.repeats(other) and other.status not in LIVE
