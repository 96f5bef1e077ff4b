"""Orders and sums, as customers of real shops write them."""

from datetime import UTC, datetime, timedelta

import pytest

from casework.shop import Money
from helpers import Proposer, an_order, executed

NUMBERS = ["EU-DE-10023", "SO/2026/0042", "XKBKNABJK", "#1001", "2026.0042.A", "W_77", "42"]


def lamp(order_id, days_ago=0, **more):
    placed_at = datetime.now(UTC) - timedelta(days=days_ago)
    return an_order(order_id, 30, charges=1, name="lamp", customer_id="B", placed_at=placed_at, **more)


@pytest.mark.parametrize("number", NUMBERS)
@pytest.mark.parametrize("apart_from_its_id", [False, True])
@pytest.mark.parametrize("newer", [2, 12])
async def test_an_order_is_found_by_its_whole_number(say, shop, number, apart_from_its_id, newer):
    meant = lamp("id-1", 20, number=number) if apart_from_its_id else lamp(number, 20)
    sign = "#" if meant.id.startswith("#") else ""
    await shop.add(meant, *(lamp(f"{sign}{each}") for each in ["10023", "0042", *range(80000, 80000 + newer - 2)]))
    turn = await say(f"Return the lamp from order {number}.", "yes")
    assert [(each.order_id, each.status) for each in turn.actions] == [(meant.id, "executed")]
    assert f"order {number}," in turn.reply


@pytest.mark.parametrize("written", ["order eu-de-10023", "EU-DE-10023", "order EU DE 10023", "order #EU-DE-10023"])
async def test_a_number_may_be_written_loosely(say, shop, written):
    await shop.add(lamp("id-1", number="EU-DE-10023"), lamp("10023"))
    assert [each.order_id for each in (await say(f"Please return the lamp from {written}")).actions] == ["id-1"]


@pytest.mark.parametrize("number", ["EU-FR-10023", "SO/2026/10023", "XKBKNABJQ"])
async def test_a_number_that_is_not_theirs_opens_nothing(say, shop, number):
    await shop.add(lamp("10023"))
    turn = await say(f"Return the lamp from order {number}.")
    assert (turn.actions, f"can't find order {number}" in turn.reply) == ((), True)


async def test_a_model_may_name_an_order_by_its_number_but_not_a_stranger_s(start, shop, buyer):
    await shop.add(lamp("id-1", number="#1001"))
    support, asked = (
        await start(engine=(engine := Proposer())),
        {"order_id": "1001", "line_ids": ["L1"], "reason": "unwanted"},
    )
    assert executed(await engine.propose(support, "return", "start_return", "C-48213", **asked)) == []
    assert (await engine.propose(support, "return", "start_return", buyer, **asked)).actions[0].order_id == "id-1"
    assert (await shop.order("id-1")).lines[0].status == "return_open"


@pytest.mark.parametrize(
    ("written", "amount", "currency"),
    [
        ("US$10", 10, "USD"),
        ("10 US dollars", 10, "USD"),
        ("CA$10.50", "10.50", "CAD"),
        ("10 CAD", 10, "CAD"),
        ("₹500", 500, "INR"),
        ("Rs. 500", 500, "INR"),
        ("500 yen", 500, "JPY"),
        ("100 kr", 100, "SEK"),
        ("kr 100", 100, "NOK"),
        ("49,90 zł", "49.90", "PLN"),
        ("₺75", 75, "TRY"),
        ("HKD 1,250", 1250, "HKD"),
        ("KWD 1.250", "1.250", "KWD"),
        ("1.250 €", 1250, "EUR"),
    ],
)
async def test_a_supervisor_is_asked_for_the_sum_that_was_named(say, shop, written, amount, currency):
    await shop.add(an_order("70001", 3000, charges=1, customer_id="B", currency=currency))
    [blocked] = (await say(f"Refund {written} for order 70001.")).handoff.blocked_actions
    assert blocked.amount == Money.of(amount, currency)


async def test_a_sum_that_cannot_be_read_is_not_taken_for_the_whole_order(say, shop):
    await shop.add(an_order("70001", 3000, charges=1, customer_id="B"))
    assert (await say("Refund 10 smackers for order 70001.")).handoff.blocked_actions == ()


@pytest.mark.parametrize("number", [10003, 10012])
async def test_a_typed_number_outranks_another_order_s_id(say, shop, number):
    await shop.add(*(lamp(str(10001 + n), 20 - n, number=str(10002 + n)) for n in range(13)))
    turn = await say(f"Return the lamp from order {number}.")
    assert [each.order_id for each in turn.actions] == [str(number - 1)]
