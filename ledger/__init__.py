"""What is stored: conversations, turns, actions and handoffs."""

from ..shop.database import StorageError
from .actions import LIVE, WAITING, Action, ActionStatus, Decision, Facts, Part, Pays, Verdict
from .books import Books, Ledger

__all__ = [
    "LIVE",
    "WAITING",
    "Action",
    "ActionStatus",
    "Books",
    "Decision",
    "Facts",
    "Ledger",
    "Part",
    "Pays",
    "StorageError",
    "Verdict",
]
