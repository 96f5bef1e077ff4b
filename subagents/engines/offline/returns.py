"""The playbooks for the returns subagent's concerns. They propose; the gates decide."""

import re
from collections import Counter

from ....shop import Line, Order, Variant
from ....shop.dates import read_date
from ... import answers
from ...result import Notice
from . import cues
from .desk import Desk, Playbook, has_arrived, is_pending, listed
from .details import stems
from .said import ACCESSORY, count_meant, named_lines
from .targets import lines_meant, orders_meant

_WANTS_ANOTHER = re.compile(
    r"\b(?:get|have|send me) (?:(?:it|them|one) in|another|a (?:new|different|bigger|smaller))\b"
)
_LISTED_ITEM = re.compile(
    r"(?<=\band )(?:the|my|some|an?) \w+(?=\W*$|[.,]| too| as well| please| from)|(?<=return )(?:the|my) \w+(?=(?:,| and) (?:the|my) )"
)
_SAID_TO_HAVE_COME = re.compile(
    r"\b(?:says?|said|shows?|showing|marked)\b(?: \S+){0,4} delivered\b.*\b(?:not|never|nothing|no)\b"
    r"|\bmissing from\b|\bitems? (?:is |are |was |were )?missing|\bmissing (?:an? |one )?item|\bonly (?:got|received)\b"
)
_UNWANTED_VARIANT = re.compile(r"(?i)\b(?:not|too|except|any(?:thing| \w+) but) (?:the |an? |in )?\w+")
_LACKS_A_PART = re.compile(
    rf"\b(?:{ACCESSORY}|piece)\w* (?:is|are|was|were) missing|\bmissing (?:an?|its|some) (?!item)"
)
_ALL_ORDERS = re.compile(
    r"\b(?:(?:show|list|see|view|what are)(?: me)?(?: all)? my (?:recent )?orders|what (?:did|have) i (?:order|buy|bought)|order history)"
)


def _reason(words: str) -> str:
    reasons = {"damaged": cues.DAMAGED, "wrong_item": cues.WRONG_ITEM, "missing": cues.MISSING}
    words = re.sub(r"\b(?:not|nothing|never) (?:\w+ )?(?:damaged|broken|faulty|defective)", "", words)
    words = _LACKS_A_PART.sub("damaged ", words)
    otherwise = "damaged" if "a new one" in words else "unwanted"  # The fault may have come in an earlier message.
    return next((reason for reason, cue in reasons.items() if cue.search(words)), otherwise)


async def _return(desk: Desk) -> None:
    orders = await orders_meant(desk, has_arrived)
    for order in orders:
        desk.unsure |= desk.guessed or desk.said.answers_in_passing
        if lines := lines_meant(desk, order):
            names = {line.name for line in lines}
            prices = {order.total.decimal, *(line.price.decimal for line in lines)}
            other_price = desk.concern.sums and prices.isdisjoint(desk.concern.sums)
            desk.unsure |= bool(other_price or _WANTS_ANOTHER.search(desk.said.whole_message)) or any(
                map(desk.said.spares, lines)
            )
            if cues.PAID_ELSEWHERE.search(desk.words):
                desk.tell([Notice("refund.same_way")], order)
                desk.unsure = True
            if answers.still_owed(order) and all(line.count("return_received") == line.quantity for line in lines):
                desk.tell([*answers.refund_status(order), Notice("refund.ask_for_it", {"order": order.name})], order)
            others = [x for each in desk.assignment.orders.values() for x in each.lines if x.name not in names]
            about_these, about_others = desk.said.apart_from(others)
            ids = [line.id for line in lines]
            await desk.propose("start_return", order_id=order.id, line_ids=ids, reason=_reason(about_these))
            if len(orders) == 1 and _reason(about_others) != "unwanted":
                await desk.escalate("The customer also reports a fault in another item.", "Ask what they want for it.")
            if any(map(desk.said.strange_things, _LISTED_ITEM.findall(desk.words))) and len(desk.concern.messages) == 1:
                desk.ask("ask.other_item", order)


async def _swap(desk: Desk) -> None:
    beyond = r"\b(?:add\w*|remov\w+|drop|quantity|shipping|expedit\w+|faster|express|overnight|delivery|only (?:ordered|want\w*) one)\b"
    if re.search(beyond, desk.words):
        desk.tell([Notice("handoff.order_change")])
        await desk.escalate("Only an item's variant can be changed automatically.", "Change the order by hand.")
        return
    for order in await orders_meant(desk, is_pending if desk.concern.kind == "order_change" else has_arrived):
        swaps = []
        for line, count in Counter(lines_meant(desk, order)).items():
            if (product := await desk.product(line)) is None:
                await desk.escalate("The item's product could not be looked up.")
                return
            others = [variant for variant in product.variants if variant.id != line.variant_id]
            chosen = _variants_meant(desk, line, others)
            if not chosen and _reason(desk.words) == "unwanted" and len(others) == 1:
                chosen, desk.unsure = others, True
            if len(chosen) == 1:
                swaps += [{"line_id": line.id, "new_variant_id": chosen[0].id}] * count
            elif _reason(desk.words) != "unwanted" and not is_pending(order):
                swaps += [{"line_id": line.id, "new_variant_id": line.variant_id}] * count
            elif choices := " or ".join(variant.options for variant in others if variant.in_stock):
                desk.ask("ask.variant", order, item=line.name, choices=choices)
                return
            else:
                await desk.escalate("No other variant of the item is in stock.", "Offer the customer an alternative.")
                return
        if swaps:
            tool = "exchange_items" if has_arrived(order) else "change_order_items"
            await desk.propose(tool, order_id=order.id, swaps=swaps, reason=_reason(desk.words))


def _variants_meant(desk: Desk, line: Line, others: list[Variant]) -> list[Variant]:
    """Those that best fit the latest words that name any."""
    for quote in reversed(desk.concern.quotes):
        said = stems(_UNWANTED_VARIANT.sub("", quote)) - stems(line.options)
        if best := max((len(said & stems(variant.options)) for variant in others), default=0):
            fitting = [variant for variant in others if len(said & stems(variant.options)) == best]
            # Between "green, large" and "blue, large", what they did not ask to change stays.
            return [each for each in fitting if stems(each.options) <= said | stems(line.options)] or fitting
    return []


async def _order_status(desk: Desk) -> None:
    if _ALL_ORDERS.search(desk.words) and (known := list(desk.assignment.orders.values())):
        desk.tell([Notice("ask.recent_orders", {"choices": listed(known)})])
        return
    on_its_way = ("pending", "processing", "shipped")
    came = _SAID_TO_HAVE_COME.search(desk.said.whole_message)
    has_it_come = re.search(r"\b(?:delivered|arrived)\b", desk.words) and not cues.MISSING.search(desk.words)
    meant = ("delivered",) if came else (*on_its_way, "delivered") if has_it_come else on_its_way
    orders = await orders_meant(desk, lambda order: order.status in meant, any_number=not came)
    if desk.guessed and desk.said.names_another_item:
        desk.tell([Notice("status.no_match")])
    for order in orders:
        desk.tell(answers.order_status(order), order)
        if order.address and re.search(r"\baddress|\bwhere\b.*\b(?:sent|going|shipped)", desk.words):
            desk.tell([Notice("status.address", {"order": order.name, "address": str(order.address)})])
        awaited = [each.expected_at for each in order.parcels if each.status != "delivered"] or [order.expected_at]
        due = min(filter(None, (read_date(each) for each in awaited if each)), default=None)
        if order.status == "delivered" and (came or cues.MISSING.search(desk.words)):
            await desk.escalate(
                f"Order {order.name} is marked delivered, but the customer says that all or part of it did not come.",
                "Trace the parcel with the carrier, then replace or refund it.",
            )
        elif order.status in on_its_way and due and due.date() < desk.assignment.today:
            await desk.escalate(f"Order {order.name} is overdue.", "Find the parcel and give the customer a new date.")


async def _cancel(desk: Desk) -> None:
    if re.search(r"\b(?:subscription|membership)", desk.words):
        await desk.escalate("Only an order can be cancelled automatically.")
        return
    for order in await orders_meant(
        desk, lambda order: is_pending(order) and not all(map(desk.said.spares, order.lines))
    ):
        if desk.guessed and any(map(desk.said.spares, order.lines)):
            await desk.escalate("The customer wants to keep some or all of the order.", "Ask what to cancel.")
        elif is_pending(order) and _names_part(desk, order):
            await desk.escalate("The customer names only part of the order.", "Remove those items by hand.")
        else:
            await desk.propose("cancel_order", order_id=order.id)


def _names_part(desk: Desk, order: Order) -> bool:
    lines, held = named_lines(order, desk.words), sum(line.quantity for line in order.lines)
    counts = (count_meant(line, desk.words, held) for line in lines)
    ordered = (sum(each.quantity for each in lines if each.name == line.name) for line in lines)
    return 0 < len(lines) < len(order.lines) or any(n and n < of for n, of in zip(counts, ordered, strict=True))


PLAYBOOKS: dict[str, Playbook] = {
    "return": _return,
    "exchange": _swap,
    "order_change": _swap,
    "order_status": _order_status,
    "order_cancel": _cancel,
}
