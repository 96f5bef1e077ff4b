"""What a named person can do about a handoff."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta
from decimal import Decimal, InvalidOperation
from typing import Any

from ..gates.outcomes import record_outcome, with_outcome
from ..gates.resumption import Resumption
from ..handoff import Handoff
from ..ledger import Action, ActionStatus, Books, Decision
from ..shop import Money, Receipt
from ..subagents.answers import Notice
from ..telemetry import mask_cards
from .background.resume import resume
from .conversation.conversation import Busy, Hold, when_free
from .conversation.results import outcome_of
from .inputs import check_id
from .runtime import Setup

APPROVAL_LIFETIME = timedelta(hours=24)


class DecisionError(Exception):
    """The decision was not carried out, and nothing was paid."""


class NotFoundError(DecisionError):
    """There is no such handoff or conversation."""


class Supervisor:
    """Each method acts as `name`, which is stored with the decision."""

    def __init__(self, setup: Setup, name: str) -> None:
        check_id("supervisor's name", name)
        if setup.mode == "shadow":
            raise DecisionError("nothing can be decided in shadow mode")
        self._setup, self._name = setup, name

    async def approve(
        self,
        handoff_id: str,
        *,
        action_id: str | None = None,
        amount: Decimal | str | float | None = None,
        note: str = "",
    ) -> Action:
        """Run a blocked action, if the records are still as the handoff showed them. `amount` changes a refund's sum."""
        async with self._deciding(handoff_id, action_id, "awaiting_approval") as (hold, action):
            if action_id is None and set(hold.state.shown) - {self._setup.replies.describe(action)}:
                now_asks = self._setup.replies.describe(action)
                raise _RefusedError(
                    f"the request has changed since it was first raised; to {now_asks}, name {action.id}"
                )
            arguments = action.arguments | ({} if amount is None else {"amount": _checked(amount, action)})
            approved = action.model_copy(update={"decision": self._decision("approved", note, arguments)})
            await self._setup.ledger.transact(lambda books: books.save(approved))
            outcome, refusal = await carry_out(hold, approved)
            if not refusal:
                _forget_shown(hold, action)
            await hold.finish(lambda books: tell_outcome(books, hold, outcome))
        if refusal:
            raise DecisionError(refusal)
        return outcome

    async def reject(self, handoff_id: str, *, action_id: str | None = None, note: str = "") -> Action:
        async with self._deciding(handoff_id, action_id, "awaiting_approval") as (hold, action):
            rejected = action.withdrawn("rejected", f"Rejected by {self._name}.", self._setup.clock())
            rejected = rejected.model_copy(update={"decision": self._decision("rejected", note, action.arguments)})
            _forget_shown(hold, action)
            await hold.finish(lambda books: _record_and_tell(books, hold, rejected))
        return rejected

    async def settle(self, handoff_id: str, *, reference: str | None, action_id: str | None = None) -> Action:
        """Say what came of an `unknown` action: the provider's reference for it, or None if it never happened."""
        check_id("reference", reference)
        async with self._deciding(handoff_id, action_id, "unknown") as (hold, action):
            settled = with_outcome(action, Receipt(reference=reference) if reference else None, self._setup.clock())
            settled = settled.model_copy(update={"settled_by": self._name})
            await hold.finish(lambda books: _record_and_tell(books, hold, settled))
        return settled

    async def close(self, handoff_id: str, *, revision: str | None = None) -> None:
        """End a handoff whose concerns were dealt with by hand, and give its conversation back.

        With the `revision` that was read, it is refused if the customer has added to it since.
        """
        async with self._holding(handoff_id) as (hold, handoff):
            if revision not in (None, handoff.revision):
                raise _RefusedError("the handoff has changed since you read it")
            undecided = await self._actions(handoff, ["awaiting_approval", "unknown"])
            if undecided or handoff.status == "closed":
                ids = ", ".join(action.id for action in undecided)
                raise _RefusedError(
                    f"decide or settle {ids} first" if ids else f"handoff {handoff.id} is already closed"
                )

            def close(books: Books) -> None:
                by_hand = {"status": "resolved", "referral": None}
                hold.state.cases = [
                    case.model_copy(update=by_hand) if case.referral else case for case in hold.state.cases
                ]
                books.save_handoff(
                    handoff.id, handoff.conversation_id, "open", handoff.model_copy(update={"closed_by": self._name})
                )
                hold.conclude(books, [])

            await hold.finish(close)
        if handoff.taken_by:
            await self.give_back(handoff.conversation_id)

    async def take_over(self, conversation_id: str) -> None:
        """Silence casework there, at once: a turn that is running makes no further write and sends no reply."""
        check_id("conversation id", conversation_id)

        def take(books: Books) -> None:
            if (row := books.conversation(conversation_id)) is None:
                raise NotFoundError(f"there is no conversation {conversation_id}")
            if row.taken_by not in (None, self._name):
                raise DecisionError(f"{row.taken_by} has already taken conversation {conversation_id} over")
            books.set_conversation(conversation_id, taken_by=self._name)

        await self._setup.ledger.transact(take)

    async def give_back(self, conversation_id: str) -> None:
        """The customer is then told of whatever happened meanwhile."""
        check_id("conversation id", conversation_id)

        def give(books: Books) -> Hold | Busy:
            if not ((row := books.conversation(conversation_id)) and row.taken_by):
                raise DecisionError(f"nobody has taken conversation {conversation_id} over")
            if isinstance(hold := Hold.try_take(books, self._setup, conversation_id), Hold):
                books.set_conversation(conversation_id, taken_by=None)
                # A yes may now be meant for the person, so casework's earlier questions no longer stand.
                for action in books.actions(conversation_id, among=["awaiting_confirmation"]):
                    if not action.decision:
                        books.save(action.withdrawn("taken_over", "A person took over.", self._setup.clock()))
                        hold.state.waiting = [each for each in hold.state.waiting if action.id not in each.action_ids]
                held_back, hold.state.held_back, hold.taken_by = hold.state.held_back, [], None
                for text in held_back:
                    hold.post(books, text)
                hold.release(books)
            return hold

        await when_free(self._setup, give)

    def _decision(self, verdict: Any, note: str, arguments: dict[str, Any]) -> Decision:
        now = self._setup.clock()
        return Decision(
            verdict=verdict,
            by=self._name,
            note=mask_cards(note[:2000].encode(errors="replace").decode()),
            arguments=arguments,
            at=now,
            expires_at=now + APPROVAL_LIFETIME,
        )

    async def _actions(self, handoff: Handoff, among: Sequence[ActionStatus]) -> list[Action]:
        return await self._setup.ledger.read(lambda books: books.actions(handoff.conversation_id, among=among))

    @asynccontextmanager
    async def _holding(self, handoff_id: str) -> AsyncIterator[tuple[Hold, Handoff]]:
        setup = self._setup
        seen = await find_handoff(setup, handoff_id)
        with setup.telemetry.errand("decide", seen.conversation_id):
            hold: Hold = await when_free(setup, lambda books: Hold.try_take(books, setup, seen.conversation_id))
            async with hold.kept():
                try:
                    yield hold, await find_handoff(setup, handoff_id)
                    return
                except _RefusedError as refused:
                    await hold.finish(lambda books: hold.conclude(books, []))
                    reason = str(refused)
        raise DecisionError(reason)

    @asynccontextmanager
    async def _deciding(
        self, handoff_id: str, action_id: str | None, status: ActionStatus
    ) -> AsyncIterator[tuple[Hold, Action]]:
        async with self._holding(handoff_id) as (hold, handoff):
            open_actions = await self._actions(handoff, [status]) if handoff.status == "open" else []
            found = [action for action in open_actions if action_id in (None, action.id)]
            if len(found) > 1:
                raise _RefusedError(f"handoff {handoff.id} has several; name one of {', '.join(x.id for x in found)}")
            if not found:
                done = f" {' '.join(handoff.decisions)}" if handoff.decisions else ""
                named = f"no action {action_id}" if action_id else "no action"
                raise _RefusedError(f"handoff {handoff.id} has {named} that is {status.replace('_', ' ')}.{done}")
            self._setup.telemetry.link_to(found[0].traceparent)
            yield hold, found[0]


class _RefusedError(Exception):
    """Raised under a hold, which is then released as usual."""


async def find_handoff(setup: Setup, handoff_id: str) -> Handoff:
    check_id("handoff id", handoff_id)
    if not (found := await setup.ledger.read(lambda books: books.handoffs(handoff_id=handoff_id.strip().upper()))):
        raise NotFoundError(f"there is no handoff {handoff_id}")
    return Handoff.model_validate(found[0])


async def carry_out(hold: Hold, approved: Action) -> tuple[Action, str | None]:
    """The action afterwards, and why the approval did not take effect if it did not. Either way, it is used up."""
    result = await resume(hold, approved)
    outcome = result.action if result else None
    if outcome is None or Resumption(approved).stays_as_it_was(outcome):
        undecided = approved.model_copy(update={"decision": None})
        await hold.setup.ledger.transact(lambda books: books.save(undecided))
        return undecided, f"it cannot run: {result.verdicts[0].reason if result else 'the shop did not answer.'}"
    if outcome.status == "awaiting_approval":
        return outcome, "the records have changed since it was raised; read the handoff again, then decide"
    return outcome, f"it no longer applies: {outcome.verdicts[0].reason}" if outcome.status == "denied" else None


def tell_outcome(books: Books, hold: Hold, action: Action) -> None:
    outcome = outcome_of(books, action, hold.setup.replies)
    if action.status == "awaiting_approval":
        hold.conclude(books, [outcome])  # For the customer, nothing has changed.
    else:
        approved = action.decision and action.decision.verdict == "approved" and action.status != "denied"
        hold.tell(books, [outcome], [Notice("handoff.approved")] if approved else [])


def _forget_shown(hold: Hold, action: Action) -> None:
    hold.state.shown = [each for each in hold.state.shown if each != hold.setup.replies.describe(action)]


def _record_and_tell(books: Books, hold: Hold, action: Action) -> None:
    record_outcome(books, action)
    hold.tell(books, [outcome_of(books, action, hold.setup.replies)])


def _checked(amount: Decimal | str | float, action: Action) -> float:
    if "amount" not in action.arguments or action.amount is None:
        raise _RefusedError(f"the amount of {action.tool} cannot be changed; approve or reject it as it is")
    try:
        money = Money.of(str(amount), action.amount.currency)
    except (InvalidOperation, ValueError, OverflowError) as error:
        raise _RefusedError(
            f"{str(amount)!r} is not an amount in {action.amount.currency}; write it like {action.amount.decimal}"
        ) from error
    if money.minor <= 0:
        raise _RefusedError("the amount must be above zero; to pay nothing, reject it")
    return float(money.decimal)
