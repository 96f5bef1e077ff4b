"""Takes up what earlier turns left waiting: a code, a yes or a no, and requests that have waited too long."""

from collections.abc import Sequence

from ...gates.resumption import Resumption
from ...ledger import Action
from ...subagents.result import ConcernResult, Notice
from ..conversation.results import ending, needs_code
from ..conversation.schedule import CONFIRMATION_LIFETIME, UNPROVEN_REQUEST_LIFETIME
from ..conversation.state import Waiting
from ..replies.compose import quoted
from .consent import read_answer
from .open_turn import OpenTurn


def end_expired(turn: OpenTurn) -> None:
    now = turn.runtime.clock()
    for waiting in list(turn.waiting.values()):
        age = now - (waiting.since or now)
        if any(each.updated_at + CONFIRMATION_LIFETIME < now for each in turn.actions_named(waiting.action_ids)):
            turn.withdraw(waiting.concern, waiting.action_ids, "lapsed")
        elif waiting.waits_for == "identity" and age > UNPROVEN_REQUEST_LIFETIME:
            turn.drop(ConcernResult.told(waiting.concern, "declined", Notice("identity.expired")))
        elif waiting.waits_for == "answer" and age > CONFIRMATION_LIFETIME:
            turn.drop(
                ConcernResult.told(
                    waiting.concern, "declined", Notice("ask.expired", {"quote": quoted(waiting.concern)})
                )
            )


def take_answers(turn: OpenTurn, text: str) -> str:
    """Deals with a code, a yes or a no, and returns what else the message says."""
    _acknowledge_code(turn)
    asked = [action for waiting in turn.waiting.values() for action in turn.actions_named(waiting.action_ids)]
    turn.consents = [Resumption(action, "code") for action in asked if action.id in turn.identity.confirms]
    answer, about, text = read_answer(text, asked, signed=turn.identity.text) if asked else (None, [], text)
    if answer and not _is_to_the_last_question(turn, about, asked):
        answer = None
    if answer == "yes":
        turn.consents += [Resumption(action, "yes") for action in about if not needs_code(action)]
    _pass_on(turn, said_no=answer == "no")
    return text


def resume_untouched(turn: OpenTurn) -> None:
    """Resumes or repeats what this message did not touch. A yes then always answers the last reply."""
    for waiting in list(turn.waiting.values()):
        if result := _cannot_go_on(turn, waiting):
            turn.to_work.pop(waiting.concern.id, None)
            turn.end(result)
        elif waiting.concern.id not in turn.to_work:
            _resume(turn, waiting)


def _acknowledge_code(turn: OpenTurn) -> None:
    code = turn.identity.code
    if code and code != "right":
        turn.opening.append(Notice(f"code.{code}"))
    elif code and not turn.identity.confirms:
        turn.opening.append(Notice("identity.verified"))


def _is_to_the_last_question(turn: OpenTurn, about: Sequence[Action], asked: Sequence[Action]) -> bool:
    """A question that follows an approval comes as an update, which they may not have seen."""
    if not any(action.decision for action in about):
        return True
    if turn.conversation.state.news and len(turn.waiting) > 1 and len(about) == len(asked):
        return False
    turn.conversation.forget_news()  # They are answering the update, so they have read it.
    return True


def _pass_on(turn: OpenTurn, *, said_no: bool) -> None:
    agreed = {consent.action.id for consent in turn.consents}
    for waiting in list(turn.waiting.values()):
        if said_no and waiting.action_ids:
            turn.withdraw(waiting.concern, waiting.action_ids)
        elif agreed.intersection(waiting.action_ids):
            turn.to_work[waiting.concern.id] = waiting.concern


def _cannot_go_on(turn: OpenTurn, waiting: Waiting) -> ConcernResult | None:
    concern = waiting.concern
    if turn.identity.code == "locked" and waiting.waits_for in ("identity", "code"):
        cause = "The customer gave a wrong one-time code three times."
        return ConcernResult.handed_off(concern, cause, "Verify the customer another way, then deal with the request.")
    if concern.subagent not in turn.runtime.subagents:
        return ConcernResult.handed_off(concern, f"The {concern.subagent} subagent was removed while this waited.")
    return None


def _resume(turn: OpenTurn, waiting: Waiting) -> None:
    concern = waiting.concern
    if turn.was_typed_signed_out(waiting):
        turn.end(ConcernResult.told(concern, "declined", Notice("identity.signed_out", {"quote": quoted(concern)})))
    elif waiting.waits_for == "identity":
        turn.to_work[concern.id] = concern
    elif actions := turn.actions_named(waiting.action_ids):
        questions = [ended[1] for action in actions if (ended := ending(action, turn.runtime.replies))]
        asked_again = ConcernResult.told(concern, "needs_customer", *questions)
        turn.end(asked_again.but(actions=tuple(actions), waits_for=waiting.waits_for))
