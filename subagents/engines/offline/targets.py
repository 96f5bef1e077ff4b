"""Finds the orders and the items that a concern is about. Whatever casts doubt on them turns a write into an offer."""

import re
from collections.abc import Callable, Sequence

from ....gates.records import ORDERS_AT_ONCE
from ....shop import Line, Order
from ...tools.common import Orders
from . import cues
from .desk import Desk, listed
from .details import stems, things
from .said import are_listed, count_meant, head, named_lines

_LATEST = re.compile(
    r"\b(?:last|latest|most recent|newest) (?:order|purchase|one|invoice|receipt|bill|package|delivery)\b"
)
_EVERYTHING = re.compile(r"(?i)\b(?:all|both|everything|whole|entire)\b")
_ANOTHER = re.compile(r"\b(?:an item|items|something|another|other|different|a product)\b")


async def orders_meant(desk: Desk, fits: Callable[[Order], object], *, any_number: bool = False) -> list[Order]:
    """The orders that the customer means. If there are none, they have been asked."""
    meant = await _likeliest(desk, fits, any_number)
    numbers = {number.lower() for number in desk.said.order_numbers(desk.said.latest)}
    desk.unsure |= any(
        desk.said.mentioned(order) or order.id.lower() in numbers
        for order in desk.assignment.orders.values()
        if all(order.id != each.id for each in meant) and not _has_namesakes(desk, order, meant)
    )
    return meant


def lines_meant(desk: Desk, order: Order) -> list[Line]:
    """A line for each unit that the customer means. If there are none, they have been asked."""
    by_name: dict[str, list[Line]] = {}
    for line in _items_meant(desk, order):
        by_name.setdefault(line.name, []).append(line)
    return [unit for lines in by_name.values() for unit in _units_meant(desk, lines)]


def _units_meant(desk: Desk, lines: Sequence[Line]) -> list[Line]:
    """`lines` are all of one item."""
    if sum(line.quantity for line in lines) == 1:
        return list(lines)
    texts = desk.said.most_telling_first()
    picked = [line for line in lines if line.options and stems(line.options) <= stems(desk.words)]
    lines = picked if desk.concern.kind == "return" and picked else lines
    held = [line for line in lines for _ in range(line.count("kept"))] or list(lines)
    counts = (count_meant(lines[0], text, len(held)) for text in texts)
    count = next(filter(None, counts), None)
    if count is None and len(held) > 1:
        desk.unsure |= not _EVERYTHING.search(desk.said.direct_request())
    elif count and count < len(held):
        # Which of them matters, unless they are the same.
        desk.unsure |= len({(line.variant_id, line.options, line.price) for line in held}) > 1
    desk.unsure |= bool(count and count > len(held))
    return held[:count]


def _items_meant(desk: Desk, order: Order) -> list[Line]:
    strange = desk.said.strange_things(desk.words)
    mentioned = desk.said.mentioned(order)
    if len({line.name for line in mentioned}) > 1 and desk.said.is_undecided:
        return _which_line(desk, order)
    for text in (*desk.said.most_telling_first(), *([] if strange else [desk.said.spelled(desk.concern.messages[-1])])):
        if named := named_lines(order, text):
            desk.unsure |= any(head(line) not in map(head, named) for line in mentioned)
            several = len({line.name for line in named}) > 1
            desk.unsure |= several and text != desk.said.direct_request() and len(desk.concern.messages) == 1
            desk.unsure |= not are_listed(named, text) or desk.said.may_be_another(named, text)
            return named
    if len({line.name for line in order.lines}) == 1 or _EVERYTHING.search(desk.words):
        wanted = [line for line in order.lines if not desk.said.spares(line)]
        desk.unsure |= bool(strange) or len(wanted) < len(order.lines)
        return wanted or _which_line(desk, order)
    return _which_line(desk, order)


async def _likeliest(desk: Desk, fits: Callable[[Order], object], any_number: bool) -> list[Order]:
    # An order number says more than an item's name, even if it stands a clause away.
    for quote in desk.said.most_telling_first(direct=not desk.said.order_numbers(" ".join(desk.said.opening_quotes))):
        if numbers := [number for number in desk.said.order_numbers(quote) if number != desk.postal_code]:
            return await _numbered(desk, numbers)
        if named := await _named(desk, quote, fits):
            desk.unsure |= len(named) > 1 and quote != desk.said.direct_request()
            desk.unsure |= not are_listed([line for each in named for line in named_lines(each, quote)], quote)
            desk.unsure |= _numbers_disagree(desk, named)
            return named if len(named) == 1 or _differ(named, quote) else desk.which(named)
    known = list(desk.assignment.orders.values())
    unknown_thing = bool(things(desk.words) & desk.said.strange_things(desk.words))
    desk.unsure |= bool(desk.said.strange_things(desk.words))
    if not unknown_thing and (meant := await _meant_earlier(desk, fits)):
        desk.unsure |= _numbers_disagree(desk, meant)
        return meant
    if desk.concern.id in desk.assignment.findings:
        return []
    fitting = [order for order in known if fits(order)] or (known if len(known) == 1 else [])
    if (
        len(desk.concern.messages) > 1
        and re.match(r"(?:both|all)\b", desk.said.whole_message)
        and 0 < len(fitting) <= 5
    ):
        return fitting
    if _LATEST.search(desk.words):
        fitting = known[:1]
    if fitting and (any_number or (len(fitting) == 1 and not unknown_thing)):
        desk.guessed = True
        desk.unsure |= bool(desk.said.strange_things(desk.said.whole_message)) or _numbers_disagree(desk, fitting)
        return fitting[:3]
    if desk.said.names_another_item and known:
        desk.ask("ask.no_match")
    return desk.which(fitting or known)


async def _numbered(desk: Desk, numbers: Sequence[str]) -> list[Order]:
    found = []
    for number in numbers[:5]:
        if (order := desk.assignment.orders.get(number)) and not order.number:
            found.append(order)
            continue
        sign = "#" if not order and any(order_id.startswith("#") for order_id in desk.assignment.orders) else ""
        result = await desk.assignment.dispatcher.call("lookup_order", order_id=sign + number)
        if isinstance(result.value, Orders):
            found.extend(result.value.orders)
        elif result.verdict.cause == "order_not_found":
            desk.ask("denied.order_not_found", order=number)
    if not found and desk.concern.id in desk.assignment.findings and desk.assignment.orders:
        desk.ask("ask.recent_orders", choices=listed(list(desk.assignment.orders.values())))
    return found


async def _named(desk: Desk, text: str, fits: Callable[[Order], object]) -> list[Order]:
    named = [order for order in desk.assignment.orders.values() if named_lines(order, text)]
    if not named and len(desk.assignment.orders) >= ORDERS_AT_ONCE:
        for thing in sorted(things(cues.plain(text)))[:2]:
            await desk.assignment.dispatcher.call("lookup_order", item=thing)
        named = [order for order in desk.assignment.orders.values() if named_lines(order, text)]
    desk.unsure |= any(desk.said.may_be_another(named_lines(order, text), text) for order in named)
    return named if _differ(named, text) else [order for order in named if fits(order)] or named


async def _meant_earlier(desk: Desk, fits: Callable[[Order], object]) -> list[Order]:
    """What "it" points back to: the last order named before these words, in this message or the conversation."""
    message = desk.said.spelled(desk.concern.messages[0])
    before = message[: max(message.find(desk.said.spelled(desk.concern.quotes[0])), 0)]
    pronoun = re.search(r"\b(?:it|that|this|them|those|these|same)\b", desk.words)
    for clause in (*reversed(re.split(r"[,.;\n](?!\d)| and ", before)), message):
        numbers = desk.said.order_numbers(clause)
        found = await _numbered(desk, numbers) if numbers else await _named(desk, clause, fits)
        if numbers and not found:
            return []
        if len(found) == 1 and (fits(found[0]) or (pronoun and clause is not message)):
            desk.guessed = bool(_ANOTHER.search(desk.words))
            return found
        # "It" may be this thing, and not an item that was named before it.
        desk.unsure |= not found and bool(desk.said.strange_things(clause))
    earlier = await _numbered(desk, [desk.concern.order_id]) if desk.concern.order_id else []
    return [order for order in earlier if pronoun or fits(order)]


def _which_line(desk: Desk, order: Order) -> list[Line]:
    desk.ask("ask.item", order, order=order.name, choices=" or ".join(dict.fromkeys(line.name for line in order.lines)))
    return []


def _has_namesakes(desk: Desk, order: Order, meant: Sequence[Order]) -> bool:
    """It is mentioned only because the same item was bought again."""
    names, mentioned = {line.name for each in meant for line in each.lines}, desk.said.mentioned(order)
    return bool(mentioned) and all(line.name in names for line in mentioned)


def _numbers_disagree(desk: Desk, orders: Sequence[Order]) -> bool:
    """The message gives an order number that is not theirs, or these words give another than these orders'."""
    given = {number.lower() for number in desk.said.order_numbers(desk.concern.messages[-1])} - {desk.postal_code}
    here = {number.lower() for number in desk.said.order_numbers(desk.words)} & given
    theirs = {order_id.lower() for order_id in desk.assignment.orders}
    return bool(given - theirs or (here and here.isdisjoint(order.id.lower() for order in orders)))


def _differ(orders: Sequence[Order], text: str) -> bool:
    """Each order is there for an item of its own, so the customer means them all."""
    names = [name for order in orders for name in {line.name.rpartition(" ")[2] for line in named_lines(order, text)}]
    return len(set(names)) == len(names)
