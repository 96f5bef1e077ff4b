"""The gates that a subagent file can declare. Each one's fields are its options there."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Annotated, ClassVar, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, StringConstraints

from ...ledger import Verdict
from ...shop import Customer, Line, Money, Order
from ...shop.countries import country_code
from ...shop.dates import read_date
from ...shop.records import LineStatus, OrderStatus
from ...shop.units import name_counts, name_units
from ..any_case import LOWER, AnyCase
from ..proposal import ALLOW, Proposal
from .destination import within

_TOLD = "The customer will be told why; do not try again."
# Customers, and models, say "exchange" and "change" for either.
_INSTEAD = {("exchange_items", "pending"): "change_order_items", ("change_order_items", "delivered"): "exchange_items"}


def _none_as_null(value: object) -> object:
    if value is None:
        raise ValueError("give a number, or `none` for no limit")
    return None if str(value).lower() == "none" else value


_Locking = Literal["change_order_items", "change_payment_method", "exchange_items", "start_return"]
Limit = Annotated[Annotated[Decimal, Field(ge=0)] | None, BeforeValidator(_none_as_null)]
Days = Annotated[Annotated[int, Field(ge=0, le=36500)] | None, BeforeValidator(_none_as_null)]


def _as_country_code(name: str) -> str:
    if (code := country_code(name)) is None:
        raise ValueError(f"`{name}` is no country; write its ISO code, such as US")
    return code


class PolicyGate(AnyCase, ABC, frozen=True, extra="forbid"):
    only_for: ClassVar[tuple[str, ...]] = ()
    """The built-in tools that it can judge, if not all. On another it would allow everything."""

    @abstractmethod
    def __call__(self, proposal: Proposal) -> Verdict: ...


class AskedFor(PolicyGate, frozen=True):
    """A question about doing something gets an offer, not the deed."""

    def __call__(self, proposal: Proposal) -> Verdict:
        if proposal.evidence.concern.intent == "request" or proposal.consent:
            return ALLOW
        return Verdict(decision="confirm", cause="offer", reason="The customer asked about this, not for it.")


class Confirmed(PolicyGate, frozen=True):
    """Needs the customer's yes to these exact arguments, in a later message."""

    def __call__(self, proposal: Proposal) -> Verdict:
        if proposal.consent:
            return ALLOW
        return Verdict(decision="confirm", cause="confirm", reason="The customer has not yet confirmed this.")


class FreshCode(PolicyGate, frozen=True):
    """A new e-mail or phone number needs a code, sent to the old e-mail for this change alone."""

    only_for = ("change_contact",)

    def __call__(self, proposal: Proposal) -> Verdict:
        if proposal.consent == "code" or not proposal.effect.sensitive:
            return ALLOW
        return Verdict(decision="confirm", cause="needs_code", reason="The customer must confirm this with a code.")


class OwnWords(PolicyGate, frozen=True):
    """A new address, e-mail, phone number or name must be what the customer typed."""

    only_for = ("change_contact", "change_default_address", "change_order_address")

    def __call__(self, proposal: Proposal) -> Verdict:
        messages = proposal.evidence.concern.messages
        for value in proposal.effect.supplied:
            if not any(_is_typed(value, message) for message in messages):
                reason = f"The customer did not write {value!r}. Copy their words exactly, or ask them."
                return Verdict(decision="deny", cause="not_their_words", reason=reason)
        return ALLOW


def _is_typed(value: str, message: str) -> bool:
    if "@" in value:
        pattern = rf"(?<![\w.+'-]){re.escape(value)}(?![\w@-]|\.\w)"
    else:
        # Spacing and punctuation may differ, but not where the value starts or ends: 12 is not in 112.
        pattern = r"(?<![\w@])" + r"[\W_]*".join(re.findall(r"[^\W_]", value)) + r"(?![\w@])"
    return re.search(pattern, message, re.IGNORECASE) is not None


class OrderIs(PolicyGate, frozen=True):
    """The order must be in one of these states."""

    status: list[Annotated[OrderStatus, LOWER]] = Field(min_length=1)

    def __call__(self, proposal: Proposal) -> Verdict:
        order = proposal.evidence.the_order
        status = "cancelled" if proposal.evidence.holding(f"cancel:{order.id}") else order.status
        if status in self.status:
            return ALLOW
        lines = proposal.effect.lines if "delivered" in self.status and status != "cancelled" else ()
        if lines and (verdict := _by_parcel(order, lines)):
            return verdict
        instead = _INSTEAD.get((proposal.tool, status))
        step = f"Call {instead} instead, if you have it." if instead else _TOLD
        reason = f"The order is {status}, and this needs it to be {' or '.join(self.status)}. {step}"
        return Verdict(decision="deny", cause=f"order_{status}", reason=reason, ends="declined")


def _by_parcel(order: Order, lines: Sequence[Line]) -> Verdict | None:
    """Units that have arrived count as delivered, whatever is still to come. None if nothing has arrived."""
    if not order.parcels and order.delivered_at:
        reason = "The order has a delivery date and is not all delivered, and its records do not say what has arrived."
        return Verdict(decision="escalate", cause="partly_delivered", reason=reason)
    if not any(parcel.status == "delivered" for parcel in order.parcels):
        return None
    to_come = {
        line.id: count + line.quantity - line.count("kept") - sum(arrived for arrived, _ in order.arrivals(line))
        for line, count in Counter(lines).items()
    }
    if not (items := name_counts(order, {line_id: max(count, 0) for line_id, count in to_come.items()})):
        return ALLOW
    reason = f"Not delivered yet: {items}. Call again for the others, if there are any."
    return Verdict(decision="deny", cause="not_arrived", reason=reason, ends="declined", facts={"items": items})


class NotAfter(PolicyGate, frozen=True):
    """Each of these writes locks its order, whether the ledger shows it or the shop's records do."""

    tools: list[Annotated[_Locking, LOWER]] = Field(min_length=1)

    def __call__(self, proposal: Proposal) -> Verdict:
        order = proposal.evidence.the_order
        statuses = {status for status in get_args(LineStatus) if any(line.count(status) for line in order.lines)}
        on_record = {
            "change_order_items": order.items_changed,
            "exchange_items": "exchanged" in statuses,
            "start_return": bool(statuses & {"return_open", "return_received"}),
        }
        in_ledger = {action.tool for action in proposal.evidence.live if action.order_id == order.id}
        for tool in self.tools:
            if tool in in_ledger or on_record.get(tool):
                reason = f"The order has had its {tool}, and this is not allowed after that. {_TOLD}"
                return Verdict(decision="deny", cause="order_locked", reason=reason, ends="declined")
        return ALLOW


class MethodIs(PolicyGate, frozen=True):
    """Lets the customer choose among these payment methods. Without it, money moves the way that the order was paid."""

    only_for = ("start_return", "exchange_items", "change_order_items")

    one_of: list[Annotated[Literal["original", "gift_card", "saved"], LOWER]] = Field(min_length=1)

    def __call__(self, proposal: Proposal) -> Verdict:
        saved, effect = proposal.evidence.customer.payment_methods, proposal.effect
        if not (effect.method_chosen and effect.method):
            return ALLOW
        kinds = {
            "original": proposal.evidence.the_order.paid_with,
            "gift_card": [method for method in saved if method.balance is not None],
            "saved": list(saved),
        }
        allowed = {method.id: f"{method.label} ({method.id})" for kind in self.one_of for method in kinds[kind]}
        if effect.method.id in allowed:
            return ALLOW
        choices = ", ".join(allowed.values()) or "the way that the order was paid"
        reason = f"The {effect.method.label} cannot be used for this. Ask the customer to choose from: {choices}."
        return Verdict(decision="deny", cause="method_not_allowed", reason=reason)


class ReasonIs(PolicyGate, frozen=True):
    """A cancellation needs one of these reasons, which the shop is then given."""

    only_for = ("cancel_order",)

    one_of: list[str] = Field(min_length=1)

    def __call__(self, proposal: Proposal) -> Verdict:
        if proposal.tool != "cancel_order" or proposal.arguments.get("reason") in self.one_of:
            return ALLOW
        reason = f"`reason` must be {' or '.join(map(repr, self.one_of))}. Ask the customer, unless they have said."
        return Verdict(decision="deny", cause="reason_not_allowed", reason=reason)


class Returnable(PolicyGate, frozen=True, coerce_numbers_to_str=True):
    """Within the window and not final sale. Outside that, a faulty item goes to a person."""

    only_for = ("start_return", "exchange_items")

    days: Days
    by_tier: dict[Annotated[str, LOWER], Days] = Field(default_factory=dict)
    by_product: dict[Annotated[str, LOWER], Days] = Field(default_factory=dict)
    """By a product's id, name or tag. It overrules the tier, and the shortest counts if several fit."""

    def __call__(self, proposal: Proposal) -> Verdict:
        order, effect = proposal.evidence.the_order, proposal.effect
        if proposal.arguments.get("reason") == "missing":
            reason = "The customer says that the item never came, so there is nothing to send back."
            return Verdict(decision="escalate", cause="missing_item", reason=reason)
        if final := name_units(order, (line for line in effect.lines if line.final_sale)):
            return self._refuse(effect.faulty, "final_sale", f"Sold as final sale: {final}.", items=final)
        # A host's tool may name no lines, and is then about all of them.
        verdicts = (self._in_time(proposal, line) for line in dict.fromkeys(effect.lines or order.lines))
        return next((verdict for verdict in verdicts if verdict is not ALLOW), ALLOW)

    def _in_time(self, proposal: Proposal, line: Line) -> Verdict:
        days, arrivals = self._window(proposal.evidence.customer, line), proposal.evidence.the_order.arrivals(line)
        if days is None or not arrivals:
            return ALLOW
        dates = [read_date(moment) if moment else None for _, moment in arrivals]
        if None in dates:
            reason = "The delivery date is missing or ambiguous, so the return window cannot be checked."
            return Verdict(decision="escalate", cause="no_delivery_date", reason=reason)
        if proposal.evidence.now.date() <= (day := max(filter(None, dates)).date()) + timedelta(days=days):
            return ALLOW
        reason = f"The {line.name} was delivered on {day}, outside the {days}-day window."
        facts = {"days": str(days), "delivered_on": str(day)}
        return self._refuse(proposal.effect.faulty, "window_closed", reason, **facts)

    def _window(self, customer: Customer, line: Line) -> int | None:
        names = {name.lower() for name in (line.product_id, line.name, *line.tags)}
        if own := [days for name, days in self.by_product.items() if name in names]:
            return min((days for days in own if days is not None), default=None)
        return self.by_tier.get(customer.tier.lower(), self.days)

    @staticmethod
    def _refuse(faulty: bool, cause: str, reason: str, **facts: Money | str) -> Verdict:
        if faulty:
            return Verdict(decision="escalate", cause="faulty_item", reason=f"{reason} The customer reports a fault.")
        return Verdict(decision="deny", cause=cause, reason=f"{reason} {_TOLD}", ends="declined", facts=facts)


class DeliversTo(PolicyGate, frozen=True):
    """A new address must be in one of these countries."""

    only_for = ("change_order_address", "change_default_address")

    countries: list[Annotated[str, AfterValidator(_as_country_code)]] = Field(min_length=1)

    def __call__(self, proposal: Proposal) -> Verdict:
        evidence, new = proposal.evidence, proposal.effect.address
        return within(self.countries, new, (evidence.order or evidence.customer).address) if new else ALLOW


class InStock(PolicyGate, frozen=True):
    """Each replacement must be in stock."""

    only_for = ("exchange_items", "change_order_items")

    def __call__(self, proposal: Proposal) -> Verdict:
        if sold_out := ", ".join(variant.options for variant in proposal.effect.replacements if not variant.in_stock):
            reason = f"Out of stock: {sold_out}. Ask the customer to choose another option."
            facts: dict[str, Money | str] = {"options": sold_out}
            return Verdict(decision="deny", cause="out_of_stock", reason=reason, ends="needs_customer", facts=facts)
        return ALLOW


class OtherVariant(PolicyGate, frozen=True):
    """No item is swapped for the variant that it already is, even if it is faulty."""

    only_for = ("exchange_items", "change_order_items")

    def __call__(self, proposal: Proposal) -> Verdict:
        pairs = zip(proposal.effect.lines, proposal.effect.replacements, strict=False)
        if same := ", ".join(line.name for line, new in pairs if new.id == line.variant_id):
            reason = f"That is the {same} that they have. Pick another variant, or leave the line out."
            return Verdict(decision="deny", cause="same_variant", reason=reason)
        return ALLOW


class BalanceCovers(PolicyGate, frozen=True):
    """A gift card must cover what it is charged, after the charges that its balance may not show yet."""

    only_for = ("exchange_items", "change_order_items", "change_payment_method")

    def __call__(self, proposal: Proposal) -> Verdict:
        method, charged = proposal.effect.method, proposal.effect.charged
        if not charged or method is None or method.balance is None:
            return ALLOW
        if method.balance.currency != charged.currency:
            reason = f"The {method.label} holds {method.balance}, and this is in {charged.currency}."
            return Verdict(decision="escalate", cause="other_currency", reason=reason)
        news = (action.facts for action in proposal.evidence.live if proposal.evidence.is_news(action))
        taken = (facts["amount"] for facts in news if facts.get("charged_to") == method.id)
        balance = method.balance - Money.total((each for each in taken if isinstance(each, Money)), charged.currency)
        if charged <= balance:
            return ALLOW
        balance = max(balance, charged - charged)
        return Verdict(
            decision="deny",
            cause="low_balance",
            reason=f"The {method.label} holds {balance}, less than {charged}. Ask for another way to pay.",
            ends="needs_customer",
            facts={"method": method.label, "balance": balance, "charged": charged},
        )


class RefundGrounds(PolicyGate, frozen=True):
    """A refund is for exactly what the records show to be owed. Anything more is a person's decision."""

    def __call__(self, proposal: Proposal) -> Verdict:
        evidence, amount, eligible = proposal.evidence, proposal.effect.amount, proposal.effect.eligible
        if proposal.effect.doubt:
            return ALLOW  # It goes to a person, with the reason.
        if not amount or not eligible:
            reason = "No second capture, received return or cancellation is waiting to be refunded."
            return Verdict(decision="escalate", cause="no_ground", reason=reason)
        asked = evidence.concern.amount
        if amount > eligible or (asked is not None and asked > eligible.decimal):
            reason = f"The request is for more than the {eligible} that the records support."
            return Verdict(decision="escalate", cause="more_than_eligible", reason=reason, facts={"eligible": eligible})
        if amount < eligible and amount.decimal != asked and not proposal.approved:
            reason = f"{eligible} is owed, and a refund is not paid in parts. Propose the whole amount."
            return Verdict(decision="deny", cause="partial_refund", reason=reason)
        order = evidence.the_order
        on_record = (eligible, order.total, order.captured, *(line.price for line in order.lines))
        unexplained = set(evidence.concern.sums) - {asked, *(each.decimal for each in on_record)}
        if (unexplained or amount < eligible) and not proposal.consent:
            return Verdict(
                decision="confirm", cause="offer", reason="The customer's words do not plainly mean this sum."
            )
        return ALLOW


class RefundLimit(PolicyGate, frozen=True):
    """Above these sums, counting money in flight in any conversation, a person approves."""

    per_order: Limit
    per_customer_per_day: Limit
    currency: Annotated[str, StringConstraints(pattern="^[A-Za-z]{3}$", to_upper=True)] = "ANY"
    """With a currency named, money in one that no limit names goes to a person."""
    _limited_elsewhere: frozenset[str] = PrivateAttr(frozenset())

    def beside(self, limits: Iterable["RefundLimit"]) -> Self:
        """A copy that leaves each other currency to the limit that names it."""
        copy = self.model_copy()
        if self.currency != "ANY":
            copy._limited_elsewhere = frozenset(each.currency for each in limits) - {self.currency}
        return copy

    def __call__(self, proposal: Proposal) -> Verdict:
        evidence, amount = proposal.evidence, proposal.effect.amount or proposal.effect.charged
        if not amount:
            return ALLOW
        if amount.currency in self._limited_elsewhere:
            return ALLOW
        if self.currency not in ("ANY", amount.currency):
            reason = f"The limit is set in {self.currency}, and this is in {amount.currency}."
            return Verdict(decision="escalate", cause="over_limit", reason=reason)
        payouts = [(each, each.amount) for each in evidence.live if each.amount and each.currency == amount.currency]
        yesterday, order_id = evidence.now - timedelta(days=1), evidence.order and evidence.order.id
        for limit, scope, earlier in (
            (self.per_order, "for one order", [paid for each, paid in payouts if each.order_id == order_id]),
            (
                self.per_customer_per_day,
                "for one customer in a day",
                [paid for each, paid in payouts if each.updated_at > yesterday],
            ),
        ):
            if limit is not None and (total := sum(earlier, amount)).decimal > limit:
                counted = f"{amount}, with {total - amount} paid before," if earlier else amount
                reason = f"{counted} is above the limit of {Money.at_least(limit, amount.currency)} {scope}."
                return Verdict(decision="escalate", cause="over_limit", reason=reason)
        return ALLOW


POLICY_GATES: dict[str, type[PolicyGate]] = {
    "asked_for": AskedFor,
    "balance_covers": BalanceCovers,
    "confirmed": Confirmed,
    "delivers_to": DeliversTo,
    "fresh_code": FreshCode,
    "in_stock": InStock,
    "method_is": MethodIs,
    "not_after": NotAfter,
    "order_is": OrderIs,
    "other_variant": OtherVariant,
    "own_words": OwnWords,
    "reason_is": ReasonIs,
    "refund_grounds": RefundGrounds,
    "refund_limit": RefundLimit,
    "returnable": Returnable,
}
