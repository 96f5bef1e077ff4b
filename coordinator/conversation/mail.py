"""The mail that casework sends itself: one-time codes, updates, and notice of a change that an intruder might have made."""

import asyncio
import hashlib
import logging
from collections.abc import Sequence

import anyio

from ...gates.context import Context
from ...ledger import Action
from ...shop import Customer
from ...shop.protocols import Mail
from ...subagents.answers import Notice
from ..runtime import Setup
from .identity import CODES_PER_HOUR, Identity, new_challenge, wants_new_code
from .results import needs_code
from .state import State

logger = logging.getLogger("casework")

_MAIL_SECONDS = 10


async def ask_for_proof(setup: Setup, state: State, owner: str | None, *, anew: bool) -> Notice:
    """Sends a code to the address that a guest has claimed, unless the last one still works."""
    if not state.claim:
        return Notice("identity.ask" if isinstance(setup.shop, Mail) else "identity.sign_in")
    if (sent := state.challenge) and sent.tries_left and sent.expires_at > setup.clock() and not anew:
        return Notice("identity.remind")
    return await _send_identity_code(setup, state, state.claim, owner)


async def send_about(
    setup: Setup, state: State, identity: Identity, context: Context, actions: Sequence[Action]
) -> list[Notice]:
    """Notice of a turn's changes, and a code for those that wait for one. Returns what the reply says of the code."""
    tools = {name: tool for each in setup.subagents.values() for name, tool in each.grant.tools.items()}
    notified = [each for each in actions if each.status == "executed" and getattr(tools[each.tool], "notifies", False)]
    coded = list(filter(needs_code, actions))
    stale = not state.challenge or state.challenge.action_ids != tuple(action.id for action in coded)
    new_code = coded and (stale or wants_new_code(identity.text))
    if (notified or new_code) and (customer := await context.records.customer()):
        for action in notified:
            notice = Notice("mail.changed", {"what": setup.replies.describe(action)})
            await _sent_by(context.deadline, _start(setup, customer, notice))
        if new_code:
            return [await _send_change_code(setup, state, customer, coded, context.deadline)]
    return [Notice("identity.remind")] if coded and not new_code and not identity.code else []


async def send_to(setup: Setup, customer_id: str, notice: Notice) -> bool:
    try:
        customer = await setup.records(customer_id).customer()
    except Exception:
        return False
    return customer is None or await _send(setup, customer, notice)


async def _send_identity_code(setup: Setup, state: State, email: str, owner: str | None) -> Notice:
    """The answer is the same whether or not the address has an account."""
    if not isinstance(setup.shop, Mail):
        return Notice("identity.sign_in")
    try:
        with anyio.fail_after(setup.read_seconds):
            customer = await setup.shop.customer_by_email(email)
    except Exception as error:
        logger.error("The shop could not look up an e-mail address: %s", type(error).__name__)
        return Notice("code.unavailable")
    if not await _within_allowance(setup, customer.id if customer else email):
        return Notice("code.too_many")
    state.claimed_id = customer.id if customer else state.claimed_id
    recipient = customer if customer and owner in (None, customer.id) else None
    state.challenge, code = new_challenge(recipient.id if recipient else None, setup.clock())
    if recipient:
        # Not waited for, since the time that it takes would show which addresses have an account.
        _start(setup, recipient, Notice("mail.code", {"code": code}))
    return Notice("identity.code_sent", {"email": email})


async def _send_change_code(
    setup: Setup, state: State, customer: Customer, actions: Sequence[Action], until: float
) -> Notice:
    if not await _within_allowance(setup, customer.id):
        return Notice("code.too_many")
    state.challenge, code = new_challenge(customer.id, setup.clock(), tuple(action.id for action in actions))
    what = "; ".join(map(setup.replies.describe, actions))
    sent = await _sent_by(until, _start(setup, customer, Notice("mail.change_code", {"code": code, "what": what})))
    return Notice("code.sent" if sent else "code.unavailable")


async def _within_allowance(setup: Setup, recipient: str) -> bool:
    hashed, now = hashlib.sha256(recipient.encode()).hexdigest(), setup.clock()
    return await setup.ledger.transact(lambda books: books.allow_code(hashed, now, per_hour=CODES_PER_HOUR))


def _start(setup: Setup, customer: Customer, notice: Notice) -> asyncio.Task[bool]:
    sending = asyncio.create_task(_send(setup, customer, notice))
    setup.mailing.add(sending)
    sending.add_done_callback(setup.mailing.discard)
    return sending


async def _sent_by(until: float, sending: asyncio.Task[bool]) -> bool:
    """A slow mail goes on after the turn has stopped waiting for it."""
    done, _ = await asyncio.wait([sending], timeout=until - anyio.current_time())
    return bool(done) and sending.result()


async def _send(setup: Setup, customer: Customer, notice: Notice) -> bool:
    if not isinstance(setup.shop, Mail):
        return False
    if setup.mode == "shadow":
        return True
    subject = setup.replies.render(Notice(f"{notice.template}_subject"))
    try:
        with anyio.fail_after(_MAIL_SECONDS):
            await setup.shop.send_mail(customer.email, subject, setup.replies.render(notice))
    except Exception as error:
        logger.error("Mail could not be sent: %s", type(error).__name__)
        return False
    return True
