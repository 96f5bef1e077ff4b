"""Scores how first messages to the sample shop end on the offline engine, allowing one yes.

Each line of the file has `customer`, `text`, `writes` (each with `tool`, `order`, and text that its facts `has`), text that a
reply `says`, and `handoff`, which is null if either would be right. An offer is always accepted, so a wrong one counts.
"""

import argparse
import asyncio
import json
from contextlib import closing
from pathlib import Path

from casework.coordinator import Coordinator
from casework.ledger import Action
from casework.shop.sample import SampleShop


def is_wanted(action: Action, wanted: dict) -> bool:
    facts = " ".join(map(str, action.facts.values())).casefold()
    same = action.tool == wanted["tool"] and action.facts.get("order") == wanted["order"]
    return same and all(each.casefold() in facts for each in wanted["has"])


async def faults_of(row: dict) -> tuple[list[str], str]:
    with closing(SampleShop()) as shop:
        async with Coordinator(shop=shop, database="sqlite://", background=False) as support:
            sender = {"conversation_id": "c", "customer_id": row["customer"]}
            turns = [await support.handle(row["text"], **sender)]
            if any(each.status == "needs_customer" for each in turns[0].concerns):
                turns.append(await support.handle("yes", **sender))
            done = [each for each in await support.actions() if each.status == "executed"]
            handed_off = bool(await support.handoffs())
    replies = "\n".join(turn.reply for turn in turns)
    checks = {
        "a wanted change is missing": not all(any(is_wanted(x, each) for x in done) for each in row["writes"]),
        "an unwanted change": not all(any(is_wanted(x, each) for each in row["writes"]) for x in done),
        "no answer": not all(each.casefold() in replies.casefold() for each in row["says"]),
        "a handoff, or none": row["handoff"] not in (None, handed_off),
        "a question is left": bool(turns[-1].choices) or (len(turns) > 1 and not turns[-1].actions),
    }
    return [name for name, failed in checks.items() if failed], replies


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("messages", type=Path)
    parser.add_argument(
        "--show", action="store_true", help="Print those that end wrong. The set is then no longer a test."
    )
    options = parser.parse_args()
    rows, right = [json.loads(line) for line in options.messages.read_text("utf-8").splitlines() if line.strip()], 0
    for row in rows:
        faults, replies = await faults_of(row)
        right += not faults
        if faults and options.show:
            print(json.dumps({**row, "faults": faults, "replies": replies}, ensure_ascii=False))
    print(f"{right} of {len(rows)} ended right")


if __name__ == "__main__":
    asyncio.run(main())
