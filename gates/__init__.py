"""Verdicts, hooks, the built-in gates, the tool protocol, and the dispatcher that every tool call goes through."""

from ..ledger import Verdict
from .dispatcher import Dispatcher
from .proposal import ALLOW, Concern, Effect, Evidence, Proposal
from .records import Records
from .result import Result
from .tools import Call, ReadTool, WriteTool

__all__ = [
    "ALLOW",
    "Call",
    "Concern",
    "Dispatcher",
    "Effect",
    "Evidence",
    "Proposal",
    "ReadTool",
    "Records",
    "Result",
    "Verdict",
    "WriteTool",
]
