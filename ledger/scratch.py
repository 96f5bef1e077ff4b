"""A second set of the ledger's tables in the same database, which nothing live reads. Shadow mode works in it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import sqlalchemy as sa

from ..shop.database import lock
from .ledger import Ledger, Transaction
from .schema import FORMAT, metadata, version

T = TypeVar("T")

_PREFIX = "casework_scratch_"


class ScratchLedger(Ledger):
    async def open(self) -> None:
        await self.database.transact(_prepare)

    def _run(self, connection: sa.Connection, work: Callable[[Transaction], T]) -> T:
        with scratch_tables(connection):
            return work(Transaction(connection))


def has_scratch_tables(connection: sa.Connection) -> bool:
    return sa.inspect(connection).has_table(_renamed(version.name))


@contextmanager
def scratch_tables(connection: sa.Connection) -> Iterator[None]:
    """Meanwhile, every statement goes to the second set. Values are never part of a statement's text."""

    def rename(_: object, __: object, statement: str, parameters: object, *___: object) -> tuple[str, object]:
        return _renamed(statement), parameters

    sa.event.listen(connection, "before_cursor_execute", rename, retval=True)
    try:
        yield
    finally:
        sa.event.remove(connection, "before_cursor_execute", rename)


def _renamed(text: str) -> str:
    return text.replace("casework_", _PREFIX)


def _prepare(connection: sa.Connection) -> None:
    """What they hold is only a rehearsal, so tables of another format are made anew and not migrated."""
    lock(connection, "schema")
    existing = [name for name in sa.inspect(connection).get_table_names() if name.startswith(_PREFIX)]
    with scratch_tables(connection):
        if existing and connection.scalar(version.select()) == FORMAT:
            return
    for name in existing:
        sa.Table(name, sa.MetaData()).drop(connection)
    with scratch_tables(connection):
        metadata.create_all(connection, checkfirst=False)
        connection.execute(version.insert(), {"version_num": FORMAT})
