"""What was said in a conversation, as one reader may see it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel

from ...ledger import Transaction
from ...ledger.tables.turns import TurnRow
from ..errors import InputError
from .identity import proven_customer
from .state import State


class Said(BaseModel, frozen=True):
    role: Literal["customer", "reply", "update"]
    text: str
    at: datetime


def transcript(tx: Transaction, conversation_id: str, customer_id: str | None, now: datetime) -> list[Said]:
    if (row := tx.conversations.get(conversation_id)) is None:
        return []
    if customer_id and row.customer_id not in (None, customer_id):
        raise InputError(f"conversation {conversation_id} belongs to another customer")
    visible = (None, customer_id or proven_customer(State.model_validate(row.state), row.customer_id, now))
    return _said(tx, conversation_id, visible)


def _said(tx: Transaction, conversation_id: str, visible: Sequence[str | None]) -> list[Said]:
    updates = (each for each in tx.updates.of(conversation_id) if each.customer_id in visible)
    told = [Said(role="update", text=each.text, at=each.created_at) for each in updates]
    said = [line for turn in tx.turns.of(conversation_id) if turn.customer_id in visible for line in _lines(turn, told)]
    return [each for each in sorted(said + told, key=lambda each: each.at) if each.text]


def _lines(turn: TurnRow, updates: Sequence[Said]) -> list[Said]:
    at, reply = datetime.fromtimestamp(turn.received_at, UTC), turn.reply or ""
    for update in updates:  # A reply opens with the updates before it, and one refund told twice would read as two.
        reply = reply.removeprefix(update.text).lstrip()
    return [Said(role="customer", text=turn.text, at=at), Said(role="reply", text=reply, at=at)]
