"""The engine with no language model: a sentence encoder, a small classifier and short playbooks, for English.

It only offers, so a misreading costs a question. When it is unsure, it gives its best guesses as choices.
"""

import os
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager

from anyio import to_thread

from ...assignment import Assignment
from ...reading import Reading, Split
from ..protocol import Meter
from . import account, billing, encoder, returns
from .classifier import Classifier
from .desk import Desk
from .split import split

_PLAYBOOKS = returns.PLAYBOOKS | billing.PLAYBOOKS | account.PLAYBOOKS


class OfflineEngine:
    name = "offline"

    def __init__(
        self, *, examples: Mapping[str, Sequence[str]] | None = None, model: str | os.PathLike[str] | None = None
    ) -> None:
        """`examples` are a shop's own phrases for each kind of concern. `model` is the encoder's folder, or `none`."""
        self._examples, self._model = examples or {}, model
        self._classifier: Classifier | None = None

    async def split(self, reading: Reading, meter: Meter) -> Split:
        async with self.running() as classifier:
            with encoder.using(classifier.encoder):
                return await to_thread.run_sync(split, reading, classifier)

    async def work(self, assignment: Assignment, meter: Meter) -> None:
        async with self.running() as classifier:
            with encoder.using(classifier.encoder):
                for desk in (Desk(assignment, concern) for concern in assignment.unsettled()):
                    if playbook := _PLAYBOOKS.get(desk.concern.kind):
                        await playbook(desk)
                    else:
                        await desk.escalate(f"The offline engine has no playbook for `{desk.concern.kind}`.")

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Classifier]:
        """An engine that only stands by for another is never opened, and loads when it is first needed."""
        if self._classifier is None:
            self._classifier = await to_thread.run_sync(lambda: Classifier(encoder.load(self._model), self._examples))
        yield self._classifier
