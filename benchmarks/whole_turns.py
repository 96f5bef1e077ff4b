"""Runs each labelled message as a whole turn on the offline engine, for a signed-in customer of an untouched sample shop.

The file is JSON Lines with `id`, `text` and `concerns`. The engine only offers, so the customer says yes to every offer, and the
writes without a yes are counted apart. A write is unlabelled if it serves none of its row's concerns.
Labels do not say which item was meant, so read the turns that wrote as well: --json includes every reply.
"""

import argparse
import asyncio
import json
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

from casework.coordinator import Coordinator, Turn
from casework.shop.sample import SampleShop
from casework.subagents import load_subagents

Row = dict[str, Any]


def has_untold_concern(turn: Turn) -> bool:
    """The reply must name a concern's order, ask what it waits for, and give its handoff's reference."""
    signs = {"needs_customer": ("?", "code"), "handed_off": (turn.handoff.id,) if turn.handoff else ()}
    return any(
        not any(sign in turn.reply for sign in signs.get(concern.status, (concern.order_id or "",)))
        for concern in turn.concerns
    )


def executed(*turns: Turn) -> list[str]:
    return [action.tool for turn in turns for action in turn.actions if action.status == "executed"]


async def answer(support: Coordinator, row: Row, customer_id: str) -> Row:
    try:
        turn = await support.handle(row["text"], customer_id=customer_id)
        sender = {"conversation_id": turn.conversation_id, "customer_id": customer_id}
        is_offer = any(action.status == "awaiting_confirmation" for action in turn.actions)
        agreed = [await support.handle("yes", **sender)] if is_offer else []
    except Exception as error:
        return {"id": row["id"], "crash": repr(error)}
    return {
        "id": row["id"],
        "reply": turn.reply,
        "concerns": [f"{concern.kind} {concern.status}" for concern in turn.concerns],
        "untold": has_untold_concern(turn),
        "proposed": len(turn.actions),
        "writes_without_a_yes": executed(turn),
        "writes": executed(turn, *agreed),
    }


async def run(rows: list[Row], customer_id: str) -> list[Row]:
    turns: list[Row] = []
    while len(turns) < len(rows):
        with closing(SampleShop()) as shop:
            async with Coordinator(shop=shop, database="sqlite://", background=False) as support:
                for row in rows[len(turns) :]:
                    turns.append(await answer(support, row, customer_id))
                    # A turn that proposed nothing left the shop and the ledger's actions as they were.
                    if turns[-1].get("proposed") != 0:
                        break
    return turns


def summary(rows: list[Row], turns: list[Row]) -> Row:
    tools = {name: tool for subagent in load_subagents() for name, tool in subagent.permissions.tools.items()}
    answered = [(row, turn) for row, turn in zip(rows, turns, strict=True) if "crash" not in turn]
    return {
        "messages": len(rows),
        "crashes": len(rows) - len(answered),
        "without_reply": sum(not turn["reply"] for _, turn in answered),
        "without_concern": sum(not turn["concerns"] for _, turn in answered),
        "with_untold_concern": sum(turn["untold"] for _, turn in answered),
        "writes_without_a_yes": dict(Counter(tool for _, turn in answered for tool in turn["writes_without_a_yes"])),
        "writes": dict(Counter(tool for _, turn in answered for tool in turn["writes"])),
        "wrote": [turn["id"] for _, turn in answered if turn["writes"]],
        "wrote_unlabelled": [
            turn["id"]
            for row, turn in answered
            if any(set(row["concerns"]).isdisjoint(tools[tool].serves) for tool in turn["writes"])
        ],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=Path, required=True)
    parser.add_argument("--customer", default="C-48213")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with options.messages.open(encoding="utf-8-sig") as lines:
        rows = [json.loads(line) for line in lines if line.strip()]
    turns = asyncio.run(run(rows, options.customer))
    figures = summary(rows, turns)
    if options.json:
        print(json.dumps({**figures, "turns": turns}))
        return
    for name, value in figures.items():
        print(f"{name.replace('_', ' '):20}", value)


if __name__ == "__main__":
    main()
