"""A change of address or name waits for a yes, unless the subagent's file lists its tool under `at_once`."""

import shutil
from pathlib import Path

import pytest

from casework.gates import Call
from helpers import ELM, TO_ELM, Proposer, at_once, edit, executed

ME = {"customer_id": "C-48213", "conversation_id": "c"}
CHANGES = {
    "change_order_address": ("address_change", {"order_id": "99188", "address": ELM}),
    "change_default_address": ("address_change", {"customer_id": "C-48213", "address": ELM}),
    "change_contact": ("contact_change", {"customer_id": "C-48213", "field": "name", "value": "Robin Example"}),
}


def proposing(tool, **more):
    engine, (kind, arguments) = Proposer(), CHANGES[tool]
    engine.kind, engine.calls = kind, [Call(tool, arguments | more)]
    return engine


async def outcome(support, text=f"{TO_ELM}. My name is Robin Example.", chat="c"):
    [action] = (await support.handle(text, **ME | {"conversation_id": chat})).actions
    return action.status


@pytest.mark.parametrize("tool", CHANGES)
@pytest.mark.parametrize("release", ["this", "0.2.0"])
async def test_a_change_needs_a_yes_though_the_file_has_no_gate_for_it(start, agents, release, tool):
    if release == "0.2.0":
        shutil.copy(Path(__file__).with_name("account_0_2_0.md"), agents / "account.md")
    support = await start(agents=agents, engine=proposing(tool))
    assert await outcome(support) == "awaiting_confirmation"
    assert executed(await support.handle("yes", **ME)) == [tool]


@pytest.mark.parametrize("listed", CHANGES)
async def test_only_the_listed_tool_runs_at_once(start, agents, listed):
    edit(agents / "account.md", "\ntools:", f"\nat_once: [{listed}]\ntools:")
    outcomes = {tool: await outcome(await start(agents=agents, engine=proposing(tool)), chat=tool) for tool in CHANGES}
    assert outcomes == dict.fromkeys(CHANGES, "awaiting_confirmation") | {listed: "executed"}


async def test_a_new_email_still_needs_its_code(start, agents):
    edit(agents / "account.md", "\ntools:", "\nat_once: [change_contact]\ntools:")
    support = await start(agents=agents, engine=proposing("change_contact", field="email", value="new@example.org"))
    [action] = (await support.handle("My new e-mail is new@example.org", **ME)).actions
    assert (action.status, action.verdict.cause) == ("awaiting_confirmation", "needs_code")


async def test_the_offline_engine_still_only_offers(start, agents):
    assert await outcome(await start(agents=at_once(agents)), TO_ELM) == "awaiting_confirmation"
