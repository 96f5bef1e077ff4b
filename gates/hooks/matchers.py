"""Matchers, as Claude Code reads them."""

import re
from collections.abc import Iterable

from ..any_case import as_in

_EXACT = re.compile(r"[\w\- ,;|]+", re.ASCII)
_MCP_PREFIX = re.compile(r"\bmcp__[\w.*+-]+?__")


def match(matcher: str, names: Iterable[str]) -> tuple[list[str], list[str]]:
    """The names that match, and the parts of the matcher that match nothing.

    Empty or `*` matches all. Plain names, joined by `|`, `,` or `;`, match whole, in any letter case.
    Anything else is a regular expression,
    found anywhere in the name. A tool also answers to `mcp__<any server>__<name>`.
    """
    names, pattern = list(names), _MCP_PREFIX.sub("", matcher.strip())
    if pattern in ("", "*"):
        return names, []
    if _EXACT.fullmatch(pattern):
        parts = [as_in(names, part.strip()) for part in re.split(r"[|,;]", pattern) if part.strip()] or [matcher]
        return [name for name in names if name in parts], [part for part in parts if part not in names]
    found = [
        name
        for name in names
        if re.search(pattern, name, re.IGNORECASE) or re.search(matcher, f"mcp__casework__{name}")
    ]
    # A misspelt alternative would leave its tool ungated while the others match.
    words = re.findall(r"[A-Za-z_]{3,}", re.sub(r"\\.|\[.*?\]|\(\?[a-zA-Z]+", " ", pattern))
    misspelt = [word for word in words if not any(word.lower() in f"mcp__casework__{name}".lower() for name in names)]
    return found, misspelt if found else [matcher]


def plain_name(tool: str) -> str:
    return _MCP_PREFIX.sub("", tool.strip())
