"""The audit trail: every action with all that it rested on, as rows for JSON Lines or a spreadsheet."""

import re
from typing import Any

import sqlalchemy as sa
from pydantic_core import to_json

from ..shop import Order
from .actions import Action
from .books import Books
from .schema import actions

CSV_COLUMNS = (
    "id created_at updated_at conversation_id customer_id verified_by subagent tool order_id status amount currency requested "
    "eligible consent decided_by policy_version key reference asked arguments verdicts decision evidence"
).split()


def audit_page(books: Books, *, after: int, customer_id: str | None = None) -> list[tuple[int, dict[str, Any]]]:
    query = sa.select(actions.c.number, actions.c.record, actions.c.basis).where(actions.c.number > after)
    if customer_id is not None:
        query = query.where(actions.c.customer_id == customer_id)
    rows = books.connection.execute(query.order_by(actions.c.number).limit(500))
    return [(number, _entry(Action.model_validate(record), basis or {})) for number, record, basis in rows]


def as_csv_row(entry: dict[str, Any]) -> list[str]:
    values = (entry[column] for column in CSV_COLUMNS)
    cells = ("" if value is None else value if isinstance(value, str) else to_json(value).decode() for value in values)
    # A spreadsheet runs a cell that starts like a formula, and some start a new cell at a semicolon or a tab.
    return [re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[=+@-])", r"\1'", cell) for cell in cells]


def _entry(action: Action, basis: dict[str, Any]) -> dict[str, Any]:
    order = basis.get("order")
    return action.model_dump(mode="json") | {
        "decided_by": action.decision.by if action.decision else None,
        "asked": " ".join(basis.get("concern", {}).get("quotes", ())) or None,
        "evidence": Order.model_validate(order).model_dump(mode="json") if order else None,
    }
