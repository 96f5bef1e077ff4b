"""Reads a message into concerns: those for the subagents to work on, and those that end at once."""

import re
from collections.abc import Sequence
from contextlib import suppress

import anyio

from ...gates import Concern, Records
from ...subagents.answers import worded
from ...subagents.engines.protocol import Part, Reading
from ...subagents.result import ConcernResult, Notice
from ...subagents.wording import is_quoted_from
from ..conversation.identity import claimed_email, is_only_about_identity
from ..conversation.state import Waiting
from ..replies.compose import quoted
from .concerns import followed_up, grounded, money_in, new_concern, uncovered
from .open_turn import OpenTurn
from .own_words import own_words
from .take_back import take_back
from .waiting import end_expired, resume_untouched, take_answers

_ANY_NEWS = re.compile(
    r"(?i)\W*(?:(?:hi|hello|hey)\W+)?(?:is there |do you have )?any (?:news|updates?|progress)(?: on (?:it|this|that))?(?: yet)?\W*"
)
_HOW_TO_SEND = re.compile(
    r"(?i)\W*(?:(?:ok|okay|thanks|and|so)\W+)*(?:where|how|(?:to )?(?:what|which) address) (?:do|should|can|shall) i "
    r"(?:send|ship|mail|post) (?:it|them|this)(?: back)?(?: to)?\W*"
)


async def read_message(turn: OpenTurn) -> None:
    end_expired(turn)
    text = turn.words = take_answers(turn, own_words(turn.identity.text))
    if text and not await _needs_no_split(turn, text):
        await _take_concerns(turn, text)
    resume_untouched(turn)
    found = (*turn.to_work.values(), *(result.concern for result in turn.results.values()))
    turn.runtime.telemetry.progress("concerns", concerns=[{"kind": x.kind, "subagent": x.subagent} for x in found])


async def _needs_no_split(turn: OpenTurn, text: str) -> bool:
    """Answers what the conversation alone can."""
    state = turn.conversation.state
    if turn.verified and (state.news or state.handoff_id) and _ANY_NEWS.fullmatch(text):
        turn.closing += [Notice("handoff.waiting", {"reference": state.handoff_id})] if state.handoff_id else []
        return True
    if turn.verified and _HOW_TO_SEND.fullmatch(text) and (instructions := await _how_to_send(turn)):
        turn.opening += instructions
        return True
    return _is_about_proof_alone(turn, text)


def _is_about_proof_alone(turn: OpenTurn, text: str) -> bool:
    code = turn.identity.code
    expects_detail = turn.verified and not code and any(x.waits_for == "answer" for x in turn.waiting.values())
    about_proof = code or turn.conversation.state.challenge or claimed_email(text)
    return bool(about_proof) and not expects_detail and is_only_about_identity(text)


async def _how_to_send(turn: OpenTurn) -> list[Notice]:
    """What the shop said of the items that this conversation has sent on their way back."""
    actions = await turn.runtime.ledger.read(lambda tx: tx.actions.of(turn.conversation.id, among=["executed"]))
    sending_back = (action for action in actions if turn.runtime.tool_of(action).sends_back)
    return [Notice("status.sending_back", action.facts) for action in sending_back if action.facts.get("instructions")]


async def _take_concerns(turn: OpenTurn, text: str) -> None:
    runtime, open_concerns = turn.runtime, [waiting.concern for waiting in turn.waiting.values()]
    last_reply = turn.conversation.state.last_reply if turn.verified else ""
    async with anyio.create_task_group() as group:
        group.start_soon(_load_orders, turn.context.records)  # The subagents will need them.
        split = await turn.engine.split(Reading(text, runtime.kinds, runtime.policy, open_concerns, last_reply))
    parts = grounded(split, text, list(runtime.kinds))
    for part in parts:
        if part.intent == "withdraw":
            take_back(turn, part, parts, text)
        else:
            _take_part(turn, part, parts, text)
    for clause in uncovered(parts, text):
        concern = new_concern("other", "coordinator", (clause,), text, intent="question")
        turn.end(ConcernResult.told(concern, "needs_customer", Notice("ask.uncovered", {"quote": quoted(concern)})))


async def _load_orders(records: Records) -> None:
    with suppress(Exception):  # A subagent that needs them hands its concerns off.
        await records.orders()


def _take_part(turn: OpenTurn, part: Part, parts: Sequence[Part], text: str) -> None:
    subagent = "coordinator" if part.intent == "policy" else turn.runtime.subagent_for(part.kind)
    in_view = turn.conversation.state.order_id if turn.verified and subagent != "coordinator" else None
    intent = "request" if part.intent == "request" else "question"
    concern = new_concern(
        part.kind, subagent, part.quotes, text, intent=intent, order_id=in_view, **money_in(part, parts, text)
    )
    if subagent == "coordinator":
        turn.end(_answered_here(concern, part, turn.runtime.policy))
        return
    earlier = turn.waiting.get(part.follows)
    if earlier and earlier.concern.kind == part.kind and not turn.was_typed_signed_out(earlier):
        concern = _continued(turn, earlier, concern)
    turn.to_work[concern.id] = concern


def _continued(turn: OpenTurn, earlier: Waiting, later: Concern) -> Concern:
    """More words on a concern may change it, so a yes beside them counts for nothing."""
    turn.consents = [
        each for each in turn.consents if each.action.id not in earlier.action_ids or each.consent == "code"
    ]
    return followed_up(turn.to_work.get(earlier.concern.id, earlier.concern), later)


def _answered_here(concern: Concern, part: Part, policy: str) -> ConcernResult:
    if part.kind == "human":
        return ConcernResult.handed_off(concern, "The customer asked for a person.", "Take the conversation over.")
    if part.intent != "request" and is_quoted_from(part.answer, policy):
        return ConcernResult.told(concern, "resolved", worded(part.answer))
    return ConcernResult.handed_off(concern, "Neither a tool nor the shop's policy text covers this.")
