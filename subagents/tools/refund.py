"""`process_refund`: finds the claim that a refund answers, and the payments that it goes back to."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from ...gates import Effect, Evidence, Verdict, WriteTool
from ...gates.rules.core import mistake
from ...ledger import Facts
from ...shop import Charge, Money, Quote, Receipt
from ...shop.protocols import Billing
from .claims import Claim, Claims, Reason
from .common import AmountOrNone, Text, chosen_method

# Not an escalation, since an approval must not reopen a spent ground.
_SPENT = Verdict(
    decision="deny",
    gate="once",
    cause="spent",
    reason="Nothing more is owed for that, and anything more is for a person. Call escalate_to_human.",
)


class ProcessRefund(WriteTool):
    """Refund money to the way it was paid. Code works out what is owed, however large, and checks it."""

    name = "process_refund"
    doing = "process refund"
    needs = ("refund",)
    serves = ("billing_dispute", "refund_status")
    moves_money = True
    pays = "cash"
    only_pays = True

    customer_id: str
    order_id: Text
    amount: AmountOrNone = Field(None, description="Such as 19.99. Null for what the records show as owed.")
    reason: Reason | None = None

    def plan(self, evidence: Evidence) -> Effect | Verdict:
        order, claims = evidence.the_order, Claims(evidence.the_order, evidence.live, evidence.terms)
        try:
            amount = Money.of(self.amount, order.currency) if self.amount else None
        except ValueError as error:
            return mistake(f"{error}. Correct the amount.")
        unpaid = self._wanted(claims.unpaid(among=evidence.concern.grounds))
        owed = [_payable(evidence, claims, claim) for claim in unpaid]
        to_quote = next((claim.to_quote for claim in unpaid if claim.to_quote), None)
        if owed := [claim for claim in owed if claim.amount]:
            claim = next((each for each in owed if each.amount == amount), owed[0])
            return replace(_effect(evidence, claims, claim, amount or claim.amount), to_quote=to_quote)
        if paid := self._wanted(claims.paid()):
            return self._already(evidence, paid)
        if unpaid:
            return self._already(evidence, _refunded_in_full(evidence, unpaid[0]))
        if amount is None:
            return mistake("The records show nothing owed. For an exception, give the `amount`.", cause="no_ground")
        # Numbered, so that two conversations that raise one exception share its ground, and a later one does not.
        prefix = f"exception:{order.id}:"
        earlier = sum(ground.startswith(prefix) for action in evidence.live for ground in action.grounds)
        exception = Claim.of("other", f"{prefix}{earlier}", Money.zero(order.currency))
        return _effect(evidence, claims, exception, amount)

    async def write(self, shop: Billing, effect: Effect, key: str) -> Receipt:
        assert effect.charge is not None
        assert effect.amount is not None
        return await shop.refund(self.order_id, effect.charge.id, effect.amount, key=key, **chosen_method(effect))

    def _wanted(self, claims: list[Claim]) -> list[Claim]:
        return [
            claim
            for claim in claims
            if self.reason in (None, claim.reason) or (claim.reason == "rest" and self.reason != "other")
        ]

    def _already(self, evidence: Evidence, paid: Sequence[Claim]) -> Effect | Verdict:
        """It is "already done" only if they ask for no more than they have had."""
        asked = max(self.amount or 0, evidence.concern.amount or 0)
        for claim in paid:
            holders = evidence.holding(*claim.grounds)
            in_part = any(each.amount and each.eligible and each.amount < each.eligible for each in holders)
            if asked == claim.amount.decimal or (asked < claim.amount.decimal and not in_part):
                facts = _facts(evidence, claim, claim.amount)
                nothing = Money.zero(claim.amount.currency)
                return Effect(grounds=claim.grounds, already=True, amount=claim.amount, eligible=nothing, facts=facts)
        return _SPENT


def _payable(evidence: Evidence, claims: Claims, claim: Claim) -> Claim:
    """The claim at the shop's own figure if it has one, and for no more than is left to pay it from."""
    if quote := evidence.quotes.get(claim.to_quote) if claim.to_quote else None:
        claim = replace(claim, quote=quote, sum_doubt="")
    nothing = Money.zero(claim.amount.currency)
    room = evidence.refundable - (nothing if claim.charge else claims.owed_for_duplicates)
    if not nothing <= claim.amount <= room:
        amount = max(min(claim.amount, room), nothing)
        before = (claim.quote.refunded_before or nothing) + claim.amount - amount
        unlisted = "The shop does not list a refund that casework made, so what is left on the order is not certain."
        quote = claim.quote.model_copy(update={"amount": amount, "refunded_before": before})
        claim = replace(claim, quote=quote, doubt=claim.doubt or (unlisted if evidence.unlisted else ""))
    return _as_told(evidence, claims, claim)


def _as_told(evidence: Evidence, claims: Claims, claim: Claim) -> Claim:
    """Once all of an order's returns are back, they must have paid what the customer was told, but for rounding."""
    lines = evidence.the_order.lines
    if not claim.units or any(line.count("return_open") for line in lines):
        return claim
    if (claims.promised - claim.amount).minor <= sum(line.count("return_received") for line in lines):
        return claim
    short = f"The customer was told to expect {claims.promised} for this, and it now comes to {claim.amount}."
    quote = claim.quote if claim.amount else Quote(amount=min(claims.promised, evidence.refundable))
    return replace(claim, quote=quote, doubt=claim.doubt or short)


def _refunded_in_full(evidence: Evidence, claim: Claim) -> list[Claim]:
    """Whatever its refunds were for, nothing can be owed on an order that has had all of its money back."""
    order = evidence.the_order
    if not order.refunds or any(map(order.left_on, order.charges)):
        return []
    return [Claim.of("other", claim.grounds[0], order.captured)]


def _effect(evidence: Evidence, claims: Claims, claim: Claim, amount: Money) -> Effect:
    doubt = claim.doubt or claim.sum_doubt
    shares = _shares(evidence, claim, amount)
    effect = Effect(
        grounds=claim.grounds,
        arguments={"amount": float(amount.decimal)},
        amount=amount,
        eligible=Money.zero(amount.currency) if doubt else claim.amount,
        charge=shares[0][0] if len(shares) == 1 else None,
        shares=tuple(shares) if len(shares) > 1 else (),
        quote=claim.quote if claim.amount else None,
        doubt=doubt,
        is_rest=claim.reason == "rest",
        facts=_facts(evidence, claim, amount) | _paid_to(shares),
    )
    openings = [claims.opening_of(unit) for unit in claim.units]
    promised = {str(opening.facts.get("refund_to", "")) if opening else "" for opening in openings}
    return _as_promised(evidence, effect, promised, {charge.method.id for charge, _ in shares})


def _shares(evidence: Evidence, claim: Claim, amount: Money) -> list[tuple[Charge, Money]]:
    """Gift cards come first, so that their money never turns into cash. Duplicates are owed back by themselves."""
    order, duplicates = evidence.the_order, evidence.the_order.duplicate_charges
    if named := claim.charge:
        charges = [named, *(each for each in order.charges if each != named and each.method.id == named.method.id)]
    else:
        charges = sorted(order.charges, key=lambda charge: (charge in duplicates, not charge.method.is_prepaid))
    shares, rest = [], amount
    for charge in charges:
        if (share := min(rest, evidence.left_on(charge))).minor > 0:
            shares.append((charge, share))
            rest -= share
    # More than they hold is put to one of them whole, where the `captured` gate stops it.
    return [(max(charges, key=evidence.left_on), amount)] if rest and charges else shares


def _paid_to(shares: Sequence[tuple[Charge, Money]]) -> Facts:
    by_label: dict[str, Money] = {}
    for charge, share in shares:
        by_label[charge.method.label] = by_label.get(charge.method.label, Money.zero(share.currency)) + share
    labels = [f"{label} ({share})" for label, share in by_label.items()] if len(by_label) > 1 else list(by_label)
    one_charge: Facts = {"charge": shares[0][0].id} if len(shares) == 1 else {}
    return {"method": " and ".join(labels), **one_charge} if shares else {}


def _as_promised(evidence: Evidence, effect: Effect, promised: set[str], paid_by: set[str]) -> Effect:
    """A return's refund goes where the customer chose when they opened it. An empty id is no choice."""
    chosen = promised - {""}
    if not chosen or chosen == paid_by:
        return effect
    for method in evidence.customer.payment_methods:
        if promised == {method.id}:
            return replace(effect, method=method, method_chosen=True, facts=effect.facts | {"method": method.label})
    doubt = "The returned items were promised to different payment methods, or to one that is gone."
    return replace(effect, doubt=doubt, eligible=Money.zero(evidence.the_order.currency))


def _facts(evidence: Evidence, claim: Claim, amount: Money) -> Facts:
    return {"variant": claim.reason, "order": evidence.the_order.name, "amount": amount, "items": claim.items}
