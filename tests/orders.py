"""Random orders as a real shop would price them, each with its units' exact worth. It shares no code with casework's arithmetic."""

from dataclasses import dataclass
from datetime import UTC, datetime
from fractions import Fraction

from hypothesis import strategies as st

from casework.shop import Charge, Line, Money, Order, PaymentMethod

METHODS = (
    PaymentMethod(id="visa", label="Visa ending 4242"),
    PaymentMethod(id="gift", label="gift card", kind="gift_card"),
    PaymentMethod(id="credit", label="store credit", kind="store_credit"),
)


@dataclass(frozen=True)
class Priced:
    order: Order
    worth: dict[str, Fraction]
    """Of one unit of each line, in minor units, before any rounding."""
    shipping: int
    """With its tax."""

    @property
    def units(self):
        return [line.id for line in self.order.lines for _ in range(line.quantity)]


@st.composite
def priced_orders(draw, *, order_id="R-1", customer_id="C-48213", dearest=9000):
    currency = draw(st.sampled_from(["USD", "JPY", "KWD"]))
    bought = draw(st.lists(st.tuples(st.integers(50, dearest), st.integers(1, 4)), min_size=1, max_size=3))
    off = Fraction(draw(st.sampled_from([0, 10, 15, 33, 70])), 100)
    rate = Fraction(draw(st.sampled_from([0, 725, 800, 1900])), 10000)
    included, by_line = draw(st.booleans()), draw(st.booleans())
    shipping, fees = draw(st.sampled_from([0, 495, 795])), draw(st.sampled_from([0, 0, 250]))

    def money(minor):
        return Money(minor=minor, currency=currency)

    def tax_on(amount):
        return round(amount * (rate / (1 + rate) if included else rate))

    goods = [price * quantity for price, quantity in bought]
    discounts = [round(each * off) for each in goods] if by_line else [round(sum(goods) * off)]
    nets = (
        [each - less for each, less in zip(goods, discounts, strict=True)] if by_line else [sum(goods) - discounts[0]]
    )
    taxes, shipping_tax = [tax_on(net) for net in nets], tax_on(shipping)
    total = sum(nets) + shipping + fees + (0 if included else sum(taxes) + shipping_tax)
    lines = [
        Line(
            id=f"L{n + 1}",
            name=f"widget {'abc'[n]}",
            price=money(price),
            quantity=quantity,
            **({"discount": money(discounts[n]), "tax": money(taxes[n])} if by_line else {}),
        )
        for n, (price, quantity) in enumerate(bought)
    ]
    cuts = sorted({total * percent // 100 for percent in draw(st.lists(st.integers(10, 90), max_size=2))} | {0, total})
    now = datetime.now(UTC).replace(microsecond=0)
    order = Order(
        id=order_id,
        customer_id=customer_id,
        status="delivered",
        total=money(total),
        discount=money(sum(discounts)),
        tax=money(sum(taxes) + shipping_tax),
        tax_included=included,
        shipping=money(shipping),
        shipping_tax=money(shipping_tax),
        fees=money(fees),
        lines=lines,
        placed_at=now,
        delivered_at=now,
        charges=[
            Charge(id=f"{order_id}-{n}", amount=money(cuts[n + 1] - cuts[n]), method=METHODS[n], captured_at=now)
            for n in range(len(cuts) - 1)
        ],
    )
    worth = {line.id: line.price.minor * (1 - off) * (1 if included else 1 + rate) for line in lines}
    return Priced(order, worth, shipping + (0 if included else shipping_tax))
