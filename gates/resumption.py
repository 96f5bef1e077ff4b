"""A stored action proposed again: after a yes, an approval or a lost answer. It is weighed against fresh records."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ..ledger import Action, Arguments, Verdict
from .proposal import Effect, Evidence, Proposal
from .rules.core import CORE_GATES, mistake


@dataclass(frozen=True, slots=True)
class Resumption:
    action: Action
    consent: Literal["yes", "code"] | None = None
    """What the customer has just given, if anything."""

    @property
    def is_retry(self) -> bool:
        return self.action.status == "unknown"

    @property
    def is_decision(self) -> bool:
        return self.action.status == "awaiting_approval"

    @property
    def arguments(self) -> Arguments:
        decision = self.action.decision
        return decision.arguments if decision else self.action.arguments

    def before_it(self, evidence: Evidence) -> Evidence:
        """Without the parts of it that have been paid, so that it is planned as it first was."""
        if not (self.action.parts and (order := evidence.order)):
            return evidence
        listed = {"refunds": order.refunds, "failed_refunds": order.failed_refunds}
        others = {name: tuple(x for x in refunds if not self.action.made(x)) for name, refunds in listed.items()}
        return replace(evidence, order=order.model_copy(update=others))

    def on_its_terms(self, effect: Effect) -> Effect:
        """0.2.0 stored a return without what it would pay. Such an action goes on as it was shown: with no sum or fee."""
        if self.action.quote or not effect.quote or effect.amount or effect.charged is not None:
            return effect
        facts = {name: value for name, value in effect.facts.items() if name in self.action.facts}
        return replace(effect, facts=facts, quote=None, to_quote=None, needs_yes=False)

    def overtaken(self, evidence: Evidence) -> Verdict | None:
        """A spent ground stays spent, and a value that was set since is not set back."""
        holders = evidence.holding(*self.action.grounds)
        if self.action.spends and holders and self.consent is None:
            reason = f"{holders[-1].id} has dealt with this since, and is {holders[-1].status}."
            return Verdict(decision="deny", gate="once", cause="spent", reason=reason)
        if self.consent is None and any(holder.created_at > self.action.created_at for holder in holders):
            reason = "The customer has changed this again since."
            return Verdict(decision="deny", gate="once", cause="overtaken", reason=reason)
        return None

    def applied_to(self, proposal: Proposal) -> Proposal:
        """A yes and an approval each hold only for what their giver was shown."""
        action = self.action
        unchanged = (action.arguments, action.facts) == (proposal.arguments, proposal.effect.facts)
        consent = (self.consent or action.consent) if unchanged else None
        return replace(proposal, consent=consent, approved=self._is_approved(proposal))

    def _is_approved(self, proposal: Proposal) -> bool:
        action, decision, effect = self.action, self.action.decision, proposal.effect
        if decision is None:
            return False
        shown, facts = action.facts, effect.facts
        if decision.arguments != action.arguments:
            # A supervisor who changes the amount also changes how it is spread.
            shown, facts = (
                {k: v for k, v in x.items() if k not in ("amount", "method", "charge")} for x in (shown, facts)
            )
        if (decision.arguments, shown, action.grounds) != (proposal.arguments, facts, effect.grounds):
            return False
        same_sums = (action.eligible, action.balance) == (effect.eligible, proposal.balance)
        return self.is_retry or (same_sums and proposal.evidence.now < decision.expires_at)

    def objections(self, proposal: Proposal) -> list[Verdict]:
        """A question stands until it has its yes. A retry goes out under the first key, so it must be the same write."""
        if self.action.status == "awaiting_confirmation" and not proposal.consent:
            return [
                Verdict(decision="confirm", gate="confirmed", cause="confirm", reason="They have not agreed to this.")
            ]
        same = (self.action.facts, self.action.grounds) == (proposal.effect.facts, proposal.effect.grounds)
        shares = [(charge.id, amount) for charge, amount in proposal.effect.shares]
        same &= shares == [(part.charge_id, part.amount) for part in self.action.parts]
        changed = mistake("The records have changed since it was first sent.", cause="changed")
        return [changed] if self.is_retry and not same else []

    def stays_as_it_was(self, outcome: Action) -> bool:
        """A refused retry is still unknown, and an approval that cannot run leaves the action for another decision."""
        if self.is_retry:
            return outcome.status != "pending"
        return self.is_decision and outcome.status == "denied" and not outcome.verdict.ends

    def lift(self, verdicts: Sequence[Verdict]) -> list[Verdict]:
        """An approval answers the objections that its giver was shown, and only if there is no new one.

        It does not lift a denial, a needed yes or a core gate.
        """
        if core := [each for each in verdicts if each.gate in CORE_GATES and each.decision == "escalate"]:
            return [core[0].model_copy(update={"decision": "deny"}), *verdicts]
        if any(map(self._is_new_objection, verdicts)):
            return list(verdicts)
        lifted = {"decision": "allow", "lifted": True}
        return [each.model_copy(update=lifted) if _can_be_lifted(each) else each for each in verdicts]

    def _is_new_objection(self, verdict: Verdict) -> bool:
        shown = {_objection(each) for each in self.action.verdicts if each.decision == "escalate" or each.lifted}
        # Whoever changes the amount has chosen what follows from it, and approving at all is what a mode asks for.
        from_amount = ("over_limit", "more_than_eligible") if self.arguments != self.action.arguments else ()
        implied = verdict.cause in ("approve_all", *from_amount)
        return verdict.decision == "escalate" and _objection(verdict) not in shown and not implied


def _can_be_lifted(verdict: Verdict) -> bool:
    return verdict.decision == "escalate" or (verdict.decision, verdict.cause) == ("confirm", "offer")


def _objection(verdict: Verdict) -> tuple[str, str, str]:
    """All of a hook's objections share one cause, so its words tell them apart."""
    return verdict.gate, verdict.cause, verdict.reason if verdict.cause == "hook" else ""
