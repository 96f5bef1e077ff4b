"""Returns seeded random orders bit by bit through casework, and compares each refund with Medusa's own figure.

    PYTHONPATH=examples/medusa python benchmarks/medusa_refunds.py --orders 200

The figure is how far Medusa lowers the order's `item_total` when the units arrive. It is read by the example's own client.
"""

import argparse
import asyncio
import json
import random
import re
import secrets
import statistics
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

from casework.coordinator import Coordinator, Turn
from casework.shop.medusa import MedusaShop
from casework.subagents.definitions.loader import BUNDLED
from medusa_relay import Relay, relay_to
from medusa_server import Server, medusa_server
from medusa_store import CURRENCIES, Json, Store
from postgres_server import postgres_server

ITEMS = ("teapot", "lamp", "blanket", "kettle", "scarf", "candle")
PLACES = (("us", "ny"), ("us", "az"), ("us", "or"), ("de", ""), ("jp", "13"), ("kw", "ha"))
COINS = {"usd": Decimal("0.01"), "eur": Decimal("0.01"), "jpy": Decimal(1), "kwd": Decimal("0.001")}


@dataclass
class Run:
    store: Store
    support: Coordinator
    relay: Relay
    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)
    timings: dict[str, list[tuple[float, int]]] = field(default_factory=dict)

    async def timed(self, work, name_of):
        start, requests = time.perf_counter(), len(self.relay.requests)
        result = await work
        self.timings.setdefault(name_of(result), []).append(
            (time.perf_counter() - start, len(self.relay.requests) - requests)
        )
        return result


def exact(amount: float) -> Decimal:
    return round(Decimal(amount), 9)


async def place_order(store: Store, dice: random.Random) -> tuple[Json, str]:
    country, province = dice.choice(PLACES)
    currency = CURRENCIES[country]
    coin, variants, codes = COINS[currency], {}, []
    for name in dice.sample(ITEMS, dice.randint(1, 3)):
        sizes = await store.product(name, {"standard": {currency: dice.randint(300, 9000) * coin}})
        variants[sizes["standard"]] = dice.randint(1, 5)
    if dice.random() < 0.5:
        codes.append(await store.promotion("percentage", dice.choice((5, 12.5, 15, 20, 33)), currency=currency))
    if dice.random() < 0.4:
        codes.append(await store.promotion("fixed", float(dice.randint(50, 190) * coin), currency=currency))
    if dice.random() < 0.3:
        codes.append(await store.promotion("percentage", 100, on="shipping_methods", currency=currency))
    address = {"address_1": "1 High Street", "city": "Town", "postal_code": "10001"}
    address |= {"country_code": country, "province": province}
    order = await store.check_out(f"{secrets.token_hex(8)}@example.com", variants, address, codes=codes)
    if dice.random() < 0.25:
        part = (exact(order["total"]) * dice.randint(10, 45) / 100).quantize(coin)
        await store.capture(order, exact(order["total"]) - part, part)
    else:
        await store.capture(order)
    await store.ship(order)
    return await store.order(order["id"]), currency


def units(order: Json, *counted: str) -> Counter[str]:
    """By the item's name, in an order that does not depend on Medusa's ids."""
    items = sorted(order["items"], key=lambda item: item["title"])
    return +Counter({item["title"]: sum(item["detail"][name] for name in counted) for item in items})


def some_of(available: Counter[str], dice: random.Random) -> Counter[str]:
    pool = list(available.elements())
    return Counter(dice.sample(pool, dice.randint(1, min(len(pool), 4))))


def money(order: Json, kind: str) -> Decimal:
    payments = (payment for collection in order["payment_collections"] for payment in collection["payments"])
    return sum((exact(each["amount"]) for payment in payments for each in payment[kind]), Decimal(0))


async def ask_to_return(run: Run, order: Json, name: str, count: int, faulty: bool) -> None:
    words = ("one", "two", "three", "four")[count - 1] + f" {name}{'s' * (count > 1)}"
    text = f"I want to return {words} from order {order['display_id']}{', which arrived broken' * faulty}."
    turn = await run.timed(run.support.handle(text, customer_id=order["customer_id"]), kind_of)
    if any(action.status == "awaiting_confirmation" for action in turn.actions):
        yes = run.support.handle("yes", conversation_id=turn.conversation_id, customer_id=order["customer_id"])
        await run.timed(yes, kind_of)


def kind_of(turn: Turn) -> str:
    opened = any(action.status == "executed" for action in turn.actions)
    return "a turn that opens a return" if opened else "a turn that asks for a yes"


async def return_everything(run: Run, seed: int) -> None:
    dice = random.Random(seed)
    order, currency = await place_order(run.store, dice)
    coin, faulty, receipts = COINS[currency], dice.random() < 0.3, 0
    lines = {item["title"]: item["id"] for item in order["items"]}
    shipping_owed = exact(order["shipping_total"]) if faulty else Decimal(0)

    def rounded(amount: Decimal) -> Decimal:
        return amount.quantize(coin, ROUND_HALF_UP)

    while units(order, "quantity") != units(order, "return_received_quantity"):
        coming, before = units(order, "return_requested_quantity"), order
        kept = units(order, "quantity") - units(order, "return_received_quantity") - coming
        if kept and (not coming or dice.random() < 0.6):
            name, count = dice.choice(sorted(some_of(kept, dice).items()))
            await ask_to_return(run, order, name, count, faulty)
            order = await run.store.order(order["id"])
            run.counts["returns"] += 1
            if units(order, "return_requested_quantity") != coming + Counter({name: count}):
                run.faults.append(f"seed {seed}: the return of {count} x {name} did not open as asked")
                return
            continue

        # A report counts all of a line's units that are back so far.
        earlier = units(order, "return_received_quantity")
        back = Counter({name: earlier[name] + count for name, count in some_of(coming, dice).items()})
        report = run.support.return_received(order["id"], [lines[name] for name in back.elements()])
        await run.timed(report, lambda _: "a receipt with its refund")
        order = await run.store.order(order["id"])
        paid = money(order, "refunds") - money(before, "refunds")
        figure = exact(before["item_total"]) - exact(order["item_total"])
        left = rounded(money(before, "captures")) - money(before, "refunds")
        # Shipping is owed once, with whichever refund casework adds it to.
        if shipping_owed and paid > rounded(figure):
            figure, shipping_owed = figure + shipping_owed, Decimal(0)
        run.counts["refunds"] += 1
        receipts += 1
        if paid == rounded(figure):
            run.counts["equal to Medusa's figure"] += 1
        elif (
            paid == left and 0 < figure - left <= coin * (receipts + 1) / 2
        ):  # Each earlier sum may have been rounded up.
            run.counts[f"all that was left, {(rounded(figure) - left) // coin} below Medusa's figure"] += 1
        else:
            run.faults.append(f"seed {seed}: paid {paid} {currency}, where Medusa's figure is {figure}")
            return

    run.counts["orders returned in full"] += 1
    run.counts[f"orders in {currency.upper()}"] += 1
    owed = int(rounded(-exact(order["summary"]["pending_difference"])) / coin)
    run.counts[f"orders on which Medusa still owes {owed}"] += 1
    if money(order, "refunds") > rounded(money(order, "captures")):
        run.faults.append(f"seed {seed}: more was refunded than captured")
    if shipping_owed:
        run.faults.append(f"seed {seed}: the shipping of a faulty item was not refunded")


def without_limits(folder: Path) -> Path:
    """The bundled limits are in dollars, and would send every other currency to a person."""
    for file in BUNDLED.glob("*.md"):
        text = re.sub(r"per_order: \d[^}]*", "per_order: none, per_customer_per_day: none", file.read_text("utf-8"))
        (folder / file.name).write_text(text, "utf-8")
    return folder


async def measure(server: Server, seeds: range) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        database, agents = f"sqlite:///{folder}/support.db", without_limits(Path(folder))
        async with Store.open(server) as store, relay_to(server.url) as relay:
            shop = MedusaShop(relay.url, server.api_key, database=database)
            async with Coordinator(shop=shop, database=database, agents=agents, background=False) as support:
                run = Run(store, support, relay)
                for seed in seeds:
                    await return_everything(run, seed)
                run.counts["handoffs"] = len(await support.handoffs())
    timings = {
        name: {
            "median_seconds": round(statistics.median(seconds for seconds, _ in each), 2),
            "median_requests": statistics.median(requests for _, requests in each),
            "most_requests": max(requests for _, requests in each),
        }
        for name, each in run.timings.items()
    }
    return {"counts": dict(sorted(run.counts.items())), "faults": run.faults, "timings": timings}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    with postgres_server() as new_database, medusa_server(new_database()) as medusa:
        found = asyncio.run(measure(medusa, range(options.first_seed, options.first_seed + options.orders)))
    print(json.dumps(found, indent=2))
    raise SystemExit(bool(found["faults"]))
