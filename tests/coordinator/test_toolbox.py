"""casework's tools inside a host's own agent."""

import json
from dataclasses import replace
from datetime import timedelta

import anyio
import pytest
from anthropic.lib.tools import ToolError
from claude_agent_sdk import ClaudeAgentOptions, query

from casework.coordinator import InputError
from casework.coordinator.conversation import conversation
from casework.gates import Call
from casework.shop import Money
from casework.shop.sample import SampleShop
from helpers import DUPLICATE, ELM, Proposer, at_once, raising, set_hooks

LAPTOP = {"customer_id": "C-61002", "order_id": "88450"}
CANCEL = {"order_id": "99188"}
PAYPAL = {"order_id": "99188", "method_id": "paypal"}


def toolbox_of(support, subagent, customer_id="C-48213"):
    return support.toolbox(subagent, customer_id=customer_id, conversation_id="c")


async def test_a_refund_is_paid_once_and_the_model_gets_the_words_for_it(support, shop):
    first, again = [await toolbox_of(support, "billing").call("process_refund", **DUPLICATE) for _ in range(2)]
    assert "Tell the customer: You were charged twice" in first.text
    assert (again.is_error, "already been refunded" in again.reply, await shop.refunded()) == (True, True, [184.5])


async def test_a_guest_reads_and_changes_nothing_but_can_reach_a_person(support, shop):
    await toolbox_of(support, "billing", "C-61002").call("process_refund", **LAPTOP)
    guest = toolbox_of(support, "billing", None)
    results = [await guest.call("process_refund", **LAPTOP), await guest.call("lookup_order")]
    assert ([each.verdict.cause for each in results], await guest.questions()) == (["not_verified"] * 2, [])
    about = dict.fromkeys(("conversation_summary", "root_cause", "recommended_action"), "They cannot sign in.")
    escalated = await guest.call("escalate_to_human", customer_id=None, refund_amount=None, **about)
    [handoff] = await support.handoffs()
    assert (handoff.id in escalated.reply, "920" in escalated.text) == (True, False)
    assert "NOT VERIFIED" in handoff.conversation_summary


async def test_only_the_host_can_say_yes(support, shop):
    toolbox = toolbox_of(support, "returns")
    for _ in range(2):
        asked = await toolbox.call("cancel_order", **CANCEL, confirmed=True, consent="yes")
    assert (await toolbox.call("confirm", action_id=asked.action.id)).verdict.cause == "unknown_tool"
    [question] = await toolbox_of(support, "returns").questions()
    assert (question.action_id, "refund $42.00" in question.text) == (asked.action.id, True)
    assert (await toolbox.confirm(question.id)).action.status == "executed"
    with pytest.raises(InputError, match="not waiting"):
        await toolbox.confirm(question.id)
    assert await shop.refunded("99188") == [42]


@pytest.mark.parametrize("what", ["declined", "lapsed", "another customer's", "a guest's"])
async def test_a_question_that_does_not_stand_takes_no_yes(support, shop, clock, what):
    toolbox = toolbox_of(support, "returns")
    await toolbox.call("cancel_order", **CANCEL)
    [question] = await toolbox.questions()
    if what == "declined":
        await toolbox.decline(question.id)
    clock.ahead = timedelta(hours=25 * (what == "lapsed"))
    sender = {"another customer's": "C-50771", "a guest's": None}.get(what, "C-48213")
    with pytest.raises(InputError):
        await toolbox_of(support, "returns", sender).confirm(question.id)
    assert (await shop.order("99188")).status == "pending"


async def test_a_repeated_yes_does_not_agree_to_another_sum(support, shop):
    toolbox = toolbox_of(support, "returns")
    await toolbox.call("cancel_order", **CANCEL)
    [shown], [charge] = await toolbox.questions(), (await shop.order("99188")).charges
    await SampleShop.refund(shop, "99188", charge.id, Money.of(2, "USD"), key="by staff")
    assert (await toolbox.confirm(shown.id)).action.status == "awaiting_confirmation"
    for stale in shown.id, shown.action_id:
        with pytest.raises(InputError, match="not waiting"):
            await toolbox.confirm(stale)
    [changed] = await toolbox.questions()
    assert ("$40.00" in changed.text, (await toolbox.confirm(changed.id)).action.status) == (True, "executed")


async def test_a_typed_yes_and_a_toolbox_each_answer_only_their_own_questions(start, shop):
    support, ids = await start(engine=(engine := Proposer())), {"conversation_id": "c", "customer_id": "C-48213"}
    engine.kind, engine.calls = "payment_method", [Call("change_payment_method", PAYPAL)]
    await support.handle("Pay with PayPal.", **ids)
    await toolbox_of(support, "returns").call("cancel_order", **CANCEL)
    assert await toolbox_of(support, "billing").questions() == []
    # This one may be meant for the host's agent, which has spoken since, so the question is put again.
    assert (await support.handle("yes", **ids)).actions == ()
    turn = await support.handle("yes", **ids)
    assert [(each.tool, each.status) for each in turn.actions] == [("change_payment_method", "executed")]
    assert ((await shop.order("99188")).status, len(await toolbox_of(support, "returns").questions())) == ("pending", 1)


@pytest.mark.parametrize("trouble", ["customer", "order", "a slow shop", "taken over"])
async def test_a_yes_or_a_write_that_cannot_go_ahead_is_handed_off(start, support, shop, trouble):
    await toolbox_of(support, "billing").call("change_payment_method", **PAYPAL)
    toolbox = toolbox_of(await start(deadline=0.3) if trouble == "a slow shop" else support, "billing")
    [question] = await toolbox.questions()
    if trouble == "taken over":
        await support.supervisor("Supervisor 1").take_over("c")
    elif trouble == "a slow shop":
        shop.before["customer"] = anyio.sleep_forever
    else:
        shop.before["orders"] = shop.before[trouble] = raising(ConnectionError)
    results = [await toolbox.confirm(question.id), await toolbox.call("process_refund", **DUPLICATE)]
    [handoff] = await support.handoffs()
    assert [(each.is_error, handoff.id in each.reply) for each in results] == [(True, True)] * 2
    assert ("said yes to this: move the $42.00" in handoff.root_cause, "99120" in handoff.root_cause) == (True, True)
    assert (await toolbox.questions(), await shop.refunded()) == ([], [])


async def test_calls_are_limited_for_a_message_and_for_a_conversation(support, monkeypatch):
    monkeypatch.setattr(conversation, "MAX_MESSAGES", 41)
    toolbox = toolbox_of(support, "billing")
    causes = [(await toolbox.call("get_customer")).verdict.cause for _ in range(41)]
    toolbox.add_message("And another thing.")
    causes += [(await toolbox.call("get_customer")).verdict.cause for _ in range(2)]
    assert causes[-4:] == ["", "too_many_calls", "", "conversation_full"]


async def test_the_words_that_wait_for_a_person_are_limited(support):
    toolbox = toolbox_of(support, "billing", None)
    about = dict.fromkeys(("conversation_summary", "root_cause", "recommended_action"), "They cannot sign in.")
    toolbox.add_message("And another thing. " * 400)
    results = [
        await toolbox.call("escalate_to_human", customer_id=None, refund_amount=None, **about) for _ in range(27)
    ]
    assert [each.verdict.cause for each in results[-2:]] == ["", "conversation_full"]


async def test_anthropic_s_own_loop_is_not_shown_an_exception(support):
    await toolbox_of(support, "billing", "C-61002").call("get_customer")
    tool, *_ = toolbox_of(support, "billing").for_anthropic()
    with pytest.raises(ToolError, match=r"^It failed, and may or may not have happened"):
        await tool.call({})


async def test_an_address_must_be_the_customer_s_own_words(support, shop):
    toolbox, change = toolbox_of(support, "account"), {"order_id": "99188", "address": ELM}
    assert (await toolbox.call("change_order_address", **change)).verdict.cause == "not_their_words"
    toolbox.add_message("Send it to 12 Elm Street, Denver, CO 80202.")
    assert (await toolbox.call("change_order_address", **change)).action.status == "awaiting_confirmation"
    [question] = await toolbox.questions()
    assert ("12 Elm Street" in question.text, "change_order_address" in shop.calls) == (True, False)
    assert (await toolbox.confirm(question.id)).action.status == "executed"
    assert ([letter.subject for letter in shop.outbox], await support.handoffs()) == (["A change to your account"], [])


async def test_an_address_that_the_file_lists_under_at_once_needs_no_yes(start, agents):
    toolbox = toolbox_of(await start(agents=at_once(agents)), "account")
    toolbox.add_message("Send it to 12 Elm Street, Denver, CO 80202.")
    assert (await toolbox.call("change_order_address", order_id="99188", address=ELM)).action.status == "executed"


async def test_a_new_email_needs_the_mailed_code(support, shop):
    toolbox = toolbox_of(support, "account")
    toolbox.add_message("My new e-mail is new@example.com.")
    await toolbox.call("change_contact", customer_id="C-48213", field="email", value="new@example.com")
    [question] = await toolbox.questions()
    for code in None, f"{(int(shop.code) + 1) % 10**6:06}":
        with pytest.raises(InputError, match="needs the code"):
            await toolbox.confirm(question.id, code=code)
    await toolbox.confirm(question.id, code=shop.code)
    assert (await shop.customer("C-48213")).email == "new@example.com"


async def test_a_lost_answer_is_settled_in_the_background(support, shop, clock):
    shop.after["refund"] = raising(TimeoutError)
    assert (await toolbox_of(support, "billing").call("process_refund", **DUPLICATE)).action.status == "unknown"
    assert len(await support.handoffs()) == 1
    clock.ahead = timedelta(minutes=1)
    await support.catch_up()
    assert ("I've refunded" in (await support.updates("c"))[0].text, await support.handoffs()) == (True, [])


async def test_a_broken_hook_leaves_the_refund_with_a_person(start, agents, shop):
    set_hooks(agents, "PreToolUse", "exit 1", matcher="process_refund")
    support = await start(agents=agents)
    assert (await toolbox_of(support, "billing").call("process_refund", **DUPLICATE)).is_error
    assert ([each.refund_amount.decimal for each in await support.handoffs()], await shop.refunded()) == ([184.5], [])


async def test_it_is_refused_in_shadow_mode_and_for_an_unknown_subagent(start, support):
    with pytest.raises(InputError, match="shadow"):
        toolbox_of(await start(mode="shadow"), "billing")
    with pytest.raises(InputError, match="account, billing, returns"):
        toolbox_of(support, "refunds")


async def test_anthropic_s_own_loop_runs_the_tools(support, model, shop):
    model.play({"agent": [{"process_refund": [LAPTOP, DUPLICATE]}, {"text": "Done."}]})
    runner = model.client.beta.messages.tool_runner(
        model="claude-sonnet-5-6",
        max_tokens=1000,
        thread=False,  # The scripted server keeps no threads.
        tools=toolbox_of(support, "billing").for_anthropic(),
        messages=[{"role": "user", "content": "I was charged twice."}],
    )
    await runner.until_done()
    results = model.requests[-1][1]["messages"][-1]["content"]
    assert ([bool(each.get("is_error")) for each in results], model.faults) == ([True, False], [])
    assert (await shop.refunded(), await shop.refunded("88450")) == ([184.5], [])


@pytest.mark.parametrize(("hooks_run", "paid"), [(True, [184.5]), (False, [])])
async def test_the_agent_sdk_cannot_get_round_the_gates(support, model, shop, tmp_path, hooks_run, paid):
    """Even for a host that pre-approves the tools, and whose hooks are switched off."""
    environment = {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "scripted", "HOME": str(tmp_path)}
    environment |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    own = ClaudeAgentOptions(
        tools=[], allowed_tools=["mcp__casework_billing__process_refund"], env=environment, cwd=tmp_path
    )
    options = toolbox_of(support, "billing").for_agent_sdk(own)
    assert options.verbatim_prompts
    model.play({"agent": [{"process_refund": [LAPTOP, DUPLICATE]}, {"text": "Done."}]})
    async for _ in query(prompt="I was charged twice.", options=options if hooks_run else replace(options, hooks=None)):
        pass
    assert (await shop.refunded(), await shop.refunded("88450"), own.mcp_servers) == (paid, [], {})
    assert ("did not pass the gates" in json.dumps(model.requests[-1][1])) != hooks_run
