"""The one route that every tool call takes: identity, arguments, ownership, policy, the tool, then its result."""

import logging
import secrets
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel, JsonValue, ValidationError
from pydantic_core import to_json

from ..ledger import Action, Verdict
from ..shop import Order
from .context import Context, Grant
from .hooks.runner import HostHooks
from .proposal import Concern, Evidence, Proposal
from .resumption import Resumption
from .rules.core import identity, mistake, ownership, strictest_first
from .tools import Call, Identity, ReadTool, Tool, WriteTool
from .write_order import WriteOrder
from .writes import Write

logger = logging.getLogger("casework")

CALLS_PER_TURN = 40

_UNSURE = Verdict(decision="confirm", gate="unsure", cause="offer", reason="This is a guess at what was meant.")
_UNAVAILABLE = Verdict(
    decision="deny",
    gate="evidence",
    cause="shop_unavailable",
    reason="The shop's records could not be read. Call escalate_to_human.",
)


@dataclass(frozen=True, slots=True)
class Result:
    name: str
    verdicts: tuple[Verdict, ...]
    """The deciding one first."""
    output: JsonValue
    """All that a model is shown."""
    tool: Tool | None = None
    value: BaseModel | None = None
    """What a read returned."""
    action: Action | None = None
    withheld: bool = False

    @property
    def denied(self) -> bool:
        return self.verdicts[0].decision == "deny"

    @property
    def text(self) -> str:
        return self.output if isinstance(self.output, str) else to_json(self.output).decode()


@dataclass(slots=True)
class Cleared:
    """A call that nothing has denied so far."""

    tool: Tool
    verdicts: list[Verdict]
    write: tuple[Write, Evidence] | None = None
    previewed: Proposal | None = None
    weighed_arguments: dict[str, Any] | None = None
    context: list[str] = field(default_factory=list)
    use_id: str = ""

    @property
    def for_hooks(self) -> dict[str, Any]:
        self.use_id = self.use_id or f"use_{secrets.token_hex(8)}"
        arguments = self.tool.model_dump(mode="json", exclude={"concern"})
        arguments = self.weighed_arguments or arguments
        return {"tool_name": self.tool.name, "tool_input": arguments, "tool_use_id": self.use_id}


class Dispatcher:
    """One subagent's tools for one turn. It starts unverified, until `get_customer` returns a verified id."""

    def __init__(
        self, context: Context, grant: Grant, concerns: Sequence[Concern], order: WriteOrder | None = None
    ) -> None:
        self.results: list[Result] = []
        self.hooks = HostHooks(context, grant)
        self._context, self._grant, self.concerns, self._order = context, grant, concerns, order
        self._verified_id: str | None = None

    @property
    def orders_seen(self) -> Mapping[str, Order]:
        """Every order of the customer's that this turn has loaded: for staff, and not for a model."""
        return self._context.records.orders_seen

    async def call(self, name: str, /, **arguments: object) -> Result:
        [result] = await self.run([Call(name, arguments)])
        return result

    async def run(self, calls: Sequence[Call]) -> list[Result]:
        """Run one response's calls in order. If any is a write, they wait for their place among the subagents."""
        async with self._place(call.name for call in calls):
            return [await self._dispatch(call, None) for call in calls]

    async def resume(self, resumptions: Sequence[Resumption]) -> None:
        async with self._place(each.action.tool for each in resumptions):
            for each in resumptions:
                await self._dispatch(
                    Call(each.action.tool, {**each.arguments, "concern": each.action.concern_id}), each
                )

    async def run_with_permission(self, call: Call, ask: Callable[[], Awaitable[bool]]) -> Result | None:
        """For a runtime that asks first and calls later: a denial returns at once, and otherwise `ask` is awaited."""
        async with self._place([call.name]):
            with self._span(call):
                screened = await self._screen(call, None, preview=True)
                if isinstance(screened, Result):
                    return self._keep(screened)
                return await self._execute(screened) if await ask() else None

    def _place(self, names: Iterable[str]) -> AbstractAsyncContextManager[None]:
        writes = any(issubclass(self._grant.tools.get(name, Tool), WriteTool) for name in names)
        return self._order.place(self._grant.subagent) if self._order and writes else nullcontext()

    def _span(self, call: Call) -> AbstractContextManager[object]:
        name = call.name if call.name in self._grant.tools else "unknown"
        return self._context.telemetry.tool(name, self._grant.subagent, self._context.conversation_id)

    async def _dispatch(self, call: Call, resumed: Resumption | None) -> Result:
        with self._span(call):
            screened = await self._screen(call, resumed, preview=self.hooks.watch(call.name))
            return self._keep(screened) if isinstance(screened, Result) else await self._execute(screened)

    def _keep(self, result: Result) -> Result:
        for verdict in result.verdicts:
            self._context.telemetry.verdict(verdict.gate, result.name, verdict.decision, verdict.cause)
        self.results.append(result)
        return result

    async def _screen(self, call: Call, resumed: Resumption | None, *, preview: bool) -> Result | Cleared:
        if (kind := self._grant.tools.get(call.name)) is None:
            reason = f"There is no such tool. Use one of: {', '.join(self._grant.tools)}."
            return _refusal("unknown", mistake(reason, cause="unknown_tool"))
        if len(self.results) >= CALLS_PER_TURN:
            return _refusal(kind.name, mistake("Too many calls in one turn. Stop.", cause="too_many_calls"))
        verdicts = [identity(kind.doing, self._verified_id)] if getattr(kind, "needs_identity", True) else []
        try:
            cleared = Cleared(kind.model_validate(call.arguments), verdicts)
        except ValidationError as error:
            return _refusal(kind.name, *verdicts, mistake(f"Correct the arguments and call again. {faults_of(error)}"))

        tool, order = cleared.tool, None
        if not _denies(verdicts):
            with self._reading(cleared):
                order_id, customer_id = getattr(tool, "order_id", None) or None, getattr(tool, "customer_id", None)
                typed = [message for concern in self.concerns for message in concern.messages]
                order = (
                    await self._context.records.order(order_id, typed) if order_id and order_id.isprintable() else None
                )
                verdicts.append(ownership(self._verified_id, customer_id, order_id, order, self.concerns))
        if order and order.id != order_id:  # It was named by its number.
            tool = cleared.tool = tool.model_copy(update={"order_id": order.id})
        if isinstance(tool, WriteTool):
            verdicts += [_UNSURE] if call.unsure else []
            return await self._screen_write(cleared, tool, order, resumed, preview=preview)
        if self.hooks.watch(tool.name) and not _denies(verdicts):
            more, cleared.context = await self.hooks.before(cleared.for_hooks, None)
            # Nobody can approve a read, so a hook that wants a person denies it.
            verdicts += [
                each if each.decision == "allow" else each.model_copy(update={"decision": "deny"}) for each in more
            ]
        return _refusal(kind.name, *verdicts, tool=tool) if _denies(verdicts) else cleared

    async def _screen_write(
        self, cleared: Cleared, tool: WriteTool, order: Order | None, resumed: Resumption | None, *, preview: bool
    ) -> Result | Cleared:
        concern, verdicts = self._concern_for(tool), cleared.verdicts
        write = Write(self._context, self._grant, tool, concern.id if isinstance(concern, Concern) else None, resumed)
        if isinstance(concern, Verdict):
            verdicts.append(concern)
        elif not _denies(verdicts):
            with self._reading(cleared):
                cleared.write = write, await write.quoted(await self._evidence(tool, concern, order))
        built_in: list[Verdict] = []
        if cleared.write and preview:
            cleared.previewed, built_in = await write.preview(cleared.write[1])
            if cleared.previewed and not _denies(built_in):
                cleared.weighed_arguments, amount = cleared.previewed.arguments, cleared.previewed.effect.amount
                money = {"amount": float(amount.decimal), "currency": amount.currency} if amount else {}
                more, cleared.context = await self.hooks.before(cleared.for_hooks | money, cleared.previewed)
                verdicts += more
        if _denies(verdicts + built_in):
            return _written(tool, await write.refuse(verdicts + built_in, cleared.previewed))
        return cleared

    async def _evidence(self, tool: WriteTool, concern: Concern, order: Order | None) -> Evidence:
        records, gates = self._context.records, frozenset(name for name, _ in self._grant.gates[tool.name])
        if (customer := await records.customer()) is None:
            raise LookupError("the verified customer is gone")
        if "balance_covers" in gates and records.money_moved:
            customer = await records.with_top_ups(customer)
        wanted = {line.product_id for line in order.lines} if order and tool.needs_products else set()
        products = [product for each in sorted(wanted) if (product := await records.product(each))]
        now = records.read_at
        return Evidence(customer, concern, order, tuple(products), (), now, now, gates, self._grant.terms)

    async def _execute(self, cleared: Cleared) -> Result:
        tool, value = cleared.tool, None
        if cleared.write:
            write, evidence = cleared.write
            action = await write.attempt(evidence, cleared.verdicts, cleared.previewed)
            self._context.records.money_moved |= write.tool.moves_money and action.status == "executed"
            cleared.weighed_arguments, result = action.arguments, _written(tool, action)
        else:
            assert isinstance(tool, ReadTool)
            with self._reading(cleared):
                value = await tool.read(self._context.records)
            result = _refusal(tool.name, *cleared.verdicts, tool=tool)
            if value is not None:
                result = replace(result, output=self._context.records.as_shown(value), value=value)
        # Kept first, so that a write that happened stays in the turn whatever its hooks do.
        position = len(self.results)
        if self._keep(result).denied:
            return result
        output: JsonValue | Verdict = result.output
        if cleared.context or ("PostToolUse", tool.name) in self._grant.hooks:
            await self._context.outcomes.flush()  # A hook must not hear of an outcome that is not stored.
            output = await self.hooks.after(cleared.for_hooks, result.output, cleared.context)
        if isinstance(output, Verdict):
            happened = f" The action is {result.action.status}; do not repeat it." if result.action else ""
            result = replace(
                result, output=f"The result is withheld. {output.reason}{happened}", value=None, withheld=True
            )
        else:
            result = result if output is result.output else replace(result, output=output)
            if (
                isinstance(value, Identity)
                and value.verified
                and value.customer_id == self._context.records.customer_id
            ):
                self._verified_id = value.customer_id
        self.results[position] = result
        return result

    @contextmanager
    def _reading(self, cleared: Cleared) -> Iterator[None]:
        """A shop that fails denies the call. Its error may hold anything, so no model or trace gets the text."""
        try:
            yield
        except Exception as error:
            self._context.telemetry.failure(error)
            logger.warning("%s could not read the shop's records: %s", cleared.tool.name, type(error).__name__)
            cleared.verdicts.append(_UNAVAILABLE)

    def _concern_for(self, tool: WriteTool) -> Concern | Verdict:
        """A write answers something that the customer raised."""
        served = [concern for concern in self.concerns if concern.kind in tool.serves]
        if len(served) > 1:
            served = [concern for concern in served if concern.id == tool.concern] or served
        if not served:
            return mistake("The customer did not ask for this. Leave it.", cause="not_asked_for")
        if len(served) > 1:
            return mistake(f"Set `concern` to one of: {', '.join(concern.id for concern in served)}.")
        earlier = (result.action for result in self.results if result.action and result.name == tool.name)
        if any(action.status == "awaiting_approval" and action.concern_id == served[0].id for action in earlier):
            return mistake("A person is deciding this concern. Do nothing more for it.", cause="with_a_person")
        return served[0]


def faults_of(error: ValidationError) -> str:
    return "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:8])


def _denies(verdicts: Sequence[Verdict]) -> bool:
    return any(verdict.decision == "deny" for verdict in verdicts)


def _refusal(name: str, *verdicts: Verdict, tool: Tool | None = None) -> Result:
    ordered = strictest_first(verdicts)
    return Result(name, ordered, ordered[0].reason, tool)


def _written(tool: Tool, action: Action) -> Result:
    reason = action.verdicts[0].reason
    outcome: JsonValue = {"status": action.status, "note": f"{reason} The customer will be told.".strip()}
    return Result(tool.name, action.verdicts, reason if action.status == "denied" else outcome, tool, action=action)
