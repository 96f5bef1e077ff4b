"""A refund over two payments: $30 to a gift card, and $56.40 to a card."""

import asyncio
from datetime import timedelta
from functools import partial

import anyio
import pytest

from casework.shop import Charge, Line, Money, PaymentMethod, Refund, ShopRefusedError
from helpers import VISA, Crash, agreed, an_order, on_both_databases


@pytest.fixture
async def opened(support):
    await agreed(support, "Please return the fleece.", conversation_id="c", customer_id="C-93000")


def on_call(number, error):
    """Raises on that call alone."""
    calls = iter(range(1, 100))

    async def hook():
        if next(calls) == number:
            raise error

    return hook


async def refund_in(support):
    [refund] = [each for each in await support.actions("c") if each.tool == "process_refund" and each.key]
    return refund


@on_both_databases
@pytest.mark.parametrize("part", [1, 2])
@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("error", [TimeoutError, Crash])
@pytest.mark.usefixtures("opened")
async def test_each_part_is_paid_once_whatever_cuts_it_off(support, shop, clock, part, when, error):
    getattr(shop, when)["refund"] = on_call(part, error)
    try:
        await support.return_received("52002")
    except* Crash:
        pass
    for _ in range(2):
        clock.ahead += timedelta(minutes=2)
        await support.catch_up()
    # The shop would take a repeated key, so the calls show that casework did not lean on that.
    assert (sorted(await shop.refunded("52002")), shop.calls.count("refund")) == ([30, 56.4], 2 + (when == "before"))
    assert ((await refund_in(support)).status, await support.handoffs()) == ("executed", [])


@pytest.mark.parametrize(("part", "paid", "owed"), [(1, 56.4, "30"), (2, 30, "56.40")])
@pytest.mark.usefixtures("opened")
async def test_a_refused_part_stays_with_a_person(support, shop, part, paid, owed):
    shop.before["refund"] = on_call(part, ShopRefusedError)
    await support.return_received("52002")
    text = (await support.updates("c"))[-1].text
    assert (f"couldn't deliver your refund of ${owed}" in text, f"The other ${paid:.2f}" in text) == (True, True)
    await support.return_received("52002")
    await agreed(support, "Refund the fleece, please.", conversation_id="other", customer_id="C-93000")
    assert await shop.refunded("52002") == [paid]
    assert (await support.handoffs())[0].refund_amount == Money.of(owed, "USD")


@pytest.mark.usefixtures("opened")
async def test_a_part_that_never_arrives_is_owed_and_the_other_stands(support, shop, clock):
    async def down_after_the_first():
        if shop.calls.count("refund") > 1:
            raise ConnectionError

    shop.before["refund"] = down_after_the_first
    await support.return_received("52002")
    for minutes in 2, 90:
        clock.ahead += timedelta(minutes=minutes)
        await support.catch_up()
    refund = await refund_in(support)
    assert (refund.status, refund.unpaid, await shop.refunded("52002")) == ("executed", Money.of("56.40", "USD"), [30])
    assert "is owed $56.40" in (await support.handoffs())[0].recommended_action


@pytest.mark.usefixtures("opened")
async def test_saying_that_it_never_happened_leaves_the_part_that_did(support, shop):
    shop.before["refund"] = on_call(2, TimeoutError)
    await support.return_received("52002")
    [handoff] = await support.handoffs()
    refund = await support.supervisor("Supervisor 1").settle(handoff.id, reference=None)
    assert refund.parts[1].key in handoff.root_cause
    assert (refund.status, refund.unpaid) == ("executed", Money.of("56.40", "USD"))


@pytest.fixture
async def one_mug_paid_in_part(say, shop):
    """Of three at $50, paid with $30 of gift card. The gift card's part is refused."""
    usd, gift_card = partial(Money.of, currency="USD"), PaymentMethod(id="gift", label="gift card", kind="gift_card")
    charges = [
        Charge(id=x.id, amount=usd(n), method=x, captured_at="2027-01-01") for x, n in ((gift_card, 30), (VISA, 120))
    ]
    order = an_order("7001", 150, customer_id="B", lines=[Line(id="L1", name="mug", price=usd(50), quantity=3)])
    await shop.add(order.model_copy(update={"charges": tuple(charges)}))
    shop.before["refund"] = on_call(1, ShopRefusedError)
    await say("I want to return one mug.", "yes")
    await say.support.return_received("7001")


@pytest.mark.usefixtures("one_mug_paid_in_part")
async def test_a_later_refund_does_not_make_a_refused_part_good(say, shop):
    await say("Please return two mugs.", "yes")
    await say.support.return_received("7001")
    await say.support.catch_up()
    assert sum(await shop.refunded("7001")) == 120
    assert [each.refund_amount.decimal for each in await say.support.handoffs()] == [30]


@pytest.mark.usefixtures("one_mug_paid_in_part")
async def test_a_part_that_is_paid_by_hand_does_not_settle_the_next_unit(say, shop):
    by_hand = Refund(
        id="by-hand",
        charge_id="gift",
        amount=Money.of(30, "USD"),
        issued_at="2027-01-02",
        reason="return",
        lines={"L1": 1},
    )
    stored = shop.order

    async def order(order_id):
        found = await stored(order_id)
        return found.model_copy(update={"refunds": (*found.refunds, by_hand)})

    await say("I want to return one mug.", "yes")
    shop.order = order
    assert (await say.support.return_received("7001")).status == "awaiting_approval"


async def test_a_report_that_is_sent_twice_at_once_refunds_one_unit(say, shop):
    await say("I want to return two pairs of socks.", "yes", customer_id="C-93000")
    shop.after["order"] = partial(anyio.sleep, 0.02)
    await asyncio.gather(*(say.support.return_received("52001", ["L1"]) for _ in range(2)), return_exceptions=True)
    assert await shop.refunded("52001") == [17.28]


@pytest.mark.usefixtures("opened")
async def test_a_refused_part_stays_owed_when_the_other_is_paid_late(support, shop, clock):
    pay = shop.refund

    async def refund(order_id, charge_id, amount, **keywords):
        if amount.decimal == 30:
            raise ShopRefusedError
        return (await pay(order_id, charge_id, amount, **keywords)).model_copy(update={"pending": True})

    shop.refund = refund
    await support.return_received("52002")
    clock.ahead += timedelta(days=1)
    await support.catch_up()
    assert [each.refund_amount for each in await support.handoffs()] == [Money.of(30, "USD")]
