"""Runs background work. The ledger says which conversations are due, so there is no queue to lose."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import anyio

from ...ledger import StorageError
from ..runtime import Runtime
from . import deliveries, recovery

logger = logging.getLogger("casework")

Find = Callable[[Runtime, int], Awaitable[list[str]]]
Job = Callable[[Runtime, str], Awaitable[None]]

PAUSE_SECONDS = 5
_BATCH, _AT_ONCE = 200, 8
_JOBS: tuple[tuple[Find, Job], ...] = ((recovery.due, recovery.recover), (deliveries.due, deliveries.send))


async def due(runtime: Runtime) -> list[str]:
    return list(dict.fromkeys([each for find, _ in _JOBS for each in await find(runtime, _BATCH)]))


async def catch_up(runtime: Runtime, conversation_id: str | None = None) -> None:
    for find, job in _JOBS:
        await _work_through(runtime, await find(runtime, _BATCH) if conversation_id is None else [conversation_id], job)


@asynccontextmanager
async def running(runtime: Runtime) -> AsyncIterator[None]:
    """Catches up every few seconds, inside this process. A slow help desk does not hold up the money."""
    scopes = [anyio.CancelScope() for _ in _JOBS]

    async def loop(scope: anyio.CancelScope, find: Find, job: Job) -> None:
        with scope:
            while True:
                try:
                    await _work_through(runtime, await find(runtime, _BATCH), job)
                except StorageError as error:
                    logger.error("Background work failed: %s", error)
                await anyio.sleep(PAUSE_SECONDS)

    # Not in a task group, which would tie opening and closing the coordinator to one task.
    tasks = [asyncio.create_task(loop(scope, *each)) for scope, each in zip(scopes, _JOBS, strict=True)]
    try:
        yield
    finally:
        for scope in scopes:
            scope.cancel()
        await asyncio.gather(*tasks)


async def _work_through(runtime: Runtime, conversation_ids: list[str], job: Job) -> None:
    remaining, failures = iter(conversation_ids), []

    async def work() -> None:
        for each in remaining:
            try:
                await job(runtime, each)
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
