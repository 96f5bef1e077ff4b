"""Scores the offline engine's split on labelled messages: all, a held-out third, and joins of held-out ones.

The file is JSON Lines with `id`, `text` and `concerns`. A row is held out if the SHA-256 of its id divides by three.
A join is two or three rows, and is labelled with all their concerns. It stands in for a message that raises several.
"""

import argparse
import asyncio
import json
import random
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from casework.coordinator import Coordinator
from casework.shop.sample import SampleShop

Labelled = tuple[str, set[str]]

JOINS: dict[str, Callable[[list[str]], str]] = {
    "joined by a newline": "\n".join,
    "joined by a space": " ".join,
    "joined, no punctuation": lambda texts: " ".join(text.rstrip(" \n.!?,;") for text in texts),
    'joined by "Also,"': " Also, ".join,
    'joined by "and"': lambda texts: " and ".join(text.rstrip(" \n.!?,;") for text in texts),
}


def samples(path: Path, joins: int) -> dict[str, list[Labelled]]:
    with path.open(encoding="utf-8-sig") as lines:
        rows = [json.loads(line) for line in lines if line.strip()]
    labelled = {str(row["id"]): (row["text"], set(row["concerns"])) for row in rows}
    held_out = [row for name, row in labelled.items() if int(sha256(name.encode()).hexdigest(), 16) % 3 == 0]
    chance = random.Random(0)
    groups = [chance.sample(held_out, chance.choice((2, 3))) for _ in range(joins if len(held_out) > 2 else 0)]
    joined = {
        name: [(join([text for text, _ in group]), {kind for _, kinds in group for kind in kinds}) for group in groups]
        for name, join in JOINS.items()
    }
    return {"all rows": list(labelled.values()), "held-out rows": held_out, **joined}


async def score(named: dict[str, list[Labelled]]) -> None:
    print(f"{'':24}{'messages':>10}{'recall':>10}{'precision':>10}")
    async with Coordinator(shop=SampleShop("sqlite://"), database="sqlite://") as support:
        for name, rows in named.items():
            pairs = [(kinds, set(await support.split(text))) for text, kinds in rows]
            right = sum(len(kinds & found) for kinds, found in pairs)
            recall, precision = (right / max(sum(len(pair[side]) for pair in pairs), 1) for side in (0, 1))
            print(f"{name:24}{len(rows):10}{recall:10.3f}{precision:10.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=Path, required=True)
    parser.add_argument("--joins", type=int, default=1500, help="how many of each sort")
    options = parser.parse_args()
    asyncio.run(score(samples(options.messages, options.joins)))


if __name__ == "__main__":
    main()
