"""What the coordinator asks of an engine."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from ...telemetry import Telemetry
from ..assignment import Assignment, StoppedError
from ..reading import Reading, Split


class EngineUnavailableError(Exception):
    """The model cannot be reached, so the offline engine takes over."""


class ModelFailedError(StoppedError):
    """The model answered, but did not finish the work."""


@dataclass(slots=True, eq=False)
class Meter:
    """One turn's use of the model, shared by its subagents."""

    telemetry: Telemetry
    call_seconds: float
    """The longest that one call may take, retries included."""
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def count(self, model: str, *, sent: int, received: int) -> None:
        self.input_tokens += sent
        self.output_tokens += received
        self.telemetry.tokens(model, sent=sent, received=received)


class Engine(Protocol):
    name: str

    async def split(self, reading: Reading, meter: Meter) -> Split: ...

    async def work(self, assignment: Assignment, meter: Meter) -> None:
        """Settle the assignment's concerns, through its dispatcher and its findings."""

    def running(self) -> AbstractAsyncContextManager[object]:
        """Holds the engine's connections for as long as a coordinator is open."""


@runtime_checkable
class Wording(Protocol):
    """An engine that can serve `answers: worded`."""

    async def reword(self, question: str, passages: list[str], language: str, meter: Meter) -> str | None:
        """An answer in a model's own words, if it passes a second model's check against the passages."""
