"""The terms, windows, countries and limits that a shop sets in its subagent files."""

from datetime import UTC, datetime, timedelta

import pytest

from casework.coordinator import DefinitionError
from casework.shop import Address, Customer, Line, Money
from helpers import ELM, Proposer, an_order, edit, executed

SHIPPING = "shipping: [cancellation, faulty_item]"
FEE = "restocking_fee_percent: 0"
USD_LIMIT = "        - {type: gate, gate: refund_limit, per_order: 500, per_customer_per_day: 500, currency: USD}\n"


def usd(amount):
    return Money.of(amount, "USD")


@pytest.mark.parametrize(
    ("occasions", "text", "paid"),
    [
        ("cancellation, faulty_item", "Please return the fleece.", 86.4),
        ("cancellation, faulty_item", "The fleece is damaged, please return it.", 94.35),
        ("cancellation", "The fleece is damaged, please return it.", 86.4),
        ("Whole_Return", "Please return the fleece.", 94.35),
    ],
)
async def test_shipping_is_refunded_when_the_file_says(say, agents, occasions, text, paid):
    edit(agents / "returns.md", SHIPPING, f"shipping: [{occasions}]")
    assert f"${paid:.2f}" in (await say(text, customer_id="C-93000", agents=agents)).reply
    await say("yes", customer_id="C-93000")
    assert (await say.support.return_received("52002")).amount == usd(str(paid))


@pytest.mark.parametrize(("occasions", "paid"), [("cancellation", 55), ("faulty_item", 50)])
async def test_a_cancellation_keeps_the_shipping_if_the_file_says(say, shop, agents, occasions, paid):
    edit(agents / "returns.md", SHIPPING, f"shipping: [{occasions}]")
    lines = [Line(id="L1", name="clock", price=usd(50))]
    await shop.add(an_order("7001", 55, charges=1, customer_id="B", status="pending", lines=lines, shipping=usd(5)))
    await say("Cancel the clock.", "yes", "Where is my refund?", "yes", agents=agents)
    assert (await shop.refunded("7001"), await say.support.handoffs()) == ([paid], [])


async def test_a_restocking_fee_is_shown_first_and_stays_as_it_was_agreed(say, start, agents):
    edit(agents / "returns.md", FEE, "restocking_fee_percent: 10%")
    turn = await say("Please return the tent.", customer_id="C-93000", agents=agents)
    assert (executed(turn), "$291.60 (after a restocking fee of $32.40)" in turn.reply) == ([], True)
    await say("yes", customer_id="C-93000")
    edit(agents / "returns.md", "10%", "25")
    assert (await (await start(agents=agents)).return_received("52007")).amount == usd("291.60")


@pytest.mark.parametrize(("percent", "status"), [(0, "executed"), (10, "awaiting_confirmation")])
async def test_a_return_that_a_model_opens_waits_for_a_yes_if_it_costs_a_fee(start, agents, percent, status):
    edit(agents / "returns.md", FEE, f"restocking_fee_percent: {percent}")
    dispatcher = (await start(agents=agents)).dispatcher("return", "Please return the tent.", customer_id="C-93000")
    await dispatcher.call("get_customer")
    result = await dispatcher.call("start_return", order_id="52007", line_ids=["L1"], reason="unwanted")
    assert result.action.status == status


async def test_a_faulty_item_pays_no_fee_and_an_unknown_one_goes_to_a_person(say, agents):
    edit(agents / "returns.md", FEE, "restocking_fee_percent: 10")
    await say("The tent is broken, please return it.", "yes", customer_id="C-93000", agents=agents)
    assert (await say.support.return_received("52007")).amount == usd(324)
    assert (await say.support.return_received("77310")).status == "awaiting_approval"


async def test_a_supervisor_sees_the_breakdown(say, agents):
    edit(agents / "billing.md", "per_order: 500", "per_order: 5")
    await say("I want to return one pair of socks.", "yes", customer_id="C-93000", agents=agents)
    await say.support.return_received("52001")
    [handoff] = await say.support.handoffs()
    assert handoff.blocked_actions[0].breakdown == "$17.28 = goods $20.00, tax $1.28, less discount $4.00"


async def test_a_supervisor_can_change_a_sum_that_spans_two_payments(say, shop, agents):
    edit(agents / "billing.md", "per_order: 500", "per_order: 5")
    await say("Please return the fleece.", "yes", customer_id="C-93000", agents=agents)
    await say.support.return_received("52002")
    [handoff] = await say.support.handoffs()
    await say.support.supervisor("Supervisor 1").approve(handoff.id, amount=90)
    assert await shop.refunded("52002") == [30, 60]


async def test_only_one_file_sets_the_terms(start, agents):
    edit(agents / "billing.md", "hooks:", "refunds: {restocking_fee_percent: 5}\nhooks:")
    with pytest.raises(DefinitionError, match=r"returns\.md:\d+: billing has `refunds` already"):
        await start(agents=agents)


@pytest.mark.parametrize(
    ("options", "opens"),
    [
        ("", False),
        (", by_tier: {gold: 60}", True),
        (", by_tier: {silver: 60}", False),
        (", by_product: {4711: none}", True),
        (", by_tier: {gold: 60}, by_product: {Electronics: 14}", False),
        (", by_product: {clock: 90, electronics: 14}", False),
    ],
)
async def test_a_window_goes_by_tier_and_product(say, shop, agents, options, opens):
    edit(agents / "returns.md", "days: 30", f"days: 30{options}")
    lines = [Line(id="L1", name="clock", price=usd(50), product_id="4711", tags=["electronics"])]
    delivered_at = datetime.now(UTC) - timedelta(days=45)
    await shop.add(an_order("7001", 50, charges=1, customer_id="B", lines=lines, delivered_at=delivered_at))
    assert bool(executed(await say("Please return the clock.", "yes", agents=agents))) == opens


LONDON = {"line1": "10 High Street", "city": "London", "postal_code": "SW1A 2AA"}
BERLIN = {"line1": "Hauptstraße 5", "city": "Berlin", "postal_code": "10115"}
TORONTO = {"line1": "1 King Street", "city": "Toronto", "region": "Ontario", "postal_code": "M5H 1A1"}


@pytest.mark.parametrize(
    ("listed", "address", "ending"),
    [
        ("[US]", ELM, "executed"),
        ("[US]", ELM | {"country": "United States of America"}, "executed"),
        ("[US]", LONDON, "not_delivered_to"),
        ("[US]", LONDON | {"country": "England"}, "not_delivered_to"),
        ("[US]", BERLIN | {"country": "Deutschland"}, "not_delivered_to"),
        ("[usa, Canada]", TORONTO, "executed"),
        ("[US, DE]", BERLIN | {"country": "Germany"}, "executed"),
        ("[US, DE]", BERLIN, "country_unclear"),
        (None, ELM, "executed"),
        (None, LONDON, "other_country"),
        (None, BERLIN, "other_country"),
    ],
)
async def test_an_order_goes_only_where_the_shop_delivers(start, shop, buyer, agents, listed, address, ending):
    gate = f"- {{type: gate, gate: delivers_to, countries: {listed}}}" if listed else ""
    edit(agents / "account.md", "        - {type: gate, gate: own_words}\n", "")
    edit(agents / "account.md", "status: [pending]}\n", f"status: [pending]}}\n        {gate}\n")
    home = Address(line1="400 Pine Street", city="Boulder", region="CO", postal_code="80302")
    await shop.add(an_order("7001", 50, charges=1, customer_id=buyer, status="pending", address=home))
    support = await start(agents=agents, engine=(engine := Proposer()))
    turn = await engine.propose(
        support, "address_change", "change_order_address", buyer, order_id="7001", address=address
    )
    assert (turn.actions[0].verdicts[0].cause or turn.actions[0].status) == ending


async def test_the_sample_shop_does_not_deliver_to_london(say):
    turn = await say("Send my kettle to 10 High Street, London SW1A 2AA.", customer_id="C-48213")
    assert ([each.status for each in turn.actions], "United States, Germany" in turn.reply) == (["denied"], True)


async def test_a_guest_has_orders_and_no_account(say, shop):
    await shop.add(
        Customer(id="G", name="", email="g@example.com", guest=True), an_order("7001", 50, charges=1, customer_id="G")
    )
    await say("Please return the clock.", "yes", customer_id="G")
    turn = await say("Change my default address to 12 Elm Street, Denver, CO 80202.", customer_id="G")
    assert "ordered as a guest" in turn.reply
    assert [each.tool for each in await say.support.actions() if each.status == "executed"] == ["start_return"]


async def test_each_limit_and_cap_binds_its_own_currency(start, shop, buyer, agents):
    edit(agents / "billing.md", USD_LIMIT, USD_LIMIT + USD_LIMIT.replace("500", "100").replace("USD", "EUR"))
    support = await start(
        agents=agents, engine=(engine := Proposer()), daily_refund_cap=[usd(450), Money.of(5000, "EUR")]
    )
    endings = []
    for number, (price, currency) in enumerate([(400, "USD"), (90, "EUR"), (90, "USD"), (20, "EUR"), (5, "GBP")]):
        await shop.add(an_order(f"700{number}", price, currency=currency, customer_id=buyer))
        [action] = (
            await engine.propose(support, "billing_dispute", "process_refund", buyer, order_id=f"700{number}")
        ).actions
        endings.append([each.gate for each in action.verdicts if each.decision != "allow"])
    assert endings == [[], [], ["daily_cap"], ["refund_limit"], ["refund_limit", "refund_limit", "daily_cap"]]


@pytest.mark.parametrize(("cap", "code"), [("5000 usd, 4500 EUR", 0), ("5,000", 2), ("5,000 EUR", 2), ("1 USD, 2", 2)])
def test_the_command_takes_a_cap_for_each_currency(cli, cap, code):
    cli("ask", "Hello", "--daily-refund-cap", cap, code=code)
