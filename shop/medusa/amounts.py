"""Medusa keeps amounts unrounded, such as 63.8382725. They stay exact here until one becomes `Money`."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from babel.numbers import get_currency_precision

from ..money import Money
from .api import Json

_NOISE = Decimal("1e-9")


def rounded(amount: Decimal | int, currency: str) -> Money:
    """To the nearest coin, and up from a half. Amounts come as floats, whose last digits must not decide a tie."""
    minor = Decimal(amount).quantize(_NOISE).scaleb(get_currency_precision(currency))
    return Money(minor=int(minor.to_integral_value(ROUND_HALF_UP)), currency=currency)


def exact_sum(amounts: Iterable[Decimal | int]) -> Decimal:
    return Decimal(sum(amounts))


@dataclass(frozen=True, slots=True)
class Unit:
    """What one unit of a line came to, by Medusa's figures."""

    price: Decimal
    paid: Decimal
    """After its discount, and with its tax."""
    tax: Decimal
    tax_included: bool

    @classmethod
    def of(cls, item: Json) -> "Unit":
        # A line's `total` leaves out the units that have come back.
        whole = exact_sum(item[part] for part in ("total", "return_received_total", "return_dismissed_total"))
        paid, rate = whole / item["quantity"], exact_sum(each["rate"] for each in item["tax_lines"]) / 100
        return cls(Decimal(item["unit_price"]), paid, paid - paid / (1 + rate), item["is_tax_inclusive"])

    @property
    def added_tax(self) -> Decimal:
        return Decimal(0) if self.tax_included else self.tax

    @property
    def discount(self) -> Decimal:
        return self.price + self.added_tax - self.paid

    def price_that_comes_to(self, paid: Decimal) -> Decimal:
        """For a new line, which gets this one's tax but not its discount."""
        return paid * (self.paid - self.added_tax) / self.paid if self.paid else paid
