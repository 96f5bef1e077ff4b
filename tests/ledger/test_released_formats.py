"""`format_0001.sql` is a database as release 0.1.0 left it, with one conversation in each state that outlasts a turn."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from helpers import TWICE, executed

STORED_AT = datetime(2027, 1, 2, 14, 45, tzinfo=UTC)


@pytest.fixture
async def reopened(start, clock, tmp_path):
    with closing(sqlite3.connect(tmp_path / "support.db")) as connection:
        connection.executescript(Path(__file__).with_name("format_0001.sql").read_text("utf-8"))
    clock.ahead = STORED_AT + timedelta(minutes=1) - datetime.now(UTC)
    return await start()


async def test_the_records_are_whole(reopened):
    assert [(each["conversation_id"], each["status"], each["amount"]) async for each in reopened.audit()] == [
        ("refunded", "executed", 184.5),
        ("asked", "awaiting_confirmation", 42),
        ("escalated", "awaiting_approval", 920),
        ("unknown", "unknown", 80),
    ]
    assert [each.id for each in await reopened.handoffs()] == ["H-24B8E16296", "H-F3EE839097"]
    said, reply = await reopened.transcript("refunded", customer_id="C-48213")
    assert (said.text, "$184.50" in reply.text) == (TWICE, True)


async def test_what_was_paid_is_not_paid_again(reopened, shop):
    replayed = await reopened.handle(TWICE, conversation_id="refunded", customer_id="C-48213", message_id="m-1")
    assert executed(replayed) == ["process_refund"]
    assert executed(await reopened.handle(TWICE, customer_id="C-48213")) == []
    assert "refund" not in shop.calls


async def test_what_was_waiting_goes_on(reopened, shop):
    assert executed(await reopened.handle("yes", conversation_id="asked", customer_id="C-48213")) == ["cancel_order"]
    assert "66001" in (await reopened.handle("698477", conversation_id="guest")).reply
    await reopened.supervisor("Supervisor 1").approve("H-24B8E16296")
    await reopened.catch_up()
    assert (await shop.refunded("88450"), await shop.refunded("77310")) == ([920], [80])
    assert await reopened.handoffs() == []
