"""Decides, in code, who the customer has proved to be. Finding a record proves nothing."""

import hashlib
import hmac
import re
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, Protocol

from ...subagents.tools.account import EMAIL
from .state import Challenge, State

CODE_TRIES = 3
CODE_LIFETIME = timedelta(minutes=10)
CODES_PER_HOUR = 5
PROOF_LIFETIME = timedelta(minutes=30)

_CODE = re.compile(r"(?i)(?<![\w#$@+-])(?<!order )(?<!\d[ .,])\d{3}[ -]?\d{3}(?![\w@]|[ .,-]\d)")
_HIDDEN = "[code]"
_RESEND = re.compile(
    r"(?i)\bre-?send\b|\b(?:new|another|no) code\b|\bcode again\b|(?:not|n't|never) (?:get|got|receiv)\w* (?:\w+ )?(?:code|e?-?mail)"
)
_ONLY_ABOUT_IDENTITY = re.compile(
    r"(?i)(?:\W|\b(?:code|my|the|is|it|its|s|i|m|am|im|e|mail|email|address|here|hi|hello|ok|okay|sure|yes|thanks|thank|you|"
    r"please|verification|got|this|a|an|new|send|resend|re|another|again|me|did|didn|t|not|never|get|receive|received|"
    r"no|can|sorry|try|to|registered|under|use)\b)*+"
)


@dataclass(frozen=True, slots=True)
class Proof:
    customer_id: str
    secret: str = ""
    """Words of the message that no model, trace or table may see."""


class Verifier(Protocol):
    """A way of the host's own for a guest to prove who they are. Its proof lasts as long as a code's."""

    name: str

    async def verify(self, text: str) -> Proof | None: ...


@dataclass(frozen=True, slots=True)
class Identity:
    customer_id: str | None
    verified_by: str | None
    text: str
    """The message, with any code hidden."""
    code: Literal["right", "wrong", "locked", "expired"] | None = None
    confirms: tuple[str, ...] = ()
    """The actions that the code was for."""


def identify(state: State, owner: str | None, given: tuple[str, str] | None, text: str, now: datetime) -> Identity:
    """`given` is a customer id and who vouches for it. Updates `state`, which is stored before anything else happens."""
    outcome: Literal["right", "wrong", "locked", "expired"] | None = None
    confirms: tuple[str, ...] = ()
    if (challenge := state.challenge) and (typed := _CODE.search(text)):
        text = hide_codes(text)
        if challenge.action_ids or not given:
            outcome = _try_code(challenge, re.sub(r"\D", "", typed[0]), now)
        # A code that went out before the conversation had an owner cannot give it another.
        if (
            outcome == "right"
            and challenge.customer_id
            and (owner or (given or [None])[0]) in (None, challenge.customer_id)
        ):
            given, confirms = given or (challenge.customer_id, "code"), challenge.action_ids
        elif outcome == "right":
            outcome = "expired"
    if given and given[1] != "host":
        state.verified_by, state.verified_until = given[1], now + PROOF_LIFETIME
    if not given and owner and state.verified_by and state.verified_until and now < state.verified_until:
        given = owner, state.verified_by
    if outcome == "right" or (given and challenge and not challenge.action_ids):
        state.challenge = None
    customer_id, verified_by = given or (None, None)
    return Identity(customer_id, verified_by, text, outcome, confirms)


def new_challenge(customer_id: str | None, now: datetime, action_ids: tuple[str, ...] = ()) -> tuple[Challenge, str]:
    code, salt = f"{secrets.randbelow(10**6):06}", secrets.token_hex(16)
    challenge = Challenge(
        customer_id=customer_id,
        digest=_digest(salt, code) if customer_id else "",
        salt=salt,
        expires_at=now + CODE_LIFETIME,
        tries_left=CODE_TRIES,
        action_ids=action_ids,
    )
    return challenge, code


def hide_codes(text: str) -> str:
    return _CODE.sub(_HIDDEN, text)


def claimed_email(text: str) -> str | None:
    """The first address that is not the one that they want to change to."""
    changing = r"(?i)\b(?:(?:chang|updat|switch|set)\w* .{0,40}to|new \S+( address)? is):? $"
    found = (match for match in EMAIL.finditer(text) if not re.search(changing, text[: match.start()][-70:]))
    return next((match[0].lower() for match in found), None)


def wants_new_code(text: str) -> bool:
    return _RESEND.search(text) is not None


def is_only_about_identity(text: str) -> bool:
    """A bare code, e-mail or "resend" needs no model call."""
    return _ONLY_ABOUT_IDENTITY.fullmatch(EMAIL.sub("", text)) is not None


def _try_code(challenge: Challenge, code: str, now: datetime) -> Literal["right", "wrong", "locked", "expired"]:
    if now >= challenge.expires_at or not challenge.tries_left:
        return "expired"
    challenge.tries_left -= 1
    if hmac.compare_digest(challenge.digest, _digest(challenge.salt, code)):
        return "right"
    return "wrong" if challenge.tries_left else "locked"


def _digest(salt: str, code: str) -> str:
    return hashlib.sha256(f"{salt}{code}".encode()).hexdigest()
