"""The built-in PostToolUse hook: a model sees one spelling of dates."""

from functools import lru_cache

from pydantic import JsonValue

from ...shop.dates import read_date


def iso_dates(value: JsonValue, key: str = "") -> JsonValue:
    if isinstance(value, dict):
        return {
            name: iso_dates(inner, name) if type(inner) in (dict, list) or _holds_date(name) else inner
            for name, inner in value.items()
        }
    if isinstance(value, list):
        return [iso_dates(inner, key) for inner in value]
    if value is None or isinstance(value, bool) or not _holds_date(key):
        return value
    moment = read_date(value)
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}" if moment else "unknown"


@lru_cache(maxsize=1024)
def _holds_date(key: str) -> bool:
    return f"_{key}".endswith(("_at", "_on", "_date"))
