"""What a playbook works with: one concern, what it says, and the ways to end it."""

import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from ....gates import Call, Concern
from ....ledger import Facts
from ....shop import Customer, Line, Order, Product
from ....shop.units import name_items
from ...assignment import Assignment
from ...result import ConcernResult, Notice, Status
from ...tools.swaps import Found
from .said import Said

_ASKS_WHICH_ORDER = (
    "return",
    "exchange",
    "order_change",
    "order_cancel",
    "billing_dispute",
    "invoice",
    "address_change",
)


class Desk:
    def __init__(self, assignment: Assignment, concern: Concern, customer: Customer) -> None:
        self.assignment, self.concern, self.customer = assignment, concern, customer
        self.said = Said(concern, assignment.orders.values())
        self.words = self.said.words
        self.unsure = bool(re.search(r"\bnever ?mind\b", self.said.latest))
        """A write is only offered."""
        self.guessed = False
        """The order was not named; it is just the only one that fits."""
        self.postal_code = ""
        """Given in a message of its own, it looks like an order number."""

    def which(self, orders: Sequence[Order]) -> list[Order]:
        """Each kind has its own question, so that two in one reply can be told apart."""
        question = f"ask.order.{self.concern.kind}" if self.concern.kind in _ASKS_WHICH_ORDER else "ask.order"
        self.ask(question if orders else "ask.order_number", choices=listed(orders))
        return []

    async def product(self, line: Line) -> Product | None:
        result = await self.assignment.dispatcher.call("lookup_product", product_id=line.product_id)
        return result.value.product if isinstance(result.value, Found) else None

    async def propose(self, tool: str, **arguments: Any) -> None:
        arguments |= {"concern": self.concern.id, "customer_id": self.customer.id}
        await self.assignment.dispatcher.run([Call(tool, arguments, unsure=self.unsure)])

    def tell(self, notices: Sequence[Notice], about: Order | None = None) -> None:
        self._find("resolved", notices, about)

    def ask(self, template: str, about: Order | None = None, **facts: Any) -> None:
        given: Facts = facts
        self._find("needs_customer", [Notice(template, given)], about)

    async def escalate(self, cause: str, advice: str = "Read the request and answer the customer.") -> None:
        await self.assignment.dispatcher.call(
            "escalate_to_human",
            concern=self.concern.id,
            customer_id=self.customer.id,
            conversation_summary="It is beyond the automatic tools.",
            root_cause=cause,
            refund_amount=self.concern.amount,
            recommended_action=advice,
        )

    def _find(self, status: Status, notices: Sequence[Notice], about: Order | None) -> None:
        concern = self.concern.model_copy(update={"order_id": about.id if about else None})
        if earlier := self.assignment.findings.get(self.concern.id):
            status = earlier.status if earlier.status == "needs_customer" else status
            concern, notices = earlier.concern, [*earlier.notices, *notices]
        self.assignment.findings[self.concern.id] = ConcernResult.told(concern, status, *notices)


Playbook = Callable[[Desk], Awaitable[None]]


def is_pending(order: Order) -> bool:
    return order.status == "pending"


def has_arrived(order: Order) -> bool:
    """All of it, or one parcel."""
    return any(map(order.arrivals, order.lines))


def listed(orders: Sequence[Order]) -> str:
    return ", ".join(f"{order.name} ({name_items(order)})" for order in orders[:5])
