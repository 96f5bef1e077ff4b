"""One subagent's share of a turn: its concerns, its dispatcher, and what it has found so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import to_json

from ..gates import Call, Concern, Dispatcher, Result
from ..gates.dispatcher import faults_of
from ..ledger import Action
from ..shop import Customer, Order
from . import answers
from .definitions.loader import Subagent
from .result import ConcernResult, Notice, Status
from .toolbox import Toolbox
from .tools.common import EscalateToHuman, Orders, Profile
from .wording import as_prose, objection

MAX_SEND_BACKS = 3


class StoppedError(Exception):
    """The subagent cannot go on, so what it has not done is handed off."""


class _Reported(BaseModel):
    concern: str
    outcome: Literal["show_records", "answer", "ask"]
    order_id: str = ""
    text: str = Field("", description="For answer and ask: one to three sentences to the customer.")


class Report(BaseModel):
    """End the concerns that need no write or escalation."""

    findings: list[_Reported]


@dataclass(slots=True)
class Assignment:
    subagent: Subagent
    concerns: Sequence[Concern]
    dispatcher: Dispatcher
    policy: str
    today: date
    findings: dict[str, ConcernResult] = field(default_factory=dict)
    """By concern: what the subagent found in the records, or has to ask."""
    reported: set[str] = field(default_factory=set)
    """The concerns that a model ended with a finding. A playbook may also note one on its way to a write."""
    context: list[str] = field(default_factory=list)
    """From SubagentStart hooks."""
    stopped: bool = False
    _sent_back: int = 0

    @property
    def toolbox(self) -> Toolbox:
        return Toolbox(self.subagent, self.dispatcher)

    async def start(self) -> None:
        if refusal := await self.dispatcher.hooks.refusal_to_start(self.subagent.description):
            raise StoppedError(f"`{refusal.gate}` did not let it start. {refusal.reason}")
        self.context = await self.dispatcher.hooks.starting()
        await self.brief()

    async def brief(self) -> None:
        """Read the customer and their recent orders, through the gates like any call, to save the model a round."""
        names = [name for name in ("get_customer", "lookup_order") if name in self.subagent.permissions.tools]
        results = await self.dispatcher.run([Call(name, {}) for name in names])
        # A hook may mean to keep the list of orders from a subagent, which can then still ask for one.
        failed = (x for x in results if x.withheld or (x.denied and (x.verdict.cause != "hook" or not self.customer)))
        if (result := next(failed, None)) or not self.customer:
            raise StoppedError(f"the customer's records could not be read. {result.text if result else ''}".strip())

    async def reason_to_go_on(self, text: str = "") -> str | None:
        """SubagentStop: the built-in check that no concern was skipped, and then the host's hooks."""
        if ids := ", ".join(concern.id for concern in self.unsettled()):
            return (
                f"Still open: {ids}. End each with a write, `report` or `escalate_to_human`. Plain text reaches nobody."
            )
        return await self.hooks_objection(text)

    async def hooks_objection(self, text: str = "") -> str | None:
        refusal = None
        if ("SubagentStop", "") in self.subagent.permissions.hooks:
            refusal = await self.dispatcher.hooks.refusal_to_stop(self._final_message(text), again=self._sent_back > 0)
        self.stopped = refusal is None
        if refusal is None:
            return None
        self._sent_back += 1
        if self._sent_back > MAX_SEND_BACKS or refusal.cause == "check_failed":
            raise StoppedError(f"`{refusal.gate}` did not accept its work. {refusal.reason}")
        return refusal.reason

    def _final_message(self, text: str) -> str:
        concerns = [
            {
                "id": concern.id,
                "kind": concern.kind,
                "finding": _for_hooks(self.findings.get(concern.id)),
                "actions": [{"tool": x.name, "status": x.action.status} for x in self.writes(concern) if x.action],
                "escalated": self.escalation(concern) is not None,
            }
            for concern in self.concerns
        ]
        return to_json({"text": text, "concerns": concerns}).decode()

    @property
    def customer(self) -> Customer | None:
        profiles = (result.value.profile for result in self.dispatcher.results if isinstance(result.value, Profile))
        return next(filter(None, profiles), None)

    @property
    def orders(self) -> dict[str, Order]:
        """Those that this subagent has been allowed to read."""
        found = (result.value.orders for result in self.dispatcher.results if isinstance(result.value, Orders))
        return {order.id: order for orders in found for order in orders}

    @property
    def records(self) -> str:
        """All that its hooks and its reads told it."""
        return "\n".join([*self.context, *(result.text for result in self.dispatcher.results if result.value)])

    def drop_unaccepted_findings(self) -> None:
        """For a subagent that was cut short, whose SubagentStop hooks never saw them."""
        if ("SubagentStop", "") in self.subagent.permissions.hooks and not self.stopped:
            self.findings.clear()

    def unrequested(self) -> list[Action]:
        return [each.action for each in self.dispatcher.results if each.action and each.action.concern_id is None]

    def ran_into(self, cause: str) -> bool:
        return any(result.verdict.cause == cause for result in self.dispatcher.results)

    def writes(self, concern: Concern) -> list[Result]:
        return [
            result for result in self.dispatcher.results if result.action and result.action.concern_id == concern.id
        ]

    def escalation(self, concern: Concern) -> EscalateToHuman | None:
        """One that names no concern is for those that nothing else settled."""
        accepted = [
            each.tool for each in self.dispatcher.results if isinstance(each.tool, EscalateToHuman) and each.value
        ]
        ids, acted = {each.id for each in self.concerns}, any(not result.denied for result in self.writes(concern))
        unclaimed = len(ids) == 1 or not (acted or concern.id in self.findings)
        return next(
            (each for each in accepted if each.concern == concern.id or (each.concern not in ids and unclaimed)), None
        )

    def unsettled(self) -> list[Concern]:
        return [
            concern
            for concern in self.concerns
            if concern.id not in self.findings
            and not self.escalation(concern)
            and not any(not result.denied or result.verdict.ends for result in self.writes(concern))
        ]

    def report(self, arguments: Mapping[str, object]) -> list[str]:
        """Take a model's findings. Returns what is wrong with those that were not taken."""
        try:
            report = Report.model_validate(arguments)
        except ValidationError as error:
            return [faults_of(error)]
        concerns, faults = {concern.id: concern for concern in self.concerns}, []
        for reported in report.findings:
            concern = concerns.get(reported.concern)
            finding = self._finding(concern, reported) if concern else f"use one of {', '.join(concerns)}"
            if isinstance(finding, str):
                faults.append(f"{reported.concern} was not accepted: {finding}.")
            else:
                self.findings[reported.concern] = finding
                self.reported.add(reported.concern)
        return faults

    def _finding(self, concern: Concern, reported: _Reported) -> ConcernResult | str:
        numbered = (each for each in self.orders.values() if each.goes_by(reported.order_id))
        order = self.orders.get(reported.order_id) or next(numbered, None)
        about = concern.model_copy(update={"order_id": order.id if order else None})
        actionable = any(
            concern.kind in getattr(tool, "serves", ()) for tool in self.subagent.permissions.tools.values()
        )
        if reported.outcome != "ask" and concern.intent == "request" and actionable and concern.kind != "refund_status":
            # Otherwise a model could close a request by saying so, or refuse what a person should decide.
            return "the customer asked for an action, so propose it, ask them, or call escalate_to_human"
        if reported.outcome == "show_records":
            notices = self._from_records(concern, order)
            return (
                ConcernResult.told(about, "resolved", *notices)
                if notices
                else "give an order_id that you have read, or answer"
            )
        typed, asks = as_prose(concern.messages), reported.outcome == "ask"
        if fault := objection(reported.text, self.records, self.policy, typed=typed, asks=asks):
            return fault
        status: Status = "needs_customer" if asks else "resolved"
        return ConcernResult.told(about, status, answers.worded(reported.text))

    def _from_records(self, concern: Concern, order: Order | None) -> list[Notice]:
        if concern.kind == "loyalty":
            return answers.loyalty(self.customer) if self.customer else []
        show = {"refund_status": answers.refund_status, "billing_dispute": answers.charges}
        return show.get(concern.kind, answers.order_status)(order) if order else []


def _for_hooks(finding: ConcernResult | None) -> dict[str, object] | None:
    if finding is None:
        return None
    return {"status": finding.status, "notices": finding.notices, "order_id": finding.concern.order_id}
