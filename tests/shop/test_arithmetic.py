"""casework's own sums, in currencies with no, two and three decimals."""

import asyncio
from contextlib import closing
from itertools import pairwise

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from casework.coordinator import Coordinator
from casework.shop import Money
from casework.shop.sample import SampleShop
from helpers import Proposer, without_limits
from orders import priced_orders


@given(st.integers(-(10**9), 10**9), st.lists(st.integers(0, 10**6), min_size=1, max_size=12))
def test_shares_add_up_and_none_is_a_whole_coin_off(minor, weights):
    shares = [share.minor for share in Money(minor=minor, currency="USD").split(weights)]
    weights = weights if any(weights) else [1] * len(weights)
    assert sum(shares) == minor
    assert all(
        abs(share * sum(weights) - minor * weight) < sum(weights) for share, weight in zip(shares, weights, strict=True)
    )


@pytest.mark.slow
@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(priced=priced_orders(), data=st.data())
def test_returns_in_any_order_pay_what_was_promised_and_add_up(priced, data, agents):
    units = data.draw(st.permutations(priced.units))
    cuts = sorted({0, len(units), *data.draw(st.lists(st.integers(1, len(units)), max_size=3))})
    returns = [units[start:end] for start, end in pairwise(cuts)]
    faulty = [data.draw(st.booleans()) for _ in returns]
    promised, paid, order = asyncio.run(return_all(priced.order, returns, faulty, without_limits(agents)))

    assert paid == promised
    with_shipping = faulty.index(True) if any(faulty) else None
    for number, (line_ids, amount) in enumerate(zip(returns, paid, strict=True)):
        exact = sum(priced.worth[line_id] for line_id in line_ids) + (priced.shipping if number == with_shipping else 0)
        # The shop rounded the discount and the tax, and a unit's share of its line is rounded too.
        assert abs(amount - exact) < 3 * len(line_ids)
    kept = order.fees.minor + (0 if any(faulty) else priced.shipping)
    assert sum(paid) == sum(refund.amount.minor for refund in order.refunds) == order.captured.minor - kept
    assert all(order.left_on(charge).minor >= 0 for charge in order.charges)


async def return_all(order, returns, faulty, agents):
    promised, paid, engine = [], [], Proposer()
    with closing(SampleShop()) as shop:
        await shop.add(order)
        async with Coordinator(
            shop=shop, database="sqlite://", agents=agents, engine=engine, background=False
        ) as support:
            for line_ids, is_faulty in zip(returns, faulty, strict=True):
                asked = {"order_id": order.id, "line_ids": line_ids, "reason": "damaged" if is_faulty else "unwanted"}
                [opened] = (await engine.propose(support, "return", "start_return", **asked)).actions
                refund = await support.return_received(order.id)
                assert (opened.status, refund.status) == ("executed", "executed")
                promised.append(opened.facts["refund"].minor)
                paid.append(refund.amount.minor)
        return promised, paid, await shop.order(order.id)
