"""What is left when nobody is waiting: cut-off turns, lost answers, approvals to run, questions that lapse, and mail.

Each step is safe to repeat.
"""

import logging
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import cast

import anyio

from ...gates.outcomes import record_outcome, with_outcome, with_receipt
from ...gates.parts import answered, with_parts
from ...gates.writes import SHOP_WRITE_SECONDS
from ...ledger import WAITING, Action, Books
from ...shop.protocols import Settlement
from ...subagents.answers import Notice
from ..conversation import mail
from ..conversation.conversation import Busy, Hold
from ..conversation.results import (
    CONFIRMATION_LIFETIME,
    SETTLE_AFTER,
    can_settle,
    is_listed_by_key,
    next_look,
    outcome_of,
)
from ..inputs import InputError
from ..runtime import Setup
from ..supervisor import carry_out, tell_outcome
from ..turn.admit import Message
from ..turn.run import take_turn
from .payouts import ShopUnavailableError, as_listed, or_overdue, read_order, record_change
from .resume import resume
from .returns import refund_reported

logger = logging.getLogger("casework")

RESEND_WITHIN = timedelta(hours=1)
MAIL_FOR = timedelta(days=1)


async def due(setup: Setup, limit: int) -> list[str]:
    return await setup.ledger.read(lambda books: books.due(setup.clock(), limit))


async def recover(setup: Setup, conversation_id: str) -> None:
    if not await setup.ledger.read(lambda books: books.peek(conversation_id)):
        return
    with setup.telemetry.errand("tend", conversation_id):
        await _finish_turns(setup, conversation_id)
        if await _advance_actions(setup, conversation_id):
            await _mail_updates(setup, conversation_id)


async def _finish_turns(setup: Setup, conversation_id: str) -> None:
    for turn in await setup.ledger.read(lambda books: books.unanswered(conversation_id)):
        given = (turn.customer_id, "host") if turn.verified_by == "host" else None
        try:
            await take_turn(setup, Message(conversation_id, turn.message_id, turn.text, given, recovered=True))
        except InputError:  # Its sender has retried it meanwhile, and their proof has since run out.
            continue


async def _advance_actions(setup: Setup, conversation_id: str) -> bool:
    hold = await setup.ledger.transact(lambda books: Hold.try_take(books, setup, conversation_id))
    if isinstance(hold, Busy):
        return False
    async with hold.kept():
        stored = await setup.ledger.read(lambda books: books.notable_actions(conversation_id, ()))
        before = [each for each in stored if each.status in (*WAITING, "unknown") or each.payout == "pending"]
        after = [await _advanced(hold, action) for action in before]
        refunds = [action for order_id in list(hold.state.returns) if (action := await refund_reported(hold, order_id))]

        def conclude(books: Books) -> None:
            for old, new in zip(before, after, strict=True):
                if old.payout == "pending":
                    record_change(books, hold, old, new)
                elif new.status != old.status and new.verdicts[0].cause == "lapsed":
                    books.save(new)
                    hold.unsay(outcome_of(books, old, setup.replies).notices[0])
                    # Silence answers an offer well enough, but not a request that a person had approved.
                    (hold.tell if new.decision else hold.conclude)(books, [outcome_of(books, new, setup.replies)])
                elif new.status != old.status or new.decision != old.decision:
                    tell_outcome(books, hold, new)
            hold.conclude(books, [])
            # Mail goes out next, and only if it fails is there anything to come back for.
            now = setup.clock().timestamp()
            waited = [now - each.created_at for each in books.updates(conversation_id) if each.to_mail]
            pause = max(SETTLE_AFTER.total_seconds(), min(waited, default=0) / 2)
            hold.due_at = None
            for at in (
                *(next_look(each, setup) for each in (*after, *refunds)),
                now + pause if waited or hold.state.returns or books.unanswered(conversation_id) else None,
            ):
                hold.look_again(at)

        await hold.finish(conclude)
    return True


async def _advanced(hold: Hold, action: Action) -> Action:
    now = hold.setup.clock()
    if action.status == "awaiting_confirmation" and now >= action.updated_at + CONFIRMATION_LIFETIME:
        return action.withdrawn("lapsed", "The customer did not agree in time.", now)
    if action.status == "awaiting_approval" and action.decision:
        return (await carry_out(hold, action))[0]
    if action.status == "unknown" and can_settle(action, hold.setup):
        return await _settled(hold, action)
    if action.payout == "pending":
        with suppress(ShopUnavailableError):
            return as_listed(action, await read_order(hold.setup, action), now)
        return or_overdue(action, now)
    return action


async def _settled(hold: Hold, action: Action) -> Action:
    """Asks the provider first, since it may have forgotten the key and would then pay again."""
    setup = hold.setup
    assert action.sent_at is not None
    if setup.clock() < action.sent_at + SETTLE_AFTER:  # The first request may still be on its way.
        return action
    try:
        settled = await _as_found(setup, action)
    except Exception as error:
        logger.warning("The shop could not say what came of %s: %s", action.id, type(error).__name__)
        return action
    if settled.status == "unknown":
        if setup.clock() < action.sent_at + RESEND_WITHIN:
            again = (result.action if (result := await resume(hold, settled)) else None) or action
            return again if again.status == "executed" else action
        if setup.clock() <= action.updated_at + SETTLE_AFTER:
            return action
        settled = with_outcome(settled, None, setup.clock())
    await setup.ledger.transact(lambda books: record_outcome(books, settled))
    return settled


async def _as_found(setup: Setup, action: Action) -> Action:
    assert action.key is not None
    if is_listed_by_key(action, setup):
        return as_listed(action, await read_order(setup, action), setup.clock())
    shop, parts = cast(Settlement, setup.shop), []
    with anyio.fail_after(SHOP_WRITE_SECONDS):
        if not action.parts:
            receipt = await shop.find_write(action.key)
            return with_receipt(action, receipt, setup.clock()) if receipt else action
        for part in action.parts:
            receipt = await shop.find_write(part.key) if part.state == "unknown" else None
            parts.append(answered(part, receipt) if receipt else part)
    return with_parts(action, parts, setup.clock())


async def _mail_updates(setup: Setup, conversation_id: str) -> None:
    """At least once: a crash between sending and recording it sends it again."""
    for update in await setup.ledger.read(lambda books: books.updates(conversation_id)):
        if update.to_mail:
            too_old = update.created_at < (setup.clock() - MAIL_FOR).timestamp()
            if too_old or await mail.send_to(setup, update.customer_id, Notice("mail.update", {"text": update.text})):
                await setup.ledger.transact(partial(Books.mark_mailed, number=update.number))
