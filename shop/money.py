"""An exact amount in one currency."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cache, lru_cache, total_ordering

from babel.numbers import format_currency, get_currency_precision
from pydantic import BaseModel, Field, model_serializer

_decimals = cache(get_currency_precision)
_formatted = lru_cache(maxsize=4096)(format_currency)


@total_ordering
class Money(BaseModel, frozen=True):
    """Whole minor units inside, and a plain number in JSON."""

    minor: int
    currency: str = Field(pattern="^[A-Z]{3}$")

    @classmethod
    def of(cls, amount: Decimal | str | int, currency: str) -> "Money":
        """`Money.of("184.50", "USD")`. Refuses a fraction of the smallest coin, rather than rounding it."""
        minor = Decimal(str(amount)).scaleb(_decimals(currency))
        if minor != minor.to_integral_value():
            raise ValueError(f"{amount} has more decimals than {currency} allows")
        return cls(minor=int(minor), currency=currency)

    @classmethod
    def at_least(cls, amount: Decimal, currency: str) -> "Money":
        """Rounded up, for a sum that a customer named and that nothing pays as it stands."""
        return cls(minor=math.ceil(amount.scaleb(_decimals(currency))), currency=currency)

    @classmethod
    def zero(cls, currency: str) -> "Money":
        return cls(minor=0, currency=currency)

    @classmethod
    def total(cls, amounts: Iterable["Money"], currency: str) -> "Money":
        return cls(minor=sum(each._minor_in(currency) for each in amounts), currency=currency)

    @property
    def decimal(self) -> Decimal:
        return Decimal(self.minor).scaleb(-_decimals(self.currency))

    def split(self, weights: Sequence[int]) -> list["Money"]:
        """Shares in proportion to the weights, which add up to this exactly. With no weight at all, they are equal."""
        weights = weights if any(weights) else [1] * len(weights)
        whole = sum(weights)
        shares = [divmod(self.minor * weight, whole) for weight in weights]
        left_over = self.minor - sum(share for share, _ in shares)
        rounded_up = set(sorted(range(len(shares)), key=lambda place: -shares[place][1])[:left_over])
        return [
            Money(minor=share + (place in rounded_up), currency=self.currency)
            for place, (share, _) in enumerate(shares)
        ]

    def format(self, locale: str) -> str:
        return _formatted(self.decimal, self.currency, locale=locale)

    def __str__(self) -> str:
        return self.format("en_US")

    def __bool__(self) -> bool:
        return self.minor != 0

    def __add__(self, other: "Money") -> "Money":
        return Money(minor=self.minor + other._minor_in(self.currency), currency=self.currency)

    def __sub__(self, other: "Money") -> "Money":
        return Money(minor=self.minor - other._minor_in(self.currency), currency=self.currency)

    def __neg__(self) -> "Money":
        return Money(minor=-self.minor, currency=self.currency)

    def __mul__(self, factor: int | Fraction) -> "Money":
        """To the nearest coin, and up from a half."""
        return Money(minor=math.floor(self.minor * factor + Fraction(1, 2)), currency=self.currency)

    def __lt__(self, other: "Money") -> bool:
        return self.minor < other._minor_in(self.currency)

    def _minor_in(self, currency: str) -> int:
        if currency != self.currency:
            raise ValueError(f"cannot combine {currency} with {self.currency}")
        return self.minor

    @model_serializer(when_used="json", return_type=float)
    def _as_number(self) -> float:
        return float(self.minor / 10 ** _decimals(self.currency))
