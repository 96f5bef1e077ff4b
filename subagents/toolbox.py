"""A subagent's tools as any agent loop takes them: casework's own engines, or a host's."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from pydantic import JsonValue

from ..gates import Call, Result
from .definitions.loader import Subagent
from .schemas import tool_definition

if TYPE_CHECKING:
    from anthropic.lib.tools import BetaAsyncBuiltinFunctionTool
    from claude_agent_sdk import ClaudeAgentOptions

CALL_FAILED = "It failed, and may or may not have happened. Do not repeat it."
"""What a model is shown in place of an exception, whose text could hold anything."""


class Route(Protocol):
    """What takes calls through the gates."""

    async def run(self, calls: Sequence[Call]) -> list[Result]: ...

    async def check(self, call: Call) -> Result | None: ...


class Toolbox:
    def __init__(self, subagent: Subagent, route: Route) -> None:
        self._subagent, self._route = subagent, route
        self.name = subagent.name

    @property
    def definitions(self) -> list[dict[str, JsonValue]]:
        """Each tool's `name`, `description` and `input_schema`, as the Messages API takes them."""
        return [tool_definition(name, tool) for name, tool in self._subagent.permissions.tools.items()]

    async def call(self, name: str, /, **arguments: object) -> Result:
        [result] = await self.run([Call(name, arguments)])
        return result

    async def run(self, calls: Sequence[Call]) -> list[Result]:
        """Takes the calls through the gates, in order."""
        return await self._route.run(calls)

    async def check(self, call: Call) -> Result | None:
        """The denial, if a built-in gate would deny the call now. Nothing runs."""
        return await self._route.check(call)

    def for_anthropic(self) -> "list[BetaAsyncBuiltinFunctionTool]":
        """The `tools` of `client.beta.messages.tool_runner`."""
        from .engines.anthropic_tools import runnable_tools  # Each library takes a second to import.

        return runnable_tools(self)

    def for_agent_sdk(self, options: "ClaudeAgentOptions | None" = None) -> "ClaudeAgentOptions":
        """A copy of `options` with these tools and their PreToolUse hook. Without any, the agent can do nothing else."""
        from .engines.sdk_tools import SdkTools, only_these_tools

        return SdkTools(self, f"casework_{self.name}").added_to(options or only_these_tools())
