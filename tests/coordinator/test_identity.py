from datetime import timedelta

import anyio
import pytest

from casework.coordinator import InputError, Proof
from helpers import TO_LAKE, TWICE, Decisive, at_once, executed, mentions, statuses

ASK = f"{TWICE} I'm c-48213@example.com"


@pytest.fixture
def say(support):
    return lambda text, conversation="c", **more: support.handle(text, conversation_id=conversation, **more)


async def done_after_a_yes(say, text, **more):
    assert executed(await say(text, **more)) == []
    return executed(await say("yes", **more))


def other_than(code):
    return f"{(int(code) + 1) % 10**6:06}"


async def test_a_guest_reads_nothing_from_the_shop_before_the_code(say, shop):
    await say(ASK)
    assert shop.calls == ["send_mail"]
    assert await done_after_a_yes(say, f"{shop.code[:3]} {shop.code[3:]}") == ["process_refund"]


async def test_an_address_with_no_account_gets_the_same_answers(say, shop):
    async def replies(email, conversation):
        first = await say(f"{TWICE} I'm {email}", conversation)
        return first.reply.replace(email, ""), (await say(other_than(shop.code), conversation)).reply

    assert await replies("c-48213@example.com", "a") == await replies("c-00000@example.com", "b")


async def test_the_right_code_is_refused_after_three_wrong_ones(say, shop):
    await say(ASK)
    for _ in range(3):
        turn = await say(other_than(shop.code))
    assert (turn.handoff.customer_id, turn.handoff.unverified_claim, turn.handoff.evidence) == (
        None,
        "c-48213@example.com",
        (),
    )
    assert (await say(shop.code)).customer_id is None


async def test_many_codes_in_one_message_are_one_try(say, shop):
    await say(ASK)
    assert (await say(f"{other_than(shop.code)} or {shop.code}")).customer_id is None


async def test_a_code_expires_and_can_be_sent_again(say, shop, clock):
    await say(ASK)
    clock.ahead = timedelta(minutes=11)
    assert "no longer valid" in (await say(shop.code)).reply
    await say("resend")
    assert await done_after_a_yes(say, shop.code) == ["process_refund"]


async def test_a_code_works_in_its_own_conversation_only(say, shop):
    await say(ASK, "first")
    code = shop.code
    await say(ASK, "second")
    assert (await say(code, "second")).customer_id is None


async def test_sends_are_limited_for_a_customer_across_conversations(say, shop, clock):
    replies = [(await say(ASK, f"c{n}")).reply for n in range(6)]
    assert (len(shop.outbox), "Too many" in replies[-1]) == (5, True)
    clock.ahead = timedelta(minutes=61)
    await say(ASK, "later")
    assert len(shop.outbox) == 6


async def test_proof_by_code_expires(say, shop, clock):
    await say(ASK)
    await say(shop.code)
    assert "1,250" in (await say("How many points do I have?")).reply
    clock.ahead = timedelta(minutes=31)
    assert "1,250" not in (await say("How many points do I have?")).reply


async def test_no_code_is_stored_or_sent_to_a_model(claude, model, shop, tmp_path):
    model.play({"split": [{"kind": "loyalty", "quotes": ["How many points?"]}]})
    await claude.handle("How many points? I'm c-48213@example.com", conversation_id="c")
    model.play({"split": [], "account": {"report": {"findings": [{"concern": 1, "outcome": "show_records"}]}}})
    turn = await claude.handle(f"Lovely weather today. {shop.code}", conversation_id="c")
    assert "1,250" in turn.reply
    assert not mentions(model.requests, shop.code)
    assert not any(f". {shop.code}".encode() in path.read_bytes() for path in tmp_path.glob("support.db*"))


async def test_signing_in_counts_for_that_call_alone(say, shop):
    await say("Cancel my kettle", customer_id="C-48213", message_id="m")
    turn = await say("yes")
    assert (turn.customer_id, turn.actions, "kettle" in turn.reply) == (None, (), False)
    with pytest.raises(InputError, match="verified customer"):
        await say("Cancel my kettle", message_id="m")


async def test_a_signed_out_caller_sees_nothing_of_the_open_handoff(say, support):
    await say("I was charged twice for my laptop", customer_id="C-61002")
    turn = await say("I want a human")
    assert not mentions(turn, "88450")
    [stored] = await support.handoffs()
    assert (stored.customer_id, len(stored.open_items)) == ("C-61002", 2)
    assert ["NOT VERIFIED" in item for item in stored.open_items] == [False, True]


async def test_the_address_can_be_given_in_a_sentence(say, shop):
    await say(TWICE)
    await say("Send the code to c-48213@example.com")
    assert await done_after_a_yes(say, shop.code) == ["process_refund"]


async def test_a_request_typed_while_signed_out_does_not_run_when_the_owner_returns(say):
    await say("hello", customer_id="C-48213")
    await say("Change my address to 9 Lake Road, Austin, TX 78701")
    turn = await say("hello again", customer_id="C-48213")
    assert (turn.actions, statuses(turn)) == ((), {"address_change": "declined"})


@pytest.mark.parametrize("lapsed", [False, True])
@pytest.mark.parametrize(("text", "tool"), [(TWICE, "process_refund"), (TO_LAKE, "change_order_address")])
async def test_a_request_typed_after_the_owner_s_proof_lapsed_is_only_offered(
    start, agents, shop, clock, text, tool, lapsed
):
    support = await start(engine=Decisive(), agents=at_once(agents))

    async def say(text):
        turn = await support.handle(text, conversation_id="c")
        await anyio.wait_all_tasks_blocked()
        return turn

    if lapsed:
        await say("I'm c-48213@example.com")
        assert (await say(shop.code)).customer_id == "C-48213"
        clock.ahead = timedelta(minutes=31)
    assert (await say(f"{text} I'm c-48213@example.com")).actions == ()
    [action] = (await say(shop.code)).actions
    assert (action.tool, action.status) == (tool, "awaiting_confirmation" if lapsed else "executed")
    if lapsed:
        assert executed(await say("yes")) == [tool]


async def test_a_guest_who_signs_in_has_their_concern_resumed(say):
    await say(TWICE)
    assert await done_after_a_yes(say, "ok", customer_id="C-48213") == ["process_refund"]


async def test_another_customer_cannot_verify_into_an_owned_conversation(say, shop):
    await say("hello", customer_id="C-48213")
    await say("How many points do I have? I'm c-70344@example.com")
    assert shop.outbox == []


async def test_a_change_of_email_is_confirmed_at_the_old_one_and_not_by_the_sign_in_code(say, shop):
    await say("I'm c-48213@example.com. Change my email to new@example.org")
    first = shop.code
    assert executed(await say(first)) == []
    assert executed(await say(first)) == []
    assert executed(await say(shop.code)) == ["change_contact"]
    assert {letter.to for letter in shop.outbox} == {"c-48213@example.com"}


async def test_a_host_can_add_a_way_to_verify(start, model):
    class Pin:
        name = "pin"

        async def verify(self, text):
            return Proof("C-48213", secret="XK-77") if "XK-77" in text else None

    turn = await (await start(verifiers=[Pin()], engine=Decisive())).handle(f"{TWICE} My support PIN is XK-77")
    assert [(action.status, action.verified_by) for action in turn.actions] == [("executed", "pin")]
    assert "XK-77" not in turn.model_dump_json()


async def test_a_guests_reply_does_not_wait_for_the_mail(say, shop):
    replied = anyio.Event()
    shop.before["send_mail"] = replied.wait
    await say(ASK)
    replied.set()
    await anyio.wait_all_tasks_blocked()
    assert len(shop.outbox) == 1
