"""One Medusa for a test run. Under pytest-xdist, the project's `--dist loadgroup` keeps these tests on one worker, and so on one server."""

import os
import secrets
from contextlib import AsyncExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from casework.shop.medusa import MedusaShop
from medusa_relay import relay_to
from medusa_server import medusa_server, missing
from medusa_store import Store

HOME = {
    "address_1": "400 Pine Street",
    "city": "Tucson",
    "province": "az",
    "postal_code": "85701",
    "country_code": "us",
}


@pytest.hookimpl(tryfirst=True)  # Before pytest-xdist and `-m` read the marks.
def pytest_collection_modifyitems(items):
    problem = missing()
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.xdist_group("medusa"))
            item.add_marker(pytest.mark.slow)
            if problem and not os.environ.get("CI"):
                item.add_marker(pytest.mark.skip(problem))


@pytest.fixture(scope="session")
def medusa(request):
    if problem := missing():
        pytest.fail(problem)
    with medusa_server(request.getfixturevalue("postgresql")()) as server:
        yield server


@pytest.fixture
async def store(medusa):
    async with Store.open(medusa) as store:
        yield store


@pytest.fixture
async def relay(medusa):
    async with relay_to(medusa.url) as relay:
        yield relay


@pytest.fixture
async def open_shop(medusa, relay, database):
    """Each shop stands for a process of its own."""
    async with AsyncExitStack() as stack:

        async def open_shop(**options):
            shop = MedusaShop(relay.url, medusa.api_key, database=database, **options)
            await stack.enter_async_context(shop.running())
            return shop

        yield open_shop


@pytest.fixture
async def shop(open_shop):
    return await open_shop()


@pytest.fixture
async def buyer(store):
    """Has an account, and buys three pairs of $20 socks and a $120 jacket: 20% off, $7.95 shipping, and 8% tax on both."""
    email = f"Customer.{secrets.token_hex(6)}@example.com"
    socks = await store.product("Wool socks", {"M": {"usd": 20}, "L": {"usd": 20}, "S": {"usd": 15}})
    jacket = await store.product("Rain jacket", {"M": {"usd": 120}, "L": {"usd": 120}})
    customer_id, sale = await store.account(email, first_name="Customer 1"), await store.promotion("percentage", 20)

    async def buy(variants=None, *, email=email, paid=(), delivered=True):
        """`paid` are the payments, if there is not one for the whole sum."""
        order = await store.check_out(email, variants or {socks["M"]: 3, jacket["M"]: 1}, HOME, codes=[sale])
        if paid is not None:
            await store.capture(order, *paid)
        if delivered:
            await store.ship(order)
        return order | {item["title"].split()[-1]: item["id"] for item in order["items"]}

    return SimpleNamespace(id=customer_id, email=email, socks=socks, jacket=jacket, buy=buy)
