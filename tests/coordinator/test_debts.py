"""Money that is owed stays in the queue until it is paid, or a named person writes it off."""

import asyncio
from datetime import timedelta

import pytest

from casework.coordinator import InputError
from casework.coordinator.turn import run
from casework.gates import Call
from casework.shop import ShopRefusedError
from casework.shop.sample import SampleShop
from casework.subagents.reading import Part, Split
from helpers import DUPLICATE, Crash, Proposer, an_order, on_both_databases, raising, statuses

LAPTOP = {"customer_id": "C-61002", "order_id": "88450"}


@pytest.fixture
def engine():
    return Proposer()


@pytest.fixture
async def support(start, engine):
    return await start(engine=engine)


@pytest.fixture
def boss(support):
    return support.supervisor("Supervisor 1")


@pytest.fixture
def ask(support, engine):
    async def ask(chat, *refunds):
        engine.kind, engine.calls = "billing_dispute", [Call("process_refund", each) for each in refunds]
        return await support.handle("I was charged twice.", conversation_id=chat, customer_id=refunds[0]["customer_id"])

    return ask


async def ask_for_part(support, chat, refund, amount):
    toolbox = support.toolbox("billing", customer_id=refund["customer_id"], conversation_id=chat)
    toolbox.add_message(f"Please refund ${amount} of the double charge.")
    await toolbox.call("process_refund", **refund | {"amount": amount})
    return toolbox


async def queue(support):
    return [float(handoff.refund_amount.decimal) for handoff in await support.handoffs()]


def refuse_once(shop):
    async def refuse():
        del shop.before["refund"]
        raise ShopRefusedError

    shop.before["refund"] = refuse


@pytest.mark.parametrize("chat", ["c", "another"])
@pytest.mark.parametrize(("answer", "left"), [("confirm", 520), ("decline", 920), ("silence", 920)])
async def test_a_request_for_less_leaves_the_remainder(support, ask, boss, shop, clock, chat, answer, left):
    await ask("c", LAPTOP)
    toolbox = await ask_for_part(support, chat, LAPTOP, 400)
    [question] = await toolbox.questions()
    assert await queue(support) == [920]
    if answer != "silence":
        await getattr(toolbox, answer)(question.id)
    assert left in await queue(support)
    clock.ahead = timedelta(hours=25)
    await support.catch_up()
    assert await queue(support) == [left]
    assert not any("already been refunded" in update.text for update in await support.updates("c"))
    [handoff] = await support.handoffs()
    await boss.approve(handoff.id, action_id=handoff.blocked_actions[0].id)
    assert (sum(await shop.refunded("88450")), await queue(support)) == (920, [])


async def test_rejecting_a_request_for_less_leaves_the_whole(support, ask, boss):
    await ask("c", LAPTOP)
    await ask_for_part(support, "c", LAPTOP, 600)
    [handoff] = await support.handoffs()
    assert await queue(support) == [920]
    await boss.reject(handoff.id, action_id=handoff.blocked_actions[-1].id)
    assert await queue(support) == [920]


async def test_a_part_does_not_make_good_a_refund_that_the_shop_refused(support, ask, shop, clock):
    refuse_once(shop)
    await ask("c", DUPLICATE)
    assert await queue(support) == [184.5]
    toolbox = await ask_for_part(support, "another", DUPLICATE, 50)
    await toolbox.confirm((await toolbox.questions())[0].id)
    clock.ahead = timedelta(minutes=2)
    await support.catch_up()
    assert await queue(support) == [134.5]
    with pytest.raises(InputError):
        await support.erase_customer("C-48213")


async def test_paying_for_one_unit_leaves_a_request_for_two(support, ask, boss, shop):
    line = an_order("1", 600).lines[0]
    await shop.add(an_order("1", 1200, charges=1, lines=[line, line.model_copy(update={"id": "L2"})]))
    await SampleShop.start_return(shop, "1", ["L1", "L2"], "unwanted", key="by staff")
    first = await support.return_received("1", ["L1"])
    await shop.receive_return("1", ["L2"])
    await ask("c", {"customer_id": "C-48213", "order_id": "1"})
    await boss.approve((await support.handoffs())[0].id, action_id=first.id)
    await support.catch_up()
    assert (await shop.refunded("1"), [each.conversation_id for each in await support.handoffs()]) == ([600], ["c"])


@pytest.mark.parametrize(("approved", "left"), [(None, 920), (92, 828)])
async def test_a_debt_is_not_taken_back(support, ask, engine, boss, approved, left):
    handoff = (await ask("c", LAPTOP)).handoff
    if approved:
        await boss.approve(handoff.id, amount=approved)

    async def split(reading, meter):
        return Split([Part("other", [1], "withdraw")])

    engine.split = split
    turn = await support.handle("Never mind.", conversation_id="c", customer_id="C-61002")
    assert (f"you're owed ${left}.00" in turn.reply, await queue(support)) == (True, [left])
    assert "taken the request back" in turn.handoff.root_cause
    await boss.reject(handoff.id)
    assert await queue(support) == []


@pytest.mark.parametrize("how", ["reject", "close"])
async def test_a_rest_that_is_asked_for_again_says_who_wrote_it_off(support, ask, boss, how):
    if how == "reject":
        await boss.approve((await ask("c", LAPTOP)).handoff.id, amount=92)
    else:
        toolbox = await ask_for_part(support, "c", LAPTOP, 92)
        await toolbox.confirm((await toolbox.questions())[0].id)
    await getattr(boss, how)((await support.handoffs())[0].id)
    assert "Supervisor 1 wrote" in (await ask("another", LAPTOP)).handoff.root_cause


async def test_a_refund_that_is_refused_and_then_paid_in_one_turn_needs_nobody(support, ask, shop):
    refuse_once(shop)
    turn = await ask("c", DUPLICATE, DUPLICATE)
    assert (statuses(turn), turn.handoff, await shop.refunded()) == ({"billing_dispute": "resolved"}, None, [184.5])
    assert await support.handoffs(closed=True) == []


async def test_a_cut_off_refusal_is_not_told_once_another_chat_has_paid(support, ask, shop, clock, monkeypatch):
    def die(*_):
        raise Crash

    shop.before["refund"] = raising(ShopRefusedError)
    with monkeypatch.context() as patch:
        patch.setattr(run, "store_reply", die)
        with pytest.raises(Crash):
            await ask("c", DUPLICATE)
    shop.before.clear()
    await ask("another", DUPLICATE)
    clock.ahead = timedelta(minutes=2)
    await support.catch_up()
    told = " ".join(update.text for update in await support.updates("c"))
    assert ("already been refunded" in told, "didn't go through" in told, await queue(support)) == (True, False, [])


@on_both_databases
async def test_a_handoff_that_is_paid_while_its_conversation_is_held_leaves_the_queue(support, ask, boss, shop):
    await ask("c", LAPTOP)
    other = (await ask("another", LAPTOP)).handoff
    holding, paid = asyncio.Event(), asyncio.Event()

    async def wait():
        del shop.before["customer"]
        holding.set()
        await paid.wait()

    shop.before["customer"] = wait
    toolbox = support.toolbox("billing", customer_id="C-61002", conversation_id="c")
    checking = asyncio.create_task(toolbox.check(Call("get_customer", {})))
    await holding.wait()
    await boss.approve(other.id)
    paid.set()
    await checking
    await support.catch_up()
    assert await queue(support) == []
