import asyncio
from datetime import timedelta
from functools import partial

import anyio
import pytest

from casework.coordinator import InputError
from casework.coordinator.turn import run
from casework.shop import ShopRefusedError
from casework.subagents.engines import ClaudeEngine, OfflineEngine
from helpers import (
    DUPLICATE,
    THREE,
    TO_ELM,
    TO_LAKE,
    TWICE,
    Crash,
    Decisive,
    at_once,
    billing_script,
    choice,
    executed,
    on_both_databases,
    raising,
    statuses,
)

pytestmark = on_both_databases

ME = {"customer_id": "C-48213", "conversation_id": "c"}


@pytest.fixture
def start(start, agents):
    """Each request is carried out in its own turn, so that there is a write to cut off."""
    return partial(start, engine=Decisive(), agents=at_once(agents))


@pytest.fixture
async def offline(start):
    return await start(engine=OfflineEngine())


@pytest.fixture
def later(support, shop, clock):
    async def pass_time(**duration):
        shop.before.pop("refund", None)
        shop.after.clear()
        clock.ahead += timedelta(**duration or {"minutes": 1})
        await support.catch_up()
        return [action.status for action in await support.actions() if action.status != "denied"]

    return pass_time


async def crash(support, shop, when, method, text, **ids):
    getattr(shop, when)[method] = raising(Crash())
    with pytest.raises((Crash, BaseExceptionGroup)):
        await support.handle(text, **ME | ids)
    getattr(shop, when).clear()


async def test_a_model_that_retries_after_a_lost_answer_pays_once(start, model, shop):
    shop.after["refund"] = raising(TimeoutError())
    model.play(billing_script({"process_refund": [DUPLICATE, DUPLICATE]}))
    turn = await (await start(engine=ClaudeEngine(model.client))).handle(TWICE, **ME)
    assert ([action.status for action in turn.actions], shop.calls.count("refund")) == (["unknown", "denied"], 1)


@pytest.mark.parametrize(("when", "sent"), [("after", 1), ("before", 2)])
async def test_a_lost_answer_is_settled_by_asking_before_sending_again(support, shop, later, when, sent):
    getattr(shop, when)["refund"] = raising(ConnectionError())
    [first] = (await support.handle(TWICE, **ME)).actions
    assert await later(seconds=5) == ["unknown"]
    assert await later() == ["executed"]
    assert (await shop.refunded(), shop.calls.count("refund"), (await support.actions())[0].key) == (
        [184.5],
        sent,
        first.key,
    )
    assert ("I've refunded" in (await support.updates("c"))[0].text, await support.handoffs()) == (True, [])


async def test_a_write_that_never_arrived_is_not_sent_hours_late(support, shop, later):
    shop.before["refund"] = raising(ConnectionError())
    await support.handle(TWICE, **ME)
    assert (await later(hours=2), await shop.refunded(), len(await support.handoffs())) == (["failed"], [], 1)


@pytest.mark.parametrize(("reference", "status"), [("re_1", "executed"), (None, "failed")])
async def test_what_cannot_be_settled_stays_with_a_person(support, shop, later, reference, status):
    shop.before |= {"refund": raising(ConnectionError()), "find_write": raising(ConnectionError())}
    handoff = (await support.handle(TWICE, **ME)).handoff
    assert (await later(days=4), shop.calls.count("refund"), await support.due()) == (["unknown"], 1, [])
    with pytest.raises(InputError, match="settle that first"):
        await support.erase_customer("C-48213")
    settled = await support.supervisor("supervisor").settle(handoff.id, reference=reference)
    assert (settled.status, settled.settled_by) == (status, "supervisor")


async def test_a_lost_address_change_is_not_sent_over_a_newer_one(support, shop, later):
    shop.before["change_order_address"] = raising(ConnectionError())
    await support.handle(TO_ELM, **ME)
    shop.before.clear()
    await support.handle(TO_LAKE, **ME)
    assert sorted(each.status for each in await support.actions()) == ["executed", "unknown"]
    await later()
    assert (await shop.order("99188")).address.city == "Austin"


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("method", ["change_order_address", "refund", "start_return"])
async def test_a_turn_cut_off_by_a_crash_is_finished_after_the_restart(support, shop, later, when, method):
    await crash(support, shop, when, method, THREE)
    assert (await later(), await shop.refunded(), await support.handoffs()) == (["executed"] * 3, [184.5], [])
    told = " ".join(update.text for update in await support.updates("c"))
    assert [words in told for words in ("opened a return", "refunded the extra", "will now go to")] == [True] * 3


@pytest.mark.parametrize("picked", [False, True])
@pytest.mark.parametrize(
    ("when", "method"),
    [("before", "orders"), ("before", "change_order_address"), ("after", "refund"), ("after", "start_return")],
)
async def test_a_yes_cut_off_by_a_crash_is_finished_after_the_restart(
    support, offline, shop, later, when, method, picked
):
    asked = await offline.handle(THREE, **ME)
    answer = {"text": None, "choice": choice(asked, "Yes")} if picked else {"text": "yes"}
    await crash(offline, shop, when, method, **answer)
    assert (await later(), await shop.refunded(), await support.handoffs()) == (["executed"] * 3, [184.5], [])
    told = " ".join(update.text for update in await support.updates("c"))
    assert [told.count(words) for words in ("opened a return", "refunded the extra", "will now go to")] == [1] * 3


async def test_a_cut_off_choice_of_a_part_is_finished_for_that_part_alone(offline, shop, later):
    asked = await offline.handle(THREE, **ME)
    await crash(offline, shop, "before", "orders", None, choice=choice(asked, "duplicate"))
    assert (sorted(await later()), await shop.refunded()) == (["awaiting_confirmation"] * 2 + ["executed"], [184.5])


async def test_a_cut_off_choice_that_no_longer_applied_agrees_to_nothing(offline, shop, later, monkeypatch):
    def die(*_):
        raise Crash

    earlier = await offline.handle(TWICE, **ME)
    for text in "no", "Please cancel order 99188.":
        await offline.handle(text, **ME)
    with monkeypatch.context() as patch:
        patch.setattr(run, "store_reply", die)
        with pytest.raises(Crash):
            await offline.handle(choice=choice(earlier, "Yes"), **ME)
    assert (await later(), await offline.handoffs()) == (["awaiting_confirmation"], [])
    assert "no longer applies" in (await offline.updates("c"))[0].text


async def test_a_cut_off_yes_is_told_when_the_host_retries_it(support, offline, shop):
    await offline.handle("Can I return the blender?", **ME)
    await crash(support, shop, "after", "start_return", "yes", message_id="m")
    turn = await support.handle("yes", message_id="m", **ME)
    assert ("can't say yet" in turn.reply, shop.calls.count("start_return")) == (True, 1)


async def test_a_cut_off_message_is_handed_off_rather_than_run_over_a_later_one(support, shop, later):
    await crash(support, shop, "before", "orders", TO_ELM)
    await support.handle(TO_LAKE, **ME)
    await later()
    [handoff] = await support.handoffs()
    assert ((await shop.order("99188")).address.city, "12 Elm Street" in handoff.conversation_summary) == (
        "Austin",
        True,
    )


async def test_cancelling_a_turn_lets_its_write_finish(support, shop, later):
    entered = anyio.Event()

    async def slowly():
        entered.set()
        await anyio.sleep(0.2)

    shop.before["refund"] = slowly
    turn = asyncio.ensure_future(support.handle(TWICE, **ME))
    await entered.wait()
    turn.cancel()
    with pytest.raises(asyncio.CancelledError):
        await turn
    assert [action.status for action in await support.actions()] == ["executed"]
    await later()
    assert ("I've refunded" in (await support.updates("c"))[0].text, await shop.refunded()) == (True, [184.5])


async def test_a_process_that_stalls_past_its_hold_writes_nothing_more(start, support, shop, clock):
    stalled, go_on = anyio.Event(), anyio.Event()

    class Stalling(Decisive):
        async def work(self, assignment, meter):
            stalled.set()
            await go_on.wait()
            await super().work(assignment, meter)

    first = asyncio.ensure_future((await start(engine=Stalling())).handle(TO_ELM, **ME))
    await stalled.wait()
    clock.ahead = timedelta(minutes=1)
    await support.handle(TO_LAKE, **ME)
    go_on.set()
    with pytest.raises(Exception, match="held too long"):
        await first
    assert (await shop.order("99188")).address.city == "Austin"


async def test_a_burst_is_handled_in_order_and_a_repeated_delivery_once(start, support, shop):
    texts = {
        "m1": TO_ELM,
        "m2": TO_LAKE,
    }
    deliveries = [(support, "m1"), (await start(), "m1"), (support, "m2"), (support, "m1")]
    turns = await asyncio.gather(*(desk.handle(texts[each], message_id=each, **ME) for desk, each in deliveries))
    assert (turns[0] == turns[1] == turns[3], shop.calls.count("change_order_address")) == (True, 2)
    assert (await shop.order("99188")).address.city == "Austin"


async def test_one_subagent_that_breaks_leaves_three_stated_outcomes(start):
    class Breaking(Decisive):
        async def work(self, assignment, meter):
            assert assignment.subagent.name != "returns"
            await super().work(assignment, meter)

    turn = await (await start(engine=Breaking())).handle(THREE, **ME)
    assert statuses(turn) == {"return": "handed_off", "billing_dispute": "resolved", "address_change": "resolved"}
    assert (executed(turn), "I want to return it" in turn.reply) == (["change_order_address", "process_refund"], True)
    assert (len(turn.handoff.actions_taken), len(turn.handoff.open_items), turn.handoff.customer_id) == (
        2,
        1,
        "C-48213",
    )


async def test_mail_that_fails_is_sent_later(support, offline, shop, later):
    handoff = (await offline.handle("I was charged twice", customer_id="C-61002")).handoff
    await support.supervisor("supervisor").approve(handoff.id)
    shop.before["send_mail"] = raising(ConnectionError())
    await later()
    shop.before.clear()
    for _ in range(3):
        await later()
    assert (len(shop.outbox), await support.due()) == (1, [])


async def test_a_question_nobody_answers_lapses(offline, later):
    await offline.handle("Cancel my kettle", **ME)
    assert (await later(hours=23), await later(hours=2)) == (["awaiting_confirmation"], [])


async def test_live_mode_does_not_finish_a_shadow_turn(start, shop, later):
    await crash(await start(mode="shadow"), shop, "before", "orders", TWICE)
    assert (await later(), shop.outbox) == ([], [])


async def test_shadow_mode_leaves_a_live_turn_to_be_finished(start, support, shop, later):
    await crash(support, shop, "after", "refund", TWICE, message_id="m")
    await (await start(mode="shadow")).handle(TWICE, message_id="m", **ME)
    assert (await later(), "I've refunded" in " ".join(x.text for x in await support.updates("c"))) == (
        ["executed"],
        True,
    )


async def test_nothing_is_resent_while_a_person_has_the_conversation(support, shop, later):
    shop.before["refund"] = raising(ConnectionError())
    await support.handle(TWICE, **ME)
    await support.supervisor("supervisor").take_over("c")
    assert (await later(), await shop.refunded()) == (["unknown"], [])


async def test_a_refused_lookup_does_not_make_a_paid_refund_payable_again(support, shop, later):
    shop.after["refund"] = raising(ConnectionError())
    shop.before["find_write"] = raising(ShopRefusedError())
    await support.handle(TWICE, **ME)
    assert (await later(), await shop.refunded()) == (["unknown"], [184.5])


async def test_an_outcome_is_stored_before_the_next_write_and_without_waiting_for_a_slow_turn(support, shop):
    seen = []

    async def look():
        seen.append([each.status for each in await support.actions()])

    async def slow_mail():
        with anyio.fail_after(5):
            while {each.status for each in await support.actions()} != {"executed"}:  # noqa: ASYNC110
                await anyio.sleep(0.01)
        await look()

    shop.before = {"refund": look, "send_mail": slow_mail}
    await support.handle(THREE, customer_id="C-48213")
    assert seen == [["executed", "pending"], ["executed"] * 3]
