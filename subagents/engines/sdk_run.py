"""Joins one Agent SDK run to a subagent's dispatcher.

The PreToolUse hook screens a call, and the MCP handler only lets a screened call go on. So with the hook skipped, broken
or overruled, a handler has nothing to run. The call itself runs in a task of ours, since the SDK cancels its own midway.
"""

import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from typing import Any, cast

import anyio
from anyio.abc import TaskGroup
from claude_agent_sdk import (
    ClaudeAgentOptions,
    ClaudeSDKError,
    HookMatcher,
    ResultMessage,
    SdkMcpTool,
    StreamEvent,
    create_sdk_mcp_server,
    query,
)

from ...gates import Call, Result
from ...gates.hooks.matchers import plain_name
from ..assignment import Assignment
from . import prompts
from .claude import needs_answer
from .protocol import EngineUnavailableError, Meter, ModelFailedError
from .schemas import tool_definitions

Json = dict[str, Any]

_HOOK_SECONDS = 3600  # The turn's own deadline comes first.


@dataclass
class _Ticket:
    name: str
    screened: anyio.Event = field(default_factory=anyio.Event)
    called: anyio.Event = field(default_factory=anyio.Event)
    done: anyio.Event = field(default_factory=anyio.Event)
    wanted: bool = False
    result: Result | None = None

    async def ask(self) -> bool:
        self.screened.set()
        await self.called.wait()
        return self.wanted


@dataclass
class _Response:
    started_ns: int
    ended: anyio.Event = field(default_factory=anyio.Event)
    stop_reason: str | None = None
    sent: int = 0
    text: str = ""
    uses: int = 0
    settled_uses: int = 0
    """Those whose result the model need not see."""


class SdkRun:
    def __init__(self, assignment: Assignment, meter: Meter, model: str, check_caps: Callable[[Meter], None]) -> None:
        self.assignment, self.meter, self.model, self._check_caps = assignment, meter, model, check_caps
        self._responses: list[_Response] = []
        self._by_use: dict[str, _Response] = {}
        self._news = anyio.Condition()
        self._asked_ns = time.time_ns()
        self._ticket: _Ticket | None = None
        self._failure: Exception | None = None
        self._group: TaskGroup

    @property
    def servers(self) -> Json:
        tools = [
            # The dispatcher drops unknown arguments; a closed schema would refuse the call instead.
            SdkMcpTool(
                each["name"], each["description"], {**each["input_schema"], "additionalProperties": True}, handler
            )
            for each in tool_definitions(self.assignment.subagent)
            for handler in [partial(self._handle, each["name"])]
        ]
        return {"casework": create_sdk_mcp_server("casework", tools=tools)}

    @property
    def hooks(self) -> dict[Any, list[HookMatcher]]:
        callbacks: dict[str, Any] = {"PreToolUse": self._screen, "PostToolBatch": self._after_tools, "Stop": self._stop}
        return {
            event: [HookMatcher(hooks=[each], timeout=_HOOK_SECONDS, on_failure="block")]
            for event, each in callbacks.items()
        }

    async def to_end(self, options: ClaudeAgentOptions) -> None:
        async with anyio.create_task_group() as self._group:
            try:
                await self._listen(options)
            except ClaudeSDKError as error:
                self._fail(EngineUnavailableError(f"the Agent SDK failed ({type(error).__name__})"))
            except Exception as error:
                self._fail(error)
            self._group.cancel_scope.cancel()
        if self._failure:
            raise self._failure
        if not self.assignment.stopped:
            raise ModelFailedError("the run ended before its work was accepted")

    def _fail(self, error: Exception) -> None:
        self._failure = self._failure or error

    async def _listen(self, options: ClaudeAgentOptions) -> None:
        async def prompt() -> AsyncIterator[Json]:
            yield {"type": "user", "message": {"role": "user", "content": prompts.subagent_message(self.assignment)}}

        async with aclosing(cast(Any, query(prompt=prompt(), options=options))) as messages:
            async for message in messages:
                if isinstance(message, StreamEvent):
                    await self._follow(message.event)
                elif isinstance(message, ResultMessage) and message.is_error:
                    status = message.api_error_status
                    stopped = self._responses and self._responses[-1].stop_reason not in ("end_turn", "tool_use", None)
                    self._fail(
                        ModelFailedError(f"the model stopped with {self._responses[-1].stop_reason}")
                        if stopped and not status
                        else EngineUnavailableError(
                            f"the API answered {status}" if status else "the Agent SDK's run failed"
                        )
                    )

    async def _follow(self, event: Json) -> None:
        if event["type"] == "message_start":
            usage = event["message"]["usage"]
            sent = sum(usage.get(f"{kind}input_tokens") or 0 for kind in ("", "cache_read_", "cache_creation_"))
            if self._responses:
                self._responses[-1].ended.set()
            self._responses.append(_Response(self._asked_ns, sent=sent))
            self.meter.calls += 1
            if len(self._responses) > self.assignment.subagent.max_turns:  # The hooks would have ended it.
                raise ModelFailedError("the model went on past its limit of responses")
            return
        response = self._responses[-1]
        if event["type"] == "content_block_start" and event["content_block"]["type"] == "tool_use":
            response.uses += 1
            async with self._news:
                self._by_use[event["content_block"]["id"]] = response
                self._news.notify_all()
        elif event["type"] == "content_block_delta":
            response.text += event["delta"].get("text", "")
        elif event["type"] == "message_delta":
            response.stop_reason, received = event["delta"]["stop_reason"], event["usage"]["output_tokens"]
            self.meter.count(self.model, sent=response.sent, received=received)
            self.meter.telemetry.chat(self.model, response.started_ns, sent=response.sent, received=received)
            response.ended.set()

    async def _screen(self, event: Json, *_: object) -> Json:
        # The CLI starts a call while the response still streams, before its stop reason says whether to trust it.
        async with self._news:
            await self._news.wait_for(lambda: event["tool_use_id"] in self._by_use)
        response, name = self._by_use[event["tool_use_id"]], plain_name(event["tool_name"])
        await response.ended.wait()
        await self._drop_ticket()
        if response.stop_reason != "tool_use" or self._failure:
            return _permission("deny", "The response did not finish, so none of its calls ran. Make them again.")
        ticket = self._ticket = _Ticket(name)
        if name == "report":
            ticket.done.set()
        else:
            self._group.start_soon(self._dispatch, ticket, Call(name, event["tool_input"]), response)
            await ticket.screened.wait()
            if ticket.done.is_set():
                self._ticket = None
                return _permission("deny", ticket.result.text if ticket.result else "The call could not be checked.")
        return _permission("allow", "")

    async def _dispatch(self, ticket: _Ticket, call: Call, response: _Response) -> None:
        try:
            ticket.result = await self.assignment.dispatcher.run_with_permission(call, ticket.ask)
            response.settled_uses += bool(ticket.result and not needs_answer(ticket.result))
        except Exception as error:
            self._fail(error)
        finally:
            ticket.done.set()
            ticket.screened.set()

    async def _drop_ticket(self) -> None:
        """The CLI may pass over a call that was allowed, which must not keep its place in the order of writes."""
        if ticket := self._ticket:
            self._ticket = None
            ticket.called.set()
            await ticket.done.wait()

    async def _handle(self, name: str, arguments: Json) -> Json:
        ticket = self._ticket
        if ticket is None or ticket.name != name:
            return _tool_result("Denied: this call did not pass the gates.", is_error=True)
        ticket.wanted = True
        await self._drop_ticket()
        if name == "report":
            faults = self.assignment.report(arguments)
            self._responses[-1].settled_uses += 1
            return _tool_result(" ".join(faults) or "Accepted.", is_error=bool(faults))
        result = ticket.result
        return _tool_result(
            result.text if result else "It failed.", is_error=not result or result.denied or result.withheld
        )

    async def _after_tools(self, *_: object) -> Json:
        await self._drop_ticket()
        response = self._responses[-1]
        reason = await self._reason_to_go_on(must_answer=response.settled_uses < response.uses)
        if reason is None:
            return {"continue_": False}
        return {"hookSpecificOutput": {"hookEventName": "PostToolBatch", "additionalContext": reason}} if reason else {}

    async def _stop(self, *_: object) -> Json:
        reason = await self._reason_to_go_on(must_answer=False)
        return {"decision": "block", "reason": reason} if reason else {}

    async def _reason_to_go_on(self, *, must_answer: bool) -> str | None:
        """None ends the run."""
        try:
            await self._responses[-1].ended.wait()
            unfinished = [
                each.stop_reason for each in self._responses if each.stop_reason not in ("end_turn", "tool_use")
            ]
            if len(unfinished) > 1 or "refusal" in unfinished:
                raise ModelFailedError(f"the model stopped with {unfinished[-1]}")
            if self._failure:
                return None
            reason = "" if must_answer else await self.assignment.reason_to_go_on(self._responses[-1].text)
            if reason is not None:
                self._check_caps(self.meter)
                if len(self._responses) >= (most := self.assignment.subagent.max_turns):
                    raise ModelFailedError(f"the model had not finished after {most} responses")
        except Exception as error:
            self._fail(error)
            return None
        self._asked_ns = time.time_ns()
        return reason


def _permission(decision: str, reason: str) -> Json:
    answer = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": answer}


def _tool_result(text: str, *, is_error: bool) -> Json:
    return {"content": [{"type": "text", "text": text}], "is_error": is_error}
