"""Judges the country that an order is redirected to."""

from collections.abc import Collection

from ...ledger import Verdict
from ...shop import Address
from ...shop.countries import countries_of, country_name
from ..proposal import ALLOW, Proposal

_WHICH_COUNTRY = Verdict(
    decision="deny",
    cause="country_unclear",
    reason="The address does not show which country it is in. The customer will be asked.",
    ends="needs_customer",
)


def within(allowed: Collection[str], new: Address, old: Address | None) -> Verdict:
    countries = countries_of(new)
    if countries.possible and countries.possible.isdisjoint(allowed):
        names = ", ".join(map(country_name, allowed))
        reason = f"The shop delivers only to: {names}. The customer will be told; do not try again."
        return Verdict(
            decision="deny", cause="not_delivered_to", reason=reason, ends="declined", facts={"countries": names}
        )
    if countries.likely and countries.likely <= set(allowed):
        return ALLOW
    # Someone who leaves the country out means the one that they are in.
    stays = old and not new.country and countries.likely & countries_of(old).likely & set(allowed)
    return ALLOW if stays else _WHICH_COUNTRY


def destination(proposal: Proposal) -> Verdict:
    """Where no file lists the countries, the order's record may. Failing that, a person sends an order abroad."""
    order, new = proposal.evidence.order, proposal.effect.address
    if not (order and new) or "delivers_to" in proposal.evidence.gates:
        return ALLOW
    if order.ships_to:
        return within([code.upper() for code in order.ships_to], new, order.address)
    now_in = countries_of(order.address).likely if order.address else ()
    if not now_in or within(now_in, new, order.address) is ALLOW:
        return ALLOW
    reason = (
        "The new address may be in another country than the order was for, and the shop's countries are not listed."
    )
    return Verdict(decision="escalate", cause="other_country", reason=reason)
