"""The amounts that follow from the records, for the orders, items and variants that a text names.

Each way to work out a figure is also a way for an invented one to pass, so there are few, and each needs its parts named.
"""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import accumulate, combinations, combinations_with_replacement, islice, product

from .evidence import Record, in_stock, is_money, members, priced

_MAX_CHOICES = 64
_MAX_PAIRED = 6


def follows_from(amount: Decimal, parts: list[Decimal]) -> bool:
    """Whether it is the difference of two parts, or the sum of neighbouring ones."""
    totals, given = set(accumulate(parts, initial=Decimal())), set(parts)
    return amount > 0 and any(x + amount in numbers for numbers in (given, totals) for x in numbers)


def derived(text: str, given: set[Decimal], records: list[Record]) -> Iterator[Decimal]:
    """`text` is in lower case, and `given` is the recorded amounts in it. A saving comes out negative."""
    variants = {str(x.get("id") or x.get("product_id")): found for x in records if (found := priced(x, "variants"))}
    balances = [each["balance"] for each in records if is_money(each.get("balance"))]
    in_any_order: set[Decimal] = set()
    for order in records:
        lines = priced(order, "lines") or priced(order, "items")
        named = [line for line in lines if _is_named(line.get("name"), text) or _is_named(line.get("item_id"), text)]
        total = Decimal(sum(line["price"] for line in lines))
        if named or (lines and _is_named(str(order.get("id") or order.get("order_id")).lstrip("#"), text)):
            yield total
            yield from (total - part for part in _sums_of(named))
        yield from _sums_of(named)
        swaps = [
            _differences(line, variants.get(str(line.get("product_id")), []), text, given) for line in named or lines
        ]
        in_any_order.update(*swaps)
        if "difference" in text and not any(swaps):  # It speaks of a swap that an earlier message set out.
            for line in named or lines:
                yield from (
                    x["price"] - line["price"] for x in variants.get(str(line.get("product_id")), []) if in_stock(x)
                )
        for net in _sums(filter(None, swaps)):
            yield from (net, total + net, *(balance - net for balance in balances if balance > net > 0))
    yield from in_any_order
    if re.search(r"\b(?:both|two)\b", text) and len(in_any_order) <= _MAX_PAIRED:
        yield from (one + other for one, other in combinations_with_replacement(in_any_order, 2))


def _sums_of(lines: list[Record]) -> Iterator[Decimal]:
    """A name that several lines share may mean any of them."""
    namesakes = (
        [x["price"] for x in lines if str(x.get("name")) == name]
        for name in sorted({str(x.get("name")) for x in lines})
    )
    return _sums([sum(some, Decimal()) for n in (1, 2, len(x)) for some in combinations(x, n)] for x in namesakes)


def _differences(line: Record, variants: list[Record], text: str, given: set[Decimal]) -> set[Decimal]:
    """To the variants that the text gives by id or price, or else by their options or as the cheapest or dearest."""
    others = [x for x in variants if x["price"] != line["price"]]
    meant = [x for x in others if x["price"] in given or _is_named(x.get("id") or x.get("item_id"), text)]
    if not meant:
        stocked = sorted(filter(in_stock, others), key=lambda x: x["price"])
        best = max((_share_described(x, line, text) for x in stocked), default=0)
        meant = [x for x in stocked if _share_described(x, line, text) == best > 0.5]
        meant += stocked[:1] * ("cheape" in text) + stocked[-1:] * ("most expensive" in text)
    return {x["price"] - line["price"] for x in meant}


def _share_described(variant: Record, line: Record, text: str) -> float:
    """Of the options in which it differs from the line."""
    changed = [option for option in members(variant, "options") if option not in members(line, "options")]
    return sum(_is_named(option, text) for option in changed) / max(1, len(changed))


def _sums(choices: Iterable[Iterable[Decimal]]) -> Iterator[Decimal]:
    """Of one from each."""
    return filter(None, (sum(x, Decimal()) for x in islice(product(*(sorted(set(x)) for x in choices)), _MAX_CHOICES)))


def _is_named(name: object, text: str) -> bool:
    words = str(name).casefold()
    return bool(name and words in text and re.search(rf"(?<![\w.$]){re.escape(words)}s?(?!\w)", text))
