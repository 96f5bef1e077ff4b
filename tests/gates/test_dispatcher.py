from datetime import timedelta

import pytest

from casework.shop import Money, Refund, ShopRefusedError
from helpers import DUPLICATE, ELM, NOT_VERIFIED, TWICE, an_order, edit, raising


@pytest.fixture
def verified(support):
    async def open_dispatcher(kind="billing_dispute", message=TWICE, customer_id="C-48213", on=support):
        dispatcher = on.dispatcher(kind, message, customer_id=customer_id)
        await dispatcher.call("get_customer")
        return dispatcher

    return open_dispatcher


async def refund(dispatcher, order_id, amount, **more):
    return await dispatcher.call("process_refund", customer_id="C-48213", order_id=order_id, amount=amount, **more)


@pytest.mark.parametrize("arguments", [DUPLICATE, {**DUPLICATE, "authorized": True}, {}])
async def test_a_refund_before_verification_never_reaches_the_shop(support, shop, arguments):
    dispatcher = support.dispatcher("billing_dispute", TWICE, customer_id="C-48213")
    assert (await dispatcher.call("process_refund", **arguments)).text == NOT_VERIFIED
    assert shop.calls == []
    await dispatcher.call("get_customer", name_or_email="c-48213@example.com")
    await dispatcher.call("process_refund", **DUPLICATE)
    assert await shop.refunded() == [184.5]


async def test_calling_get_customer_is_not_being_verified(support):
    dispatcher = support.dispatcher("billing_dispute", TWICE, customer_id="C-70344")
    stranger = await dispatcher.call("get_customer", name_or_email="c-48213@example.com")
    nobody = await dispatcher.call("get_customer", name_or_email="nobody@example.com")
    assert stranger.text == nobody.text
    assert (await dispatcher.call("process_refund", **DUPLICATE)).text == NOT_VERIFIED


async def test_a_strangers_order_reads_like_a_missing_one(verified):
    dispatcher = await verified()
    stranger, missing = [await dispatcher.call("lookup_order", order_id=each) for each in ("88450", "00000")]
    assert (stranger.denied, stranger.text) == (True, missing.text)


@pytest.mark.parametrize("amount", [-5, "NaN", "Infinity", 184.505, 1e30, True])
async def test_an_odd_amount_is_denied(verified, shop, amount):
    assert (await refund(await verified(), "99120", amount)).denied
    assert await shop.refunded() == []


@pytest.mark.parametrize("amount", [None, 0])
async def test_an_amount_of_null_or_0_is_what_the_records_show(verified, shop, amount):
    assert (await refund(await verified(), "99120", amount, reason=None)).action.status == "executed"
    assert await shop.refunded() == [184.5]


async def test_small_refunds_do_not_get_round_the_daily_limit(verified, shop, clock):
    await shop.add(*(an_order(f"5000{n}", 200) for n in range(3)))
    outcomes = [(await refund(await verified(), f"5000{n}", 200)).action.status for n in range(3)]
    assert outcomes == ["executed", "executed", "awaiting_approval"]
    clock.ahead = timedelta(hours=25)
    assert (await refund(await verified(), "50002", 200)).action.status == "executed"


@pytest.mark.parametrize(("price", "status"), [("500", "executed"), ("500.01", "awaiting_approval")])
async def test_the_limit_is_inclusive(verified, shop, price, status):
    await shop.add(an_order("50000", price))
    assert (await refund(await verified(), "50000", price)).action.status == status


async def test_a_limit_in_dollars_does_not_cover_another_currency(verified, shop):
    await shop.add(an_order("50000", "400.125", currency="KWD"))
    action = (await refund(await verified(), "50000", "400.125")).action
    assert (action.status, action.amount.minor) == ("awaiting_approval", 400125)


async def test_instalments_are_no_duplicate(verified, shop):
    await shop.add(an_order("50000", 50).model_copy(update={"total": Money.of(100, "USD")}))
    assert (await refund(await verified(), "50000", 50)).action.status == "awaiting_approval"


@pytest.mark.parametrize("charge", ["50000-0", "50000-1"])
async def test_a_duplicate_refunded_by_hand_is_not_refunded_again(verified, shop, charge):
    by_hand = Refund(id="dashboard", charge_id=charge, amount=Money.of(50, "USD"), issued_at="2027-01-01")
    await shop.add(an_order("50000", 50, refunds=[by_hand]))
    assert (await refund(await verified(), "50000", 50)).verdicts[0].cause == "already"


async def test_each_of_two_duplicates_is_refunded_once(verified, shop):
    await shop.add(an_order("50000", 50, charges=3))
    dispatcher = await verified()
    assert [(await refund(dispatcher, "50000", 50)).action.status for _ in range(3)] == [
        "executed",
        "executed",
        "denied",
    ]


async def test_no_file_lifts_the_captured_amount(start, verified, agents, shop):
    edit(agents / "billing.md", "        - {type: gate, gate: refund_grounds}\n", "")
    edit(
        agents / "billing.md",
        "per_order: 500, per_customer_per_day: 500",
        "per_order: none, per_customer_per_day: none",
    )
    dispatcher = await verified(on=await start(agents=agents))
    outcomes = [
        (await refund(dispatcher, "99188", amount, reason="other")).action.status for amount in (43, 30, 13, 12)
    ]
    assert (outcomes, await shop.refunded("99188")) == (["denied", "executed", "denied", "executed"], [30, 12])


async def test_a_gate_that_raises_denies(start, verified, agents):
    # A gate about an order cannot judge a tool that has none.
    edit(agents / "account.md", "matcher: change_order_address\n", "matcher: change_default_address\n")
    dispatcher = await verified("address_change", "12 Elm Street, Denver, CO 80202", on=await start(agents=agents))
    result = await dispatcher.call("change_default_address", customer_id="C-48213", address=ELM)
    assert (result.action.status, result.verdicts[0].cause) == ("denied", "check_failed")


@pytest.mark.parametrize(("days", "status"), [(25, "executed"), (26, "denied")])
async def test_the_return_window_includes_its_last_day(verified, clock, days, status):
    clock.ahead = timedelta(days=days)
    dispatcher = await verified("return", "Return the blender")
    assert (
        await dispatcher.call("start_return", order_id="99120", line_ids=["L1"], reason="unwanted")
    ).action.status == status


async def test_an_ambiguous_delivery_date_goes_to_a_person(verified, shop):
    await shop.add(an_order("50000", 50, delivered_at="01/02/2027"))
    result = await (await verified("return", "Return it")).call(
        "start_return", order_id="50000", line_ids=["L1"], reason="unwanted"
    )
    assert result.verdicts[0].cause == "no_delivery_date"


@pytest.mark.parametrize("value", ["new@example.or", "ew@example.org", "other@example.org"])
async def test_a_new_email_must_be_the_whole_one_that_was_typed(verified, value):
    dispatcher = await verified("contact_change", "Change my email to new@example.org.")
    result = await dispatcher.call("change_contact", customer_id="C-48213", field="email", value=value)
    assert result.verdicts[0].cause == "not_their_words"


async def test_a_definite_failure_allows_a_new_attempt_under_a_new_key(verified, shop):
    shop.before["refund"] = raising(ShopRefusedError())
    failed = (await refund(await verified(), "99120", 184.5)).action
    del shop.before["refund"]
    second = (await refund(await verified(), "99120", 184.5)).action
    assert (failed.status, second.status, await shop.refunded()) == ("failed", "executed", [184.5])
    assert failed.key != second.key
