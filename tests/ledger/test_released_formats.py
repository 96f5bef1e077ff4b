"""`format_0001.sql` is a database as release 0.1.0 left it, with one conversation in each state that outlasts a turn."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from casework.gates import Call
from helpers import TWICE, Proposer, executed, raising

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
    assert [each.status for each in (await reopened.handle(TWICE, customer_id="C-48213")).actions] == ["denied"]
    assert "refund" not in shop.calls


async def test_what_was_waiting_goes_on(reopened, shop):
    assert executed(await reopened.handle("yes", conversation_id="asked", customer_id="C-48213")) == ["cancel_order"]
    assert "66001" in (await reopened.handle("698477", conversation_id="guest")).reply
    await reopened.supervisor("Supervisor 1").approve("H-24B8E16296")
    await reopened.catch_up()
    assert (await shop.refunded("88450"), await shop.refunded("77310")) == ([920], [80])
    assert await reopened.handoffs() == []


@pytest.mark.parametrize("state", ["awaiting_confirmation", "awaiting_approval", "unknown"])
async def test_a_return_that_was_stored_without_its_sum_goes_on(start, shop, clock, tmp_path, state):
    """As 0.2.0 stored them."""
    support = await start(engine=(engine := Proposer()), mode="approve" if state == "awaiting_approval" else "live")
    arguments = {"order_id": "99120", "line_ids": ["L1"], "reason": "unwanted"}
    engine.kind, engine.calls = "return", [Call("start_return", arguments, unsure=state == "awaiting_confirmation")]
    shop.before = {"start_return": raising(TimeoutError)}
    ids = {"conversation_id": "c", "customer_id": "C-48213"}
    turn = await support.handle("Please do this.", **ids)
    assert [each.status for each in turn.actions] == [state]
    with closing(sqlite3.connect(tmp_path / "support.db")) as connection, connection:
        connection.execute("UPDATE casework_actions SET record = json_remove(record, '$.quote', '$.facts.refund')")
    shop.before, clock.ahead = {}, timedelta(minutes=1)
    if state == "awaiting_confirmation":
        await support.handle("yes", **ids)
    elif state == "awaiting_approval":
        await support.supervisor("Supervisor 1").approve(turn.handoff.id, action_id=turn.actions[0].id)
    await support.catch_up()
    assert ([each.status for each in await support.actions()], await support.handoffs()) == (["executed"], [])
