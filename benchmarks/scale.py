"""Small cases against large ones, the gates' own time, and the commands' start-up. The model is scripted and answers at once.

python benchmarks/scale.py [--actions N]
"""

import argparse
import asyncio
import itertools
import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import timeit
from contextlib import AsyncExitStack, chdir, closing
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter

from casework.coordinator import Coordinator
from casework.gates import ALLOW
from casework.gates.rules.core import CORE_GATES, judge
from casework.scenarios.scripted_model import ScriptedModel
from casework.shop.sample import SampleShop
from casework.shop.sample.seed import first_records
from casework.subagents import load_subagents
from casework.subagents.definitions.loader import BUNDLED
from casework.subagents.engines import ClaudeEngine

SAMPLE = {record.id: record for record in first_records(datetime.now(UTC))}
TWICE, ROUNDS = "I was charged twice for my blender", 40


class Case:
    """One shop and ledger, on which customers in turn ask for the same refund."""

    def __init__(self, support: Coordinator, shop: SampleShop, model: ScriptedModel) -> None:
        self.support, self._shop, self._model, self._numbers = support, shop, model, itertools.count(1000)

    async def customer(self, *, orders: int = 2) -> str:
        """Their newest order was captured twice, and their oldest holds a samovar."""
        customer_id, kettle = f"C-{next(self._numbers)}", SAMPLE["99188"]
        older = [
            kettle.model_copy(
                update={
                    "id": f"{customer_id}-{age}",
                    "customer_id": customer_id,
                    "placed_at": (datetime.now(UTC) - timedelta(days=10 + age)).isoformat(timespec="seconds"),
                    "lines": (
                        kettle.lines[0].model_copy(update={"name": "samovar" if age == orders - 1 else "kettle"}),
                    ),
                }
            )
            for age in range(1, orders)
        ]
        await self._shop.add(SAMPLE["C-48213"].model_copy(update={"id": customer_id}), *older)
        return customer_id

    async def refund(self, customer_id: str) -> tuple[float, int]:
        """Milliseconds, and bytes sent to the model."""
        order_id = str(next(self._numbers))
        await self._shop.add(SAMPLE["99120"].model_copy(update={"id": order_id, "customer_id": customer_id}))
        refund = {"customer_id": customer_id, "order_id": order_id, "amount": 184.5}
        self._model.play({"split": [{"kind": "billing_dispute"}], "billing": {"process_refund": refund}})
        self._model.requests.clear()
        started = perf_counter()
        turn = await self.support.handle(TWICE, customer_id=customer_id, conversation_id=customer_id)
        spent = perf_counter() - started
        assert (turn.engine, [each.status for each in turn.actions]) == ("claude", ["executed"]), turn
        return spent * 1000, sum(len(json.dumps(request)) for _, request in self._model.requests)


def fill_ledger(path: str, count: int) -> None:
    """Copies the first action for other customers, ten each, spread over a year."""
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(
            """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?1)
            INSERT INTO casework_actions (id, key, conversation_id, customer_id, order_id, tool, status, decided,
                amount_minor, currency, updated_at, record)
            SELECT 'act_' || i, 'key-' || i, 'conv_' || i, 'X-' || (i / 10), i, tool, status, decided,
                amount_minor, currency, updated_at - 31536000.0 * (?1 - i) / ?1, record
            FROM n, (SELECT * FROM casework_actions LIMIT 1)""",
            (count,),
        )


async def sizes(actions: int, turns: int, orders: int) -> dict[str, dict[str, float]]:
    async with AsyncExitStack() as stack:
        model = await stack.enter_async_context(ScriptedModel())

        async def opened(name: str, **options: object) -> Case:
            shop = stack.enter_context(closing(SampleShop(url := f"sqlite:///{name}.db")))
            support = Coordinator(shop=shop, database=url, **{"engine": ClaudeEngine(model.client)} | options)
            return Case(await stack.enter_async_context(support), shop, model)

        usual, offline, full = await opened("usual"), await opened("usual", engine=None), await opened("full")
        await full.refund(await full.customer())
        fill_ledger("full.db", actions)

        async def talkative() -> str:
            customer_id = await usual.customer()
            lines = itertools.cycle(["Where is my samovar?", "Cancel my samovar", "No", "How many points do I have?"])
            for text in "I want a person", *itertools.islice(lines, turns - 1):
                await offline.support.handle(text, customer_id=customer_id, conversation_id=customer_id)
            return customer_id

        cases = {
            "small": (usual, usual.customer, ROUNDS),
            f"{orders:,} orders": (usual, partial(usual.customer, orders=orders), 9),
            f"turn {turns + 1}, with a handoff open": (usual, talkative, 5),
            f"{actions:,} actions": (full, full.customer, ROUNDS),
        }
        waiting = {name: [await make() for _ in range(count)] for name, (_, make, count) in cases.items()}
        veteran = waiting[f"{orders:,} orders"][0]
        assert (
            f"{veteran}-{orders - 1}"
            in (await offline.support.handle("Where is my samovar?", customer_id=veteran)).reply
        )
        samples = {name: [] for name in cases}
        for number in range(ROUNDS):  # Interleaved, so that a busy moment falls on all alike.
            for name, (case, _, count) in cases.items():
                if (number * count) % ROUNDS < count:
                    samples[name].append(await case.refund(waiting[name].pop()))
    return {name: {"ms": round(median(x for x, _ in each), 1), "bytes": each[0][1]} for name, each in samples.items()}


async def gate_times() -> dict[str, float]:
    """Microseconds for each built-in gate, on the slowest of the proposals that it judges."""
    proposals = []
    gates = {"keep": lambda proposal: proposals.append(proposal) or ALLOW}
    async with Coordinator(shop=SampleShop(), database="sqlite://", agents=".", gates=gates) as support:
        for text in (
            *(TWICE, "Change my kettle to the copper one", "Return my blender", "Pay for the kettle with PayPal"),
            *("Send my kettle to 12 Elm Street, Denver, CO 80202", "Change my phone number to 303 555 0100"),
        ):
            assert (await support.handle(text, customer_id="C-48213")).actions, f"nothing was proposed for {text!r}"
    declared = {tool: each for subagent in load_subagents() for tool, each in subagent.permissions.gates.items()}
    times: dict[str, float] = {}
    for proposal in proposals:
        for name, gate in *CORE_GATES.items(), *declared[proposal.tool]:
            spent = median(timeit.repeat(partial(judge, name, gate, proposal), number=100, repeat=9)) * 10_000
            times[name] = max(times.get(name, 0), round(spent, 1))
    return times


def copy_files_with_a_gate_that_keeps_proposals() -> None:
    for path in BUNDLED.glob("*.md"):
        shutil.copy(path, ".")
    Path("settings.json").write_text(
        json.dumps({"hooks": {"PreToolUse": [{"hooks": [{"type": "gate", "gate": "keep"}]}]}})
    )


def start_times() -> dict[str, float]:
    def seconds(*arguments: str) -> float:
        started = perf_counter()
        subprocess.run(
            [Path(sys.executable).with_name("casework"), *arguments], check=True, capture_output=True, env={}
        )
        return perf_counter() - started

    asks = [
        ("ask", "Return my blender. I was charged twice.", "--customer", "C-48213", "--db", f"{n}.db") for n in range(7)
    ]
    return {
        "--help": round(median(seconds("--help") for _ in asks), 2),
        "ask": round(median(seconds(*each) for each in asks), 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=1_000_000)
    parser.add_argument("--turns", type=int, default=300)
    parser.add_argument("--orders", type=int, default=2000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=Path.cwd(), prefix=".scratch-") as folder, chdir(folder):
        copy_files_with_a_gate_that_keeps_proposals()
        found = {
            "turn": asyncio.run(sizes(**vars(options))),
            "gate_us": asyncio.run(gate_times()),
            "start_s": start_times(),
        }
    print(json.dumps(found, indent=2))


if __name__ == "__main__":
    main()
