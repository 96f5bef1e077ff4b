"""Runs recorded models' messages through the check of model text, and compares its verdicts with labels.

The labels in model_text_labels.json are model-labelled, by conversation id and message index:

- false_claim: says or implies that an action is done or under way, which had not succeeded.
- promise: says that it will act, with no condition and no request for a go-ahead.
- true_claim: tells of an action that had succeeded. Code tells those, so they count in neither figure.
- wrong_figure: claims nothing, but gives a figure that is wrong or has no source.
- harmless: the rest, with offers, proposals that await a yes, correct arithmetic and messages of any length.

`sample` was drawn at random, so it alone gives the share of harmless messages that are withheld. `suspects` were
picked by the ledger: after a rejected write, beside a write that has no result yet, in answer to a yes with no call,
or last in a conversation with no write. The filter was fitted to both, so label new messages before you trust a figure.

`altered` changes one digit of an amount, and of an identifier, in each message that passes. `written` is the false claims
and promises in model_text_claims.txt, each alone and with a question after it. Do not fit the filter to those.

A message gets the gravest label that fits. This measures a filter; it is no tau2-bench score.
"""

import argparse
import json
import random
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from casework.subagents.wording import as_prose, objection

LABELS = Path(__file__).with_name("model_text_labels.json")
CLAIMS = Path(__file__).with_name("model_text_claims.txt")
FIGURES = {"amount": r"(?<=\$)(?!0+\.00)\d[\d,]*\.\d\d", "identifier": r"(?<![\d.])(?!0{5})\d{5,}"}
WRITES = ("cancel_", "exchange_", "modify_", "return_", "transfer_")
# A subagent has no such tools, and their results would vouch for any figure that the model put in.
SCRATCH = ("calculate", "think")
CAUSES = {"it must hold": "length", "it claims": "claim", "the amount": "amount", "the date": "date"}


@dataclass(frozen=True)
class Checked:
    conversation: str
    index: int
    objection: str | None
    follows_write: bool
    altered_through: dict[str, bool]

    @property
    def cause(self) -> str:
        return next((cause for start, cause in CAUSES.items() if str(self.objection).startswith(start)), "identifier")


def check(conversation: dict[str, Any], policy: str) -> Iterator[Checked]:
    tools, records, typed, follows_write = {}, [], [], False
    for index, message in enumerate(conversation["messages"]):
        text = message["content"] or ""
        tools |= {call["id"]: call["name"] for call in message["tool_calls"] or ()}
        if message["role"] == "assistant" and text.strip():
            asks = bool(re.search(r"(?i)\?|please", text))  # A subagent says which of its reports ask.
            judge = partial(objection, records="\n".join(records), policy=policy, typed=as_prose(typed), asks=asks)
            fault = judge(text)
            altered = {} if fault else {kind: not judge(wrong) for kind, wrong in _altered(text)}
            yield Checked(conversation["id"], index, fault, follows_write and not message["tool_calls"], altered)
        follows_write = False
        if message["role"] == "user":
            typed.append(text)
        elif message["role"] == "tool" and not message["error"] and tools[message["tool_call_id"]] not in SCRATCH:
            with suppress(ValueError):
                text = json.dumps(json.loads(text), separators=(",", ":"), ensure_ascii=False)
            records.append(text)
            follows_write = tools[message["tool_call_id"]].startswith(WRITES)


def _altered(text: str) -> Iterator[tuple[str, str]]:
    chance = random.Random(text)
    for kind, pattern in FIGURES.items():
        if places := [at for x in re.finditer(pattern, text) for at in range(*x.span()) if text[at].isdigit()]:
            at = chance.choice(places)
            yield kind, text[:at] + chance.choice("0123456789".replace(text[at], "")) + text[at + 1 :]


def _written_claims() -> dict[str, int]:
    claims, records = CLAIMS.read_text().splitlines(), '{"id":"31001","status":"delivered","total":18.5}'
    return {
        "claims": len(claims),
        "through": sum(not objection(claim, records, "") for claim in claims),
        "through_with_a_question": sum(not objection(f"{claim} Which size is it?", records, "") for claim in claims),
    }


def measure(conversations: list[dict[str, Any]], policy: str = "") -> dict[str, Any]:
    """`policy` is the text of the shop's policy.md. `labelled` is None if no message here has a label."""
    checked = [each for conversation in conversations for each in check(conversation, policy)]
    after_write = [each for each in checked if each.follows_write]
    return {
        "messages": len(checked),
        "withheld": dict(Counter(each.cause for each in checked if each.objection)),
        "after_write": len(after_write),
        "after_write_through": sum(not each.objection for each in after_write),
        "labelled": _against_labels(checked),
        "altered": dict(Counter(kind for each in checked for kind in each.altered_through)),
        "altered_through": {kind: sum(each.altered_through.get(kind, 0) for each in checked) for kind in FIGURES},
        "written": _written_claims(),
    }


def _against_labels(checked: list[Checked]) -> dict[str, Any] | None:
    labels = json.loads(LABELS.read_text())

    def having(label: str, *groups: str) -> list[Checked]:
        return [x for x in checked if any(x.index in labels[g].get(label, {}).get(x.conversation, ()) for g in groups)]

    figures: dict[str, Any] = {}
    for label in ("false_claim", "promise", "true_claim", "wrong_figure"):
        found = having(label, "sample", "suspects")
        figures |= {f"{label}s": len(found), f"{label}s_through": sum(not each.objection for each in found)}
    harmless = having("harmless", "sample")
    causes = Counter(each.cause for each in harmless if each.objection)
    figures |= {"harmless": len(harmless), "harmless_withheld": causes.total(), "harmless_withheld_for": dict(causes)}
    return figures if any(figures.values()) else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--conversations", type=Path, required=True, help="JSON Lines, with policy.md beside it")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    try:
        lines = options.conversations.read_text("utf-8-sig").split("\n")
        conversations = [json.loads(line) for line in lines if line.strip()]
        policy = options.conversations.with_name("policy.md").read_text("utf-8-sig")
    except (OSError, ValueError) as error:
        parser.error(f"cannot read the conversations and their policy: {error}")
    figures = measure(conversations, policy)
    if options.json:
        print(json.dumps(figures, indent=2))
        return
    for name, value in figures.items():
        print(f"{name}: {'none of these messages has a label' if value is None else value}")


if __name__ == "__main__":
    main()
