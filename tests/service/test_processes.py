"""Real processes, on one database."""

import os
import resource
import socket
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import anyio
import pytest

from helpers import TWICE, agreed, on_both_databases, raising

CASEWORK = Path(sys.executable).with_name("casework")


@pytest.mark.slow
@on_both_databases
def test_eight_processes_on_a_new_database_refund_once(cli, database):
    def say(text, number):
        return cli("ask", text, "--customer", "C-48213", "--conversation", number, "--db", database, "--json").json

    with ThreadPoolExecutor(8) as pool:
        offers = list(pool.map(say, [TWICE] * 8, range(8)))
        assert [each["actions"][0]["status"] for each in offers] == ["awaiting_confirmation"] * 8
        list(pool.map(say, ["yes"] * 8, range(8)))
    assert sorted(action["status"] for action in cli("ledger", "--json", "--db", database).json) == ["denied"] * 7 + [
        "executed"
    ]


@pytest.mark.slow
@on_both_databases
def test_two_processes_approving_together_pay_once(cli, database, tmp_path):
    cli("ask", "I was charged twice for my laptop.", "--customer", "C-61002", "--db", database)
    [handoff] = cli("handoffs", "list", "--json", "--db", database).json
    command = [CASEWORK, "handoffs", "approve", handoff["id"], "--by", "supervisor", "--db", database]
    both = [subprocess.Popen(command, cwd=tmp_path) for _ in range(2)]
    assert sorted(process.wait() for process in both) == [0, 1]
    assert [(each["status"], each["amount"]) for each in cli("ledger", "--json", "--db", database).json] == [
        ("executed", 920)
    ]


@pytest.mark.slow
def test_a_supervisor_works_the_queue(cli):
    handoff = cli(
        "ask", "Please refund $120 for order 77310.", "--customer", "C-50771", "--conversation", "c", "--json"
    ).json["handoff"]["id"]
    assert handoff in cli("handoffs", "list").stdout
    assert "requested $120.00, eligible $80.00" in " ".join(cli("handoffs", "show", handoff).stdout.split())
    assert "with supervisor" in cli("handoffs", "take-over", handoff, "--by", "supervisor").stdout
    assert "no reply" in cli("ask", "hello?", "--customer", "C-50771", "--conversation", "c").stderr
    cli("handoffs", "give-back", handoff, "--by", "supervisor")
    approved = cli("handoffs", "approve", handoff, "--by", "supervisor", "--amount", 80, "--json")
    assert (approved.json["action"]["amount"], "I've refunded $80.00" in approved.stderr) == (80, True)
    assert "no action" in cli("handoffs", "reject", handoff, "--by", "supervisor", code=1).stderr
    assert "closed" in cli("handoffs", "close", handoff, "--by", "supervisor").stdout


@pytest.mark.slow
@on_both_databases
async def test_workers_settle_a_lost_answer_and_mail_the_outcome(support, shop, clock, database, tmp_path):
    clock.ahead = timedelta(minutes=-2)
    shop.after["refund"] = raising(ConnectionError())
    assert (await agreed(support, TWICE, customer_id="C-48213")).actions[0].status == "unknown"
    clock.ahead = timedelta()
    with (log := tmp_path / "log").open("a") as stderr:
        workers = [await anyio.open_process([CASEWORK, "worker", "--db", database], stderr=stderr) for _ in range(2)]
    try:
        with anyio.fail_after(60):
            while await support.handoffs() or "mail to c-48213@example.com" not in log.read_text():  # noqa: ASYNC110
                await anyio.sleep(0.1)
    finally:
        for worker in workers:
            worker.terminate()
            await worker.aclose()
    assert ([action.status for action in await support.actions()], await shop.refunded()) == (["executed"], [184.5])


@pytest.mark.parametrize("trouble", ["locked", "full"])
async def test_a_sqlite_file_that_cannot_be_written_is_a_clear_error_and_moves_no_money(
    support, shop, database, tmp_path, trouble
):
    offer = await support.handle(TWICE, customer_id="C-48213", conversation_id="c")
    command = [CASEWORK, "ask", "--choice", offer.choices[0].id, "--customer", "C-48213", "--conversation", "c"]
    command += ["--db", f"{database}?timeout=0.2"]
    no_room = (lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1, 1))) if trouble == "full" else None
    with closing(sqlite3.connect(tmp_path / "support.db", isolation_level=None)) as other:
        if trouble == "locked":
            other.execute("BEGIN IMMEDIATE")
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run(command, capture_output=True, text=True, preexec_fn=no_room, env=environment)  # noqa: ASYNC221
    assert (done.returncode, done.stderr.startswith("Error: cannot use the database"), await shop.refunded()) == (
        1,
        True,
        [],
    )
    await anyio.run_process(command)
    assert await shop.refunded() == [184.5]


def test_an_unreachable_database_is_a_clear_error_without_its_password(cli):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"postgresql://shop:hunter2@127.0.0.1:{closed.getsockname()[1]}/support"
        error = cli("ask", TWICE, "--customer", "C-48213", "--db", url, code=1).stderr
    assert ("cannot use the database" in error, "hunter2" in error, error.count("\n")) == (True, False, 1)
