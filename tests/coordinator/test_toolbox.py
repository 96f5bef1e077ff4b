"""casework's tools inside a host's own agent."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest
from claude_agent_sdk import ClaudeAgentOptions, query

from casework.coordinator import InputError
from helpers import DUPLICATE, ELM, raising, set_hooks

LAPTOP = {"customer_id": "C-61002", "order_id": "88450"}
CANCEL = {"order_id": "99188"}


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
    assert (await toolbox.confirm(question.action_id)).action.status == "executed"
    with pytest.raises(InputError, match="not waiting"):
        await toolbox.confirm(question.action_id)
    assert await shop.refunded("99188") == [42]


@pytest.mark.parametrize("what", ["declined", "lapsed", "another customer's", "a guest's"])
async def test_a_question_that_does_not_stand_takes_no_yes(support, shop, clock, what):
    toolbox = toolbox_of(support, "returns")
    action_id = (await toolbox.call("cancel_order", **CANCEL)).action.id
    if what == "declined":
        await toolbox.decline(action_id)
    clock.ahead = timedelta(hours=25 * (what == "lapsed"))
    sender = {"another customer's": "C-50771", "a guest's": None}.get(what, "C-48213")
    with pytest.raises(InputError):
        await toolbox_of(support, "returns", sender).confirm(action_id)
    assert (await shop.order("99188")).status == "pending"


async def test_an_address_must_be_the_customer_s_own_words(support, shop):
    toolbox, change = toolbox_of(support, "account"), {"order_id": "99188", "address": ELM}
    assert (await toolbox.call("change_order_address", **change)).verdict.cause == "not_their_words"
    toolbox.add_message("Send it to 12 Elm Street, Denver, CO 80202.")
    assert (await toolbox.call("change_order_address", **change)).action.status == "executed"
    assert ([letter.subject for letter in shop.outbox], await support.handoffs()) == (["A change to your account"], [])


async def test_a_new_email_needs_the_mailed_code(support, shop):
    toolbox = toolbox_of(support, "account")
    toolbox.add_message("My new e-mail is new@example.com.")
    await toolbox.call("change_contact", customer_id="C-48213", field="email", value="new@example.com")
    [question] = await toolbox.questions()
    for code in None, f"{(int(shop.code) + 1) % 10**6:06}":
        with pytest.raises(InputError, match="needs the code"):
            await toolbox.confirm(question.action_id, code=code)
    await toolbox.confirm(question.action_id, code=shop.code)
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
    model.play({"agent": [{"process_refund": [LAPTOP, DUPLICATE]}, {"text": "Done."}]})
    async for _ in query(prompt="I was charged twice.", options=options if hooks_run else replace(options, hooks=None)):
        pass
    assert (await shop.refunded(), await shop.refunded("88450"), own.mcp_servers) == (paid, [], {})
    assert ("did not pass the gates" in json.dumps(model.requests[-1][1])) != hooks_run
