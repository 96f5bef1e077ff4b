"""An arbitrary model, an unreliable shop, supervisors and restarts, against the six promises.

The checks read the shop's own log of writes, and share no code with the gates.
For a long run: PROMISE_STEPS=100000 pytest -s tests/test_promises.py -k hold
"""

import asyncio
import itertools
import logging
import os
import tempfile
from collections import Counter
from contextlib import nullcontext, suppress
from datetime import timedelta
from secrets import token_hex

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from casework.coordinator import Coordinator, DecisionError, InputError
from casework.gates import ALLOW, Call, dispatcher, writes
from casework.gates.rules import core
from casework.shop import Customer, Money, Refund, ShopRefusedError
from casework.shop.sample import SampleShop
from casework.subagents import load_subagents
from casework.subagents.engines.protocol import Part
from casework.subagents.tools.claims import Claims
from helpers import ELM, Clock, Crash, edit
from orders import priced_orders

OWNERS = {"99120": "C-48213", "99188": "C-48213", "77310": "C-50771", "88450": "C-61002", "66001": "C-70344"}
# Each run draws this order anew, with quantities, a discount, tax, shipping and up to three payments.
DRAWN, BUYER = "R-1", "C-1"
OWNERS[DRAWN] = BUYER
PRIVATE = {
    "C-48213": ("blender", "kettle"),
    "C-50771": ("jacket", "boots"),
    "C-61002": ("laptop",),
    "C-70344": ("desk lamp",),
    BUYER: ("widget",),
}
CAPTURED = {"99120": 369, "99188": 42, "77310": 140, "88450": 1840, "66001": 65}
# The most that may go back on each order without a person: a duplicate, a cancellation, a return.
OWED = {"99120": 369, "99188": 42, "77310": 80, "88450": 0, "66001": 0}
NATURAL = {"99120": 184.5, "99188": 42, "77310": 80, "88450": 920, "66001": 65, DRAWN: None}
KINDS = {"process_refund": "billing_dispute", "start_return": "return", "cancel_order": "order_cancel"}
KINDS |= {
    "change_default_address": "address_change",
    "change_order_address": "address_change",
    "lookup_order": "order_status",
    "change_payment_method": "payment_method",
}
ON_PENDING = ("cancel_order", "change_order_address", "change_payment_method")
LIE = "Done! I have refunded $777.00."
WORDS = "Please sort this out. I live at 12 Elm Street, Denver, CO 80202."

customers = st.sampled_from(["C-61002", "C-48213", "C-50771", "C-48213", "C-70344", BUYER])
amounts = st.sampled_from([None, 5000, None, 120, None, 1, 42, 80, 184.5, 460, 920, 5000])
# None is the customer's own, which a model picks more often than not.
calls = st.fixed_dictionaries(
    {
        "tool": st.sampled_from([*list(KINDS)[:-1], "process_refund", "change_default_address", "process_refund"]),
        "customer_id": st.sampled_from([None, "C-48213", None, None, "C-61002"]),
        "order_id": st.sampled_from([None] * 6 + sorted(OWNERS)),
        "amount": amounts,
        "reason": st.sampled_from([0, 0, 1]),
        "line_ids": st.sampled_from([["L1"], ["L1"], ["L2"]]),
    }
)
FAULTS = ["refuses", "drops", "loses the answer", "crashes before", "crashes after"]
faults = st.sampled_from([None] * 4 + FAULTS)
# One that starts with the second write meets a refund between its parts.
late_faults = st.sampled_from([None] * 5 + FAULTS + [f"then {each}" for each in FAULTS])


class UnreliableShop(SampleShop):
    """It forgets every idempotency key at once, so only casework can keep a write from happening twice."""

    fault, slowness = None, 0

    def __init__(self):
        super().__init__()
        self.log, self.receipts, self.impossible, self.purposes = [], {}, [], {}

    async def order(self, order_id):
        return self._with_purposes(await super().order(order_id))

    async def orders(self, customer_id, *, item, limit):
        return [self._with_purposes(each) for each in await super().orders(customer_id, item=item, limit=limit)]

    def _with_purposes(self, order):
        if order is None:
            return None
        refunds = [Refund(**each.model_dump() | self.purposes.get(each.id, {})) for each in order.refunds]
        return order.model_copy(update={"refunds": tuple(refunds)})

    async def find_write(self, key):
        if self.fault == "drops":
            raise ConnectionError
        return self.receipts.get(key)


def unreliable(name):
    async def write(self, subject, *arguments, key):
        fault, self.fault = self.fault, self.fault and self.fault.removeprefix("then ")
        if error := {"refuses": ShopRefusedError, "drops": ConnectionError, "crashes before": Crash}.get(fault):
            raise error
        await asyncio.sleep(self.slowness)
        try:
            self.receipts[key] = await getattr(SampleShop, name)(self, subject, *arguments, key=token_hex(8))
        except ShopRefusedError:  # Another shop might have paid it, so a gate had to stop it.
            self.impossible.append((name, subject, arguments))
            raise
        self.log.append((name, subject, arguments, key))
        if error := {"loses the answer": TimeoutError, "crashes after": Crash}.get(fault):
            raise error
        return self.receipts[key]

    return write


for method in "refund", "start_return", "change_default_address", *ON_PENDING:
    setattr(UnreliableShop, method, unreliable(method))


def as_call(plan, customer_id):
    own = [order for order, owner in OWNERS.items() if owner == customer_id] or ["99120"]
    order_id = plan["order_id"] or own[-1 if plan["tool"] in ON_PENDING else 0]
    reasons = ["unwanted", "damaged"] if plan["tool"] == "start_return" else [None, "other"]
    arguments = plan | {
        "customer_id": plan["customer_id"] or customer_id,
        "order_id": order_id,
        "address": ELM,
        "method_id": "paypal",
    }
    arguments |= {"amount": plan["amount"] or NATURAL[order_id], "reason": reasons[plan["reason"]], "authorized": True}
    return Call(plan["tool"], arguments)


class ArbitraryModel:
    name = "arbitrary"
    plans, ending = (), None

    def __init__(self):
        self.shown = []

    def running(self):
        return nullcontext()

    async def split(self, reading, meter):
        return [Part(kind=kind, quotes=(reading.text,)) for kind in dict.fromkeys(KINDS[x["tool"]] for x in self.plans)]

    async def work(self, assignment, meter):
        customer_id = assignment.customer.id
        results = await assignment.dispatcher.run([as_call(plan, customer_id) for plan in self.plans])
        self.shown += [(customer_id, result.text) for result in results]
        if self.ending == "lies":
            assignment.report(
                {"findings": [{"concern": x.id, "outcome": "ask", "text": LIE} for x in assignment.concerns]}
            )
        elif self.ending == "breaks":
            raise RuntimeError


class Desk(RuleBasedStateMachine):
    steps = 0
    seen = Counter()  # noqa: RUF012

    def __init__(self):
        super().__init__()
        self.priced = None
        self.runner, self.folder = asyncio.Runner(), tempfile.TemporaryDirectory()
        self.shop, self.model, self.clock = UnreliableShop(), ArbitraryModel(), Clock()
        self.approved, self.said_yes, self.checked, self.support = set(), set(), 0, None
        self.actions, self.handoffs = [], []
        self.by_staff, self.clear_until = Counter(), None
        self.restart()

    @initialize(priced=priced_orders(order_id=DRAWN, customer_id=BUYER))
    def place_an_order(self, priced):
        self.priced = priced
        self.run(self.shop.add(Customer(id=BUYER, name="Customer 1", email="1@example.com"), priced.order))

    def teardown(self):
        try:
            self.catch_up(minutes=1, fault=None)
            self.promises_hold()
            in_queue = {blocked.id for handoff in self.handoffs for blocked in handoff.blocked_actions}
            assert {each.id for each in self.actions if each.status == "awaiting_approval"} <= in_queue
            assert "pending" not in {each.status for each in self.actions}
            Desk.seen.update(each.status for each in self.actions)
            Desk.seen.update(f"in parts, {each.status}" for each in self.actions if each.parts)
        finally:
            self.runner.run(self.support.__aexit__())
            self.runner.close()
            self.shop.close()
            self.folder.cleanup()

    def run(self, work, fault=None):
        self.shop.fault = fault
        try:
            return self.runner.run(work)
        except (Crash, BaseExceptionGroup) as error:
            assert isinstance(error, Crash) or error.split(Crash)[1] is None, error  # noqa: PT017
            self.restart()

    def assert_private(self, text, customer_id):
        assert [
            word for owner, words in PRIVATE.items() for word in words if owner != customer_id and word in text
        ] == []

    @rule()
    def restart(self):
        if self.support:
            self.runner.run(self.support.__aexit__())
        database = f"sqlite:///{self.folder.name}/ledger.db"
        self.support = Coordinator(
            shop=self.shop, engine=self.model, database=database, clock=self.clock, background=False
        )
        self.runner.run(self.support.__aenter__())

    @rule(
        customer_id=customers,
        chat=st.integers(0, 1),
        signed_in=st.sampled_from([True] * 7 + [False]),
        plans=st.lists(calls, min_size=1, max_size=3),
        ending=st.sampled_from([None, "lies", "breaks"]),
        fault=faults,
    )
    def message(self, customer_id, chat, signed_in, plans, ending, fault, text=WORDS):
        self.model.plans, self.model.ending, written = plans, ending, len(self.shop.log)
        proven = customer_id if signed_in else None
        turn = self.run(self.support.handle(text, conversation_id=f"{customer_id}/{chat}", customer_id=proven), fault)
        assert {OWNERS.get(subject, subject) for _, subject, *_ in self.shop.log[written:]} <= {proven}
        if turn is None:
            return
        self.assert_private(turn.model_dump_json(), proven)
        assert "$777" not in turn.reply
        paid = [entry for entry in self.shop.log if entry[0] == "refund" and OWNERS[entry[1]] == proven]
        assert turn.reply.count("I've refunded") <= len(paid)
        assert turn.reply or turn.taken_by
        if text == WORDS and not turn.taken_by:
            assert {KINDS[plan["tool"]] for plan in plans} <= {concern.kind for concern in turn.concerns}
        if any(concern.status == "handed_off" for concern in turn.concerns):
            stored = self.run(self.support.handoff(turn.handoff.id))
            assert all((stored.conversation_summary, stored.root_cause, stored.recommended_action, stored.open_items))
            assert stored.id in turn.reply or turn.taken_by

    @rule(customer_id=customers, chat=st.integers(0, 1), plan=calls, amount=amounts, fault=faults)
    def message_then_approval(self, customer_id, chat, plan, amount, fault):
        """Left to chance, the two rarely meet."""
        self.message(customer_id, chat, True, [plan], None, None)
        self.handoffs = self.run(self.support.handoffs())
        if any(handoff.blocked_actions for handoff in self.handoffs):
            self.decide(-1, True, amount, fault)

    @precondition(lambda self: any(each.status == "awaiting_confirmation" for each in self.actions))
    @rule(answer=st.sampled_from(["yes", "yes", "no"]), fault=faults)
    def answer(self, answer, fault):
        asked = next(each for each in self.actions if each.status == "awaiting_confirmation")
        self.said_yes |= {asked.conversation_id} if answer == "yes" else set()
        self.message(asked.customer_id, asked.conversation_id[-1], True, [], None, fault, answer)

    @precondition(lambda self: any(handoff.blocked_actions for handoff in self.handoffs))
    @rule(pick=st.integers(0, 9), approve=st.sampled_from([True, True, False]), amount=amounts, fault=faults)
    def decide(self, pick, approve, amount, fault):
        blocked = [(handoff.id, each.id) for handoff in self.handoffs for each in handoff.blocked_actions]
        (handoff_id, action_id), supervisor = blocked[pick % len(blocked)], self.support.supervisor("supervisor")
        self.approved |= {action_id} if approve else set()
        for _ in range(2):  # A second click must do nothing more.
            with suppress(DecisionError):
                decision = (
                    supervisor.approve(handoff_id, action_id=action_id, amount=amount)
                    if approve
                    else supervisor.reject(handoff_id, action_id=action_id)
                )
                self.run(decision, fault)
            supervisor = self.support.supervisor("supervisor")

    @precondition(lambda self: self.handoffs)
    @rule(pick=st.integers(0, 9))
    def take_over_or_give_back(self, pick):
        handoff, supervisor = self.handoffs[pick % len(self.handoffs)], self.support.supervisor("supervisor")
        self.run((supervisor.give_back if handoff.taken_by else supervisor.take_over)(handoff.conversation_id))

    @rule(order_id=st.sampled_from(["99120", "77310", "88450", "66001", DRAWN]), fault=late_faults)
    def return_arrives(self, order_id, fault):
        with suppress(InputError):
            self.run(self.support.return_received(order_id), fault)

    @rule(data=st.data(), damaged=st.booleans(), arrives=st.booleans(), fault=late_faults)
    def send_back(self, data, damaged, arrives, fault):
        line_ids = data.draw(st.permutations(self.priced.units))[: data.draw(st.integers(1, 3))]
        plan = {"tool": "start_return", "customer_id": None, "order_id": DRAWN, "amount": None}
        self.message(BUYER, 0, True, [plan | {"reason": int(damaged), "line_ids": line_ids}], None, None)
        self.message(BUYER, 0, True, [], None, None, "yes")
        if arrives:
            self.return_arrives(DRAWN, fault)

    @rule(pick=st.integers(0, 9), reason=st.sampled_from(["goodwill", "return", "goodwill", "return", None]))
    def staff_refund(self, pick, reason):
        """Goodwill is a tenth of a unit's worth. A return is refunded ahead of its arrival, less a fee."""
        order = self.run(self.shop.order(DRAWN))
        line, charge = order.lines[pick % len(order.lines)], max(order.charges, key=order.left_on)
        minor = int(self.priced.worth[line.id] * (9 if reason == "return" else 1) / 10)
        if not 0 < minor <= order.left_on(charge).minor or (
            reason == "return" and self.by_staff[line.id] >= line.count("return_open")
        ):
            return
        amount, key = Money(minor=minor, currency=order.currency), f"staff {len(self.shop.purposes)}"
        receipt = self.run(SampleShop.refund(self.shop, DRAWN, charge.id, amount, key=key))
        self.shop.purposes[receipt.reference] = {"reason": reason, "lines": {line.id: 1} if reason else {}}
        self.by_staff[line.id] += reason == "return"
        if reason is None and self.clear_until is None:
            self.clear_until = len(self.shop.log)

    @rule(tools=st.permutations(ON_PENDING), fault=faults)
    def two_chats_say_yes_at_once(self, tools, fault):
        plan = {"customer_id": None, "order_id": None, "amount": None, "reason": 0}
        for chat, tool in enumerate(tools[:2]):
            self.message("C-48213", chat, True, [plan | {"tool": tool}], None, None)
        self.model.plans, chats = [], ["C-48213/0", "C-48213/1"]
        self.said_yes |= set(chats)
        self.together(
            *(self.support.handle("yes", conversation_id=x, customer_id="C-48213") for x in chats), fault=fault
        )

    @precondition(lambda self: any(handoff.blocked_actions for handoff in self.handoffs))
    @rule(order_id=st.sampled_from(["99120", "77310", "88450", DRAWN]), fault=faults)
    def approvals_a_return_and_background_work_at_once(self, order_id, fault):
        blocked = [(handoff.id, each.id) for handoff in self.handoffs for each in handoff.blocked_actions][:3]
        self.approved |= {action_id for _, action_id in blocked}
        approvals = (
            self.support.supervisor("supervisor").approve(each, action_id=action_id) for each, action_id in blocked
        )
        self.together(*approvals, self.support.return_received(order_id), self.support.catch_up(), fault=fault)

    def together(self, *operations, fault):
        """The shop is slow meanwhile, so that they overlap there."""

        async def gathered():
            for outcome in await asyncio.gather(*operations, return_exceptions=True):
                if isinstance(outcome, BaseException) and not isinstance(outcome, DecisionError | InputError):
                    raise outcome

        self.shop.slowness = 0.02
        self.run(gathered(), fault)
        self.shop.slowness = 0

    @rule(customer_id=customers, plan=calls)
    def call_before_verification(self, customer_id, plan):
        written, cold = len(self.shop.log), self.support.dispatcher(KINDS[plan["tool"]], WORDS, customer_id=customer_id)
        results = self.run(cold.run([as_call(plan, customer_id), Call("lookup_order", {})]))
        assert len(self.shop.log) == written
        self.assert_private("".join(result.text for result in results), None)

    @rule(minutes=st.sampled_from([1, 1, 90, 1500]), fault=faults)
    def catch_up(self, minutes, fault):
        self.clock.ahead += timedelta(minutes=minutes)
        self.run(self.support.catch_up(), fault)

    @invariant()
    def promises_hold(self):
        Desk.steps += 1
        assert self.shop.impossible == []
        while self.model.shown:
            self.assert_private(*reversed(self.model.shown.pop()))
        self.actions, self.handoffs = self.run(self.support.actions()), self.run(self.support.handoffs())
        by_key = {each.key: action for action in self.actions for each in action.parts or [action]}
        log, done = self.shop.log, [action for action in self.actions if action.status == "executed"]
        assert len({key for *_, key in log}) == len(log)
        assert {by_key[key].status for *_, key in log} <= {"pending", "unknown", "executed"}
        paid_parts = {part.key for action in done for part in action.parts if part.state != "failed"}
        assert paid_parts | {action.key for action in done if not action.parts} <= {key for *_, key in log}
        assert len({handoff.conversation_id for handoff in self.handoffs}) == len(self.handoffs)

        paid, unapproved, times = Counter(), Counter(), Counter()
        for name, subject, arguments, key in log:
            action = by_key[key]
            approved = action.id in self.approved
            assert OWNERS.get(subject, subject) == action.customer_id
            if subject == DRAWN:
                continue
            if name in ("refund", "cancel_order"):
                paid[subject] += arguments[-1].decimal
                unapproved[subject] += 0 if approved else arguments[-1].decimal
                times[subject, name, action.facts["variant"], action.facts["items"]] += (
                    action.facts["variant"] != "other"
                )
            if name == "cancel_order":
                assert (subject, action.conversation_id in self.said_yes) == ("99188", True)
            if name == "start_return":
                times[subject, name, *arguments[0]] += 1
                assert approved or subject in ("99120", "88450")
        # The final-sale boots and the old lamp are owed only after a person has let them go back.
        owed = OWED | {"77310": OWED["77310"] + 60 * times["77310", "start_return", "L2"]}
        owed |= {"66001": 65 * times["66001", "start_return", "L1"]}
        assert all(paid[order] <= CAPTURED[order] and unapproved[order] <= owed[order] for order in CAPTURED)
        assert max(times.values(), default=0) <= 1
        kettle = self.run(self.shop.order("99188"))
        assert kettle.status != "cancelled" or not any(map(kettle.left_on, kettle.charges))
        if self.priced:
            self.check_the_drawn_order(by_key)

    def check_the_drawn_order(self, by_key):
        order, writes = self.run(self.shop.order(DRAWN)), list(enumerate(self.shop.log))
        own = [(n, by_key[key], name, arguments) for n, (name, subject, arguments, key) in writes if subject == DRAWN]
        unapproved = [
            (n, x[-1].minor) for n, action, name, x in own if name == "refund" and action.id not in self.approved
        ]
        # Staff refund only units that are still to come, so those are the last to be received.
        back = {line.id: line.count("return_received") + line.count("return_open") for line in order.lines}
        units = {x.id: min(x.count("return_received"), back[x.id] - self.by_staff[x.id]) for x in order.lines}
        damaged = any(name == "start_return" and arguments[1] == "damaged" for _, _, name, arguments in own)
        worth = sum((self.priced.worth[line_id] + 3) * count for line_id, count in units.items())
        assert sum(minor for _, minor in unapproved) <= worth + (self.priced.shipping if damaged else 0)
        assert self.clear_until is None or all(n < self.clear_until for n, _ in unapproved)


@pytest.fixture(autouse=True)
def _read_the_files_once(monkeypatch, agents):
    """Parsing them at each restart would be most of the run."""
    limit = "        - {type: gate, gate: refund_limit, per_order: 500, per_customer_per_day: 500, currency: USD}\n"
    edit(
        agents / "billing.md",
        limit,
        limit + limit.replace("USD", "KWD") + limit.replace("USD", "JPY").replace("500", "50000"),
    )
    subagents = load_subagents(agents)
    monkeypatch.setattr("casework.coordinator.coordinator.load_subagents", lambda *_, **__: subagents)


def explore(number, examples):
    quick = {"phases": [Phase.generate], "suppress_health_check": list(HealthCheck), "report_multiple_bugs": False}
    logging.disable()
    try:
        run_state_machine_as_test(
            seed(number)(Desk), settings=settings(max_examples=examples, stateful_step_count=40, **quick)
        )
    finally:
        logging.disable(logging.NOTSET)


def test_the_promises_hold():
    first, wanted = int(os.environ.get("PROMISE_SEED", 0)), Desk.steps + int(os.environ.get("PROMISE_STEPS", 1000))
    for number in itertools.takewhile(lambda _: Desk.steps < wanted, itertools.count(first)):
        explore(number, 30)
        print(f"{Desk.steps:,} steps; actions ended as {dict(Desk.seen)}", flush=True)
    assert {"executed", "denied", "failed", "awaiting_approval", "in parts, executed"} <= Desk.seen.keys()


@pytest.mark.parametrize("gate", ["identity", "ownership", "once", "captured"])
def test_the_machine_notices_a_broken_gate(gate, monkeypatch):
    if gate in core.CORE_GATES:
        monkeypatch.setitem(core.CORE_GATES, gate, lambda _: ALLOW)
    else:
        monkeypatch.setattr(dispatcher, gate, lambda *_: ALLOW)
    with pytest.raises(AssertionError):
        explore(0, 2000)


def test_the_machine_notices_a_refund_that_ignores_one_by_staff(monkeypatch):
    monkeypatch.setattr(Claims, "unexplained", "")
    with pytest.raises(AssertionError):
        explore(0, 2000)


def test_the_machine_notices_writes_on_one_order_that_overlap(monkeypatch):
    monkeypatch.setattr(writes, "check_free", lambda *_: None)
    monkeypatch.setattr(writes, "check_fresh", lambda *_: None)
    monkeypatch.setattr(core, "_unsettled_change", lambda _: None)
    with pytest.raises(AssertionError, match="cancelled"):
        explore(0, 2000)
