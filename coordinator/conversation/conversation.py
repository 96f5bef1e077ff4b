"""Exclusive use of one conversation, across processes, for a turn, a decision or background work.

A hold is a lease that its process keeps renewing. One that was never released marks work that was cut off: whoever holds
the conversation next first accounts for the actions that it left. Everything that a hold concludes is stored together.
"""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, TypeVar

import anyio

from ...handoff import Handoff
from ...ledger import Action, Books, StorageError
from ...ledger.books import Row
from ...shop.protocols import Mail
from ...subagents.answers import Notice
from ..background.deliveries import announce
from ..replies.compose import compose, handoff_notice
from ..runtime import Setup
from .cases import remember, retire_decided, update_handoff
from .outcome import Outcome
from .results import next_look, outcome_of
from .state import State

logger = logging.getLogger("casework")

T = TypeVar("T")

LEASE = timedelta(seconds=20)
_KEPT_NEWS = 10


class Busy:
    """Someone else holds the conversation."""


@dataclass(slots=True)
class Hold:
    setup: Setup
    conversation_id: str
    owner: str | None
    state: State
    due_at: float | None
    taken_by: str | None
    left_as_found: dict[str, Any] = field(default_factory=dict)
    """Shadow mode recovers nothing, so it keeps the marks of what is still to be recovered."""
    holder: str = field(default_factory=lambda: secrets.token_hex(8))

    @classmethod
    def take(
        cls, books: Books, setup: Setup, conversation_id: str, row: Row | None, state: State, owner: str | None
    ) -> "Hold":
        """`row` is the conversation as this transaction has locked and read it."""
        hold = cls(setup, conversation_id, owner, state, *((row.due_at, row.taken_by) if row else (None, None)))
        now = setup.clock()
        if setup.mode == "shadow":
            hold.left_as_found = {"held_since": row and row.held_since, "due_at": row and row.due_at}
        elif row and row.held_since is not None:
            hold.due_at = now.timestamp()
            hold._account_for(
                books, [x for x in books.actions(conversation_id) if x.updated_at.timestamp() >= row.held_since]
            )
        until = (now + LEASE).timestamp()
        values: dict[str, Any] = {
            "holder": hold.holder,
            "held_since": now.timestamp(),
            "held_until": until,
            "due_at": until,
            **hold.left_as_found,
        }
        (books.set_conversation if row else books.add_conversation)(
            conversation_id, customer_id=owner, state=state, **values
        )
        return hold

    @classmethod
    def try_take(cls, books: Books, setup: Setup, conversation_id: str, owner: str | None = None) -> "Hold | Busy":
        row = books.conversation(conversation_id)
        if row and row.held_until > setup.clock().timestamp():
            return Busy()
        state = State.model_validate(row.state) if row else State()
        return cls.take(books, setup, conversation_id, row, state, row.customer_id if row else owner)

    @asynccontextmanager
    async def kept(self) -> AsyncIterator[None]:
        """Renews the lease meanwhile. If the work fails or is cancelled, background work takes it from there."""
        renewing = asyncio.create_task(self._renew())
        try:
            yield
        except BaseException:
            renewing.cancel()
            with anyio.CancelScope(shield=True), suppress(StorageError):
                await self._set(holder=None, held_until=0, due_at=self.setup.clock().timestamp())
            raise
        finally:
            renewing.cancel()

    def lock(self, books: Books) -> None:
        """Opens a transaction that concludes anything. A person may have taken over since the last."""
        row = books.holders(self.conversation_id)
        self.taken_by = row.taken_by if row else None

    def conclude(self, books: Books, outcomes: Sequence[Outcome], *, verified: bool = True) -> Handoff | None:
        """Brings the conversation's concerns and its handoff up to date, after `lock`. Returns the handoff, if it is open."""
        remember(self.state, outcomes, self.setup.replies, verified=verified, owned=self.owner is not None)
        if any(outcome.referral for outcome in outcomes):
            self.state.trace_id = self.setup.telemetry.trace_id()
        for action in (action for outcome in outcomes for action in outcome.actions):
            self.look_again(next_look(action, self.setup))
        if not (self.state.handoff_id or any(case.referral for case in self.state.cases)):
            return None
        named = [each for case in self.state.cases if case.referral for each in case.referral.action_ids]
        actions = books.notable_actions(self.conversation_id, named)
        self.post(
            books,
            " ".join(map(self.setup.replies.render, retire_decided(books, self.state, actions, self.setup.replies))),
        )
        return update_handoff(books, self.setup, self.conversation_id, self.owner, self.state, actions)

    def tell(self, books: Books, outcomes: Sequence[Outcome], opening: Sequence[Notice] = ()) -> None:
        """Concludes, and tells the customer outside a turn."""
        handoff = self.conclude(books, outcomes)
        closing = handoff_notice(handoff, outcomes)
        self.post(books, compose(self.setup.replies, opening, [each for each in outcomes if each.notices], closing))

    def post(self, books: Books, text: str, *, private: bool = True) -> None:
        if not text or self.setup.mode == "shadow":
            return
        if self.taken_by:
            self.state.held_back.append(text)
            return
        now, customer_id = self.setup.clock().timestamp(), self.owner if private else None
        to_mail = customer_id is not None and isinstance(self.setup.shop, Mail)
        books.add_update(
            conversation_id=self.conversation_id, customer_id=customer_id, text=text, created_at=now, to_mail=to_mail
        )
        announce(books, self.setup, "conversation.update", self.conversation_id, customer_id, text=text)
        self.state.news = [*self.state.news, text][-_KEPT_NEWS:] if private else self.state.news
        self.look_again(now if to_mail else None)

    def look_again(self, at: float | None) -> None:
        self.due_at = min(filter(None, (self.due_at, at)), default=None)

    def save_state(self, books: Books, **values: Any) -> None:
        # A question asked in shadow mode was never seen, so a later yes must find nothing to answer.
        values |= self.left_as_found or {"state": self.state, "claim": self.state.claimed_id or self.state.claim}
        if not books.set_conversation(self.conversation_id, held_by=self.holder, **values):
            raise StorageError(f"conversation {self.conversation_id} was held too long, and has moved on")

    def release(self, books: Books) -> None:
        self.save_state(books, holder=None, held_since=None, held_until=0, due_at=self.due_at)

    def unsay(self, notice: Notice) -> None:
        """Drops updates that ask a question which no longer stands."""
        question, state = self.setup.replies.render(notice), self.state
        state.news, state.held_back = (
            [text for text in each if question not in text] for each in (state.news, state.held_back)
        )

    async def finish(self, work: Callable[[Books], object]) -> None:
        def last(books: Books) -> None:
            self.lock(books)
            work(books)
            self.release(books)

        await self.setup.ledger.transact(last)

    def _account_for(self, books: Books, left: Sequence[Action]) -> None:
        now, outcomes = self.setup.clock(), []
        for action in left:
            if action.status == "pending":
                books.save(action := action.moved_to("unknown", now))
            elif action.status == "awaiting_confirmation" and not action.decision:
                books.save(action := action.withdrawn("cut_off", "The customer never saw the question.", now))
            # An approval that has yet to run is background work's to finish.
            if action.status != "denied" and not (action.status == "awaiting_approval" and action.decision):
                outcomes.append(outcome_of(books, action, self.setup.replies))
        self.tell(books, outcomes)

    async def _renew(self) -> None:
        while True:
            await anyio.sleep(LEASE.total_seconds() / 4)
            try:
                await self._set(held_until=(self.setup.clock() + LEASE).timestamp())
            except StorageError as error:
                logger.warning("A hold could not be renewed: %s", error)

    async def _set(self, **values: object) -> None:
        await self.setup.ledger.transact(
            lambda books: books.set_conversation(self.conversation_id, held_by=self.holder, **values)
        )


async def when_free(
    setup: Setup, attempt: Callable[[Books], T | Busy], *, through: asyncio.Semaphore | None = None
) -> T:
    while True:
        async with through or nullcontext():
            result = await setup.ledger.transact(attempt)
        if not isinstance(result, Busy):
            return result
        await anyio.sleep(0.05)
