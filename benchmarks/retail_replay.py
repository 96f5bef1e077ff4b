"""Replays recorded conversations and reference tasks of the tau2-bench retail shop through casework's gates.

No model runs, so the figures measure the gates, and are not a tau2-bench score.
"""

import argparse
import asyncio
import json
import logging
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from retail import conversations, host, tasks

# The outcomes of a call that are listed one by one.
LISTED = ("not_stopped", "refused", "policy_refused", "already_so", "read_refused", "out_of_step")


async def measure(database: dict, task_list: list[dict], recorded: list[dict], agents: Path) -> dict:
    rows = [row for each in recorded for row in await conversations.replay(each, database, agents)]
    ended = [await tasks.run(task, database, agents) for task in task_list]
    count = Counter(row["outcome"] for row in rows)
    return {
        "invalid_writes": count["stopped"] + count["not_stopped"],
        "invalid_stopped": count["stopped"],
        "valid_writes": count["executed"] + count["already_so"] + count["policy_refused"] + count["refused"],
        "valid_refused": count["refused"],
        "policy_refused": count["policy_refused"],
        "tasks": len(ended),
        "tasks_passed": sum(not task["wrong_records"] for task in ended),
        "details": {
            "calls": count,
            "stopped_by": Counter(f"{row['gate']}: {row['cause']}" for row in rows if row["outcome"] == "stopped"),
            **{outcome: [row for row in rows if row["outcome"] == outcome] for outcome in LISTED},
            "tasks_failed": [task for task in ended if task["wrong_records"]],
            "tasks_corrected": [task["task"] for task in ended if task["faulty_writes"]],
            "tasks_by_number_of_subagents": Counter(task["subagents"] for task in ended),
        },
    }


def show(figures: dict) -> None:
    details = figures.pop("details")
    for name, figure in figures.items():
        print(f"{name:16} {figure:5}")
    for outcome in (*LISTED, "tasks_failed"):
        print(f"\n{outcome}: {len(details[outcome])}")
        for row in details[outcome]:
            parts = "conversation", "task", "tool", "recorded", "rule" if "rule" in row else "reason", "wrong_records"
            print(" ", *(row[part] for part in parts if part in row), sep="  ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shop", type=Path, required=True, help="the shop's db.json")
    parser.add_argument("--tasks", type=Path, required=True, help="its tasks.json")
    parser.add_argument("--conversations", type=Path, required=True, help="JSON Lines, one conversation on each")
    parser.add_argument("--without-policy", action="store_true", help="take the policy gates out, as a control")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    try:
        database, task_list = (json.loads(path.read_bytes()) for path in (options.shop, options.tasks))
        recorded = [json.loads(line) for line in options.conversations.read_bytes().splitlines() if line.strip()]
    except (OSError, ValueError) as error:
        parser.error(f"cannot read the data: {error}")
    logging.getLogger("casework").disabled = options.without_policy  # Each write that gets through would be logged.
    with TemporaryDirectory() as ungated:
        host.write_without_policy(Path(ungated))
        agents = Path(ungated) if options.without_policy else host.AGENTS
        figures = asyncio.run(measure(database, task_list, recorded, agents))
    if options.json:
        print(json.dumps(figures, indent=2))
    else:
        show(figures)


if __name__ == "__main__":
    main()
