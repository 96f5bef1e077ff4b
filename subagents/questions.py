"""Questions that code asks from the records, each with the options that the customer can pick from."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..shop import Line, Order, PaymentMethod, Variant
from ..shop.units import name_items
from .result import Notice, Option

_MOST_OPTIONS = 8
# Each of these kinds has its own wording, so that two questions in one reply can be told apart.
_ORDER_QUESTIONS = (
    "return",
    "exchange",
    "order_change",
    "order_cancel",
    "billing_dispute",
    "invoice",
    "address_change",
)


@dataclass(frozen=True, slots=True)
class Question:
    notice: Notice
    options: Sequence[Option] = ()


def which_order(kind: str, orders: Sequence[Order]) -> Question:
    if not orders:
        return Question(Notice("ask.order_number"))
    options = [Option(order_label(order), {"order_id": order.id}) for order in orders]
    return _among(f"ask.order.{kind}" if kind in _ORDER_QUESTIONS else "ask.order", options)


def which_item(order: Order, lines: Sequence[Line]) -> Question:
    options = [Option(_line_label(line, lines), {"order_id": order.id, "line_id": line.id}) for line in lines]
    return _among("ask.item", options, order=order.name)


def which_variant(item: str, variants: Sequence[Variant]) -> Question:
    return _among("ask.variant", [Option(each.options, {"variant_id": each.id}) for each in variants], item=item)


def which_method(order: Order, methods: Sequence[PaymentMethod]) -> Question:
    options = [Option(each.label, {"order_id": order.id, "method_id": each.id}) for each in methods]
    return _among("ask.method", options, order=order.name)


def order_label(order: Order) -> str:
    return f"{order.name} ({name_items(order)})"


def _line_label(line: Line, beside: Sequence[Line]) -> str:
    has_namesake = sum(other.name == line.name for other in beside) > 1
    return f"{line.name} ({line.options})" if has_namesake and line.options else line.name


def _among(template: str, options: Sequence[Option], **facts: str) -> Question:
    options = options[:_MOST_OPTIONS]
    return Question(Notice(template, {**facts, "choices": tuple(dict.fromkeys(x.label for x in options))}), options)
