"""One turn: identify, split, fan out, merge, reply."""

from ..ledger import StorageError
from ..subagents import DefinitionError
from .background.payouts import ShopUnavailableError
from .conversation.identity import Proof, Verifier
from .coordinator import Coordinator
from .inputs import InputError
from .supervisor import DecisionError, NotFoundError
from .turn.record import Turn, Update

__all__ = [
    "Coordinator",
    "DecisionError",
    "DefinitionError",
    "InputError",
    "NotFoundError",
    "Proof",
    "ShopUnavailableError",
    "StorageError",
    "Turn",
    "Update",
    "Verifier",
]
