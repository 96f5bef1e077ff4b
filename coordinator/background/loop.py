"""Runs background work. The ledger says which conversations are due, so there is no queue to lose."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import anyio

from ...ledger import StorageError
from ..runtime import Setup
from . import deliveries, recovery

logger = logging.getLogger("casework")

Find = Callable[[Setup, int], Awaitable[list[str]]]
Chore = Callable[[Setup, str], Awaitable[None]]

PAUSE_SECONDS = 5
_BATCH, _AT_ONCE = 200, 8
_CHORES: tuple[tuple[Find, Chore], ...] = ((recovery.due, recovery.recover), (deliveries.due, deliveries.send))


async def due(setup: Setup) -> list[str]:
    return list(dict.fromkeys([each for find, _ in _CHORES for each in await _due(setup, find)]))


async def catch_up(setup: Setup, conversation_id: str | None = None) -> None:
    for find, chore in _CHORES if setup.mode != "shadow" else ():
        await _work_through(setup, await _due(setup, find) if conversation_id is None else [conversation_id], chore)


@asynccontextmanager
async def running(setup: Setup) -> AsyncIterator[None]:
    """Catches up every few seconds, inside this process. A slow help desk does not hold up the money."""
    scopes = [anyio.CancelScope() for _ in _CHORES]

    async def loop(scope: anyio.CancelScope, find: Find, chore: Chore) -> None:
        with scope:
            while True:
                try:
                    await _work_through(setup, await _due(setup, find), chore)
                except StorageError as error:
                    logger.error("Background work failed: %s", error)
                await anyio.sleep(PAUSE_SECONDS)

    # Not in a task group, which would tie opening and closing the coordinator to one task.
    tasks = [asyncio.create_task(loop(scope, *each)) for scope, each in zip(scopes, _CHORES, strict=True)]
    try:
        yield
    finally:
        for scope in scopes:
            scope.cancel()
        await asyncio.gather(*tasks)


async def _due(setup: Setup, find: Find) -> list[str]:
    return [] if setup.mode == "shadow" else await find(setup, _BATCH)


async def _work_through(setup: Setup, conversation_ids: list[str], chore: Chore) -> None:
    remaining, failures = iter(conversation_ids), []

    async def work() -> None:
        for each in remaining:
            try:
                await chore(setup, each)
            except StorageError as error:
                failures.append(error)
                return
            except Exception as error:  # One conversation's trouble must not hold up the rest.
                logger.error("Background work on a conversation failed: %s", type(error).__name__)

    async with anyio.create_task_group() as group:
        for _ in conversation_ids[:_AT_ONCE]:
            group.start_soon(work)
    if failures:
        raise failures[0]
