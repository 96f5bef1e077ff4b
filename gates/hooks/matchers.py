"""Matchers, as Claude Code reads them."""

import re
from collections.abc import Iterable, Sequence

from ..any_case import as_in

_EXACT = re.compile(r"[\w\- ,;|]+", re.ASCII)
_MCP_PREFIX = re.compile(r"\bmcp__[\w.*+-]+?__")


def match(matcher: str, names: Iterable[str]) -> tuple[list[str], list[str]]:
    """The names that match, and the parts of the matcher that match nothing.

    Empty or `*` matches all. Plain names, joined by `|`, `,` or `;`, match whole, in any letter case.
    Anything else is a regular expression, found anywhere in the name.
    A tool also answers to `mcp__<any server>__<name>`.
    """
    names, pattern = list(names), plain_name(matcher)
    if pattern in ("", "*"):
        return names, []
    if _EXACT.fullmatch(pattern):
        wanted = _listed(pattern, names) or [matcher]
        return [name for name in names if name in wanted], [name for name in wanted if name not in names]
    found = [name for name in names if _is_found(matcher, name)]
    return found, _misspelt(pattern, names) if found else [matcher]


def _listed(pattern: str, names: Sequence[str]) -> list[str]:
    return [as_in(names, part.strip()) for part in re.split(r"[|,;]", pattern) if part.strip()]


def _is_found(matcher: str, name: str) -> bool:
    return bool(re.search(plain_name(matcher), name, re.IGNORECASE) or re.search(matcher, _mcp_name(name)))


def _misspelt(pattern: str, names: Sequence[str]) -> list[str]:
    """The pattern's words that are in no name. Such an alternative would leave its tool ungated while the others match."""
    without_syntax = re.sub(r"\\.|\[.*?\]|\(\?[a-zA-Z]+", " ", pattern)
    words = re.findall(r"[A-Za-z_]{3,}", without_syntax)
    return [word for word in words if not any(word.lower() in _mcp_name(name).lower() for name in names)]


def _mcp_name(tool: str) -> str:
    return f"mcp__casework__{tool}"


def plain_name(tool: str) -> str:
    return _MCP_PREFIX.sub("", tool.strip())
