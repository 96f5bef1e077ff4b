"""Reads labelled messages from JSON Lines or CSV."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ..coordinator.inputs import clean
from ..subagents.definitions.yaml_file import DefinitionError, read_text, unknown

_MAX_BYTES = 100_000_000
_COLUMNS = ("text", "concerns")
_HEADER_WITHIN = 20


@dataclass(frozen=True, slots=True)
class Labelled:
    id: str | int
    text: str
    concerns: tuple[str, ...]


def load_labelled(path: Path, kinds: Collection[str]) -> list[Labelled]:
    text, rows = read_text(path, max_bytes=_MAX_BYTES), list[Labelled]()
    if re.match(r"\s*\[\s*\{", text):
        raise DefinitionError(f"{path}: one JSON array; write each object on a line of its own, as `jq -c '.[]'` does")
    for line, fields in (_json_lines if text.lstrip().startswith("{") else _csv_rows)(path, text):
        try:
            rows.append(_labelled(fields, kinds, len(rows) + 1))
        except ValueError as error:
            raise DefinitionError(f"{path}:{line}: {error}") from error
    if not rows:
        raise DefinitionError(f"{path}: holds no messages")
    return rows


def _json_lines(path: Path, text: str) -> Iterator[tuple[int, list[tuple[str, Any]]]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                fields = json.loads(line, object_pairs_hook=tuple)
            except (ValueError, RecursionError):
                fields = None
            if not isinstance(fields, tuple):
                raise DefinitionError(f"{path}:{number}: each line must be one whole JSON object")
            yield number, list(fields)


def _csv_rows(path: Path, text: str) -> Iterator[tuple[int, list[tuple[str, Any]]]]:
    """The separator is whichever one gives a header."""
    for separator in ",;\t|":
        reader = csv.reader(source := io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            header = next((row for row in islice(reader, _HEADER_WITHIN) if {*_COLUMNS} <= {*map(_plain, row)}), None)
        except csv.Error:
            continue
        if header:
            break
    else:
        raise DefinitionError(f"{path}: neither JSON Lines nor CSV with the columns `text` and `concerns`")
    above, body = reader.line_num, csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        for row in body:
            if any(cell.strip() for cell in row[len(header) :]):
                raise csv.Error(f"more cells than the header has; put quotes around text that holds {separator!r}")
            if any(map(str.strip, row)) and row != header:
                yield line, list(zip(header, row, strict=False))
            line = above + body.line_num + 1
    except csv.Error as error:
        raise DefinitionError(f"{path}:{line}: not readable as CSV: {error}") from error


def _labelled(fields: list[tuple[str, Any]], kinds: Collection[str], number: int) -> Labelled:
    row = _by_column(fields)
    text, labels, row_id = row["text"], row["concerns"], row.get("id")
    if isinstance(labels, str):
        labels = [labels]
    if not (isinstance(text, str) and isinstance(labels, list) and all(isinstance(each, str) for each in labels)):
        raise ValueError("`text` must be a string, and `concerns` a list of kinds")
    concerns = _kinds_named(labels, kinds)
    if isinstance(row_id, str):
        row_id = row_id.strip()
    return Labelled(number if row_id is None or row_id == "" else row_id, clean(text), concerns)


def _by_column(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    names = [_plain(name) for name, _ in fields]
    for name in _COLUMNS:
        if names.count(name) != 1:
            raise ValueError(f"`{name}` is {'given twice' if name in names else 'missing'}")
    return {_plain(name): value for name, value in fields}


def _kinds_named(labels: list[str], kinds: Collection[str]) -> tuple[str, ...]:
    """Each kind once. A label may list several, and join a kind's words with a space, a hyphen or an underscore."""
    spellings = {re.sub("[_-]", joiner, kind): kind for joiner in "- _" for kind in kinds}
    spellings |= {kind: kind for kind in kinds}
    named = []
    for label in map(_plain, re.split(r"[,;|/+\n\[\]'\"]", ",".join(labels))):
        for spelling in [label] if label in spellings else label.split():
            if spelling not in spellings:
                raise ValueError(unknown("concern kind", label, kinds))
            named.append(spellings[spelling])
    return tuple(dict.fromkeys(named))


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())
