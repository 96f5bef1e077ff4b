"""What a named person can do about a handoff."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta
from decimal import Decimal, InvalidOperation
from functools import partial
from typing import Literal

from ..gates import lifecycle
from ..handoff import Handoff
from ..ledger import Action, ActionStatus, Arguments, Decision, Transaction
from ..shop import Money, Receipt
from ..telemetry import mask_cards
from .background.approvals import carry_out, propose_rest, tell_outcome
from .conversation.conversation import Conversation, holding, take_over
from .errors import DecisionError, NotFoundError
from .inputs import check_id
from .runtime import Runtime

APPROVAL_LIFETIME = timedelta(hours=24)


class _RefusedError(Exception):
    """Raised under a lease, which is then released as usual."""


class Supervisor:
    """Each method acts as `name`, which is stored with the decision."""

    def __init__(self, runtime: Runtime, name: str) -> None:
        check_id("supervisor's name", name)
        self._runtime, self._name = runtime, name

    async def approve(
        self,
        handoff_id: str,
        *,
        action_id: str | None = None,
        amount: Decimal | str | float | None = None,
        note: str = "",
    ) -> Action:
        """Run a blocked action, if the records are still as the handoff showed them. `amount` changes a refund's sum.

        The rest of a refund that was paid in part has to be named by its `action_id`.
        """
        async with self._deciding(handoff_id, action_id, "awaiting_approval") as (conversation, action):
            money = None if amount is None else _checked(amount, action)
            if action_id is None:
                self._check_it_is_the_one_meant(conversation, action)
            arguments = action.arguments | ({} if money is None else {"amount": float(money.decimal)})
            approved = lifecycle.decided(action, self._decision("approved", note, arguments))
            await self._runtime.ledger.transact(partial(lifecycle.store, action=approved))
            outcome, refusal = await carry_out(conversation, approved)
            if not refusal:
                conversation.forget_shown(action)
            rest = await propose_rest(conversation, outcome)
            await conversation.finish(lambda tx: tell_outcome(tx, conversation, outcome, rest))
        if refusal:
            raise DecisionError(refusal)
        return outcome

    async def reject(self, handoff_id: str, *, action_id: str | None = None, note: str = "") -> Action:
        async with self._deciding(handoff_id, action_id, "awaiting_approval") as (conversation, action):
            rejected = lifecycle.decided(action, self._decision("rejected", note, action.arguments))
            conversation.forget_shown(action)
            await conversation.finish(partial(_store_and_tell, conversation, rejected))
        return rejected

    async def settle(self, handoff_id: str, *, reference: str | None, action_id: str | None = None) -> Action:
        """Say what came of an `unknown` action: the provider's reference for it, or None if it never happened."""
        check_id("reference", reference)
        async with self._deciding(handoff_id, action_id, "unknown") as (conversation, action):
            answer: lifecycle.Answer = Receipt(reference=reference) if reference else "failed"
            settled = lifecycle.settled(action, answer, self._runtime.clock(), by=self._name)
            await conversation.finish(partial(_store_and_tell, conversation, settled))
        return settled

    async def close(self, handoff_id: str, *, revision: str | None = None) -> None:
        """End a handoff whose concerns were dealt with by hand, and give its conversation back.

        With the `revision` that was read, it is refused if the customer has added to it since.
        """
        async with self._holding(handoff_id) as (conversation, handoff):
            if revision not in (None, handoff.revision):
                raise _RefusedError("the handoff has changed since you read it")
            if undecided := await self._actions(handoff, ["awaiting_approval", "unknown"]):
                raise _RefusedError(f"decide or settle {', '.join(action.id for action in undecided)} first")
            if handoff.status == "closed":
                raise _RefusedError(f"handoff {handoff.id} is already closed")
            await conversation.finish(lambda tx: conversation.close_handoff(tx, self._name))

    async def take_over(self, conversation_id: str) -> None:
        """Silence casework there, at once: a turn that is running makes no further write and sends no reply."""
        check_id("conversation id", conversation_id)
        await self._runtime.ledger.transact(lambda tx: take_over(tx, conversation_id, self._name))

    async def give_back(self, conversation_id: str) -> None:
        """The customer is then told of whatever happened meanwhile."""
        check_id("conversation id", conversation_id)
        row = await self._runtime.ledger.read(lambda tx: tx.conversations.get(conversation_id))
        if not (row and row.taken_by):
            raise DecisionError(f"nobody has taken conversation {conversation_id} over")
        async with holding(self._runtime, conversation_id) as conversation:
            await conversation.finish(conversation.give_back)

    def _decision(self, verdict: Literal["approved", "rejected"], note: str, arguments: Arguments) -> Decision:
        now = self._runtime.clock()
        return Decision(
            verdict=verdict,
            by=self._name,
            note=mask_cards(note[:2000].encode(errors="replace").decode()),
            arguments=arguments,
            at=now,
            expires_at=now + APPROVAL_LIFETIME,
        )

    def _check_it_is_the_one_meant(self, conversation: Conversation, action: Action) -> None:
        """An approval that names no action must not fall on one that its giver has not seen."""
        asks = self._runtime.replies.describe(action)
        if action.rest_of:
            raise _RefusedError(f"a part of this has been paid already; to {asks}, name {action.id}")
        if set(conversation.state.shown) - {asks}:
            raise _RefusedError(f"the request has changed since it was first raised; to {asks}, name {action.id}")

    async def _actions(self, handoff: Handoff, among: Sequence[ActionStatus]) -> list[Action]:
        return await self._runtime.ledger.read(lambda tx: tx.actions.of(handoff.conversation_id, among=among))

    @asynccontextmanager
    async def _holding(self, handoff_id: str) -> AsyncIterator[tuple[Conversation, Handoff]]:
        runtime = self._runtime
        seen = await find_handoff(runtime, handoff_id)
        with runtime.telemetry.workflow("decide", seen.conversation_id):
            async with holding(runtime, seen.conversation_id) as conversation:
                try:
                    yield conversation, await find_handoff(runtime, handoff_id)
                    return
                except _RefusedError as refused:
                    await conversation.finish(conversation.record)
                    reason = str(refused)
        raise DecisionError(reason)

    @asynccontextmanager
    async def _deciding(
        self, handoff_id: str, action_id: str | None, status: ActionStatus
    ) -> AsyncIterator[tuple[Conversation, Action]]:
        async with self._holding(handoff_id) as (conversation, handoff):
            open_actions = await self._actions(handoff, [status]) if handoff.status == "open" else []
            found = [action for action in open_actions if action_id in (None, action.id)]
            if len(found) > 1:
                raise _RefusedError(f"handoff {handoff.id} has several; name one of {', '.join(x.id for x in found)}")
            if not found:
                done = f" {' '.join(handoff.decisions)}" if handoff.decisions else ""
                named = f"no action {action_id}" if action_id else "no action"
                raise _RefusedError(f"handoff {handoff.id} has {named} that is {status.replace('_', ' ')}.{done}")
            self._runtime.telemetry.link_to(found[0].traceparent)
            yield conversation, found[0]


async def find_handoff(runtime: Runtime, handoff_id: str) -> Handoff:
    check_id("handoff id", handoff_id)
    if (found := await runtime.ledger.read(lambda tx: tx.handoffs.get(handoff_id.strip().upper()))) is None:
        raise NotFoundError(f"there is no handoff {handoff_id}")
    return Handoff.model_validate(found)


def _store_and_tell(conversation: Conversation, action: Action, tx: Transaction) -> None:
    lifecycle.store(tx, action)
    tell_outcome(tx, conversation, action)


def _checked(amount: Decimal | str | float, action: Action) -> Money:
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
    return money
