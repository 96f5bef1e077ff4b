"""Tells an order's recorded status ("order 31002 was cancelled") from news of an action, which uses the same words."""

import re

from .evidence import Evidence
from .vocabulary import REMEDIES

_STATUS = re.compile(r"(?i)\b(?:(?:return|exchange) requested|processed|cancell?ed|exchanged)\b")
_QUALIFIER = re.compile(r"(?i)(?<=pending) \(items? modif\w+\)")
_NEWS = re.compile(r"(?i)\b(?:now|just|successfully|I|we|ve|I have|we have) (?:been |\w+ly )?\Z")
_ORDER_AFTER = re.compile(r" orders?\b ?([\w-]*\d[\w-]*)?")
_ORDERS_THAT_ARE = re.compile(r"\borders that are (?:\w+,? (?:or )?){0,2}\Z")
_NAME = re.compile(r"\w+(?:-\w+)*")
_LOOK_BACK = 1000


def without_statuses(text: str, records: str) -> str:
    """Put "pending", which claims nothing, for each word that only repeats a status."""
    text = _QUALIFIER.sub("", text)
    if not _STATUS.search(text):
        return text
    statuses = {
        str(each.get("id") or each.get("order_id")).lstrip("#").casefold(): str(each["status"])
        for each in Evidence(records).records
        if "status" in each
    }
    return _STATUS.sub(lambda word: "pending" if _is_recorded(word, statuses) else word[0], text)


def _is_recorded(word: re.Match[str], statuses: dict[str, str]) -> bool:
    status = word[0].casefold().replace("canceled", "cancelled")
    before = word.string[max(0, word.start() - _LOOK_BACK) : word.start()].casefold()
    if _NEWS.search(before[-30:]):
        return False
    if after := _ORDER_AFTER.match(word.string, word.end()):
        if after[1]:
            return statuses.get(after[1].casefold()) == status
        return status in statuses.values() or after[0].strip() == "orders"
    if _ORDERS_THAT_ARE.search(before[-40:]):
        return True
    for name in reversed(_NAME.findall(before)):
        if name in statuses:
            return statuses[name] == status
        if name in REMEDIES or name == "other":
            return False
        if name in ("order", "orders") and status == "processed":  # No action of ours leads to "processed".
            return status in statuses.values()
    return False
