"""Works out what was paid for each unit of an order. The shares of a sum always add up to it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .money import Money
from .records import Line, Order, Quote
from .units import Unit


@dataclass(frozen=True, slots=True)
class _Cost:
    """Of a whole line."""

    paid: Money
    discount: Money
    added_tax: Money


class Prices:
    def __init__(self, order: Order) -> None:
        self._zero = zero = Money.zero(order.currency)
        self._order = order
        self.shipping = (order.shipping or zero) + (zero if order.tax_included else order.shipping_tax or zero)
        """What was paid for it, with its tax."""
        self.doubt = ""
        """Why the records do not say what each unit cost, if they do not."""

        on_lines = (figure for line in order.lines for figure in (line.discount, line.tax))
        self.are_listed = any(x is not None for x in (order.discount, order.tax, *on_lines))
        """The order states its discounts and tax, so a line's price is the catalogue's and not what was paid."""

        discounts = self._discounts()
        net = [line.price * line.quantity - discount for line, discount in zip(order.lines, discounts, strict=True)]
        taxes = [zero] * len(net) if order.tax_included else self._taxes(net)
        paid = self._reconciled([amount + tax for amount, tax in zip(net, taxes, strict=True)])
        self._costs = {line.id: _Cost(*cost) for line, *cost in zip(order.lines, paid, discounts, taxes, strict=True)}

    def of_line(self, line: Line) -> Money:
        return self._costs[line.id].paid

    def of(self, units: Iterable[Unit]) -> Quote:
        paid = discount = tax = 0
        for unit in units:
            cost = self._costs[unit.line.id]
            paid += share_of(cost.paid, unit)
            discount += share_of(cost.discount, unit)
            tax += share_of(cost.added_tax, unit)
        parts = {"amount": paid, "goods": paid + discount - tax, "discount": discount, "tax": tax}
        return Quote(**{name: Money(minor=minor, currency=self._zero.currency) for name, minor in parts.items()})

    def of_order(self) -> Quote:
        costs, currency = self._costs.values(), self._order.currency
        discount = Money.total((cost.discount for cost in costs), currency)
        tax = Money.total((cost.added_tax for cost in costs), currency)
        goods = Money.total((cost.paid for cost in costs), currency) + discount - tax
        return Quote(
            amount=self._order.total,
            goods=goods,
            discount=discount,
            tax=tax,
            shipping=self.shipping,
            fees=self._order.fees,
        )

    def _discounts(self) -> list[Money]:
        order = self._order
        own = [line.discount or self._zero for line in order.lines]
        if order.discount is None:
            return own
        weights = [(line.price * line.quantity - each).minor for line, each in zip(order.lines, own, strict=True)]
        return _topped_up(own, order.discount, weights)

    def _taxes(self, net: Sequence[Money]) -> list[Money]:
        order = self._order
        own = [line.tax or self._zero for line in order.lines]
        weights = [amount.minor if line.tax is None else 0 for line, amount in zip(order.lines, net, strict=True)]
        if order.tax is None or not any(weights):
            return own
        return _topped_up(own, order.tax - (order.shipping_tax or self._zero), weights)

    def _reconciled(self, paid: list[Money]) -> list[Money]:
        """The total is what was charged, so the cents that a shop rounded away are put back."""
        order = self._order
        for_goods = order.total - self.shipping - (order.fees or self._zero)
        gap = for_goods - Money.total(paid, order.currency)
        if abs(gap.minor) <= sum(line.quantity for line in order.lines):
            return _topped_up(paid, for_goods, [amount.minor for amount in paid])
        # Where the order states nothing else, each price is what was paid, and the rest of the total is not for goods.
        if gap.minor < 0 or self.are_listed or order.shipping is not None or order.fees is not None:
            self.doubt = (
                f"The prices, discounts, tax, shipping and fees of order {order.name} come to {order.total - gap}, "
                f"and its total is {order.total}."
            )
        return _topped_up(paid, for_goods, [amount.minor for amount in paid]) if gap.minor < 0 else paid


def share_of(whole: Money, unit: Unit) -> int:
    """One unit's minor units of a sum for its whole line. The first units take what does not divide."""
    each, left_over = divmod(whole.minor, unit.line.quantity)
    return each + (unit.number <= left_over)


def _topped_up(amounts: Sequence[Money], whole: Money, weights: Sequence[int]) -> list[Money]:
    if not amounts:
        return []
    shares = (whole - Money.total(amounts, whole.currency)).split(weights)
    return [amount + share for amount, share in zip(amounts, shares, strict=True)]
