"""What the subagents of one turn share, and what each one is granted."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ..ledger import Ledger
from ..shop import Money, Shop
from ..telemetry import Telemetry
from .hooks.protocol import Event, Hook
from .outcomes import Outcomes
from .proposal import Gate
from .records import Records
from .terms import RefundTerms
from .tools import Tool

Mode = Literal["live", "approve", "shadow"]


@dataclass(frozen=True, slots=True)
class Context:
    conversation_id: str
    holder: str | None
    """Writes stop if the conversation passes to another holder."""
    records: Records
    """Of the customer whom this turn has proved, if any."""
    verified_by: str | None
    shop: Shop
    ledger: Ledger
    telemetry: Telemetry
    clock: Callable[[], datetime]
    mode: Mode
    daily_refund_caps: Sequence[Money]
    outcomes: Outcomes
    deadline: float = math.inf
    """When, by anyio's clock, a write stops being waited for."""


@dataclass(frozen=True, slots=True)
class Grant:
    subagent: str
    tools: Mapping[str, type[Tool]]
    gates: Mapping[str, tuple[tuple[str, Gate], ...]]
    """The named policy gates of each write tool."""
    host_gates: Mapping[str, tuple[Hook, ...]]
    """The host's own. They may be slow, so they run before the transaction and not in it."""
    hooks: Mapping[tuple[Event, str], tuple[Hook, ...]]
    """By event and tool. A subagent's start and stop have no tool."""
    policy_version: str
    terms: RefundTerms
