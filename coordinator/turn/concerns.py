"""Checks an engine's split against the message, and makes concerns of it."""

import re
import secrets
from collections.abc import Sequence

from price_parser.parser import parse_number

from ...gates import Concern
from ...subagents.amounts import asked_amount, sums_in
from ...subagents.engines.offline import cues
from ...subagents.engines.protocol import Part

MAX_CONCERNS = 10

_KEPT_FOLLOW_UPS = 4
_CLAUSE = re.compile(r"(?i)(?<=[.!?])\s+|\n|[;,] | (?:and|also|plus|but) ")
_NUMBER_WORD = re.compile(
    r"(?i)\b(?:ten|twelve|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand)\b"
)


def grounded(parts: Sequence[Part], text: str, kinds: Sequence[str]) -> list[Part]:
    """Drops quotes that the customer did not write, and parts that have none left."""
    said = set(_words(text))
    checked = (
        part.model_copy(
            update={
                "kind": part.kind if part.kind in kinds else "other",
                "quotes": tuple(quote for quote in part.quotes if _share(quote, said) >= 0.8),
            }
        )
        for part in parts
    )
    parts = list(dict.fromkeys(part for part in checked if part.quotes))
    if len(parts) > MAX_CONCERNS:
        rest = tuple(quote for part in parts[MAX_CONCERNS:] for quote in part.quotes)
        parts[MAX_CONCERNS:] = [Part(kind="other", quotes=rest)]
    return parts


def uncovered(parts: Sequence[Part], text: str) -> list[str]:
    """Clauses that read as a request, and that no quote covers."""
    quotes = [set(_words(quote)) for part in parts for quote in part.quotes]
    # A clause without punctuation may be covered by several quotes between them.
    unquoted = text
    for quote in (quote for part in parts for quote in part.quotes):
        unquoted = unquoted.replace(quote, " ", 1)
    left, missed = set(_words(unquoted)), []
    for clause in _CLAUSE.split(text):
        if _share(clause, left) < 0.3:
            continue
        if any(_share(clause, quote) >= 0.7 or (quote and quote <= set(_words(clause))) for quote in quotes):
            continue
        words = cues.plain(clause)
        signalled = any(cue.search(words) for _, cue in cues.CUES)
        asks = (cues.ASKING.search(words) or words.endswith("?")) and len(words.split()) > 3 and parts
        if signalled or (
            asks
            and not re.search(r"\b(?:it|this|that|help|know|advise|(?:you|i) do)\b", words)
            and not cues.SMALL_TALK.fullmatch(words)
        ):
            missed.append(clause.strip())
    return missed[:3]


def new_concern(kind: str, subagent: str, quotes: tuple[str, ...], text: str, **more: object) -> Concern:
    fields = {"id": f"c{secrets.token_hex(3)}", "intent": "request", "quotes": quotes, "messages": (text,), **more}
    return Concern.model_validate({"kind": kind, "subagent": subagent, **fields})


def followed_up(earlier: Concern, later: Concern) -> Concern:
    return earlier.model_copy(
        update={
            "intent": "request" if "request" in (earlier.intent, later.intent) else "question",
            "quotes": (earlier.quotes[0], *(*earlier.quotes[1:], *later.quotes)[-3 * _KEPT_FOLLOW_UPS :]),
            "messages": (earlier.messages[0], *(*earlier.messages[1:], *later.messages)[-_KEPT_FOLLOW_UPS:]),
            "amount": later.amount or earlier.amount,
            "sums": later.sums or earlier.sums,
        }
    )


def money_in(part: Part, parts: Sequence[Part], text: str) -> dict[str, object]:
    """Read from the message itself. A model's figure counts only if the customer wrote it."""
    for other in parts:
        for quote in other.quotes if other is not part else ():
            text = text.replace(quote, ". ")
    text = ". ".join((text, *part.quotes))
    typed = _NUMBER_WORD.search(text) or part.amount in map(parse_number, re.findall(r"\d[\d.,]{0,15}\d|\d", text))
    amount = max(filter(None, (asked_amount(text), part.amount if typed else None)), default=None)
    return {"amount": amount, "sums": sums_in(text)}


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold()) or text.split()


def _share(text: str, among: set[str]) -> float:
    words = _words(text)
    return sum(word in among for word in words) / len(words) if words else 0
