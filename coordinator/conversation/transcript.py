"""Reads what has happened, for the customer and for the console."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel

from ...ledger import Action, Books
from ..inputs import InputError
from ..turn.record import Turn
from .identity import identify
from .state import State

RECENT_TURNS = 1000


class Said(BaseModel, frozen=True):
    role: Literal["customer", "reply", "update"]
    text: str
    at: datetime


def transcript(books: Books, conversation_id: str, customer_id: str | None, now: datetime) -> list[Said]:
    if (row := books.peek(conversation_id)) is None:
        return []
    if customer_id and row.customer_id not in (None, customer_id):
        raise InputError(f"conversation {conversation_id} belongs to another customer")
    given = (customer_id, "host") if customer_id else None
    visible = (None, identify(State.model_validate(row.state), row.customer_id, given, "", now).customer_id)
    updates = (each for each in books.updates(conversation_id) if each.customer_id in visible)
    told = [Said(role="update", text=each.text, at=each.created_at) for each in updates]
    said = []
    for turn in (turn for turn in books.turns(conversation_id) if turn.customer_id in visible):
        at, reply = datetime.fromtimestamp(turn.received_at, UTC), turn.result["reply"] if turn.result else ""
        # A reply opens with the updates before it, and one refund told twice would read as two.
        for update in told:
            reply = reply.removeprefix(update.text).lstrip()
        said += [Said(role="customer", text=turn.text, at=at), Said(role="reply", text=reply, at=at)]
    return [each for each in sorted(said + told, key=lambda each: each.at) if each.text]


def recent(books: Books) -> tuple[list[Turn], list[Action]]:
    rows = books.latest_turns(RECENT_TURNS)
    return [Turn.model_validate(row.result) for row in rows], books.actions_since(rows[-1].received_at) if rows else []
