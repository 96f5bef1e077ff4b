"""Finds order numbers. Shops write them in any way, so the customer's real ones are looked for first."""

import re
from collections.abc import Collection, Iterable

from ....shop import Order
from ...amounts import MONEY
from ...tools.account import EMAIL
from .addresses import read_addresses

_TOKEN = r"\w+(?:[-/.]\w+)*"
_AFTER_ORDER = re.compile(
    rf"(?i)(?:\b(?:orders?|purchase)\b(?:\W{{1,3}}(?:number|no|num|id|is)\b){{0,2}}\W{{0,3}}|#)({_TOKEN})"
)
_STANDING_ALONE = re.compile(rf"(?<![\w.,@+/-])({_TOKEN})(?![\w@]|,\d| zip)")
_DATE_OR_SUM = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}|\d+\.\d+")


def order_numbers(text: str, orders: Collection[Order]) -> list[str]:
    """The numbers of those of `orders` that the text names, and then whatever else in it could be one."""
    real = {written: order for written, order in real_numbers(text, orders).items() if not written.isdigit()}
    for written in real:
        text = text.replace(written, " ")
    # Digits alone may be part of a sum or an address, so those are looked for once both are gone.
    text = re.sub(r"(?i)\b(?:zip|postal)(?: code)?(?: is)?[ :]*\d+(?!\W+\w)", " ", EMAIL.sub(" ", text))
    addresses, rest = read_addresses(text := MONEY.sub(" ", text))
    real |= real_numbers(rest if any(x.address.region or x.address.country for x in addresses) else text, orders)
    others = [number for number in _possible_numbers(rest) if number not in real]
    return list(dict.fromkeys([*(order.name for order in real.values()), *others]))


def real_numbers(text: str, orders: Iterable[Order]) -> dict[str, Order]:
    """The orders whose whole number is in the text, by that number as it was written."""
    found = {}
    for order in orders:
        parts = re.findall(r"[^\W_]+", order.name)
        number = r"[\W_]{0,2}".join(map(re.escape, parts))
        # "2" is a count more often than it is order 2.
        lead = (
            r"(?:order\W{1,3}(?:(?:number|no|id)\W{1,3})?|#)"
            if len("".join(parts)) < 4
            else r"(?:order|(?<!\w)(?<!\w[-/.]))"
        )
        if parts and (match := re.search(rf"(?i){lead}({number})(?!\w|[-/.]\w)", text)):
            found[match[1]] = order
    return found


def _possible_numbers(text: str) -> list[str]:
    """What could be the number of an order, each one whole."""
    named = (match[1] for match in _AFTER_ORDER.finditer(text) if _is_a_number(match))
    alone = (
        token
        for token in _STANDING_ALONE.findall(text)
        if re.fullmatch(r"(?i)[a-z]{0,2}\d{5,}|[a-z]+[-/][\w/-]*\d{4}[\w/-]*", token)
    )
    return [token for token in dict.fromkeys((*named, *alone)) if not _DATE_OR_SUM.fullmatch(token)]


def _is_a_number(after_order: re.Match[str]) -> bool:
    token, text = after_order[1], after_order.string
    if not re.search(r"\d", token):
        return len(token) > 5 and token.isupper() and not text.isupper()
    # "My order 2 days ago" names none.
    return len(token) > 2 or "#" in after_order[0] or not re.match(r" +\w", text[after_order.end() :])
