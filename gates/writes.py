"""Decides a write, records it, and carries it out.

The gates run inside the transaction that records the action, so no race can come between a verdict and its money
being reserved. The shop is called only after that commits, and from then on cancellation waits for the outcome.
"""

import hashlib
import logging
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import anyio

from ..ledger import WAITING, Action, ActionStatus, Books, StorageError, Verdict
from ..shop import Money, Receipt, ShopRefusedError
from ..shop.protocols import Quotes
from ..telemetry import located
from .context import Context, Grant
from .outcomes import with_receipt
from .parts import answered, new_parts, with_parts
from .proposal import Basis, Effect, Evidence, Proposal
from .resumption import Resumption
from .rules.core import CORE_GATES, broken, doubts, judge, mistake, strictest_first
from .rules.shop_wide import TAKEN_OVER, needs_approval, within_daily_cap
from .tools import WriteTool

logger = logging.getLogger("casework")

SHOP_WRITE_SECONDS = 20

_STATUS: dict[str, ActionStatus] = {
    "allow": "pending",
    "deny": "denied",
    "confirm": "awaiting_confirmation",
    "escalate": "awaiting_approval",
}
_CHANGED = mistake("The records changed while it was checked. Call again.", cause="changed")


@dataclass(frozen=True, slots=True)
class Write:
    context: Context
    grant: Grant
    tool: WriteTool
    concern_id: str | None
    resumed: Resumption | None

    async def preview(self, evidence: Evidence) -> tuple[Proposal | None, list[Verdict]]:
        """What the built-in gates would say now. It reserves nothing."""
        await self.context.outcomes.flush()
        return await self.context.ledger.read(lambda books: self._weigh(books, evidence))

    async def quoted(self, evidence: Evidence) -> Evidence:
        """With the shop's own figure, if it gives any. It is not asked about what a gate will decline anyway."""
        if not (isinstance(self.context.shop, Quotes) and evidence.order):
            return evidence
        proposal, verdicts = await self.preview(evidence)
        request = proposal and proposal.effect.to_quote
        if not request or any(verdict.ends in ("declined", "resolved") for verdict in verdicts):
            return evidence
        return replace(evidence, quotes={request: await self.context.records.quote(evidence.order.id, request)})

    async def refuse(self, verdicts: Sequence[Verdict], proposal: Proposal | None = None) -> Action:
        action = self._action(verdicts, proposal)
        return await self.context.outcomes.transact(lambda books: self._record(books, action, proposal))

    async def attempt(self, evidence: Evidence, earlier: Sequence[Verdict], previewed: Proposal | None) -> Action:
        """`earlier` are the verdicts so far, and `previewed` is what the host's hooks gave theirs on."""
        context = self.context

        def decide(books: Books) -> tuple[Action, Proposal | None]:
            row = books.holders(context.conversation_id)
            if row and row.holder != context.holder:
                raise StorageError(f"conversation {context.conversation_id} was held too long, and has moved on")
            books.lock("customer", evidence.customer.id)
            proposal, verdicts = self._weigh(books, evidence)
            verdicts = [*earlier, *verdicts]
            if proposal and ((previewed and previewed.effect != proposal.effect) or self._is_unquoted(proposal)):
                verdicts.append(_CHANGED)
            if row and row.taken_by and not (self.resumed and self.resumed.is_decision):
                verdicts.insert(0, TAKEN_OVER)
            if proposal:
                verdicts += within_daily_cap(books, context.daily_refund_caps, proposal, self.resumed)
                verdicts += needs_approval(verdicts) if context.mode == "approve" else []
            waiting = books.actions(context.conversation_id, among=WAITING) if not row or row.has_waiting else []
            return self._record(books, self._action(verdicts, proposal), proposal, waiting), proposal

        await anyio.lowlevel.checkpoint_if_cancelled()
        with anyio.CancelScope(shield=True):
            action, proposal = await context.outcomes.transact(decide)
            if proposal is None or action.key is None or action.status != "pending":
                return action
            if context.mode == "shadow":
                return with_receipt(action, Receipt(reference="(shadow)"), context.clock())
            action = await self._send(action, proposal, action.key)
            await context.outcomes.add(action)
        return action

    def _is_unquoted(self, proposal: Proposal) -> bool:
        request = proposal.effect.to_quote
        return isinstance(self.context.shop, Quotes) and request is not None and request not in proposal.evidence.quotes

    def _weigh(self, books: Books, evidence: Evidence) -> tuple[Proposal | None, list[Verdict]]:
        now, own_id = self.context.clock(), self.resumed.action.id if self.resumed else None
        history = books.history(evidence.customer.id, evidence.order.id if evidence.order else None, now)
        evidence = replace(evidence, history=tuple(action for action in history if action.id != own_id), now=now)
        evidence = self.resumed.before_it(evidence) if self.resumed else evidence
        if self.resumed and (refusal := self.resumed.overtaken(evidence)):
            return None, [refusal]
        try:
            effect = self.tool.plan(evidence)
        except Exception as error:
            effect = broken(self.tool.name, f"raised {type(error).__name__}")
        if isinstance(effect, Verdict):
            return None, [effect]
        proposal = Proposal(
            self.tool.name,
            {**self._arguments, **effect.arguments},
            evidence,
            effect,
            pays=self.tool.pays or ("cash" if effect.charge else None),
        )
        proposal = self.resumed.applied_to(proposal) if self.resumed else proposal
        verdicts = [judge(name, gate, proposal) for name, gate in CORE_GATES.items()]
        if all(verdict.decision != "deny" for verdict in verdicts):
            verdicts += doubts(proposal)
            verdicts += [judge(name, gate, proposal) for name, gate in self.grant.gates[self.tool.name]]
        return proposal, verdicts + (self.resumed.objections(proposal) if self.resumed else [])

    @property
    def _arguments(self) -> dict[str, Any]:
        return self.tool.model_dump(mode="json", exclude={"concern"})

    def _record(
        self, books: Books, action: Action, proposal: Proposal | None, waiting: Sequence[Action] = ()
    ) -> Action:
        if self.resumed and self.resumed.stays_as_it_was(action):
            return action
        stored = action.shadowed() if self.context.mode == "shadow" else action
        if stored.status != "denied":
            # A request made again replaces the one that was waiting, so that nobody is asked twice.
            for earlier in filter(action.repeats, waiting):
                books.save(earlier.withdrawn("superseded", f"Replaced by {action.id}.", action.updated_at))
        basis = Basis(concern=proposal.evidence.concern, order=proposal.evidence.order) if proposal else None
        books.save(stored, new=self.resumed is None, basis=basis)
        return action

    def _action(self, verdicts: Sequence[Verdict], proposal: Proposal | None) -> Action:
        approval = self.resumed if proposal and proposal.approved else None
        verdicts = strictest_first(approval.lift(verdicts) if approval else verdicts)
        status, now, before = _STATUS[verdicts[0].decision], self.context.clock(), self.resumed and self.resumed.action
        action_id = before.id if before else f"act_{secrets.token_hex(8)}"
        named_order = getattr(self.tool, "order_id", None)
        weighed: dict[str, Any] = {"order_id": named_order if str(named_order).isprintable() else None}
        if proposal:
            effect, evidence = proposal.effect, proposal.evidence
            asked = evidence.concern.amount
            weighed = {
                "order_id": evidence.order.id if evidence.order else None,
                "amount": effect.amount,
                "pays": proposal.pays,
                "quote": effect.quote,
                "eligible": effect.eligible,
                "requested": Money.at_least(asked, effect.amount.currency) if asked and effect.amount else None,
                "balance": proposal.balance,
                "refunded": evidence.the_order.captured - balance
                if (balance := proposal.balance) is not None
                else None,
                "grounds": effect.grounds,
                "spends": not effect.sets,
                "facts": effect.facts,
                "consent": proposal.consent,
                "decision": before.decision if before and approval and status != "awaiting_approval" else None,
            }
            if status == "pending":
                key = (before and before.key) or _key(proposal, action_id)
                weighed |= {
                    "key": key,
                    "parts": (before and before.parts) or new_parts(effect.shares, key),
                    "sent_at": (before and before.sent_at) or now,
                }
        elif before:
            weighed |= {"facts": before.facts, "amount": before.amount, "grounds": before.grounds}
        return Action(
            id=action_id,
            tool=self.tool.name,
            status=status,
            customer_id=self.context.records.customer_id,
            verified_by=self.context.verified_by,
            conversation_id=self.context.conversation_id,
            concern_id=self.concern_id,
            subagent=self.grant.subagent,
            policy_version=self.grant.policy_version,
            arguments=proposal.arguments if proposal else self._arguments,
            verdicts=verdicts,
            created_at=before.created_at if before else now,
            updated_at=now,
            traceparent=before.traceparent if before else self.context.telemetry.traceparent(),
            **weighed,
        )

    async def _send(self, action: Action, proposal: Proposal, key: str) -> Action:
        if not action.parts:
            answer = await self._ask_shop(action, proposal.effect, key)
            if isinstance(answer, Receipt):
                return with_receipt(action, answer, self.context.clock())
            return action.moved_to(answer, self.context.clock())
        parts = []
        for part, (charge, amount) in zip(action.parts, proposal.effect.shares, strict=True):
            if part.state == "unknown":
                answer = await self._ask_shop(action, replace(proposal.effect, charge=charge, amount=amount), part.key)
                part = part if answer == "unknown" else answered(part, None if answer == "failed" else answer)
            parts.append(part)
        return with_parts(action, parts, self.context.clock())

    async def _ask_shop(self, action: Action, effect: Effect, key: str) -> Receipt | Literal["failed", "unknown"]:
        try:
            with anyio.fail_at(min(anyio.current_time() + SHOP_WRITE_SECONDS, self.context.deadline)):
                receipt: object = await self.tool.write(self.context.shop, effect, key)
        except Exception as error:
            self.context.telemetry.failure(error)
            logger.error("%s (%s) did not go through cleanly: %s", action.tool, action.id, located(error))
            # Refusing a second sending says nothing about the first, which may have arrived in between.
            refused = isinstance(error, ShopRefusedError) and not (self.resumed and self.resumed.is_retry)
            return "failed" if refused else "unknown"
        if isinstance(receipt, Receipt):
            return receipt
        logger.error("The shop must answer %s with a Receipt, not %s", action.tool, type(receipt).__name__)
        return "unknown"


def _key(proposal: Proposal, action_id: str) -> str:
    """From the ground, never the amount or the model's call id. Each definite failure allows a new key."""
    effect, evidence = proposal.effect, proposal.evidence
    attempts = sum(1 for action in evidence.history if set(action.grounds) & set(effect.grounds))
    basis = action_id if effect.sets or not effect.grounds else (evidence.customer.id, sorted(effect.grounds), attempts)
    return f"casework-{hashlib.sha256(repr(basis).encode()).hexdigest()[:32]}"
