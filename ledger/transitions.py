"""The states of an action, and the moves between them. `gates/lifecycle.py` makes the moves, and the docs draw this table."""

from typing import Literal

ActionStatus = Literal[
    "denied", "awaiting_confirmation", "awaiting_approval", "pending", "executed", "failed", "unknown"
]

LIVE: tuple[ActionStatus, ...] = ("pending", "executed", "unknown")
"""The shop may have acted, so the action holds its grounds and its money."""
WAITING: tuple[ActionStatus, ...] = ("awaiting_confirmation", "awaiting_approval")

MOVES: dict[ActionStatus | Literal["proposed"], dict[ActionStatus, str]] = {
    "proposed": {
        "denied": "a gate denies",
        "awaiting_confirmation": "it needs a yes",
        "awaiting_approval": "it needs a person",
        "pending": "every gate allows",
    },
    "awaiting_confirmation": {
        "denied": "no, no answer, or a gate denies",
        "awaiting_approval": "yes, and it needs a person",
        "pending": "yes",
    },
    "awaiting_approval": {
        "denied": "rejected, taken back, or a gate denies",
        "awaiting_confirmation": "approved, and it needs a yes",
        "pending": "approved",
    },
    "pending": {
        "executed": "the shop did it",
        "failed": "the shop refused",
        "unknown": "no answer, or a crash",
    },
    "unknown": {
        "pending": "sent again under its key",
        "executed": "found at the shop",
        "failed": "it never happened",
    },
    "executed": {"failed": "the provider failed the refund"},
    "failed": {"executed": "the provider paid after all"},
    "denied": {},
}


class IllegalMoveError(Exception):
    """A fault in casework itself."""


def check_move(before: ActionStatus | Literal["proposed"], after: ActionStatus) -> None:
    if after != before and after not in MOVES[before]:
        raise IllegalMoveError(f"an action cannot go from {before} to {after}")


def states_before(status: ActionStatus) -> list[str]:
    return [before for before, moves in MOVES.items() if before == status or status in moves]
