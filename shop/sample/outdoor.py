"""The sample shop's records that have quantities, discounts, tax, shipping, parcels and more than one payment."""

from datetime import datetime, timedelta
from fractions import Fraction
from typing import Any

from ..money import Money
from ..records import Address, Charge, Customer, Line, Order, OrderStatus, Parcel, Product
from .shared import GIFT_CARD, HOME, PAYPAL, SHIPS_TO, VISA, product

_SALES_TAX = Fraction(8, 100)
_BERLIN = Address(line1="Lindenstraße 12", city="Berlin", postal_code="10969", country="DE")

# The first variant of each product is the one that was bought.
_PRODUCTS = {
    each.name: each
    for each in (
        product("socks", "socks", ("grey", "20", True), ("navy", "20", True)),
        product("shell-jacket", "jacket", ("M", "120", True), ("L", "120", True)),
        product("fleece", "fleece", ("M", "80", True), ("L", "80", True)),
        product("hiking-boots", "boots", ("size 9", "150", True), ("size 10", "150", True)),
        product("poles", "poles", ("aluminium", "60", True), ("carbon", "90", True)),
        product("daypack", "daypack", ("red", "40", True), ("blue", "40", True)),
        product("bottle", "bottle", ("small", "20", True), ("large", "25", True)),
        product("stove", "stove", ("gas", "50", True)),
        product("headlamp", "headlamp", ("black", "40", True)),
        product("tent", "tent", ("green", "270", True), ("orange", "270", True)),
        product("raincoat", "raincoat", ("M", "119.90", True), ("L", "119.90", True), currency="EUR"),
    )
}


def outdoor_records(now: datetime) -> list[Customer | Order | Product]:
    customers = (
        Customer(
            id="C-93000",
            name="Customer 93000",
            email="c-93000@example.com",
            address=HOME,
            loyalty_points=780,
            payment_methods=(VISA, PAYPAL, GIFT_CARD),
        ),
        Customer(
            id="C-94000",
            name="Customer 94000",
            email="c-94000@example.com",
            address=_BERLIN,
            payment_methods=(VISA, PAYPAL),
            language="de",
        ),
    )
    return [*_PRODUCTS.values(), *customers, *_taxed_orders(now), _order_with_vat(now)]


def _taxed_orders(now: datetime) -> list[Order]:
    def day(offset: int) -> str:
        return (now + timedelta(days=offset)).isoformat(timespec="seconds")

    def parcel(lines: dict[str, int], tracking: str, **more: Any) -> Parcel:
        link = f"https://parcels.example.com/{tracking}"
        return Parcel(lines=lines, carrier="Example Post", tracking=tracking, tracking_url=link, **more)

    split = (
        Charge(id="52002-1", amount=_usd("30"), method=GIFT_CARD, captured_at=day(-7)),
        Charge(id="52002-2", amount=_usd("64.35"), method=VISA, captured_at=day(-7)),
    )
    two_parcels = (
        parcel({"L1": 1}, "TRK-5203", status="delivered", shipped_at=day(-5), delivered_at=day(-2)),
        parcel({"L2": 1}, "TRK-5213", status="shipped", shipped_at=day(-1), expected_at=day(2)),
    )
    overdue = parcel({"L1": 1}, "TRK-5205", status="shipped", shipped_at=day(-10), expected_at=day(-6))
    at_the_door = parcel({"L1": 1}, "TRK-5206", status="delivered", shipped_at=day(-6), delivered_at=day(-3))
    socks_and_jacket = [_line("socks", quantity=3), _line("jacket", 2)]
    return [
        _taxed("52001", "delivered", day(-12), socks_and_jacket, discount=_usd("36"), delivered_at=day(-8)),
        _taxed(
            "52002", "delivered", day(-7), [_line("fleece")], shipping=_usd("7.95"), charges=split, delivered_at=day(-5)
        ),
        _taxed("52003", "shipped", day(-6), [_line("boots"), _line("poles", 2)], parcels=two_parcels),
        _taxed(
            "52004", "pending", day(-1), [_line("daypack"), _line("bottle", 2)], expected_at=day(4), ships_to=SHIPS_TO
        ),
        _taxed("52005", "shipped", day(-11), [_line("stove")], parcels=[overdue], expected_at=day(-6)),
        _taxed("52006", "delivered", day(-8), [_line("headlamp")], parcels=[at_the_door], delivered_at=day(-3)),
        _taxed("52007", "delivered", day(-10), [_line("tent", price=_usd("300"))], delivered_at=day(-6)),
    ]


def _taxed(order_id: str, status: OrderStatus, placed_at: str, lines: list[Line], **more: Any) -> Order:
    nothing = Money.zero("USD")
    goods = Money.total((line.price * line.quantity for line in lines), "USD") - more.get("discount", nothing)
    tax = goods * _SALES_TAX
    total = goods + tax + more.get("shipping", nothing)
    more.setdefault("charges", [Charge(id=f"{order_id}-1", amount=total, method=VISA, captured_at=placed_at)])
    facts = {"status": status, "total": total, "tax": tax, "lines": lines, "placed_at": placed_at, "address": HOME}
    return Order(id=order_id, customer_id="C-93000", **facts | more)


def _order_with_vat(now: datetime) -> Order:
    placed_at, total = (now - timedelta(days=9)).isoformat(timespec="seconds"), Money.of("124.85", "EUR")
    return Order(
        id="DE-2026-0042",
        customer_id="C-94000",
        status="delivered",
        total=total,
        tax=Money.of("19.93", "EUR"),
        tax_included=True,
        shipping=Money.of("4.95", "EUR"),
        shipping_tax=Money.of("0.79", "EUR"),
        lines=(_line("raincoat"),),
        placed_at=placed_at,
        delivered_at=(now - timedelta(days=4)).isoformat(timespec="seconds"),
        address=_BERLIN,
        charges=(Charge(id="DE-2026-0042-1", amount=total, method=VISA, captured_at=placed_at),),
    )


def _line(name: str, number: int = 1, **more: Any) -> Line:
    bought = _PRODUCTS[name].variants[0]
    facts = {
        "price": bought.price,
        "product_id": _PRODUCTS[name].id,
        "variant_id": bought.id,
        "options": bought.options,
    }
    return Line(id=f"L{number}", name=name, **facts | more)


def _usd(amount: str) -> Money:
    return Money.of(amount, "USD")
