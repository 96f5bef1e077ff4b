"""Fires one subagent's hooks at each point of its run."""

import secrets
from collections.abc import Mapping
from typing import Any

from pydantic import JsonValue

from ...ledger import Verdict
from ..context import Context, Grant
from ..proposal import Proposal
from ..rules.core import broken, named
from .protocol import Answer, Event, HookError


class HostHooks:
    def __init__(self, context: Context, grant: Grant) -> None:
        self._context, self._grant = context, grant
        self._agent_id = f"{grant.subagent}-{secrets.token_hex(6)}"

    def watch(self, tool: str) -> bool:
        return ("PreToolUse", tool) in self._grant.hooks or tool in self._grant.host_gates

    async def refusal_to_start(self, description: str) -> Verdict | None:
        call = {"tool_name": "Agent", "tool_input": {"subagent_type": self._grant.subagent, "description": description}}
        verdicts = self._recorded("Agent", await self._fire("PreToolUse", "Agent", call))
        return next((verdict for verdict in verdicts if verdict.decision != "allow"), None)

    async def starting(self) -> list[str]:
        """Context for the first prompt. These hooks cannot block."""
        return [answer.context for answer in await self._fire("SubagentStart", "", {}) if answer.context]

    async def refusal_to_stop(self, final_message: str, *, again: bool) -> Verdict | None:
        answers = await self._fire(
            "SubagentStop", "", {"last_assistant_message": final_message, "stop_hook_active": again}
        )
        for answer, verdict in zip(answers, self._recorded("SubagentStop", answers), strict=True):
            if verdict.decision != "allow":
                return verdict
            if answer.context:  # As in Claude Code, more context means more work.
                return verdict.model_copy(update={"reason": answer.context})
        return None

    async def before(self, call: Mapping[str, Any], proposal: Proposal | None) -> tuple[list[Verdict], list[str]]:
        """The verdicts of the host's gates and PreToolUse hooks, and the context that they add."""
        verdicts = []
        for gate in self._grant.host_gates.get(call["tool_name"], ()) if proposal else ():
            try:
                verdicts.append(named(gate.name, await gate.run(proposal)))
            except HookError as error:
                verdicts.append(broken(gate.name, str(error)))
        answers = await self._fire("PreToolUse", call["tool_name"], call)
        return verdicts + [each.verdict for each in answers], [each.context for each in answers if each.context]

    async def after(self, call: Mapping[str, Any], output: JsonValue, context: list[str]) -> JsonValue | Verdict:
        """The result as the hooks leave it, or the verdict that withholds it."""
        for hook in self._grant.hooks.get(("PostToolUse", call["tool_name"]), ()):
            answer = await hook.ask("PostToolUse", {**self._common, **call, "tool_response": output})
            if answer.verdict.decision != "allow":
                return self._recorded(call["tool_name"], [answer])[0]
            output, context = output if answer.output is None else answer.output, [*context, answer.context]
        return {"result": output, "context": list(filter(None, context))} if any(context) else output

    @property
    def _common(self) -> dict[str, Any]:
        return {
            "session_id": self._context.conversation_id,
            "agent_id": self._agent_id,
            "agent_type": self._grant.subagent,
            "customer_id": self._context.records.customer_id,
        }

    async def _fire(self, event: Event, tool: str, fields: Mapping[str, Any]) -> list[Answer]:
        return [await hook.ask(event, {**self._common, **fields}) for hook in self._grant.hooks.get((event, tool), ())]

    def _recorded(self, subject: str, answers: list[Answer]) -> list[Verdict]:
        for verdict in (verdicts := [answer.verdict for answer in answers]):
            self._context.telemetry.verdict(verdict.gate, subject, verdict.decision, verdict.cause)
        return verdicts
