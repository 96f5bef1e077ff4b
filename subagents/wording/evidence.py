"""What a model was shown, read for the figures in it. Each reading is made only when a text calls for it."""

import json
import re
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import Any

from ..amounts import MONEY

Record = dict[str, Any]

TOKEN = re.compile(r"\w+(?:(?:[@./:'-]+|,(?=\d{3}\b))\w+)*")
_MONEY_FIELD = re.compile(r'"(?:amount|\w*price\w*|total|balance)": ?-?(\d{1,12}(?:\.\d+)?)(?![\deE.])')
# The day of a moment, the number in "gift_card_5550123", and the size in "4-foot".
_PART = re.compile(r"\d{4}-\d\d-\d\d(?=T[\d:]+Z)|(?<=_)\d{5,}\b|\b\d{1,3}(?=-?[a-z]{2})")


class Evidence:
    """`text` is tool results, one a line, and prose."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def records(self) -> list[Record]:
        """Every JSON object, at any depth."""
        found: list[Record] = []

        def note(record: Record) -> Record:
            found.append(record)
            return record

        for line in self.text.split("\n"):
            with suppress(ValueError, ArithmeticError, RecursionError):
                json.loads(line, object_hook=note, parse_float=Decimal)
        return found

    @cached_property
    def amounts(self) -> set[Decimal]:
        """A shop that adds floats records 17.99 as 17.990000000000009."""
        fields = {Decimal(each) for each in _MONEY_FIELD.findall(self.text)}
        prose = "\n".join(
            line for line in self.text.split("\n") if re.search(r"(?i)[$€£¥]|usd|eur|gbp|dollar|pound|bucks", line)
        )
        return fields | {round(each, 2) for each in fields} | {number(x[1] or x[2]) for x in MONEY.finditer(prose)}

    def holds(self, token: str) -> bool:
        return _canonical(token) in self._tokens

    @cached_property
    def _tokens(self) -> set[Decimal | str]:
        return {_canonical(each) for each in {*TOKEN.findall(self.text), *_PART.findall(self.text)}}


def members(record: Record, key: str) -> list[Any]:
    value = record.get(key)
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []


def priced(record: Record, key: str) -> list[Record]:
    return [x for x in members(record, key) if isinstance(x, dict) and is_money(x.get("price"))]


def is_money(value: object) -> bool:
    return isinstance(value, Decimal | int) and 0 <= value < 10**12


def in_stock(variant: Record) -> bool:
    return bool(variant.get("in_stock") or variant.get("available"))


def number(text: str) -> Decimal:
    """Minus one, which no text gives, if it is none."""
    with suppress(InvalidOperation):
        return Decimal(text.replace(",", ""))
    return Decimal(-1)


def _canonical(token: str) -> Decimal | str:
    value = number(token) if not token.strip("0123456789,.") else -1
    return token.casefold() if value < 0 else Decimal(value)
