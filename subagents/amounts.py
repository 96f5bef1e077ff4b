"""Finds the sum that a customer asks for, so that it does not rest on a model having noticed."""

import re
from collections.abc import Iterable
from decimal import Decimal

from babel import Locale
from babel.numbers import get_currency_name, get_currency_precision, get_territory_currencies
from price_parser.parser import OTHER_CURRENCY_SYMBOLS, SAFE_CURRENCY_SYMBOLS, parse_number


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(set(words), key=lambda word: (-len(word), word))))


_CODES = {code for territory in Locale("en").territories for code in get_territory_currencies(str(territory))}
_NAMES = {get_currency_name(code, count, "en").lower() for code in _CODES for count in (1, 2)}
_SIGNS = {sign.strip(".\u200f") for sign in (*SAFE_CURRENCY_SYMBOLS, *OTHER_CURRENCY_SYMBOLS)}
# A code such as ALL is also a word, and so is a sign such as "Le", so most count only as they are spelt.
_CODE = (
    rf"(?:(?-i:{_any_of(_CODES | {sign for sign in _SIGNS if len(sign) > 1 and sign.isalpha()})})|usd|eur|gbp|kr|rs)"
)
# "Yen" is short for "Japanese yen", but "gold" and "marks" more often mean something else.
_SHORT = {last for name in _NAMES if (last := name.split()[-1]).isalpha()} - {"gold", "mark", "marks", "real"}
_NAME = _any_of(_NAMES | _SHORT | {"bucks", "quid"})
_SYMBOL = r"[$£¥฿円元원￥\u20a0-\u20c0]"
_BEFORE = rf"(?:(?:\b[a-z]{{1,3}})?{_SYMBOL} ?|\b{_CODE}\.? ?)"
_AFTER = rf" ?(?:{_SYMBOL}(?!\d)|(?:{_CODE}|{_NAME})(?![\w'\u2019]))"
_NUMBER = (
    r"(?:\d{1,3}(?: \d{3}){1,2}[.,]\d\d|\d{1,2}(?:,\d\d){1,3},\d{3}|\d{1,9}(?:[.,]\d{3}){0,3}(?:[.,]\d\d?)?)(?!\d)"
)
MONEY = re.compile(rf"(?i){_BEFORE}({_NUMBER})|(?<![\d.,#])(?<!order )({_NUMBER}){_AFTER}")
_THREE_DECIMALS = re.compile(
    rf"(?i)dinar|(?<![a-z])(?:[KBJL]D|DT)|{_any_of(x for x in _CODES if get_currency_precision(x) == 3)}"
)
_WITH_CENTS = re.compile(r"(?i)(?<![\w.,#/-])(?<!at )(\d{1,6}[.,]\d\d)(?![\w/-]|[.,]\d| [ap]m\b)")
_BETWEEN = r"(?: (?:me|us|a|an|of|the|my|for|on|in|back|full|total|amount|sum|worth|order|partial|#?\d{5,})\b:?){0,7} "
_BARE = r"\d{1,4}(?:[.,]\d\d?)?(?![.,]?\d)(?= ?(?:[.,!?]|$|for\b|on\b|from\b|to\b|back|please))"
_SUM = rf"(?:¤\d+|(?<!order ){_BARE})"
_MORE = rf"(?:(?: \w+){{0,3}}? (?:plus|and|\+) (?:the |another )?(?=¤){_SUM}){{0,3}}"
_ASKED = re.compile(
    rf"(?i)\b(?:refund\w*|reimburse\w*|owed?|(?:pay|give|credit|send) me|money back){_BETWEEN}({_SUM}{_MORE})"
    rf"|(?<![\w.,#-])({_SUM}) (?:back|refund|refunded|reimbursed)\b"
)


def asked_amount(text: str) -> Decimal | None:
    """The largest sum that the text plainly asks to be paid."""
    sums: list[Decimal | None] = []

    def numbered(match: re.Match[str]) -> str:
        sums.append(_value(match))
        return f"¤{len(sums) - 1}"

    def total(words: str) -> Decimal:
        named = [sums[int(place)] for place in re.findall(r"¤(\d+)", words)]
        return sum(filter(None, named or map(parse_number, re.findall(_NUMBER, words))), Decimal())

    marked = MONEY.sub(numbered, " ".join(text.replace("¤", " ").split()))
    return max(filter(None, (total(match[1] or match[2]) for match in _ASKED.finditer(marked))), default=None)


def sums_in(text: str) -> tuple[Decimal, ...]:
    """Every sum of money in the text, whatever is said about it."""
    with_cents = map(parse_number, _WITH_CENTS.findall(MONEY.sub(" ", text)))
    return tuple(dict.fromkeys(filter(None, (*map(_value, MONEY.finditer(text)), *with_cents))))


def _value(money: re.Match[str]) -> Decimal | None:
    """In most currencies 1.250 is over a thousand, but a dinar has three decimals."""
    number = money[1] or money[2]
    point = "." if "." in number and _THREE_DECIMALS.search(money[0]) else None
    return parse_number(number, decimal_separator=point)
