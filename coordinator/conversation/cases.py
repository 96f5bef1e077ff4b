"""Keeps a conversation's concerns, and its one open handoff, in step with what has happened."""

import hashlib
import secrets
from collections.abc import Sequence

from ...handoff import Case, Handoff, Referral, build_handoff
from ...handoff.destinations.protocol import EventType
from ...ledger import LIVE, Action, Books
from ...subagents.answers import Notice
from ..background.deliveries import announce
from ..replies.catalog import Replies
from ..runtime import Setup
from .outcome import Outcome
from .state import State, Waiting

_KEPT = 20


def remember(state: State, outcomes: Sequence[Outcome], replies: Replies, *, verified: bool, owned: bool) -> None:
    waiting = {each.concern.id: each for each in state.waiting}
    cases = {case.concern.id: case for case in state.cases}
    for outcome in outcomes:
        concern, before = outcome.concern, waiting.pop(outcome.concern.id, None)
        if outcome.waits_for:
            asked = " ".join(map(replies.render, outcome.notices)) or None
            waiting[concern.id] = Waiting(
                concern=concern.model_copy(update={"asked": asked}),
                waits_for=outcome.waits_for,
                action_ids=tuple(each.id for each in outcome.actions if each.status == "awaiting_confirmation"),
                times_asked=(before.times_asked if before else 0) + (outcome.waits_for == "answer"),
                signed_out=outcome.waits_for == "identity" and owned,
            )
        referral, earlier = outcome.referral, cases.get(concern.id)
        if earlier and earlier.referral and earlier.status == "handed_off":
            if referral is None:
                continue  # It stays with the person until its actions are decided, or they close it.
            ids = tuple(dict.fromkeys(earlier.referral.action_ids + referral.action_ids))
            referral = referral.model_copy(update={"action_ids": ids}) if referral.action_ids else referral
        cases[concern.id] = Case(
            concern=concern.model_copy(update={"messages": ()}),
            status=outcome.status,
            referral=referral,
            acted=any(each.status in LIVE for each in outcome.actions),
            verified=verified,
        )
    state.waiting = list(waiting.values())[-_KEPT:]
    forgotten = [concern_id for concern_id, case in cases.items() if case.status != "handed_off"][:-_KEPT]
    state.cases = [case for concern_id, case in cases.items() if concern_id not in forgotten]
    if orders := {outcome.concern.order_id for outcome in outcomes} - {None}:
        state.order_id = orders.pop() if len(orders) == 1 else None


def retire_decided(books: Books, state: State, actions: Sequence[Action], replies: Replies) -> list[Notice]:
    """Ends the cases whose actions no longer need a person. Returns word of those that were done in another conversation."""
    by_id, cases, notices = {action.id: action for action in actions}, [], []
    for case in state.cases:
        own = [by_id[action_id] for action_id in case.referral.action_ids] if case.referral else []
        if not own or any(action.needs_person for action in own):
            cases.append(case)
            continue
        elsewhere = [
            (action, other)
            for action in own
            if action.done_by and action.done_by not in by_id and action.customer_id and action.order_id
            for other in books.on_order(action.customer_id, action.order_id)
            if other.id == action.done_by
        ]
        notices += [replies.about(other, "already") for _, other in elsewhere]
        if short := [
            (x.requested, other.amount)
            for x, other in elsewhere
            if x.requested and other.amount and x.requested > other.amount
        ]:
            asked, paid = short[0]
            cause = f"They asked for {asked}, and {paid} has since been refunded in another conversation."
            referral = Referral(cause=cause, recommendation=f"Decide on the other {asked - paid}.", amount=asked - paid)
            cases.append(case.model_copy(update={"referral": referral}))
        elif elsewhere or any(action.verdicts[0].cause != "superseded" for action in own):
            done = any(
                action.status == "executed" or action.done_by or action.verdicts[0].ends == "resolved" for action in own
            )
            asks = any(action.status == "awaiting_confirmation" for action in own)
            status = "needs_customer" if asks else "resolved" if done else "declined"
            cases.append(case.model_copy(update={"status": status, "referral": None, "acted": done}))
    state.cases = cases
    return notices


def update_handoff(
    books: Books, setup: Setup, conversation_id: str, owner: str | None, state: State, actions: Sequence[Action]
) -> Handoff | None:
    """Opens, refreshes or closes it. Returns it while it is open."""
    if not (state.handoff_id or any(case.referral for case in state.cases)):
        return None
    handoff_id = state.handoff_id = state.handoff_id or f"H-{secrets.token_hex(5).upper()}"
    handoff = view(setup, handoff_id, conversation_id, owner, state, state.cases, actions)
    if not any(case.referral for case in state.cases):
        # A closed handoff keeps the diagnosis that it was decided on.
        earlier = Handoff.model_validate(books.handoffs(handoff_id=handoff_id)[0])
        kept = {name: getattr(earlier, name) for name in ("root_cause", "evidence", "closed_by")}
        handoff = handoff.model_copy(
            update={**kept, "status": "closed", "recommended_action": "Nothing is left to do."}
        )
        state.handoff_id, state.shown = None, []
    state.shown = list(dict.fromkeys((*state.shown, *(each.description for each in handoff.blocked_actions))))
    if setup.mode != "shadow":
        books.save_handoff(handoff_id, conversation_id, handoff.status, handoff)
        _announce_change(books, setup, state, handoff)
    return handoff if state.handoff_id else None


def _announce_change(books: Books, setup: Setup, state: State, handoff: Handoff) -> None:
    """A turn that leaves the person's work as it was sends nothing."""
    work = handoff.model_dump_json(exclude={"conversation_summary", "trace_id", "updated_at"})
    if (digest := hashlib.sha256(work.encode()).hexdigest()[:16]) != state.announced:
        kind: EventType = "handoff.updated" if state.announced else "handoff.opened"
        kind, state.announced = (kind, digest) if handoff.status == "open" else ("handoff.closed", None)
        announce(books, setup, kind, handoff.conversation_id, handoff.customer_id, handoff=handoff)


def view(
    setup: Setup,
    handoff_id: str,
    conversation_id: str,
    customer_id: str | None,
    state: State,
    cases: Sequence[Case],
    actions: Sequence[Action],
) -> Handoff:
    return build_handoff(
        cases,
        actions,
        setup.replies.describe,
        handoff_id=handoff_id,
        conversation_id=conversation_id,
        customer_id=customer_id,
        claim=state.claim,
        trace_id=state.trace_id,
        now=setup.clock(),
    )
