"""The filter on what a model words: every figure is in the evidence, and it claims no action. It knows English only."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from ..amounts import MONEY
from .figures import unsupported

__all__ = ["as_prose", "is_quoted_from", "objection", "unsupported"]

MAX_CHARACTERS = 8000
_MAX_SENTENCE = 1000  # Each clause is weighed against its whole sentence.

_QUOTES_AND_DASHES = str.maketrans('\u2018\u2019\u02bc\u2010\u2011\u2013\u2212\u201c\u201d"', "'''----   ")
_BULLET = re.compile(r"(?m)^ *[-*+>\u2022] +")
_MARKUP = re.compile(r"""[*`~#\[\]\\]|</?[a-z]{1,9}>|(?<![^\W_])['_]+|['_](?![^\W_])""")


def objection(text: str, records: str, policy: str, *, typed: str = "", asks: bool = False) -> str | None:
    """Why the text may not be shown, or None.

    `records` is the tool results that the model saw, one a line. `typed` is what the customer wrote, whose figures
    the text may repeat as theirs. One that `asks` may freely repeat an order number of theirs, but no sum.
    """
    from .claims import claim_in  # Compiling its patterns would slow the start of every command.

    # Normalising can make one character into many.
    if not text.strip() or len(text) > MAX_CHARACTERS or len(text := _plain(text)) > MAX_CHARACTERS:
        return f"it must hold between 1 and {MAX_CHARACTERS} characters"
    if max(map(len, re.split(r"[.!?]\s|\n", text))) > _MAX_SENTENCE:
        return f"it must hold no sentence of over {_MAX_SENTENCE} characters"
    policy, quotable = _read_policy(policy)
    own_words = "".join(x for x in re.split(r"(?<=[.!?])(?=\s)", text) if _flat(x) not in quotable)
    if claim := claim_in(own_words, records):
        return f"it claims or promises an action ({_flat(claim)!r}), and only code may do that"
    repeatable = MONEY.sub(" ", typed) if asks else ""
    return unsupported(text, f"{records}\n{repeatable}\n{policy}", typed)


def is_quoted_from(text: str, policy: str) -> bool:
    """An answer given before anyone is verified has no records to be checked against, so it must be the shop's words."""
    sentences, policy = re.split(r"(?<=[.!?]) ", _flat(text)), _flat(policy)
    return bool(text.strip()) and all(re.search(rf"(?<!\w){re.escape(each)}", policy) for each in sentences)


@lru_cache(maxsize=8)
def _read_policy(policy: str) -> tuple[str, frozenset[str]]:
    """Its plain text, and its sentences, which claim nothing when they are quoted."""
    policy = _plain(policy)
    by_line = (each.removeprefix("- ") for each in re.split(r"(?<=[.!?])\s|\n", policy))
    return policy, frozenset([*by_line, *re.split(r"(?<=[.!?]) ", _flat(policy))])


def _flat(text: str) -> str:
    return " ".join(text.replace("\u2019", "'").split())


def _plain(text: str) -> str:
    """The words as a reader takes them: no markup, quotation marks or invisible characters, and single spaces."""
    text = unicodedata.normalize("NFKC", text).translate(_QUOTES_AND_DASHES).replace("\\n", "\n")
    if not text.isascii():
        text = "".join(each for each in text if unicodedata.category(each) != "Cf")
    return "\n".join(filter(None, map(_flat, _MARKUP.sub("", _BULLET.sub("- ", text)).splitlines())))


def as_prose(messages: Iterable[str]) -> str:
    """A customer's words as evidence. Without quotation marks, nothing that they type can pass for a record."""
    return " ".join(messages).replace('"', " ")
