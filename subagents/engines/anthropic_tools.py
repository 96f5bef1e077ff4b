"""A toolbox as tools for `anthropic`'s own loop."""

import logging
from typing import cast

from anthropic.lib.tools import BetaAsyncBuiltinFunctionTool, ToolError
from anthropic.types.beta import BetaToolParam

from ...gates import Call
from ..toolbox import CALL_FAILED, Toolbox

logger = logging.getLogger("casework")


def runnable_tools(toolbox: Toolbox) -> list[BetaAsyncBuiltinFunctionTool]:
    return [_GatedTool(toolbox, cast(BetaToolParam, definition)) for definition in toolbox.definitions]


class _GatedTool(BetaAsyncBuiltinFunctionTool):
    def __init__(self, toolbox: Toolbox, definition: BetaToolParam) -> None:
        self._toolbox, self._definition = toolbox, definition

    def to_dict(self) -> BetaToolParam:
        return self._definition

    async def call(self, input: object) -> str:  # noqa: A002 - the library's name
        try:
            [result] = await self._toolbox.run([Call(self.name, input if isinstance(input, dict) else {})])
        except Exception as error:  # The library would show its text to the model.
            logger.error("A tool call failed with %s", type(error).__name__)
            raise ToolError(CALL_FAILED) from None
        if result.is_error:
            raise ToolError(result.text)
        return result.text
