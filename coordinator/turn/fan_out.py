"""Runs the subagents at the same time. One that fails or runs late costs only its own concerns."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import anyio

from ...gates import Concern, Dispatcher
from ...gates.context import Context
from ...gates.resumption import Resumption
from ...gates.write_order import WriteOrder
from ...ledger import Action, StorageError
from ...subagents.assignment import Assignment, StoppedError
from ...subagents.engines import Engine, OfflineEngine
from ...subagents.engines.protocol import EngineUnavailableError, Meter, ModelFailedError, Part, Reading
from ..conversation.outcome import Outcome
from ..runtime import Setup
from .merge import merge

logger = logging.getLogger("casework")

_OFFLINE = OfflineEngine()


@dataclass(slots=True)
class Crew:
    """One turn's use of the engine, with the offline one standing by."""

    setup: Setup
    context: Context
    meter: Meter
    deadline: float
    fallback: str | None = None
    strays: list[Action] = field(default_factory=list)
    """Denied writes that belong to no concern."""
    _storage_errors: list[StorageError] = field(default_factory=list)

    @property
    def engine(self) -> Engine:
        return _OFFLINE if self.fallback else self.setup.engine

    async def split(self, reading: Reading) -> Sequence[Part]:
        """The customer's records load meanwhile, since the subagents will need them."""
        async with anyio.create_task_group() as group:
            group.start_soon(self._load_orders)
            try:
                parts = await self.engine.split(reading, self.meter)
            except (EngineUnavailableError, ModelFailedError) as error:
                self._fall_back(error)
                parts = await _OFFLINE.split(reading, self.meter)
        return parts

    async def work(self, concerns: Sequence[Concern], consents: Sequence[Resumption]) -> list[Outcome]:
        names = sorted({concern.subagent for concern in concerns})
        order = WriteOrder(names, patience=(self.deadline - anyio.current_time()) / 2)
        outcomes: list[Outcome] = []
        async with anyio.create_task_group() as group:
            for name in names:
                subagent, own = self.setup.subagents[name], [each for each in concerns if each.subagent == name]
                dispatcher = Dispatcher(self.context, subagent.grant, own, order)
                assignment = Assignment(subagent, own, dispatcher, self.setup.policy, self.setup.clock().date())
                agreed = [consent for consent in consents if consent.action.subagent == name]
                group.start_soon(self._run, assignment, agreed, order, self.engine, outcomes)
        if self._storage_errors:
            raise self._storage_errors[0]
        return outcomes

    async def _run(
        self,
        assignment: Assignment,
        consents: Sequence[Resumption],
        order: WriteOrder,
        engine: Engine,
        outcomes: list[Outcome],
    ) -> None:
        name, failure = assignment.subagent.name, None
        with self.setup.telemetry.subagent(name, self.context.conversation_id):
            try:
                with anyio.fail_at(self.deadline):
                    await self._settle(assignment, consents, engine)
            except Exception as error:
                self.setup.telemetry.failure(error)
                if isinstance(error, StorageError):
                    self._storage_errors.append(error)
                failure = (
                    "it ran out of time"
                    if isinstance(error, TimeoutError)
                    else f"it failed with {type(error).__name__}"
                )
                logger.error("The %s subagent did not finish: %s", name, failure)
                failure = str(error) if isinstance(error, StoppedError) else failure
                if ("SubagentStop", "") in assignment.subagent.grant.hooks and not assignment.stopped:
                    assignment.findings.clear()  # Its hooks never accepted them.
            finally:
                order.leave(name)
        actions = (result.action for result in assignment.dispatcher.results if result.action)
        self.strays.extend(action for action in actions if action.concern_id is None)
        outcomes.extend(merge(assignment, concern, failure, self.setup.replies) for concern in assignment.concerns)

    async def _settle(self, assignment: Assignment, consents: Sequence[Resumption], engine: Engine) -> None:
        await assignment.start()
        if consents:
            await assignment.dispatcher.resume(consents)
        try:
            if assignment.unsettled():
                await engine.work(assignment, self.meter)
        except EngineUnavailableError as error:
            self._fall_back(error)
            await _OFFLINE.work(assignment, self.meter)
        # Where no model ran there is nobody to send back, but the hooks still have their say.
        while not assignment.stopped:
            await assignment.hooks_objection()

    async def _load_orders(self) -> None:
        with suppress(Exception):  # A subagent that needs them hands its concerns off.
            await self.context.records.orders()

    def _fall_back(self, error: Exception) -> None:
        logger.warning("Falling back to the offline engine: %s", error)
        self.fallback = self.fallback or str(error)
