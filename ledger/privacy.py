"""Exports one customer's data, and erases it while the money records stay."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa

from .actions import WAITING, Action
from .books import Books
from .schema import actions, conversations, deliveries, handoffs, turns, updates

_MONEY_FACTS = ("order", "amount", "charge", "variant", "items", "reference", "fee_percent", "with_shipping")
_MONEY_ARGUMENTS = ("customer_id", "order_id", "amount", "line_ids", "swaps")


def conversations_of(books: Books, customer_id: str, email: str | None) -> list[str]:
    """With `email`, also those in which a guest gave that address and never proved it."""
    theirs = conversations.c.customer_id == customer_id
    if email is not None:
        theirs |= conversations.c.customer_id.is_(None) & conversations.c.claim.in_([customer_id, email.lower()])
    return list(books.connection.scalars(sa.select(conversations.c.id).where(theirs).order_by(conversations.c.id)))


def messages_in(books: Books, conversation_id: str) -> list[dict[str, Any]]:
    return [
        {"received_at": row.received_at, "text": row.text, "reply": row.result and row.result["reply"]}
        for row in books.turns(conversation_id)
    ]


def handoffs_in(books: Books, conversation_id: str) -> list[Any]:
    query = sa.select(handoffs.c.record).where(handoffs.c.conversation_id == conversation_id)
    return list(books.connection.scalars(query.order_by(handoffs.c.number)))


def erase(books: Books, customer_id: str, email: str | None, now: datetime) -> bool:
    """False, with nothing erased, while a turn is running or an action is unsettled or undecided."""
    ids = conversations_of(books, customer_id, email)
    rows = [books.conversation(conversation_id) for conversation_id in ids]
    books.lock("customer", customer_id)
    stored = books.connection.execute(actions.select().where(actions.c.customer_id == customer_id)).all()
    if any(row and row.held_until > now.timestamp() for row in rows) or any(
        x.status in ("pending", "unknown", "awaiting_approval") for x in stored
    ):
        return False
    for table in turns, updates, handoffs, deliveries:
        books.connection.execute(table.delete().where(table.c.conversation_id.in_(ids)))
    for conversation_id in ids:
        # The empty row keeps the id, and so its actions, from passing to another customer.
        emptied = dict.fromkeys(("claim", "holder", "held_since", "taken_by"))
        books.set_conversation(conversation_id, state={}, **emptied)
    for row in stored:
        action = _without_personal_data(Action.model_validate(row.record), now)
        basis = row.basis and {
            # A refund can still fail, and its handoff needs a concern.
            "concern": {name: row.basis["concern"][name] for name in ("id", "kind", "subagent", "intent")}
            | {"quotes": [], "messages": []},
            "order": row.basis["order"] and _order_without_personal_data(row.basis["order"]),
        }
        books.connection.execute(
            actions.update().where(actions.c.id == row.id), {"status": action.status, "record": action, "basis": basis}
        )
    return True


def _without_personal_data(action: Action, now: datetime) -> Action:
    if action.status in WAITING:
        action = action.withdrawn("erased", "", now)
    kept = {
        "arguments": {name: value for name, value in action.arguments.items() if name in _MONEY_ARGUMENTS},
        "facts": {name: value for name, value in action.facts.items() if name in _MONEY_FACTS},
        "parts": tuple(part.model_copy(update={"method": ""}) for part in action.parts),
        "verdicts": tuple(verdict.model_copy(update={"reason": "", "facts": {}}) for verdict in action.verdicts),
        "decision": action.decision and action.decision.model_copy(update={"note": "", "arguments": {}}),
    }
    return action.model_copy(update=kept)


def _order_without_personal_data(order: dict[str, Any]) -> dict[str, Any]:
    charges = [{**each, "note": "", "method": {"id": each["method"]["id"], "label": ""}} for each in order["charges"]]
    parcels = [{**each, "tracking": "", "tracking_url": ""} for each in order.get("parcels", ())]
    return {**order, "address": None, "tracking": "", "note": "", "charges": charges, "parcels": parcels}
