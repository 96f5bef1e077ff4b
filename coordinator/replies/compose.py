"""Puts a turn's notices together as one reply."""

from collections.abc import Sequence

from ...gates import Concern
from ...handoff import Handoff
from ...subagents.result import ConcernResult, Notice
from .catalog import Replies


def compose(
    replies: Replies, opening: Sequence[Notice], results: Sequence[ConcernResult], closing: Sequence[Notice]
) -> str:
    """A paragraph for each order, or each concern that has none. Questions come last, where they get answered."""
    paragraphs: dict[str, list[Notice]] = {}
    for result in sorted(results, key=lambda result: result.waits_for is not None):
        notices = result.notices
        if result.status == "handed_off" and not notices and result.concern.kind != "human":
            template = "handoff.concern" if len(results) > 1 else "handoff.alone"
            notices = (Notice(template, {"quote": quoted(result.concern)}),)
        paragraphs.setdefault(result.concern.order_id or result.concern.id, []).extend(notices)
    rendered = (dict.fromkeys(map(replies.render, notices)) for notices in (opening, *paragraphs.values(), closing))
    return "\n\n".join(dict.fromkeys(" ".join(sentences) for sentences in rendered if sentences))


def handoff_notice(handoff: Handoff | None, results: Sequence[ConcernResult]) -> list[Notice]:
    if handoff is None or not any(result.referral for result in results):
        return []
    everything = all(result.status == "handed_off" for result in results)
    return [Notice("handoff.made" if everything else "handoff.partly", {"reference": handoff.id})]


def quoted(concern: Concern) -> str:
    """Short enough to repeat back to the customer."""
    words = " ".join(concern.quotes[0].split()).rstrip(".,; ")
    return words if len(words) <= 120 else f"{words[:120].rpartition(' ')[0]}…"
