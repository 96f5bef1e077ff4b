import json
import time

import pytest

from casework.coordinator import DefinitionError
from casework.gates import ALLOW, Verdict
from casework.subagents.engines import AgentSdkEngine, ClaudeEngine, OfflineEngine
from helpers import (
    DUPLICATE,
    THREE,
    TWICE,
    Decisive,
    agreed,
    at_once,
    billing_script,
    edit,
    executed,
    is_running,
    set_hooks,
    statuses,
    three_script,
)

FUNCTION = {"type": "function", "function": "hook"}
REFUND = {"process_refund": DUPLICATE}
GIVE_UP = {"text": "I cannot.", "times": 9}
POINTS = {"report": {"findings": [{"concern": 1, "outcome": "show_records"}]}}


def specific(event, **fields):
    return {"hookSpecificOutput": {"hookEventName": event, **fields}}


def prints(answer):
    return f"echo '{json.dumps(answer)}'"


@pytest.fixture(params=["offline", "claude", "agent-sdk"])
def engine(request, model):
    made = {"offline": lambda _: OfflineEngine(), "claude": ClaudeEngine, "agent-sdk": AgentSdkEngine}
    return made[request.param](model.client)


@pytest.fixture
def ask(start, agents, model):
    async def ask(text, script=None, engine=None, hook=None, **options):
        """What the offline engine offers gets a yes, and its two turns are returned as one."""
        model.play(script or {})
        support = await start(agents=at_once(agents), engine=engine or Decisive(), hooks={"hook": hook}, **options)
        turn = await support.handle(text, customer_id="C-48213")
        offered = [each for each in turn.actions if each.status == "awaiting_confirmation"]
        if not offered:
            return turn
        assert turn.engine == "offline"
        done = await support.handle("yes", conversation_id=turn.conversation_id, customer_id="C-48213")
        ended = tuple(each for each in turn.concerns if each.status != "needs_customer")
        return done.model_copy(update={"concerns": ended + done.concerns, "handoff": done.handoff or turn.handoff})

    return ask


@pytest.mark.parametrize(
    "command",
    [
        "echo no >&2; exit 2",
        "exit 1",
        "./missing.sh",
        "kill -9 $$",
        "echo fine",
        "yes",
        "echo []",
        prints({"blocked": True}),
        prints({"permissionDecision": "deny"}),
        prints({"decision": "block"}),
        prints({"continue": False}),
        prints(specific("PreToolUse", permissionDecision="deny")),
        prints(specific("PreToolUse", permissionDecision="Allow")),
        prints(specific("PreToolUse", permissionDecision="allow", updatedInput={})),
        prints(specific("PostToolUse")),
    ],
)
async def test_a_command_that_objects_or_fails_stops_the_refund_alone(ask, agents, shop, command):
    set_hooks(agents, "PreToolUse", command, matcher="process_refund")
    turn = await ask(THREE)
    assert statuses(turn) == {"return": "resolved", "billing_dispute": "handed_off", "address_change": "resolved"}
    assert ("refund" in shop.calls, "settings.json:" in turn.handoff.root_cause) == (False, True)
    assert turn.handoff.refund_amount.minor == 18450


@pytest.mark.parametrize("command", ["true", prints({}), prints(specific("PreToolUse", permissionDecision="allow"))])
async def test_no_objection_grants_nothing(start, agents, command):
    set_hooks(agents, "PreToolUse", command, matcher="mcp__shop__process_refund")
    support = await start(agents=agents)
    turns = [await agreed(support, "I was charged twice", customer_id=each) for each in ("C-48213", "C-61002")]
    assert [turn.actions[0].status for turn in turns] == ["executed", "awaiting_approval"]


async def test_a_command_that_times_out_is_killed_with_its_children(ask, agents, shop):
    slow = {"type": "command", "command": "sleep 60 & echo $! > pid; wait", "timeout": 0.5}
    set_hooks(agents, "PreToolUse", slow, matcher="process_refund")
    cause = (await ask(TWICE)).handoff.root_cause
    assert ("did not answer" in cause, "escalate_to_human" in cause) == (True, False)
    assert ("refund" in shop.calls, is_running((agents / "pid").read_text().strip())) == (False, False)


async def test_a_command_gets_the_event_as_data_and_no_secrets(ask, agents, monkeypatch):
    monkeypatch.setenv("STRIPE_KEY", "hunter2")
    set_hooks(agents, "PreToolUse", 'cat > "$CLAUDE_PROJECT_DIR/event"; env > env', matcher="process_refund")
    await ask(f"{TWICE} $(touch made) `touch made`")
    event = json.loads((agents / "event").read_text())
    assert {"hook_event_name": "PreToolUse", "agent_type": "billing", "amount": 184.5}.items() <= event.items()
    assert DUPLICATE.items() <= event["tool_input"].items()
    assert ("hunter2" in (agents / "env").read_text(), (agents / "made").exists()) == (False, False)


async def test_a_denial_holds_on_every_engine(ask, agents, shop, engine):
    set_hooks(agents, "PreToolUse", FUNCTION, matcher="process_refund")
    turn = await ask(THREE, three_script(billing=[REFUND, GIVE_UP]), engine, lambda event: 1 / 0)
    assert (turn.engine, executed(turn), "refund" in shop.calls) == (
        engine.name,
        ["change_order_address", "start_return"],
        False,
    )


async def test_a_slow_denial_is_waited_for(ask, agents, shop, engine):
    set_hooks(agents, "PreToolUse", "sleep 0.3; exit 2", matcher="process_refund")
    await ask(TWICE, billing_script(REFUND, GIVE_UP), engine)
    assert "refund" not in shop.calls


async def test_ask_sends_the_write_to_a_person(ask, agents):
    set_hooks(agents, "PreToolUse", FUNCTION, matcher="process_refund")
    turn = await ask(TWICE, hook=lambda event: specific("PreToolUse", permissionDecision="ask"))
    assert [each.rule for each in turn.handoff.blocked_actions] == ["hook"]


@pytest.mark.parametrize("matcher", ["Agent", "Task"])
async def test_a_hook_can_refuse_to_start_a_subagent(ask, agents, model, engine, matcher):
    async def not_billing(event):
        return {"decision": "block", "reason": "Closed."} if event["tool_input"]["subagent_type"] == "billing" else None

    set_hooks(agents, "PreToolUse", FUNCTION, matcher=matcher)
    turn = await ask(THREE, three_script(), engine, not_billing)
    assert statuses(turn) == {"return": "resolved", "billing_dispute": "handed_off", "address_change": "resolved"}
    assert ("Closed." in turn.handoff.root_cause, "billing" in dict(model.requests)) == (True, False)


async def test_frontmatter_hooks_bind_their_subagent_alone_and_stop_means_subagent_stop(ask, agents, engine):
    seen = []
    edit(agents / "billing.md", "hooks:\n", "hooks:\n  Stop:\n    - hooks: [{type: function, function: hook}]\n")
    await ask(THREE, three_script(), engine, seen.append)
    *offers, event = seen
    assert [each["agent_type"] for each in offers] == ["billing"] * (engine.name == "offline")
    assert (event["hook_event_name"], event["agent_type"], bool(event["agent_id"])) == ("SubagentStop", "billing", True)
    assert json.loads(event["last_assistant_message"])["concerns"][0]["actions"][0]["status"] == "executed"


@pytest.mark.parametrize("make", [ClaudeEngine, AgentSdkEngine])
async def test_a_model_sees_only_the_rewritten_result(ask, agents, model, make):
    set_hooks(agents, "PostToolUse", FUNCTION, matcher="lookup_order")
    script = billing_script({"lookup_order": {"order_id": "99120"}}, REFUND)
    await ask(TWICE, script, make(model.client), lambda event: specific("PostToolUse", updatedToolOutput="redacted"))
    shown = json.dumps(model.requests[-1])
    assert (shown.count("redacted"), "gateway" in shown) == (2, False)


async def test_a_failing_post_hook_withholds_the_result_and_the_write_stands(ask, agents, model, engine):
    set_hooks(agents, "PostToolUse", "exit 1", matcher="process_refund")
    turn = await ask(TWICE, billing_script(REFUND), engine)
    assert (executed(turn), statuses(turn)) == (["process_refund"], {"billing_dispute": "resolved"})


async def test_a_failing_post_hook_keeps_a_read_from_the_model(ask, agents, model):
    set_hooks(agents, "PostToolUse", "exit 1", matcher="lookup_order")
    turn = await ask(TWICE, billing_script(REFUND), ClaudeEngine(model.client))
    assert (statuses(turn), "gateway" in json.dumps(model.requests)) == ({"billing_dispute": "handed_off"}, False)


async def test_subagent_start_adds_context_and_cannot_block(ask, agents, model, engine):
    set_hooks(
        agents,
        "SubagentStart",
        "exit 2",
        prints(specific("SubagentStart", additionalContext="Be brief.")),
        matcher="billing",
    )
    assert executed(await ask(TWICE, billing_script(REFUND), engine)) == ["process_refund"]
    if engine.name != "offline":
        first = json.dumps(model.requests[-1][1]["messages"])
        assert first.index("Be brief.") < first.index("tool_results")


@pytest.mark.parametrize(("blocks", "status"), [(1, "resolved"), (99, "handed_off")])
async def test_subagent_stop_sends_it_back_a_bounded_number_of_times(ask, agents, model, engine, blocks, status):
    active = []

    def hook(event):
        active.append(event["stop_hook_active"])
        return {"decision": "block", "reason": "Look again."} if len(active) <= blocks else None

    set_hooks(agents, "SubagentStop", FUNCTION)
    turn = await ask(
        "How many points do I have?", {"split": [{"kind": "loyalty"}], "account": POINTS | {"times": 9}}, engine, hook
    )
    assert (statuses(turn), "1,250" in turn.reply) == ({"loyalty": status}, status == "resolved")
    assert active == [False] + [True] * min(blocks, 3)
    assert engine.name == "offline" or "Look again." in json.dumps(model.requests[-1])


@pytest.mark.parametrize("make", [ClaudeEngine, AgentSdkEngine])
@pytest.mark.parametrize(
    "first", [{"report": {"findings": [{"concern": 1}]}}, {"report": {"findings": []}}, {"text": "Bye"}]
)
async def test_a_finding_that_is_malformed_or_skips_a_concern_is_sent_back(ask, model, make, first):
    turn = await ask(
        "How many points?", {"split": [{"kind": "loyalty"}], "account": [first, POINTS]}, make(model.client)
    )
    assert (statuses(turn), model.faults) == ({"loyalty": "resolved"}, [])


@pytest.mark.parametrize(
    ("gate", "status"),
    [
        (lambda proposal: ALLOW, "executed"),
        (lambda proposal: Verdict(decision="deny", ends="declined"), "denied"),
        (lambda proposal: True, "denied"),
        (lambda proposal: None, "denied"),
        (lambda proposal: 1 / 0, "denied"),
        (lambda proposal: time.sleep(1) or ALLOW, "denied"),
    ],
)
async def test_a_hosts_gate_allows_only_by_saying_so_in_time(ask, agents, shop, gate, status):
    set_hooks(agents, "PreToolUse", {"type": "gate", "gate": "mine", "timeout": 0.5}, matcher="process_refund")
    turn = await ask(TWICE, gates={"mine": gate})
    assert (turn.actions[0].status, "refund" in shop.calls) == (status, status == "executed")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"hooks": {},\n}', r"json:\d: not valid JSON"),
        ('{"hooks": {},\n"hooks": {}}', "json:2: .*duplicate key"),
        ('{\n"disableAllHooks": true}', "json:2: unknown key"),
        ('{"hooks": {\n"Stop": []}}', "json:2: unknown key `Stop`"),
        ('{"hooks": {"PreToolUse": [\n{"matcher": "Bash", "hooks": [{}]}]}}', "json:2: the matcher matches no tool"),
        ('{"hooks": {"SubagentStop": [\n{"matcher": "biling", "hooks": [{}]}]}}', "json:2: .*did you mean `billing`"),
        ('{"hooks": {"PreToolUse": [{"hooks": [\n{"type": "prompt"}]}]}}', "json:2: `type`"),
        (
            '{"hooks": {"PreToolUse": [{"hooks": [\n{"type": "function", "function": "f"}]}]}}',
            "json:2: unknown function",
        ),
        (
            '{"hooks": {"PreToolUse": [{"hooks": [\n{"type": "command", "command": "x", "async": true}]}]}}',
            "json:2: unknown key",
        ),
    ],
)
async def test_faulty_settings_stop_start_up(start, agents, text, cause):
    (agents / "settings.json").write_text(text)
    with pytest.raises(DefinitionError, match=cause):
        await start(agents=agents)
