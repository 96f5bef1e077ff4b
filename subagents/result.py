"""Where one concern stands. A subagent's finding, a turn's outcome and an entry in a handoff are all this."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, Field

from ..gates import Concern
from ..ledger import Action, Facts
from ..shop import Money

Status = Literal["resolved", "needs_customer", "declined", "handed_off"]
WaitsFor = Literal["identity", "answer", "yes", "code"]


@dataclass(frozen=True, slots=True)
class Notice:
    """Something to tell the customer: a reply template, and the facts to fill it in with."""

    template: str
    facts: Facts = field(default_factory=dict)


class Referral(BaseModel, frozen=True):
    """Why a concern needs a person."""

    cause: str
    recommendation: str = "Read the request and answer the customer."
    summary: str = ""
    amount: Money | None = None
    evidence: tuple[str, ...] = ()
    action_ids: tuple[str, ...] = ()
    """The actions that it waits on, if deciding them is all that it needs."""


class ConcernResult(BaseModel, frozen=True):
    concern: Concern
    status: Status
    referral: Referral | None = None
    acted: bool = False
    """A write for it reached the shop."""
    verified: bool = True

    # These serve the reply that is being made, and a conversation does not keep them.
    notices: tuple[Notice, ...] = Field((), exclude=True)
    actions: tuple[Action, ...] = Field((), exclude=True)
    waits_for: WaitsFor | None = Field(None, exclude=True)

    @classmethod
    def handed_off(cls, concern: Concern, cause: str, recommendation: str | None = None) -> "ConcernResult":
        referral = Referral(cause=cause, recommendation=recommendation) if recommendation else Referral(cause=cause)
        return cls(concern=concern, status="handed_off", referral=referral)

    @classmethod
    def told(cls, concern: Concern, status: Status, *notices: Notice) -> "ConcernResult":
        return cls(concern=concern, status=status, notices=notices)

    def but(self, **changes: object) -> "ConcernResult":
        return self.model_copy(update=changes)
