"""Decides in code how each concern ended. Where there was a write, the ledger says; nothing a model says counts."""

from collections.abc import Iterator, Sequence

from ...gates import Concern
from ...handoff.build import Status
from ...ledger import WAITING, Action
from ...subagents.answers import Notice
from ...subagents.assignment import Assignment
from ..conversation.outcome import Outcome
from ..conversation.results import ending, waits_for
from ..replies.catalog import Replies
from .referral import referral_for

_MOST_PRESSING_FIRST: tuple[Status, ...] = ("handed_off", "needs_customer", "resolved", "declined")


def merge(assignment: Assignment, concern: Concern, failure: str | None, replies: Replies) -> Outcome:
    actions = _current([result.action for result in assignment.writes(concern) if result.action])
    acted = [action for action in actions if action.status != "denied"]
    endings = [ended for action in actions if not _is_overtaken(action, acted) and (ended := ending(action, replies))]
    statuses, notices = [status for status, _ in endings], [notice for _, notice in endings]
    notices += _reminders(assignment, acted)

    finding = assignment.findings.get(concern.id)
    if finding and not (acted and finding.by_model):
        statuses.append(finding.status)
        if finding.status == "needs_customer":
            notices += finding.notices
        elif not any(action.status == "executed" for action in acted):  # The write has outdated it.
            notices[:0] = finding.notices

    about = (*(action.order_id for action in actions if action.grounds), finding and finding.order_id)
    concern = concern.model_copy(update={"order_id": next(filter(None, about), None)})
    # A check that broke says nothing about the request, so someone else has to carry it out.
    broke = any(
        action.verdicts[0].cause in ("check_failed", "shop_unavailable", "hook")
        for action in actions
        if action.status == "denied"
    )
    uncorrected = any(
        action.status == "denied" and not action.verdicts[0].ends and action.verdicts[0].cause != "with_a_person"
        for action in actions[-1:]
    )
    # A finding or a first write may have been only the start of what the concern needed.
    cut_short = failure or (assignment.ran_into("unknown_tool") and not endings and not (finding and finding.reported))
    unfinished = broke or cut_short or (uncorrected and "needs_customer" not in statuses)
    if not statuses or "handed_off" in statuses or unfinished or assignment.escalation(concern):
        referral = referral_for(assignment, concern, actions, failure, replies)
        # Each of these has to be decided, or done by another action, before the concern leaves the queue.
        blocked = [each for each in actions if each.needs_person and (unfinished or each.status != "denied")]
        referral = referral.model_copy(update={"action_ids": tuple(each.id for each in blocked)})
        if not notices and assignment.ran_into("shop_unavailable"):
            notices = [Notice("handoff.shop_down")]
        return Outcome(concern, "handed_off", notices, actions, referral, waits_for(actions))
    status = min(statuses, key=_MOST_PRESSING_FIRST.index)
    waiting = waits_for(actions) or ("answer" if status == "needs_customer" else None)
    return Outcome(concern, status, notices, actions, waits_for=waiting)


def _current(actions: Sequence[Action]) -> list[Action]:
    """As the ledger now has them: a waiting action that was proposed again has been replaced."""
    return [
        action.withdrawn("superseded", "Proposed again.", action.updated_at)
        if action.status in WAITING and any(x.status != "denied" and x.repeats(action) for x in actions[position:])
        else action
        for position, action in enumerate(actions)
    ]


def _is_overtaken(action: Action, acted: Sequence[Action]) -> bool:
    """The customer need not hear of an attempt that the model went on to put right."""
    asks = action.verdicts[0].ends == "needs_customer"
    return action.status == "denied" and any(
        set(other.grounds) == set(action.grounds) or (asks and other.tool == action.tool) for other in acted
    )


def _reminders(assignment: Assignment, acted: Sequence[Action]) -> Iterator[Notice]:
    """Someone who has moved would be surprised by a parcel going to the old address."""
    for action in acted:
        if action.tool == "change_default_address" and action.status == "executed":
            touched = {result.action.order_id for result in assignment.dispatcher.results if result.action}
            for order in assignment.orders.values():
                old = str(order.address or "")
                if order.status == "pending" and order.id not in touched and old not in ("", action.facts["address"]):
                    yield Notice("status.old_address", {"order": order.name, "address": old})
