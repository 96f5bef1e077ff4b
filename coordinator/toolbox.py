"""One subagent's tools for a host's own agent: casework's gates, ledger and handoffs, without its turn."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import anyio
from pydantic import JsonValue

from ..gates import Call, Concern, Dispatcher, Result, WriteTool, lifecycle
from ..gates.context import Context
from ..gates.resumption import Resumption
from ..ledger import Action, Transaction
from ..subagents.amounts import asked_amount, sums_in
from ..subagents.assignment import Assignment
from ..subagents.definitions.loader import Subagent
from ..subagents.result import ConcernResult, Notice
from ..subagents.schemas import without_property
from ..subagents.toolbox import Toolbox
from .background.resume import uninterrupted
from .conversation import mail
from .conversation.conversation import Conversation, holding
from .conversation.identity import Voucher
from .conversation.results import ending, needs_code, result_of, snapshot_of
from .conversation.schedule import CONFIRMATION_LIFETIME
from .errors import InputError
from .inputs import clean
from .replies.compose import compose, handoff_notice
from .runtime import Runtime
from .turn.concerns import new_concern
from .turn.merge import is_held_by_a_broken_check, merge

_KEPT_MESSAGES = 5
_NO_WORDS = "[The shop's own agent raised this.]"

_Step = Callable[[Dispatcher], Awaitable[object]]


@dataclass(frozen=True, slots=True)
class Question:
    """An action that waits for the customer's yes."""

    action_id: str
    text: str
    needs_code: bool


class CustomerToolbox(Toolbox):
    """Its tools are all that a model gets. `confirm` and `decline` are the host's, and no tool leads to them."""

    def __init__(self, runtime: Runtime, subagent: Subagent, conversation_id: str, customer_id: str | None) -> None:
        self.conversation_id = conversation_id
        self._calls = _ConversationRoute(runtime, subagent, conversation_id, customer_id)
        super().__init__(subagent, self._calls)

    @property
    def definitions(self) -> list[dict[str, JsonValue]]:
        return [without_property(each, "sentence") for each in super().definitions]  # No split numbers any here.

    def add_message(self, text: str) -> None:
        """What the customer has written. Gates check a new address or a named sum against it."""
        self._calls.messages = (*self._calls.messages, clean(text))[-_KEPT_MESSAGES:]

    async def questions(self) -> list[Question]:
        """Show each one's text to the customer as it is, since their yes is to exactly that."""
        replies = self._calls.runtime.replies
        endings = ((action, ending(action, replies)) for action in await self._calls.waiting())
        return [Question(action.id, replies.render(ended[1]), needs_code(action)) for action, ended in endings if ended]

    async def confirm(self, action_id: str, *, code: str | None = None) -> Result:
        """The customer has said yes. The action passes the gates again, on fresh records."""
        return await self._calls.confirm(action_id, code)

    async def decline(self, action_id: str) -> None:
        await self._calls.decline(action_id)


class _ConversationRoute:
    """Takes the conversation for each call, and records what came of it as a turn would."""

    def __init__(self, runtime: Runtime, subagent: Subagent, conversation_id: str, customer_id: str | None) -> None:
        self.runtime, self._subagent = runtime, subagent
        self._conversation_id, self._customer_id = conversation_id, customer_id
        self.messages: tuple[str, ...] = ()

    async def run(self, calls: Sequence[Call]) -> list[Result]:
        results = [await self._call(call, lambda each, call=call: each.run([call])) for call in calls]  # type: ignore[misc]
        return [result for result in results if result]

    async def check(self, call: Call) -> Result | None:
        return await self._call(call, lambda each: each.check(call))

    async def waiting(self) -> list[Action]:
        actions = await self.runtime.ledger.read(
            lambda tx: tx.actions.of(self._conversation_id, among=["awaiting_confirmation"])
        )
        own = (
            each for each in actions if (each.customer_id, each.subagent) == (self._customer_id, self._subagent.name)
        )
        return [each for each in own if self.runtime.clock() < each.updated_at + CONFIRMATION_LIFETIME]

    async def confirm(self, action_id: str, code: str | None) -> Result:
        async with holding(self.runtime, self._conversation_id, self._customer_id) as conversation:
            action = next((each for each in await self.waiting() if each.id == action_id), None)
            refusal = _no_such_question(action_id) if action is None else self._wrong_code(conversation, action, code)
            if action and not refusal:
                concern = (await self.runtime.ledger.read(lambda tx: snapshot_of(tx, action))).concern
                consent = Resumption(action, "code" if needs_code(action) else "yes")
                result = await self._dispatch(conversation, concern, lambda each: each.resume([consent]))
                assert result is not None
                return result
            await conversation.finish(lambda _: None)
        raise InputError(refusal)

    async def decline(self, action_id: str) -> None:
        async with holding(self.runtime, self._conversation_id, self._customer_id) as conversation:
            action = next((each for each in await self.waiting() if each.id == action_id), None)
            await conversation.finish(partial(self._withdraw, conversation, action))
        if action is None:
            raise InputError(_no_such_question(action_id))

    def _withdraw(self, conversation: Conversation, action: Action | None, tx: Transaction) -> None:
        if action:
            lifecycle.store(
                tx, action := lifecycle.withdrawn(action, "withdrawn", "The customer said no.", self.runtime.clock())
            )
            conversation.record(tx, [result_of(tx, action, self.runtime.replies)])

    def _wrong_code(self, conversation: Conversation, action: Action, code: str | None) -> str | None:
        if not needs_code(action):
            return None
        identity = conversation.identify(Voucher(action.customer_id or "", "host"), code or "")
        if action.id in identity.confirms:
            return None
        return (
            f"{action.id} needs the code that was mailed to the customer, and this one is {identity.code or 'missing'}"
        )

    async def _call(self, call: Call, step: _Step) -> Result | None:
        async with holding(self.runtime, self._conversation_id, self._customer_id) as conversation:
            return await self._dispatch(conversation, self._concern(call), step)

    async def _dispatch(self, conversation: Conversation, concern: Concern, step: _Step) -> Result | None:
        """None if `step` only checked a call, and found nothing against it."""
        runtime = self.runtime
        context = conversation.context(runtime.records(self._customer_id), "host" if self._customer_id else None)
        dispatcher = Dispatcher(context, self._subagent.permissions, [concern])
        assignment = Assignment(self._subagent, [concern], dispatcher, runtime.policy, runtime.clock().date())

        async def run() -> None:
            with anyio.fail_after(runtime.deadline):
                await dispatcher.call("get_customer")  # The host has said who they are, so the model need not ask.
                await step(dispatcher)

        await uninterrupted(run)
        result = dispatcher.results[-1] if len(dispatcher.results) > 1 else None
        merged = (
            [merge(assignment, concern, None, runtime.replies)]
            if result and _ends_a_concern(assignment, result)
            else []
        )
        closing = await _mail(conversation, context, merged)
        reply = await conversation.finish(partial(self._record, conversation, merged, closing))
        return replace(result, reply=reply) if result else None

    def _record(
        self, conversation: Conversation, results: Sequence[ConcernResult], closing: Sequence[Notice], tx: Transaction
    ) -> str:
        handoff = conversation.record(tx, results, verified=self._customer_id is not None)
        return compose(conversation.catalog, (), results, [*handoff_notice(handoff, results), *closing])

    def _concern(self, call: Call) -> Concern:
        """There is no split, so each call stands for a request of the kind that its tool serves."""
        tool, kinds = self._subagent.permissions.tools.get(call.name), list(self._subagent.concerns)
        served = [kind for kind in kinds if kind in tool.serves] if tool and issubclass(tool, WriteTool) else []
        latest = self.messages[-1] if self.messages else _NO_WORDS
        said = {"messages": self.messages, "amount": asked_amount(latest), "sums": sums_in(latest)}
        return new_concern(served[0] if served else "other", self._subagent.name, (latest,), latest, **said)


def _ends_a_concern(assignment: Assignment, result: Result) -> bool:
    """A read does not, and nor does a mistake that the model can put right."""
    if action := result.action:
        return action.concern_id is not None and (
            not result.denied or bool(action.verdict.ends) or is_held_by_a_broken_check(action)
        )
    return assignment.escalation(assignment.concerns[0]) is not None


async def _mail(conversation: Conversation, context: Context, results: Sequence[ConcernResult]) -> list[Notice]:
    actions = [action for result in results for action in result.actions]
    await mail.notify_of_changes(conversation, context, actions)
    sent = await mail.ask_for_change_code(conversation, context, actions, anew=False)
    return [sent] if sent else []


def _no_such_question(action_id: str) -> str:
    return f"{action_id} is not waiting for this customer's answer"
