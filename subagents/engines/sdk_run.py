"""One subagent's Agent SDK run: follows the model's responses, and ends the run when its work is accepted."""

import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any, cast

import anyio
from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKError, HookMatcher, ResultMessage, StreamEvent, query

from ...gates import Call
from ..assignment import Assignment
from . import prompts
from .claude import needs_answer, tool_definitions
from .protocol import EngineUnavailableError, Meter, ModelFailedError
from .sdk_tools import HOOK_SECONDS, SdkTools

Json = dict[str, Any]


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


class SdkRun(SdkTools):
    def __init__(self, assignment: Assignment, meter: Meter, model: str, check_caps: Callable[[Meter], None]) -> None:
        super().__init__(assignment.toolbox, "casework")
        self.assignment, self.meter, self.model, self._check_caps = assignment, meter, model, check_caps
        self._responses: list[_Response] = []
        self._by_use: dict[str, _Response] = {}
        self._news = anyio.Condition()
        self._asked_ns = time.time_ns()
        self._failure: Exception | None = None

    @property
    def hooks(self) -> dict[Any, list[HookMatcher]]:
        callbacks: dict[str, Any] = {"PostToolBatch": self._after_tools, "Stop": self._stop}
        return {
            event: [HookMatcher(hooks=[each], timeout=HOOK_SECONDS, on_failure="block")]
            for event, each in callbacks.items()
        }

    async def to_end(self, options: ClaudeAgentOptions) -> None:
        try:
            await self._listen(options)
        except ClaudeSDKError as error:
            self.failed(EngineUnavailableError(f"the Agent SDK failed ({type(error).__name__})"))
        except Exception as error:
            self.failed(error)
        finally:
            await self.stop()
        if self._failure:
            raise self._failure
        if not self.assignment.stopped:
            raise ModelFailedError("the run ended before its work was accepted")

    def failed(self, error: Exception) -> None:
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
                    self.failed(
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

    def definitions(self) -> list[Mapping[str, object]]:
        return list(tool_definitions(self.assignment))

    async def refusal(self, use_id: str, call: Call) -> str | None:
        # The CLI starts a call while the response still streams, before its stop reason says whether to trust it.
        async with self._news:
            await self._news.wait_for(lambda: use_id in self._by_use)
        response = self._by_use[use_id]
        await response.ended.wait()
        if response.stop_reason != "tool_use" or self._failure:
            return "The response did not finish, so none of its calls ran. Make them again."
        denial = None if call.name == "report" else await self.assignment.toolbox.check(call)
        response.settled_uses += bool(denial and not needs_answer(denial))
        return denial.text if denial else None

    async def answer(self, call: Call) -> tuple[str, bool]:
        response = self._responses[-1]
        if call.name == "report":
            faults = self.assignment.report(call.arguments)
            response.settled_uses += 1
            return " ".join(faults) or "Accepted.", bool(faults)
        result = await self.run(call)
        response.settled_uses += bool(result and not needs_answer(result))
        return (result.text, result.is_error) if result else ("It was stopped.", True)

    async def _after_tools(self, *_: object) -> Json:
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
            self.failed(error)
            return None
        self._asked_ns = time.time_ns()
        return reason
