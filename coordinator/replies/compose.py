"""Puts a turn's notices together as one reply."""

from collections.abc import Sequence

from ...handoff import Handoff
from ...subagents.answers import Notice
from ..conversation.outcome import Outcome, quoted
from .catalog import Replies


def compose(replies: Replies, opening: Sequence[Notice], outcomes: Sequence[Outcome], closing: Sequence[Notice]) -> str:
    """A paragraph for each order, or each concern that has none. Questions come last, where they get answered."""
    paragraphs: dict[str, list[Notice]] = {}
    for outcome in sorted(outcomes, key=lambda outcome: outcome.waits_for is not None):
        notices = outcome.notices
        if outcome.status == "handed_off" and not notices and outcome.concern.kind != "human":
            template = "handoff.concern" if len(outcomes) > 1 else "handoff.alone"
            notices = [Notice(template, {"quote": quoted(outcome.concern)})]
        paragraphs.setdefault(outcome.concern.order_id or outcome.concern.id, []).extend(notices)
    rendered = (dict.fromkeys(map(replies.render, notices)) for notices in (opening, *paragraphs.values(), closing))
    return "\n\n".join(dict.fromkeys(" ".join(sentences) for sentences in rendered if sentences))


def handoff_notice(handoff: Handoff | None, outcomes: Sequence[Outcome]) -> list[Notice]:
    if handoff is None or not any(outcome.referral for outcome in outcomes):
        return []
    everything = all(outcome.status == "handed_off" for outcome in outcomes)
    return [Notice("handoff.made" if everything else "handoff.partly", {"reference": handoff.id})]
