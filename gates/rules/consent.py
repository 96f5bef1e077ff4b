"""Gates on what the customer has said or agreed to."""

from pydantic import Field

from ...ledger import Verdict
from ..proposal import ALLOW, Proposal
from .options import PolicyGate


class AskedFor(PolicyGate, frozen=True):
    """A question about doing something gets an offer, not the deed."""

    def __call__(self, proposal: Proposal) -> Verdict:
        if proposal.evidence.concern.intent == "request" or proposal.consent:
            return ALLOW
        return Verdict(decision="confirm", cause="offer", reason="The customer asked about this, not for it.")


class Confirmed(PolicyGate, frozen=True):
    """Needs the customer's yes to these exact arguments, in a later message."""

    def __call__(self, proposal: Proposal) -> Verdict:
        if proposal.consent:
            return ALLOW
        return Verdict(decision="confirm", cause="confirm", reason="The customer has not yet confirmed this.")


class FreshCode(PolicyGate, frozen=True):
    """A new e-mail or phone number needs a code, sent to the old e-mail for this change alone."""

    only_for = ("change_contact",)

    def __call__(self, proposal: Proposal) -> Verdict:
        if proposal.consent == "code" or not proposal.effect.sensitive:
            return ALLOW
        return Verdict(decision="confirm", cause="needs_code", reason="The customer must confirm this with a code.")


class ReasonIs(PolicyGate, frozen=True):
    """A cancellation needs one of these reasons, which the shop is then given."""

    only_for = ("cancel_order",)

    one_of: list[str] = Field(min_length=1)

    def __call__(self, proposal: Proposal) -> Verdict:
        if proposal.tool not in self.only_for or proposal.arguments.get("reason") in self.one_of:
            return ALLOW
        reason = f"`reason` must be {' or '.join(map(repr, self.one_of))}. Ask the customer, unless they have said."
        return Verdict(decision="deny", cause="reason_not_allowed", reason=reason)
