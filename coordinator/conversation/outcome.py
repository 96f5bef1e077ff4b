"""How one concern ended in one turn."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...gates import Concern
from ...handoff import Referral
from ...handoff.build import Status
from ...ledger import Action
from ...subagents.answers import Notice
from .state import WaitsFor


@dataclass(frozen=True, slots=True)
class Outcome:
    concern: Concern
    status: Status
    notices: Sequence[Notice] = ()
    actions: Sequence[Action] = ()
    referral: Referral | None = None
    waits_for: WaitsFor | None = None


def handed_off(
    concern: Concern, cause: str, recommendation: str = "Read the request and answer the customer."
) -> Outcome:
    return Outcome(concern, "handed_off", referral=Referral(cause=cause, recommendation=recommendation))


def quoted(concern: Concern) -> str:
    """Short enough to repeat back to the customer."""
    words = " ".join(concern.quotes[0].split()).rstrip(".,; ")
    return words if len(words) <= 120 else f"{words[:120].rpartition(' ')[0]}…"
