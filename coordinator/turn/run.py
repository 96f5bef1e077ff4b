"""Takes one message from arrival to its stored turn."""

import anyio

from ...gates import Records
from ...ledger import Books
from ..background.payouts import recheck_missed_failures
from ..conversation.conversation import Busy, when_free
from ..inputs import InputError
from ..runtime import Setup
from .admit import Message, Session
from .read import OneTurn
from .record import Turn


async def take_turn(setup: Setup, message: Message) -> Turn:
    started = anyio.current_time()
    records: Records | None = setup.records(message.given[0] if message.given else None)
    if message.given and not message.recovered and records and await _is_unknown(records):
        raise InputError(f"the shop has no customer {message.given[0]}")
    left = setup.deadline - (anyio.current_time() - started)

    def admit(books: Books) -> Session | Turn | Busy:
        nonlocal records
        if isinstance(admitted := Session.open(books, setup, message), Busy):
            records = None  # The turn ahead may change them.
        return admitted

    session: Session | Turn = await when_free(setup, admit, through=setup.door)
    if isinstance(session, Turn):
        return session
    if records is None or records.customer_id != session.identity.customer_id:
        records = setup.records(session.identity.customer_id)
    async with session.hold.kept():
        turn = await OneTurn(setup, session, records, left).run()
    for concern in turn.concerns:
        setup.telemetry.outcome(concern.kind, concern.status)
    await recheck_missed_failures(setup, records.orders_seen.values())
    return turn


async def _is_unknown(records: Records) -> bool:
    try:
        return await records.customer() is None
    except Exception:  # A shop that is down is not the caller's mistake: the turn goes on to a handoff.
        return False
