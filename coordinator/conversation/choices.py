"""What a customer can pick instead of typing. A choice's id is bound to exactly what it was shown with."""

import hashlib
import secrets
from collections.abc import Sequence

from pydantic_core import to_json

from ...subagents.result import Choice, ConcernResult, Notice
from ..replies.replies import Replies
from .results import needs_code
from .state import State, Waiting

NEW_CODE = "new_code"


def choices_for(result: ConcernResult, replies: Replies, language: str | None) -> tuple[Choice, ...]:
    """One for each action that waits for a yes, and one for each option of a question."""
    asked = (each for each in result.actions if each.status == "awaiting_confirmation" and not needs_code(each))
    offers = (
        Choice(
            id=_digest("only", each.id, each.arguments, each.facts),
            label=replies.render(Notice("choice.only", {"what": replies.what(each)}), language),
            action_id=each.id,
        )
        for each in asked
    )
    options = (
        Choice(
            id=f"pick_{secrets.token_hex(8)}",
            label=replies.render(each.label, language),
            picks=dict(each.picks),
            is_yes=each.is_yes,
        )
        for each in result.options
    )
    return (*offers, *options)


def open_choices(state: State, waiting: Sequence[Waiting], replies: Replies) -> list[Choice]:
    """Those that the questions in `waiting` offer between them. One yes covers every action."""
    own = [choice for each in waiting for choice in each.choices]
    offers, options = [each for each in own if each.action_id], [each for each in own if not each.action_id]
    ids, catalog = sorted(each.id for each in offers), replies.catalog(state.language)
    yes, no = (
        Choice(id=_digest(answer, ids), label=catalog.render(Notice(f"choice.{answer}")), picks={"answer": answer})
        for answer in ("yes", "no")
    )
    on_actions = [yes, *(offers if len(offers) > 1 else ()), no] if offers else []
    proving = state.challenge and not state.challenge.action_ids
    needs_a_code = proving or any(x.waits_for == "code" or (x.waits_for == "identity" and state.claim) for x in waiting)
    new_code = [Choice(id=NEW_CODE, label=catalog.render(Notice("choice.new_code")))] if needs_a_code else []
    return [*on_actions, *options, *new_code]


def latest_choices(state: State, replies: Replies, *, verified: bool) -> list[Choice]:
    """Those of the last reply, and of any update since. An earlier question's can still be picked."""
    asked = [each for each in state.visible_waiting(verified=verified) if each.asked_after == state.messages]
    return open_choices(state, asked, replies)


def _digest(name: str, *shown: object) -> str:
    return f"{name}_{hashlib.sha256(to_json(shown)).hexdigest()[:16]}"
