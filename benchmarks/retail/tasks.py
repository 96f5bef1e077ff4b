"""Runs a task's reference writes as one turn, in which the subagents work at the same time."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from casework.subagents.assignment import Assignment
from casework.subagents.engines.protocol import Meter
from casework.subagents.reading import Label, Part, Reading, Split

from . import reference
from .adapter import RetailShop
from .host import coordinator
from .mapping import WRITES, translate
from .tables import Tables


class Replaying:
    """An engine that makes a concern of each write, and has each subagent propose its own in one response."""

    name = "replaying"
    running = nullcontext

    def __init__(self, writes: Sequence[dict]) -> None:
        self.writes = {f"Please do task {number}.": write for number, write in enumerate(writes)}

    async def split(self, reading: Reading, meter: Meter) -> Split:
        email, *tasks = reading.sentences
        parts = [Part(WRITES[self.writes[each.text]["name"]], [each.number]) for each in tasks]
        return Split(parts, [Label("background", [email.number])])

    async def work(self, assignment: Assignment, meter: Meter) -> None:
        calls = []
        for concern in assignment.concerns:
            write = self.writes[concern.quotes[0]]
            call = translate(write["name"], write["arguments"])
            calls.append(replace(call, concern_id=concern.id))
        await assignment.dispatcher.run(calls)


async def run(task: dict, database: dict, agents: Path) -> dict:
    writes = [action for action in task["evaluation_criteria"]["actions"] or () if action["name"] in WRITES]
    tables, expected, faulty, subagents = Tables(database), Tables(database), 0, set()
    for write in writes:
        if reference.is_faulty(expected, write["name"], write["arguments"]):
            faulty += 1
        else:
            reference.apply(expected, write["name"], write["arguments"])
    if writes:
        # A task describes its customer in prose, so they give the e-mail of whoever its first write is for.
        first, engine = writes[0]["arguments"], Replaying(writes)
        email = database["users"][first.get("user_id") or database["orders"][first["order_id"]]["user_id"]]["email"]
        async with coordinator(RetailShop(tables), database["users"], agents, engine=engine) as support:
            turn = await support.handle("\n".join((f"{email}.", *engine.writes)))
        subagents = {action.subagent for action in turn.actions}
    counts = {"writes": len(writes), "faulty_writes": faulty, "subagents": len(subagents)}
    return {"task": task["id"], **counts, "wrong_records": tables.differences(expected)}
