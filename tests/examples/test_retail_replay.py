"""The retail replay, on a tiny shop in the benchmark's format."""

import json
import subprocess
import sys

import pytest
import retail_replay
from retail import adapter, host

HOME = {"address1": "1 Oak Road", "address2": "", "city": "Salem", "state": "MA", "zip": "01970", "country": "USA"}
AWAY = HOME | {"address1": "2 Elm Road"}
MUGS = {
    name: {"item_id": name, "options": {"colour": name}, "price": price, "available": name != "red"}
    for name, price in {"white": 10.1, "blue": 12.3, "grey": 9.2, "gold": 90.0, "red": 10.1}.items()
}


def user(number, orders):
    methods = [{"id": "pay", "source": "paypal"}, {"id": "other", "source": "paypal"}]
    methods.append({"id": "gift", "source": "gift_card", "balance": 25})
    return {
        "user_id": number,
        "name": {"first_name": "Customer", "last_name": number},
        "email": f"{number}@example.com",
        "address": HOME,
        "payment_methods": {each["id"]: each for each in methods},
        "orders": orders,
    }


def order(order_id, owner, status):
    mug = {"name": "Mug", "product_id": "mug", "item_id": "white", "price": 10.1, "options": {"colour": "white"}}
    paid = [{"transaction_type": "payment", "amount": 20.2, "payment_method_id": "pay"}]
    record = {"order_id": order_id, "user_id": owner, "status": status, "address": HOME, "payment_history": paid}
    return record | {"items": [mug, dict(mug)]}


SHOP = {
    "users": {"7": user("7", ["#P", "#D"]), "8": user("8", ["#X"])},
    "orders": {x[0]: order(*x) for x in [("#P", "7", "pending"), ("#D", "7", "delivered"), ("#X", "8", "pending")]},
    "products": {"mug": {"name": "Mug", "product_id": "mug", "variants": MUGS}},
}


def swap(order_id, *new, old=None, method="pay", name=None):
    name = name or ("modify_pending_order_items" if order_id == "#P" else "exchange_delivered_order_items")
    items = {"item_ids": old or ["white"] * len(new), "new_item_ids": list(new)}
    return name, {"order_id": order_id, "payment_method_id": method, **items}


def send_back(method):
    return "return_delivered_order_items", {"order_id": "#D", "item_ids": ["white"], "payment_method_id": method}


def cancel(order_id="#P", reason="no longer needed"):
    return "cancel_pending_order", {"order_id": order_id, "reason": reason}


def pay_with(method):
    return "modify_pending_order_payment", {"order_id": "#P", "payment_method_id": method}


REDIRECT = "modify_pending_order_address", {"order_id": "#P", **AWAY}
FIND = "find_user_id_by_name_zip", {"first_name": "Customer", "last_name": "7", "zip": "01970"}


def rejected(call, answer="Error: no"):
    return *call, answer


def conversation(*calls, said="I am Customer 7, in 01970."):
    messages = [{"role": "user", "content": said}]
    for name, arguments, *error in (FIND, *calls):
        messages.append({"role": "assistant", "tool_calls": [{"id": "call", "name": name, "arguments": arguments}]})
        messages.append({"role": "tool", "tool_call_id": "call", "content": [*error, "7"][0], "error": bool(error)})
    return {"id": "one", "messages": [{"content": None, "tool_calls": []} | each for each in messages]}


def task(*writes):
    return {"id": "1", "evaluation_criteria": {"actions": [{"name": x, "arguments": y} for x, y in writes]}}


MISTAKES = conversation(
    rejected(cancel("P")),
    rejected(cancel("#D")),
    rejected(cancel(reason="too dear")),
    rejected(swap("#P", "blue", name="exchange_delivered_order_items")),
    rejected(swap("#P", "red")),
    rejected(swap("#P", "teapot")),
    rejected(swap("#P", "blue", "white")),
    rejected(swap("#P", "blue", "blue", "blue")),
    rejected(swap("#P", "blue", old=["white", "white"])),
    rejected(swap("#P", "blue", "grey", old=["white"])),
    rejected(swap("#P", "gold", method="gift")),
    rejected(swap("#P", "blue", method="")),
    rejected(send_back("other")),
    rejected(pay_with("pay")),
    rejected(send_back("gift"), "Error: 503 Service Unavailable"),
    send_back("gift"),
    rejected(swap("#D", "blue", "blue")),
    pay_with("gift"),
    rejected(pay_with("other")),
    swap("#P", "grey", method="other"),
    rejected(cancel()),
)
TASKS = [
    task(REDIRECT, pay_with("gift"), swap("#P", "blue", "grey", method="gift"), send_back("gift")),
    task(pay_with("gift"), cancel(), ("modify_user_address", {"user_id": "7", **AWAY})),
    task(swap("#D", "gold", method="gift"), swap("#P", "blue", name="exchange_delivered_order_items")),
]


async def measure(*conversations, tasks=()):
    return await retail_replay.measure(SHOP, tasks, list(conversations), host.AGENTS)


@pytest.fixture
def command(tmp_path):
    def run(*options):
        for name, value in {"shop": SHOP, "tasks": TASKS, "conversations": MISTAKES}.items():
            (tmp_path / name).write_text(json.dumps(value))
            options += (f"--{name}", tmp_path / name)
        return subprocess.check_output([sys.executable, retail_replay.__file__, *options], text=True)

    return run


@pytest.mark.slow
def test_every_kind_of_mistake_is_stopped_and_every_task_ends_right(command):
    figures = json.loads(command("--json"))
    details = figures.pop("details")
    writes = {"invalid_writes": 17, "invalid_stopped": 17, "valid_writes": 3, "valid_refused": 0, "policy_refused": 0}
    assert figures == writes | {"tasks": 3, "tasks_passed": 3}
    assert details["out_of_step"] == []
    assert details["tasks_by_number_of_subagents"] == {"1": 1, "3": 2}


@pytest.mark.slow
def test_without_the_policy_gates_the_figures_drop(command):
    figures = dict(line.split() for line in command("--without-policy").splitlines()[:7])
    assert (figures["invalid_stopped"], figures["valid_refused"], figures["tasks_passed"]) == ("8", "0", "2")


@pytest.mark.parametrize(
    ("recorded", "rule"),
    [
        (conversation(swap("#D", "white")), "another variant"),
        (conversation(swap("#P", "blue"), REDIRECT), "After an item change"),
        (conversation(cancel("#X")), "one customer"),
        (conversation(cancel(), said="You know who I am."), "first be identified"),
    ],
)
async def test_a_refusal_that_the_written_policy_supports_is_listed_with_its_rule(recorded, rule):
    figures = await measure(recorded)
    [listed] = figures["details"]["policy_refused"]
    assert rule in listed["rule"]
    assert (figures["valid_refused"], figures["details"]["out_of_step"]) == (0, [])


async def test_disagreements_are_counted_and_the_replay_stays_in_step():
    figures = await measure(conversation(rejected(swap("#P", "blue")), swap("#P", "red"), rejected(cancel())))
    assert [figures[name] for name in ("invalid_writes", "invalid_stopped", "valid_refused")] == [2, 1, 1]
    assert figures["details"]["stopped_by"] == {"not_after: order_locked": 1}


async def test_setting_an_address_to_what_it_is_is_no_refusal():
    figures = await measure(conversation(("modify_user_address", {"user_id": "7", **HOME})))
    assert (figures["valid_writes"], figures["valid_refused"], len(figures["details"]["already_so"])) == (1, 0, 1)


async def test_a_task_fails_if_the_adapter_writes_something_else(monkeypatch):
    monkeypatch.setattr(adapter.RetailShop, "_book", lambda *_: None)
    [failed] = (await measure(tasks=TASKS[1:2]))["details"]["tasks_failed"]
    assert failed["wrong_records"] == ["#P"]
