"""A returned item has arrived, so its refund goes through the gates. The report is stored until that is decided."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

import anyio

from ...gates import Concern
from ...ledger import LIVE, Action, Books
from ...shop import Order
from ...shop.protocols import Receiving
from ...shop.units import units_in
from ...subagents.answers import Notice
from ...subagents.tools.claims import Claim, Claims
from ..conversation.conversation import Busy, Hold, when_free
from ..conversation.outcome import Outcome, handed_off
from ..conversation.results import SETTLE_AFTER, outcome_of
from ..inputs import InputError
from ..runtime import Setup
from ..turn.concerns import new_concern
from .payouts import ShopUnavailableError
from .resume import run_errand

RETRY_FOR = timedelta(hours=6)


async def report_return(setup: Setup, order_id: str, line_ids: Sequence[str] | None) -> Action | None:
    try:
        with anyio.fail_after(setup.deadline / 3):
            order, unclear = await _marked_received(setup, order_id, line_ids)
    except InputError:
        raise
    except Exception as error:
        raise ShopUnavailableError(f"the shop failed with {type(error).__name__}") from error
    earlier = await setup.ledger.read(lambda books: books.on_order(order.customer_id, order.id))
    if unclear and _to_refund(order, earlier) is None:
        raise InputError(
            f"that many units of {', '.join(unclear)} were reported before, and more are due; "
            "name a line once for each of its units that is back so far"
        )
    opened_in = [each.conversation_id for each in earlier if (each.tool, each.status) == ("start_return", "executed")]
    conversation_id = opened_in[-1] if opened_in else f"return_{hashlib.sha256(order.id.encode()).hexdigest()[:32]}"

    def store(books: Books) -> Hold | Busy:
        hold = Hold.try_take(books, setup, conversation_id, order.customer_id)
        if isinstance(hold, Hold):
            if hold.owner != order.customer_id:
                raise InputError(f"conversation {conversation_id} belongs to another customer")
            hold.state.returns.setdefault(order.id, setup.clock())
            hold.save_state(books)
        return hold

    with setup.telemetry.errand("return_received", conversation_id):
        hold: Hold = await when_free(setup, store)
        async with hold.kept():
            action = await refund_reported(hold, order.id)
            await hold.finish(lambda books: None)
    return action.shadowed() if action and setup.mode == "shadow" else action


async def refund_reported(hold: Hold, order_id: str) -> Action | None:
    setup, order, action = hold.setup, None, None
    concern, notices = _concern(setup, order_id, "the returned items"), []
    with suppress(Exception):
        order = await setup.records(hold.owner).order(order_id)
    earlier = await setup.ledger.read(lambda books: books.on_order(hold.owner or "", order_id))
    # The order's balance is not known while another of its refunds is unsettled.
    unsettled = any(x.amount and x.status in ("pending", "unknown") and x.verified_by != "shop" for x in earlier)
    if order and not unsettled:
        if (claim := _to_refund(order, earlier)) is None:
            del hold.state.returns[order_id]
            return None
        concern = _concern(setup, order_id, claim.items).model_copy(update={"grounds": claim.grounds})
        notices = [Notice("refund.received", {"order": order.name, "items": claim.items})]
        refund = {"customer_id": hold.owner, "order_id": order_id, "reason": "returned_item"}
        result = await run_errand(hold, concern, "shop", lambda each: each.call("process_refund", **refund))
        action = result.action if result and result.verdicts[0].cause != "shop_unavailable" else None
    if action is None and setup.clock() < hold.state.returns[order_id] + RETRY_FOR:
        hold.look_again((setup.clock() + SETTLE_AFTER).timestamp())
        return None

    def tell(books: Books) -> None:
        hold.lock(books)
        del hold.state.returns[order_id]
        outcome: Outcome = handed_off(
            concern, "A received return could not be refunded.", "Check whether it is owed, and refund it."
        )
        if action and action.grounds:
            outcome = outcome_of(books, action, setup.replies)
        hold.tell(books, [outcome], notices)
        hold.save_state(books)

    await setup.ledger.transact(tell)
    return action


def _to_refund(order: Order, earlier: Sequence[Action]) -> Claim | None:
    """A unit that is paid, with a person, or refused by one is not raised again."""
    claims = Claims(order, [action for action in earlier if action.status in LIVE])
    dealt_with = {ground for action in earlier if _settles(action) for ground in action.grounds}
    received = {claims.ground_of(unit) for unit in units_in(order, "return_received")}
    unpaid = claims.unpaid(among=received - dealt_with)
    return next((claim for claim in unpaid if claim.units and (claim.amount or claims.promised)), None)


def _settles(action: Action) -> bool:
    reported_before = action.verified_by == "shop" and action.verdicts[0].gate != "shadow"
    return action.status in (*LIVE, "awaiting_approval") or action.decision is not None or reported_before


def _concern(setup: Setup, order_id: str, items: str) -> Concern:
    words = f"[The shop has received back: {items}]"
    return new_concern("refund_status", setup.subagent_for("refund_status"), (words,), words, order_id=order_id)


async def _marked_received(setup: Setup, order_id: str, line_ids: Sequence[str] | None) -> tuple[Order, list[str]]:
    """Also gives the lines of which it is unclear whether a further unit has come, or the report is a repeat."""
    if (order := await setup.shop.order(order_id)) is None:
        raise InputError(f"the shop has no order {order_id}")
    coming = Counter({line.id: line.count("return_open") for line in order.lines})
    received = Counter({line.id: line.count("return_received") for line in order.lines})
    returning = coming + received
    named = returning if line_ids is None else Counter(line_ids)
    if not named or not named <= returning:
        units = ", ".join(returning.elements()) or "none"
        raise InputError(f"order {order_id} has a return for these lines only: {units}")
    # A report counts all the units that are back so far, so that repeating it does nothing more.
    arrived = list((named - received).elements())
    if arrived and setup.mode != "shadow":
        if not isinstance(setup.shop, Receiving):
            raise InputError(
                f"order {order_id} must show {', '.join(arrived)} as return_received before it is reported"
            )
        await setup.shop.receive_return(order_id, arrived)
    return order, [line_id for line_id in named if coming[line_id] and line_id not in arrived]
