"""Puts concurrent subagents' writes in a fixed order, so that a clash ends the same way on every run."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

import anyio


class SubagentQueue:
    """Writes wait until each subagent has proposed its own or left, and then go by the subagent's name.

    After `patience` seconds a slow subagent stops holding the others up, so that its lateness costs them nothing.
    """

    def __init__(self, subagents: Iterable[str], *, patience: float) -> None:
        self._awaited = set(subagents)
        self._waiting: dict[str, anyio.Event] = {}
        self._round: list[tuple[str, anyio.Event]] = []
        self._patient_until = anyio.current_time() + patience

    @asynccontextmanager
    async def place(self, subagent: str) -> AsyncIterator[None]:
        called = self._waiting[subagent] = anyio.Event()
        try:
            self._advance()
            if not called.is_set():
                with anyio.move_on_at(self._patient_until):
                    await called.wait()
            if not called.is_set():
                self._awaited.clear()
                self._advance()
                await called.wait()
            yield
        finally:
            self._waiting.pop(subagent, None)
            self._round = [entry for entry in self._round if entry[0] != subagent]
            self._advance()

    def leave(self, subagent: str) -> None:
        self._awaited.discard(subagent)
        self._advance()

    def _advance(self) -> None:
        if not self._round and self._awaited <= self._waiting.keys():
            self._round, self._waiting = sorted(self._waiting.items()), {}
        if self._round:
            self._round[0][1].set()
