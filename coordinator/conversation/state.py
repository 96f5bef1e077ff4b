"""What a conversation remembers between turns. It does not grow with the number of turns."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from ...gates import Concern
from ...handoff import Case

WaitsFor = Literal["identity", "answer", "yes", "code"]


class Waiting(BaseModel, frozen=True):
    """A concern that needs something from the customer."""

    concern: Concern
    waits_for: WaitsFor
    action_ids: tuple[str, ...] = ()
    times_asked: int = 0
    signed_out: bool = False
    """Raised without proof in a conversation that already had an owner, so anyone might have typed it."""


class Challenge(BaseModel):
    """A one-time code that was asked for."""

    customer_id: str | None
    """None if no code was sent, which the customer must not be able to tell."""
    digest: str
    salt: str
    expires_at: datetime
    tries_left: int
    action_ids: tuple[str, ...] = ()
    """The changes that it confirms, if it is not for identity."""


class State(BaseModel):
    verified_by: str | None = None
    verified_until: datetime | None = None
    claim: str | None = None
    challenge: Challenge | None = None
    waiting: list[Waiting] = Field(default_factory=list)
    cases: list[Case] = Field(default_factory=list)
    """For the handoff: every concern that needs a person, and the latest of the others."""
    handoff_id: str | None = None
    announced: str | None = None
    """A digest of the open handoff, as destinations last heard of it."""
    news: list[str] = Field(default_factory=list)
    """Updates that the next reply opens with."""
    held_back: list[str] = Field(default_factory=list)
    """Updates that wait until a person gives the conversation back."""
    returns: dict[str, datetime] = Field(default_factory=dict)
    """Orders whose received returns have yet to be refunded, and when they were reported."""
    shown: list[str] = Field(default_factory=list)
    """Each undecided action that the open handoff has described."""
    claimed_id: str | None = None
    """The account that `claim` matched, so that it is erased with that customer."""
    trace_id: str | None = None
    """Of the last turn that added to the handoff."""
    last_reply: str = ""
    order_id: str | None = None
