"""Sends handoffs and updates to the host's destinations: stored with the change, sent later, and never under a hold."""

import logging
import secrets
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Literal

import anyio
from pydantic import BaseModel

from ...handoff import DeliveryError, Destination, Event, Handoff
from ...handoff.destinations.protocol import EventType
from ...ledger import Books, outbox
from ...ledger.books import Row
from ..runtime import Setup

logger = logging.getLogger("casework")

ATTEMPT_SECONDS = 20
FIRST_PAUSE, LONGEST_PAUSE = 30, 3600
TRY_FOR = timedelta(days=3)

_CLAIM_SECONDS = 60


class Delivery(BaseModel, frozen=True):
    """One event, for one destination."""

    destination: str
    type: EventType
    conversation_id: str
    handoff_id: str | None
    status: Literal["waiting", "sending", "delivered", "given_up"]
    attempts: int
    error: str | None
    """Why the last attempt failed, if it did."""
    due_at: datetime | None
    reference: str | None

    def __str__(self) -> str:
        if self.status == "delivered":
            return f"{self.type} reached {self.destination}{f', as {self.reference}' if self.reference else ''}."
        if self.error is None:
            return f"{self.type} is on its way to {self.destination}."
        then = f"Next attempt at {self.due_at:%d %b %H:%M} UTC." if self.due_at else "Given up."
        return f"{self.type} has not reached {self.destination} (attempt {self.attempts}): {self.error.rstrip('.')}. {then}"


def announce(
    books: Books,
    setup: Setup,
    kind: EventType,
    conversation_id: str,
    customer_id: str | None,
    *,
    handoff: Handoff | None = None,
    text: str | None = None,
) -> None:
    if takers := [each.name for each in setup.destinations if kind in each.takes]:
        ids = {"id": f"evt_{secrets.token_hex(12)}", "conversation_id": conversation_id, "customer_id": customer_id}
        event = Event.model_validate({**ids, "type": kind, "at": setup.clock(), "handoff": handoff, "text": text})
        for name in takers:
            outbox.add(books, name, conversation_id, handoff.id if handoff else None, event, event.at.timestamp())


def listed(books: Books, conversation_id: str | None) -> list[Delivery]:
    rows = outbox.listed(books, conversation_id)
    return [Delivery.model_validate({**row._mapping, "type": row.event["type"]}) for row in rows]


async def due(setup: Setup, limit: int) -> list[str]:
    if not (names := [each.name for each in setup.destinations]):
        return []
    return await setup.ledger.read(lambda books: outbox.due(books, names, setup.clock().timestamp(), limit))


async def send(setup: Setup, conversation_id: str) -> None:
    def claim(destination: str, books: Books) -> tuple[Row, str | None] | None:
        now = setup.clock().timestamp()
        return outbox.claim(books, destination, conversation_id, now, now + _CLAIM_SECONDS)

    for destination in setup.destinations:
        while claimed := await setup.ledger.transact(partial(claim, destination.name)):
            await setup.ledger.transact(await _attempt(setup, destination, *claimed))


async def _attempt(setup: Setup, destination: Destination, row: Row, reference: str | None) -> Callable[[Books], None]:
    """Returns what records its outcome."""
    event, customer = Event.model_validate(row.event), None
    if event.customer_id:
        with suppress(Exception):  # A shop that is down is often the very reason for the handoff.
            customer = await setup.records(event.customer_id).customer()
    try:
        with anyio.fail_after(ATTEMPT_SECONDS):
            reference = await destination.deliver(event, reference=reference, customer=customer)
        return partial(outbox.delivered, row=row, reference=reference and str(reference), now=setup.clock().timestamp())
    except DeliveryError as error:
        cause, wait = str(error), error.retry_after
    except TimeoutError:
        cause, wait = f"no answer in {ATTEMPT_SECONDS} s", 0
    except Exception as error:
        cause, wait = f"it failed with {type(error).__name__}", 0
    logger.warning("%s did not reach %s: %s", event.type, destination.name, cause)
    now = setup.clock().timestamp()
    if now > row.queued_at + TRY_FOR.total_seconds():
        return partial(outbox.given_up, row=row, error=cause, now=now)
    pause = max(min(FIRST_PAUSE * 2 ** min(row.attempts, 10), LONGEST_PAUSE), min(wait, TRY_FOR.total_seconds()))
    return partial(outbox.put_off, row=row, error=cause, until=now + pause)
