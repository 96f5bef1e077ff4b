"""The playbooks for the billing subagent's concerns. They propose; the gates decide."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from ....gates.records import ORDERS_AT_ONCE
from ....shop import Line, Order
from ....shop.dates import read_date
from ....shop.pricing import Prices
from ....shop.units import Unit, name_items
from ... import answers
from ...result import Notice
from ...tools.claims import Claim, Claims
from . import cues
from .desk import Desk, Playbook, is_pending
from .details import stems
from .numbers import real_numbers
from .said import count_meant, named_lines
from .targets import orders_meant

_NOT_REFUNDED = re.compile(
    r"\b(?:have|has|had|is|was|did|still) (?:\w+ ){0,2}(?:not|never) (?:\w+ ){0,3}refund|\bmissing (?:an? |my )?refund"
)
_ASKED_BEFORE = re.compile(r"\b(?:ask|want|request)\w* (?:for )?a refund")
_NOT_FOR_GOODS = re.compile(
    r"\b(?:subscription|membership|fees?|shipping (?:cost|charge|price)|shipping\b.{0,20}\b(?:high|expensive)|"
    r"(?:for|on) (?:the )?shipping|not recogni[sz]e|"
    r"unauthori[sz]ed|fraud\w*|(?:did not|never) (?:buy|order|make|place|purchase|authori[sz]e)\w*|promo\w*|discount)\b"
)
_NOT_WITH_THE_SHOP = re.compile(
    r"\b(?:atm|cash\w*|withdr[ae]w\w*|transfer\w*|top(?:ped|ping)?[ -]?up|restaurant|cafe|hotel|taxi|rent|merchant|abroad|"
    r"eating|dinner|lunch|(?:another|other|different) (?:shop|store|company|site)|elsewhere|somewhere else|their|her|his)\b"
)
_SOMETHING_WRONG = re.compile(
    r"\b(?:but|wrong\w*|incorrect\w*|over ?charg\w+|too|more|extra|higher|different|should|why)\b"
)
_ASKS_HOW_IT_WAS_PAID = re.compile(r"\b(?:(?:what|which) (?:card|payment method)|how) (?:did i|was|is on)\b")
_NOT_THE_NEW_METHOD = re.compile(
    r"(?i)\b(?:says?|show(?:s|ed)|instead of|rather than|not)\b(?: (?!but|and|use)\w+){1,6}"
)
_WHY_NOT = re.compile(r"\b(?:have|has|did) not (?:you |been )?$")
_STILL_WAITING = re.compile(r"\b(?:not|never|no|still|missing|waiting|yet)\b")
# Ten business days, after which a refund that has not shown is lost.
_REFUND_SHOWS_WITHIN = timedelta(days=14)
_RETURN_WINDOW = re.compile(r"(?i)\breturn[^.\n]{0,80}?\b(\d{1,4})[ -]days?\b")
_TRACE_IT = (
    "The records support no refund. Ask for both lines of their statement, and look at the payment provider for a second "
    "capture or a hold that has not cleared."
)


async def _dispute(desk: Desk) -> None:
    if cues.DUPLICATE.search(desk.words):
        await _double_charge(desk)
    elif _NOT_REFUNDED.search(desk.words) and not _ASKED_BEFORE.search(desk.words):
        await _refund_status(desk)
    elif _NOT_FOR_GOODS.search(desk.words) and desk.concern.amount is None:
        desk.tell([Notice("handoff.charge")])
        await desk.escalate("The customer disputes a charge or fee that is not an item's price.", "Check the charge.")
    else:
        for order in await orders_meant(desk, answers.still_owed):
            await _refund_or_explain(desk, order)


async def _double_charge(desk: Desk) -> None:
    known = list(desk.assignment.orders.values())
    doubled = [order for order in known if order.duplicate_charges]
    named = desk.said.order_numbers(desk.said.whole_message) or any(
        named_lines(x, desk.said.spelled(desk.said.whole_message)) for x in known
    )
    elsewhere = _NOT_WITH_THE_SHOP.search(desk.words) or _NOT_FOR_GOODS.search(desk.words)
    desk.unsure |= bool(elsewhere)
    if (
        not named
        and len(doubled) == 1
        and (elsewhere or (desk.said.strange_things(desk.words) and len(known) < ORDERS_AT_ONCE))
    ):
        # They may mean a charge that is not the shop's, but this is the one that it can put right.
        orders, desk.unsure = doubled, True
    elif not named and not doubled and elsewhere:
        desk.tell([Notice("charges.no_duplicate")])
        await desk.escalate("The customer reports a double charge that is on none of their recent orders.", _TRACE_IT)
        return
    else:
        orders = await orders_meant(desk, lambda order: order.duplicate_charges)
    for order in orders:
        asked, refused = desk.concern.amount, _refuses_a_refund(desk)
        claims = [x for x in _claims(order) if x.reason == "duplicate_charge" or x.amount.decimal == asked]
        desk.tell(answers.charges(order), order)
        if claims and not refused:
            desk.tell([Notice("charges.duplicate", {"items": name_items(order)})] if order.duplicate_charges else [])
            await _propose_claim(desk, order, claims[0])
        elif not refused and not _only_asks(desk):
            desk.tell([Notice("charges.only_one")])
            await desk.escalate(f"The customer reports a double charge, and order {order.name} shows none.", _TRACE_IT)


async def _refund_or_explain(desk: Desk, order: Order) -> None:
    wants_money, asked = cues.REFUND.search(desk.words), desk.concern.amount
    known, lines = list(desk.assignment.orders.values()), named_lines(order, desk.words)
    # A complaint that asks for no money may be about a double charge. A plain refund is for something else.
    claims = [
        x for x in _claims(order) if (x.reason == "duplicate_charge") != bool(wants_money) or x.amount.decimal == asked
    ]
    unreturned = any(not line.count("return_received") for line in lines)
    whole = re.search(r"\b(?:full|whole|entire|everything)\b", desk.words) and not lines
    if _refuses_a_refund(desk) or (_only_asks(desk) and not claims):
        desk.tell(answers.charges(order), order)
    elif claims and (claims[0].reason != "returned_item" or not (unreturned or whole)):
        if claims[0].reason == "duplicate_charge":
            desk.tell(answers.charges(order), order)
        desk.unsure |= bool(not wants_money or desk.guessed or _NOT_FOR_GOODS.search(desk.words))
        await _propose_claim(desk, order, claims[0])
    elif desk.guessed and len(known) > 1:
        desk.which(known)
    elif wants_money and not asked and len(desk.concern.messages) == 1 and _could_go_back(desk, order, lines):
        desk.ask("ask.send_back", order, items=" and the ".join(line.name for line in lines))
    elif wants_money and not desk.unsure and desk.concern.intent == "request":
        await _propose_exception(desk, order, lines)
    elif wants_money:
        desk.tell(answers.charges(order), order)
        await desk.escalate("The customer may want a refund that the records do not support.", "Ask what for.")
    else:
        desk.tell(answers.charges(order), order)
        await desk.escalate("The customer disputes a charge, and the records show no duplicate.", "Check the charge.")


def _claims(order: Order) -> list[Claim]:
    """Paid ones too, since the gates know how to say so."""
    claims = Claims(order)
    return claims.unpaid() or claims.paid()


async def _propose_exception(desk: Desk, order: Order, lines: Sequence[Line]) -> None:
    amount = desk.concern.amount
    if amount is None and re.search(r"\d", _after_refund(desk, order)):
        await desk.escalate("The customer asks for a refund, and the sum could not be read.", "Decide on their sum.")
        return
    if amount is None:
        units = [
            Unit(line, n + 1)
            for line in lines
            for n in range(count_meant(line, desk.words, line.quantity) or line.quantity)
        ]
        amount = (Prices(order).of(units).amount or order.total).decimal
    await desk.propose("process_refund", order_id=order.id, amount=amount, reason="other")


def _after_refund(desk: Desk, order: Order) -> str:
    """The words where a sum would stand, less the order's number and its items' names."""
    words = " ".join(re.findall(r"refund\w*((?: [^\s,;]+){1,3})", desk.words))
    for written in (*real_numbers(desk.words, [order]), *(line.name.lower() for line in order.lines)):
        words = words.replace(written, " ")
    return words


async def _propose_claim(desk: Desk, order: Order, claim: Claim) -> None:
    asked = desk.concern.amount
    smaller = asked is not None and asked < claim.amount.decimal and claim.reason == "duplicate_charge"
    in_words = asked is None and re.search(
        r"[a-z] (?:dollars|bucks|euros|pounds)|\b(?:half|partial|percent)|%", desk.words
    )
    if elsewhere := cues.PAID_ELSEWHERE.search(desk.said.whole_message):
        desk.tell([Notice("refund.same_way")], order)
    desk.unsure |= bool(smaller or in_words or elsewhere)
    amount = None if smaller else asked
    await desk.propose("process_refund", order_id=order.id, amount=amount, reason=claim.reason)


def _could_go_back(desk: Desk, order: Order, lines: Sequence[Line]) -> bool:
    """Most who ask for an item's refund mean to return it, which needs no person while the shop's policy allows it."""
    arrivals = (moment for line in lines for _, moment in order.arrivals(line) if moment)
    delivered = min(filter(None, map(read_date, arrivals)), default=None)
    window = _RETURN_WINDOW.search(desk.assignment.policy)
    recent = delivered and window and (desk.assignment.today - delivered.date()).days <= int(window[1])
    returnable = lines and all(line.count("kept") and not line.final_sale for line in lines)
    return bool(recent and returnable and not cues.SENT_BACK.search(desk.words) and "keep" not in desk.words)


def _only_asks(desk: Desk) -> bool:
    return desk.concern.intent == "question" and not (
        cues.REFUND.search(desk.words) or _SOMETHING_WRONG.search(desk.words)
    )


def _refuses_a_refund(desk: Desk) -> bool:
    """Asking why it has not been refunded is no refusal, but is only enough for an offer."""
    message = desk.said.whole_message
    run_ups = [message[: match.start()] for match in cues.REFUND.finditer(message)]
    desk.unsure |= any(map(_WHY_NOT.search, run_ups))
    return any(cues.refuses(words) and not _WHY_NOT.search(words) for words in run_ups)


async def _refund_status(desk: Desk) -> None:
    def has_news(order: Order) -> bool:
        return bool(order.refunds or answers.still_owed(order) or any(x.count("return_open") for x in order.lines))

    if not any(map(has_news, desk.assignment.orders.values())) and not desk.said.order_numbers(desk.words):
        await desk.escalate("The customer expects a refund, and their recent orders show none.", "Find the refund.")
        return
    orders = await orders_meant(desk, has_news, any_number=True)
    no_return = all(line.count("kept") == line.quantity for order in orders for line in order.lines)
    if desk.guessed and no_return and re.search(r"\breturn|\bsent\b.*\bback\b", desk.words):
        desk.tell([Notice("refund.no_return")])
        await desk.escalate("The customer has returned something, and their recent orders show no return.", "Find it.")
        return
    for order in orders:
        desk.tell(answers.refund_status(order), order)
        if claims := answers.still_owed(order):
            await _follow_up(desk, order, claims[-1])
        elif not has_news(order):
            await desk.escalate("The customer expects a refund that the order does not show.", "Find the refund.")
        elif _STILL_WAITING.search(desk.words) and _is_overdue(order, desk.assignment.today):
            await desk.escalate(f"The refund on order {order.name} should have shown by now.", "Trace the refund.")


async def _follow_up(desk: Desk, order: Order, claim: Claim) -> None:
    # The refund that they are waiting for may be another than the one that the records show.
    desk.unsure |= desk.guessed or claim.reason == "duplicate_charge"
    await desk.propose("process_refund", order_id=order.id, amount=desk.concern.amount, reason=claim.reason)


def _is_overdue(order: Order, today: date) -> bool:
    issued = [day.date() for each in order.refunds if each.issued_at and (day := read_date(each.issued_at))]
    return bool(issued) and max(issued) + _REFUND_SHOWS_WITHIN < today


async def _invoice(desk: Desk) -> None:
    if re.search(r"\b(?:wrong|incorrect|mistake|error|change|correct|vat|tax)\b|@", desk.words):
        await desk.escalate("Only an unchanged invoice can be sent, to the e-mail on file.", "Prepare it by hand.")
        return
    for order in await orders_meant(desk, lambda order: order.status != "cancelled"):
        await desk.propose("send_invoice", order_id=order.id)


async def _payment_method(desk: Desk) -> None:
    if _ASKS_HOW_IT_WAS_PAID.search(desk.words):
        for order in await orders_meant(desk, lambda order: order.charges, any_number=True):
            paid = (
                Notice("status.paid_with", {"order": order.name, "method": x.method.label}) for x in order.charges[-1:]
            )
            desk.tell(list(paid) or answers.charges(order), order)
        return
    for order in await orders_meant(desk, is_pending):
        current = order.charges[-1].method.id if order.charges else None
        others = [method for method in desk.customer.payment_methods if method.id != current]
        said = stems(_NOT_THE_NEW_METHOD.sub("", desk.concern.quotes[-1])) - stems("card account ending")
        if len(named := [method for method in others if said & stems(method.label)]) == 1:
            await desk.propose("change_payment_method", order_id=order.id, method_id=named[0].id)
        elif not is_pending(order):
            desk.tell([Notice(f"denied.order_{order.status}", {"order": order.name})], order)
        elif others:
            desk.ask("ask.method", order, order=order.name, choices=" or ".join(method.label for method in others))
        else:
            await desk.escalate("The customer has no other saved payment method.", "Help them to add one.")


PLAYBOOKS: dict[str, Playbook] = {
    "billing_dispute": _dispute,
    "refund_status": _refund_status,
    "invoice": _invoice,
    "payment_method": _payment_method,
}
