"""What the queries of every table share."""

import sqlalchemy as sa
from pydantic import JsonValue

from ...shop.database import lock

Json = dict[str, JsonValue]
"""A stored model that a higher layer defines."""


class Locks:
    """Held until the transaction ends. Take a conversation's first, then a customer's, then the shop's."""

    def __init__(self, connection: sa.Connection) -> None:
        self._connection, self._held = connection, set[str]()

    def take(self, kind: str, name: str) -> None:
        if (key := f"{kind} {name}") not in self._held:
            lock(self._connection, key)
            self._held.add(key)


class Table:
    def __init__(self, connection: sa.Connection, locks: Locks) -> None:
        self._connection, self._locks = connection, locks
