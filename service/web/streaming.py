"""A turn as server-sent events: progress, then the turn. No model's text is ever among the progress."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection

from fastapi.routing import APIRoute
from fastapi.sse import ServerSentEvent
from pydantic import BaseModel
from starlette.datastructures import Headers
from starlette.routing import Match
from starlette.types import Scope

from ...telemetry import Progress

Events = AsyncIterator[ServerSentEvent]

_CUT_OFF = {"detail": "the turn was cut off; send it again with the same message_id"}
_running: set[asyncio.Future[BaseModel]] = set()


class EventStreamRoute(APIRoute):
    """Takes only the requests that ask for events. A FastAPI route either always streams or never does."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        if scope["type"] == "http" and "text/event-stream" in Headers(scope=scope).get("accept", ""):
            return super().matches(scope)
        return Match.NONE, {}


async def start_turn(
    take_turn: Callable[[Progress], Awaitable[BaseModel]], shown: Collection[str], scope: Scope
) -> Events:
    """Starts the turn in a task of its own, which finishes even if the caller hangs up.

    It waits for the first event, and raises if the message is refused. Call it from a dependency: by the time that a
    streaming route's own body runs, the status is already 200.
    """
    progress: asyncio.Queue[ServerSentEvent | None] = asyncio.Queue()

    def on_progress(event: str, data: dict[str, object]) -> None:
        if event in shown:
            progress.put_nowait(ServerSentEvent(event=event, data=data))

    def on_done(_: object) -> None:
        _running.discard(turn)
        progress.put_nowait(None)

    turn = scope["casework.streamed"] = asyncio.ensure_future(take_turn(on_progress))
    _running.add(turn)
    turn.add_done_callback(on_done)
    if (first := await progress.get()) is None:
        turn.result()

    async def events() -> Events:
        event = first
        while event is not None:
            yield event
            event = await progress.get()
        if turn.exception():
            yield ServerSentEvent(event="error", data=_CUT_OFF)
        else:
            yield ServerSentEvent(event="turn", data=turn.result())

    return events()
