"""A host's own hooks, in Claude Code's protocol. Unlike there, one that fails or answers oddly blocks."""

import copy
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import anyio
from pydantic import AliasChoices, BaseModel, Field, JsonValue, ValidationError

from ...ledger import Verdict
from ...telemetry import mask_cards
from ..rules.core import broken

Event = Literal["PreToolUse", "PostToolUse", "SubagentStart", "SubagentStop"]
HookFunction = Callable[[dict[str, Any]], object]

DEFAULT_SECONDS = 10.0
_MAX_REASON = 1000


class HookError(Exception):
    """Completes "The check …". Never holds the hook's own output."""


class _Specific(BaseModel, extra="forbid"):
    hookEventName: Event
    permissionDecision: Literal["allow", "deny", "ask"] | None = None
    permissionDecisionReason: str = ""
    additionalContext: str = ""
    updatedToolOutput: JsonValue = Field(
        None, validation_alias=AliasChoices("updatedToolOutput", "updatedMCPToolOutput")
    )


class _Output(BaseModel, extra="forbid", strict=True):
    decision: Literal["block", "approve"] | None = None
    reason: str = ""
    proceed: bool = Field(True, validation_alias=AliasChoices("continue", "continue_"))
    stopReason: str = ""
    suppressOutput: bool = False
    systemMessage: str = ""
    hookSpecificOutput: _Specific | None = None


@dataclass(frozen=True, slots=True)
class Answer:
    verdict: Verdict
    context: str = ""
    output: JsonValue = None
    """What is to replace a tool's result, if anything."""


@dataclass(frozen=True, slots=True)
class Hook:
    name: str
    function: Callable[[Any], object]
    seconds: float = DEFAULT_SECONDS

    async def run(self, argument: object) -> object:
        """A plain function runs in a thread, so that it can time out too."""
        with anyio.move_on_after(self.seconds):
            try:
                call = partial(self.function, argument)
                is_async = inspect.iscoroutinefunction(self.function)
                answer = call() if is_async else await anyio.to_thread.run_sync(call, abandon_on_cancel=True)
                return await answer if inspect.isawaitable(answer) else answer
            except HookError:
                raise
            except (Exception, SystemExit) as error:
                raise HookError(f"raised {type(error).__name__}") from error
        raise HookError(f"did not answer in {self.seconds:g} s")

    async def ask(self, event: Event, fields: Mapping[str, Any]) -> Answer:
        try:
            answer = await self.run(copy.deepcopy({"hook_event_name": event, **fields}))
            return self._read(event, _Output.model_validate({} if answer is None else answer))
        except HookError as error:
            return Answer(broken(self.name, str(error)))
        except ValidationError as error:
            where = ".".join(map(str, error.errors()[0]["loc"]))[:80]
            return Answer(broken(self.name, f"gave an answer that casework does not take ({where or 'not an object'})"))

    def _read(self, event: Event, output: _Output) -> Answer:
        specific = output.hookSpecificOutput or _Specific(hookEventName=event)
        if specific.hookEventName != event:
            raise HookError(f"answered for {specific.hookEventName}, not {event}")
        reason = mask_cards((specific.permissionDecisionReason or output.reason or output.stopReason)[:_MAX_REASON])
        decision: Literal["allow", "deny", "escalate"] = "allow"
        if output.decision == "block" or not output.proceed or specific.permissionDecision == "deny":
            decision, reason = "deny", reason or f"Blocked by `{self.name}`."
        elif specific.permissionDecision == "ask":
            decision, reason = "escalate", reason or f"`{self.name}` wants a person to decide."
        verdict = Verdict(decision=decision, gate=self.name, cause="" if decision == "allow" else "hook", reason=reason)
        return Answer(verdict, specific.additionalContext, specific.updatedToolOutput)
