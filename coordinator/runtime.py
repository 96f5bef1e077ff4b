"""What a coordinator is made of, fixed when it opens."""

import asyncio
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from ..gates import Records
from ..gates.context import Context, Mode
from ..gates.outcomes import Outcomes
from ..gates.records import READ_SECONDS
from ..handoff import Destination
from ..ledger import Ledger
from ..shop import Money, Shop
from ..subagents.definitions.loader import Subagent
from ..subagents.engines import Engine
from ..telemetry import Telemetry
from .replies.catalog import Replies


@dataclass(frozen=True, slots=True)
class Setup:
    shop: Shop
    engine: Engine
    ledger: Ledger
    subagents: Mapping[str, Subagent]
    kinds: Mapping[str, str]
    """Each concern kind's description."""
    replies: Replies
    policy: str
    telemetry: Telemetry
    clock: Callable[[], datetime]
    deadline: float
    mode: Mode
    daily_refund_caps: Sequence[Money]
    destinations: Sequence[Destination]
    door: asyncio.Semaphore = field(default_factory=asyncio.Semaphore)
    """New turns queue here, so that those under way get the database first. In a burst each then ends as soon as it can,
    instead of all ending last, and the event loop stays free. Turns that wait for a model hold nobody up."""
    mailing: set[asyncio.Task[bool]] = field(default_factory=set)

    def subagent_for(self, kind: str) -> str:
        return next((name for name, subagent in self.subagents.items() if kind in subagent.concerns), "coordinator")

    @property
    def read_seconds(self) -> float:
        return min(READ_SECONDS, self.deadline / 4)

    def records(self, customer_id: str | None) -> Records:
        return Records(self.shop, customer_id, self.clock(), seconds=self.read_seconds)

    def context(
        self,
        conversation_id: str,
        holder: str | None,
        records: Records,
        verified_by: str | None,
        *,
        turn_ends: float | None = None,
    ) -> Context:
        shared = self.shop, self.ledger, self.telemetry, self.clock, self.mode, self.daily_refund_caps
        outcomes = Outcomes(self.ledger, shared=turn_ends is not None)
        return Context(conversation_id, holder, records, verified_by, *shared, outcomes, turn_ends or math.inf)
