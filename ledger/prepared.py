"""Runs the statements on a turn's path. SQLAlchemy writes the SQL once, and the driver gets it directly.

That saves a tenth of a turn's CPU. A statement must be a constant, with a `bindparam` for each value and no `IN` list.
"""

from collections import namedtuple
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

Query = sa.Select[*tuple[Any, ...]]
Change = sa.Insert | sa.Update


def fetch(connection: sa.Connection, query: Query, **values: Any) -> list[Any]:
    """Rows with an attribute for each column."""
    cursor = _execute(connection, query, values)
    return list(map(_reader(query, connection.dialect, tuple(each[1] for each in cursor.description)), cursor))


def change(connection: sa.Connection, statement: Change, **values: Any) -> int:
    """Sets the columns that `values` names, and says in how many rows."""
    return int(_execute(connection, statement, values).rowcount)


def _execute(connection: sa.Connection, statement: Query | Change, values: Mapping[str, Any]) -> Any:
    sql, parameters = _writer(statement, connection.dialect, tuple(values))
    return connection.connection.execute(sql, parameters(values))


@lru_cache(maxsize=256)
def _writer(
    statement: Query | Change, dialect: sa.Dialect, names: tuple[str, ...]
) -> tuple[str, Callable[[Mapping[str, Any]], dict[str, Any]]]:
    compiled = statement.compile(dialect=dialect, column_keys=list(names))
    fixed = {name: value for name, value in compiled.params.items() if name not in names}
    encoders = {name: compiled.binds[name].type.dialect_impl(dialect).bind_processor(dialect) for name in names}
    return (
        str(compiled),
        lambda values: (
            fixed | {name: encode(values[name]) if encode else values[name] for name, encode in encoders.items()}
        ),
    )


@lru_cache(maxsize=64)
def _reader(query: Query, dialect: sa.Dialect, type_codes: tuple[object, ...]) -> Callable[[tuple[Any, ...]], object]:
    row = namedtuple("Row", query.selected_columns.keys())  # type: ignore[misc]
    decoders = [
        column.type.dialect_impl(dialect).result_processor(dialect, code)
        for column, code in zip(query.selected_columns, type_codes, strict=True)
    ]
    return lambda cells: row._make(decode(x) if decode else x for decode, x in zip(decoders, cells, strict=True))
