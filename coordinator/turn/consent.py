"""Reads a yes or a no. Only code does, and only from words that can mean nothing else."""

import re
from collections.abc import Sequence
from typing import Literal

from ...ledger import Action

_YES = set("yes yeah yep yup y ok okay sure confirm confirmed correct proceed ahead absolutely definitely".split())
_NO = {"no", "nope", "nah", "n"}
_WITH_A_NO = set("keep wait actually just sorry them order i'll will stop".split())
_POLITE = set("please thanks thank you go it that that's is right sounds good fine great i and the my both all".split())
_HEDGE = re.compile(
    r"(?i)\b(?:but|no|not|never|wait|actually|instead|only|if|unless|after|before|until|first|hold|keep|think)\b|n['\u2019]?t\b"
)


def read_answer(
    text: str, asked: Sequence[Action], *, signed: str
) -> tuple[Literal["yes", "no"] | None, list[Action], str]:
    """A plain yes or no, the actions that it is about, and the rest of the message.

    `signed` is the message with its sign-off.
    """
    opening, *more = re.split(r"(?i)(?<=[.!?])\s+|\n+|,? +(?=also\b|and (?!thank))", text, maxsplit=1)
    opening = re.sub(r"(?i)\b(?:please do|do it|do that|go for it)\b", "yes", opening)
    words, rest = set(_words(opening)) - _POLITE, "".join(more)
    if set(_words(rest)) <= _POLITE | _YES | {"very", "much", "so"} and "?" not in rest:
        rest = ""
    if (words and words <= _NO) or (words & (_NO | {"keep"}) and words <= _NO | _WITH_A_NO):
        return "no", list(asked), rest
    # More words may be second thoughts, unless they plainly turn to something else.
    moves_on = re.match(r"(?i)and\b|also\b", rest) and words & {"yes", "confirm"} and not _HEDGE.search(rest)
    if "?" in opening or not words & _YES or (rest and not moves_on):
        return None, [], text
    # "Yes, cancel the kettle" may repeat what was asked, and nothing else.
    about = [action for action in asked if words - _YES <= _vocabulary(action)]
    if words <= {"ok", "okay"} and "thank" in signed.lower() and "please" not in opening.lower():
        # After "I can cancel it", that may only mean that they have understood.
        about = [action for action in about if action.verdict.cause != "offer"]
    return ("yes", about, rest) if about else (None, [], text)


def _vocabulary(action: Action) -> set[str]:
    return {"order", *action.tool.split("_"), *_words(" ".join(map(str, action.facts.values())))}


def _words(text: str) -> list[str]:
    return re.findall(r"[\w']+", text.lower().replace("\u2019", "'"))
