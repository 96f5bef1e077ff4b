"""What a person is told about a concern that a subagent could not settle. A model's words count only if the records bear them out."""

from collections.abc import Sequence

from ...gates import Concern
from ...handoff import Referral
from ...handoff.diagnosis import action_diagnosis, order_diagnosis, order_evidence
from ...ledger import LIVE, Action
from ...shop import Money, Order
from ...subagents.assignment import Assignment
from ...subagents.wording import as_prose, objection, unsupported
from ..replies.catalog import Replies


def referral_for(
    assignment: Assignment, concern: Concern, actions: Sequence[Action], failure: str | None, replies: Replies
) -> Referral:
    known = assignment.dispatcher.orders_seen
    named = known.keys() & {concern.order_id or "", *(action.order_id or "" for action in actions)}
    mentioned = [order for order in known.values() if _is_mentioned(order, concern)]
    orders = [known[each] for each in sorted(named)] or mentioned or list(known.values())[:3]
    causes = [order_diagnosis(order) for order in orders if named or mentioned]
    advice, summary = [], ""
    for action in actions:
        if action.needs_person and action.status != "denied":
            cause, recommendation = action_diagnosis(action, replies.describe(action))
            causes.append(cause)
            advice.append(recommendation)
    if escalation := assignment.escalation(concern):
        records = "\n".join((assignment.records, as_prose(concern.messages)))
        if not objection(escalation.conversation_summary, records, assignment.policy):
            summary = escalation.conversation_summary
        causes.append("" if unsupported(escalation.root_cause, records) else escalation.root_cause)
        advice.append("" if unsupported(escalation.recommended_action, records) else escalation.recommended_action)
    if not any(advice) and assignment.ran_into("shop_unavailable"):
        causes.append("The shop's systems failed or did not answer, so its records could not be read.")
        advice.append("Once they are back, check the records and carry out the request by hand.")
    elif not any(advice) and not failure and assignment.ran_into("unknown_tool"):
        causes.append("casework has no tool for this in this shop.")
        advice.append("Carry out the request by hand.")
    elif not any(advice):
        stop = f"The {concern.subagent} subagent could not settle this" + (
            f": {failure.rstrip('.')}." if failure else "."
        )
        denials = (action.verdicts[0] for action in actions[-1:] if action.status == "denied")
        causes += [stop, *(f"Its last attempt was denied by `{each.gate}`: {each.reason}" for each in denials)]
        begun = any(action.status in LIVE for action in actions)
        advice.append(f"Check the evidence and carry out {'what is left of ' * begun}the request by hand.")
    # Money that the records show as owed, and that a check kept back.
    amount = next(
        (each.amount for each in actions[-1:] if each.status == "denied" and each.amount == each.eligible), None
    )
    amount = next((each.unpaid for each in actions if each.unpaid), amount)
    asked = concern.amount or (escalation.refund_amount if escalation else None)
    if asked and orders and not any(action.amount for action in actions if action.status != "denied"):
        amount = Money.at_least(asked, orders[0].currency)
        amount = amount if concern.amount or not unsupported(str(amount), assignment.records) else None
    return Referral(
        cause=" ".join(filter(None, causes)),
        recommendation=" ".join(filter(None, advice)),
        summary=summary,
        amount=amount,
        evidence=tuple(fact for order in orders for fact in order_evidence(order)),
    )


def _is_mentioned(order: Order, concern: Concern) -> bool:
    said = " ".join(concern.quotes).casefold()
    return order.name.casefold() in said or any(line.name.casefold() in said for line in order.lines)
