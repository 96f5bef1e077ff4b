"""Reads and writes, grouped by the caller into transactions. Locks go conversation first, then customer, then shop."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import Any, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel
from sqlalchemy import bindparam as given

from ..shop import Money
from ..shop.database import Database, lock
from .actions import LIVE, WAITING, Action, ActionStatus
from .prepared import Query, change, fetch
from .schema import actions, code_sends, conversations, handoffs, prepare, turns, updates

T = TypeVar("T")
Row = Any
"""It has an attribute for each column."""

_DAY = timedelta(days=1)

_conversation = conversations.select().where(conversations.c.id == given("conversation"))
_is_waiting = sa.or_(*(actions.c.status == sa.literal_column(f"'{each}'") for each in WAITING))
_holders = _conversation.with_only_columns(
    conversations.c.holder,
    conversations.c.taken_by,
    sa.exists().where(actions.c.conversation_id == conversations.c.id, _is_waiting).label("has_waiting"),
)
_set_conversation = conversations.update().where(conversations.c.id == given("conversation"))
_set_if_held = _set_conversation.where(conversations.c.holder == given("held_by"))
_is_turn = (turns.c.conversation_id == given("conversation")) & (turns.c.message_id == given("message"))
_turn = turns.select().where(_is_turn)
_set_turn = turns.update().where(_is_turn)
_actions = sa.select(actions.c.record).order_by(actions.c.number)
_actions_in = _actions.where(actions.c.conversation_id == given("conversation"))
_actions_since = sa.select(actions.c.record).where(actions.c.updated_at >= given("since"))
_by_key = _actions.where(actions.c.key == given("key"))
_named_or_notable = _actions_in.where(
    (actions.c.status != "denied") | actions.c.decided | actions.c.id.in_(given("named", expanding=True))
)
_add_conversation, _add_turn, _add_action = conversations.insert(), turns.insert(), actions.insert()
_set_handoff = handoffs.update().where(handoffs.c.id == given("handoff"))
_on_order = _actions.where(
    actions.c.customer_id == given("customer"), actions.c.order_id == given("order"), actions.c.id != given("besides")
)
_history = _actions.where(
    actions.c.customer_id == given("customer"),
    actions.c.key.is_not(None),
    (actions.c.order_id == given("order")) | actions.c.order_id.is_(None) | (actions.c.updated_at > given("since")),
)
_amend_action = actions.update().where(actions.c.id == given("action"))
# A process that stalled past its hold must not undo what another has settled since.
_set_action = _amend_action.where(actions.c.status != "executed")


@cache
def _actions_among(*statuses: ActionStatus) -> Query:
    return _actions_in.where(sa.or_(*(actions.c.status == each for each in statuses)))


class Books:
    """One open transaction."""

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        self._locked: set[tuple[str, str]] = set()

    def lock(self, kind: str, name: str) -> None:
        if (kind, name) not in self._locked:
            lock(self.connection, f"{kind} {name}")
            self._locked.add((kind, name))

    def conversation(self, conversation_id: str) -> Row | None:
        """Locked until the transaction ends."""
        self.lock("conversation", conversation_id)
        return self.peek(conversation_id)

    def holders(self, conversation_id: str) -> Row | None:
        """As `conversation`, with only `holder`, `taken_by`, and whether it `has_waiting` actions."""
        self.lock("conversation", conversation_id)
        return self._first(_holders, conversation=conversation_id)

    def peek(self, conversation_id: str) -> Row | None:
        return self._first(_conversation, conversation=conversation_id)

    def add_conversation(self, conversation_id: str, **values: Any) -> None:
        change(self.connection, _add_conversation, id=conversation_id, **values)

    def set_conversation(self, conversation_id: str, *, held_by: str | None = None, **values: Any) -> bool:
        """With `held_by`, only if that holder still has it."""
        statement = _set_if_held if held_by else _set_conversation
        where = {"conversation": conversation_id, **({"held_by": held_by} if held_by else {})}
        return bool(change(self.connection, statement, **where, **values))

    def due(self, now: datetime, limit: int) -> list[str]:
        """Conversations that have background work, and that nobody holds."""
        free = (conversations.c.due_at <= now.timestamp()) & (conversations.c.held_until <= now.timestamp())
        query = sa.select(conversations.c.id).where(free).order_by(conversations.c.due_at).limit(limit)
        return list(self.connection.scalars(query))

    def turn(self, conversation_id: str, message_id: str) -> Row | None:
        return self._first(_turn, conversation=conversation_id, message=message_id)

    def turns(self, conversation_id: str) -> Sequence[Row]:
        query = turns.select().where(turns.c.conversation_id == conversation_id).order_by(turns.c.number)
        return self.connection.execute(query).all()

    def latest_turns(self, limit: int) -> Sequence[Row]:
        query = turns.select().where(turns.c.result.is_not(None)).order_by(turns.c.number.desc()).limit(limit)
        return self.connection.execute(query).all()

    def unanswered(self, conversation_id: str) -> Sequence[Row]:
        query = turns.select().where(turns.c.conversation_id == conversation_id, turns.c.result.is_(None))
        return self.connection.execute(query.order_by(turns.c.number)).all()

    def is_latest(self, turn: Row) -> bool:
        later = sa.exists().where(turns.c.conversation_id == turn.conversation_id, turns.c.number > turn.number)
        return not self.connection.scalar(sa.select(later))

    def add_turn(self, **values: Any) -> None:
        change(self.connection, _add_turn, **values)

    def set_turn(self, conversation_id: str, message_id: str, **values: Any) -> None:
        change(self.connection, _set_turn, conversation=conversation_id, message=message_id, **values)

    def actions(self, conversation_id: str | None = None, *, among: Sequence[ActionStatus] = ()) -> list[Action]:
        if conversation_id is None:
            return self._actions(_actions)
        return self._actions(_actions_among(*among) if among else _actions_in, conversation=conversation_id)

    def action_page(self, *, after: int, conversation_id: str | None) -> list[tuple[int, Action]]:
        query = _actions.add_columns(actions.c.number).where(actions.c.number > after).limit(500)
        query = query if conversation_id is None else query.where(actions.c.conversation_id == conversation_id)
        return [(number, Action.model_validate(record)) for record, number in self.connection.execute(query)]

    def notable_actions(self, conversation_id: str, named: Sequence[str]) -> list[Action]:
        """Leaves out plain denials, which a long conversation piles up, unless they are named."""
        rows = self.connection.scalars(_named_or_notable, {"conversation": conversation_id, "named": named})
        return list(map(Action.model_validate, rows))

    def actions_since(self, seconds: float) -> list[Action]:
        return self._actions(_actions_since, since=seconds)

    def by_key(self, key: str) -> Action | None:
        return next(iter(self._actions(_by_key, key=key)), None)

    def on_order(self, customer_id: str, order_id: str, *, besides: str = "") -> list[Action]:
        return self._actions(_on_order, customer=customer_id, order=order_id, besides=besides)

    def history(self, customer_id: str, order_id: str | None, now: datetime) -> list[Action]:
        """What reached the shop for this customer: on this order, on their account, or in the last day."""
        return self._actions(_history, customer=customer_id, order=order_id, since=(now - _DAY).timestamp())

    def paid_today(self, currency: str, now: datetime, *, besides: str) -> Money:
        """By the whole shop in the last 24 hours, money in flight included."""
        query = sa.select(sa.func.sum(actions.c.amount_minor)).where(
            actions.c.updated_at > (now - _DAY).timestamp(),
            actions.c.status.in_(LIVE),
            actions.c.currency == currency,
            actions.c.id != besides,
        )
        return Money(minor=int(self.connection.scalar(query) or 0), currency=currency)

    def basis(self, action_id: str) -> Any:
        return self.connection.scalar(sa.select(actions.c.basis).where(actions.c.id == action_id))

    def save(
        self, action: Action, *, new: bool = False, amending: bool = False, basis: BaseModel | None = None
    ) -> None:
        row = {
            "key": action.key,
            "status": action.status,
            "decided": action.decision is not None,
            "amount_minor": None if action.amount is None else action.amount.minor,
            "currency": action.currency,
            "updated_at": action.updated_at.timestamp(),
            "record": action,
            **({"basis": basis} if basis else {}),
        }
        if new:
            names = ("id", "conversation_id", "customer_id", "order_id", "tool")
            change(self.connection, _add_action, **row, **{name: getattr(action, name) for name in names})
        else:
            change(self.connection, _amend_action if amending else _set_action, **row, action=action.id)

    def handoffs(self, *, handoff_id: str | None = None, closed: bool = False) -> list[dict[str, Any]]:
        query = sa.select(handoffs.c.record, conversations.c.taken_by).order_by(handoffs.c.number)
        query = query.join(conversations, conversations.c.id == handoffs.c.conversation_id)
        if handoff_id is not None:
            query = query.where(handoffs.c.id == handoff_id)
        elif not closed:
            query = query.where(handoffs.c.status == "open")
        return [{**record, "taken_by": taken_by} for record, taken_by in self.connection.execute(query)]

    def save_handoff(self, handoff_id: str, conversation_id: str, status: str, record: BaseModel) -> None:
        values = {"status": status, "record": record}
        if not self.connection.execute(_set_handoff, {"handoff": handoff_id, **values}).rowcount:
            self.connection.execute(handoffs.insert(), {"id": handoff_id, "conversation_id": conversation_id, **values})

    def add_update(self, **values: Any) -> None:
        self.connection.execute(updates.insert(), values)

    def updates(self, conversation_id: str) -> Sequence[Row]:
        query = updates.select().where(updates.c.conversation_id == conversation_id).order_by(updates.c.number)
        return self.connection.execute(query).all()

    def mark_mailed(self, number: int) -> None:
        self.connection.execute(updates.update().where(updates.c.number == number), {"to_mail": False})

    def allow_code(self, recipient: str, now: datetime, *, per_hour: int) -> bool:
        """Count one more code for the recipient, unless they have had their share."""
        self.lock("shop", "codes")
        self.connection.execute(code_sends.delete().where(code_sends.c.sent_at < now.timestamp() - 3600))
        sent = self.connection.execute(sa.select(sa.func.count()).where(code_sends.c.recipient == recipient))
        if sent.scalar_one() >= per_hour:
            return False
        self.connection.execute(code_sends.insert(), {"recipient": recipient, "sent_at": now.timestamp()})
        return True

    def _actions(self, query: Query, **values: Any) -> list[Action]:
        return [Action.model_validate(row.record) for row in fetch(self.connection, query, **values)]

    def _first(self, query: Query, **values: Any) -> Row | None:
        return next(iter(fetch(self.connection, query, **values)), None)


class Ledger:
    def __init__(self, url: str) -> None:
        self.database = Database(url)

    async def open(self) -> None:
        await self.database.transact(prepare)

    def close(self) -> None:
        self.database.close()

    async def transact(self, work: Callable[[Books], T]) -> T:
        return await self.database.transact(lambda connection: work(Books(connection)))

    async def read(self, work: Callable[[Books], T]) -> T:
        return await self.database.transact(lambda connection: work(Books(connection)), writing=False)
