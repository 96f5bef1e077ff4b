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

CodeOutcome = Literal["right", "wrong", "locked", "expired"]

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
class Voucher:
    """Who a message is from, on the word of the host, a verifier or a code."""

    customer_id: str
    by: str


@dataclass(frozen=True, slots=True)
class Identity:
    customer_id: str | None
    verified_by: str | None
    text: str
    """The message, with any code hidden."""
    code: CodeOutcome | None = None
    confirms: tuple[str, ...] = ()
    """The actions that the code was for."""


def identify(
    state: State, owner: str | None, voucher: Voucher | None, text: str, now: datetime
) -> tuple[Identity, State]:
    """Also gives the state with this message's proof, or its try at a code, counted."""
    outcome, confirms = None, tuple[str, ...]()
    if (challenge := state.challenge) and (typed := _CODE.search(text)):
        text = hide_codes(text)
        if challenge.action_ids or not voucher:
            outcome, left = _try_code(
                challenge, re.sub(r"\D", "", typed[0]), voucher.customer_id if voucher else owner, now
            )
            state = state.but(challenge=left)
        if outcome == "right" and challenge.customer_id:
            voucher, confirms = voucher or Voucher(challenge.customer_id, "code"), challenge.action_ids
    voucher, state = _with_lasting_proof(state, owner, voucher, now)
    customer_id, verified_by = (voucher.customer_id, voucher.by) if voucher else (None, None)
    return Identity(customer_id, verified_by, text, outcome, confirms), state


def proven_customer(state: State, owner: str | None, now: datetime) -> str | None:
    """The owner, for as long as a code's or a verifier's proof lasts."""
    return owner if state.verified_until and now < state.verified_until else None


def _with_lasting_proof(
    state: State, owner: str | None, voucher: Voucher | None, now: datetime
) -> tuple[Voucher | None, State]:
    if voucher and voucher.by != "host":
        state = state.but(verified_by=voucher.by, verified_until=now + PROOF_LIFETIME)
    if not voucher and state.verified_by and (proven := proven_customer(state, owner, now)):
        voucher = Voucher(proven, state.verified_by)
    needless = voucher and state.challenge and not state.challenge.action_ids
    return voucher, state.but(challenge=None) if needless else state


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


def is_only_a_proof(text: str) -> bool:
    return bool(_HIDDEN in text or EMAIL.search(text)) and is_only_about_identity(text)


def _try_code(
    challenge: Challenge, code: str, owner: str | None, now: datetime
) -> tuple[CodeOutcome, Challenge | None]:
    """Also gives what is left of the challenge."""
    if now >= challenge.expires_at or not challenge.tries_left:
        return "expired", challenge
    left = challenge.model_copy(update={"tries_left": challenge.tries_left - 1})
    if not hmac.compare_digest(challenge.digest, _digest(challenge.salt, code)):
        return "wrong" if left.tries_left else "locked", left
    # A code that went out before the conversation had an owner cannot give it another.
    return ("right", None) if owner in (None, challenge.customer_id) else ("expired", left)


def _digest(salt: str, code: str) -> str:
    return hashlib.sha256(f"{salt}{code}".encode()).hexdigest()
