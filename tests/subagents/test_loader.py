import pytest

from casework.subagents import DefinitionError, load_subagents
from helpers import edit, set_hooks

LIMIT = "        - {type: gate, gate: refund_limit, per_order: 500, per_customer_per_day: 500, currency: USD}\n"


@pytest.mark.parametrize(
    ("old", "new", "at", "cause"),
    [
        ("gate: refund_grounds", "gate: refund_grunds", "refund_grunds", "unknown gate `refund_grunds`; did you mean"),
        ("tools: get_customer", "tools: Bash, get_customer", "tools:", "unknown tool `Bash`"),
        ("hooks:\n  Pre", "hook:\n  Pre", "hook:", "unknown key `hook`"),
        ("PreToolUse", "PreToolUs", "PreToolUs", "unknown key `PreToolUs`"),
        ("per_order: 500", "per_order: 1,500", "1,500", "write numbers like 1500"),
        ("per_order: 500", "per_order: 500, PER_ORDER: 9000", "9000", "given twice"),
        ("---\nYou", "Hooks: {}\n---\nYou", "---", "given twice"),
        ("gate: refund_grounds", "GATE: refund_grunds", "refund_grunds", "did you mean"),
        ("per_order: 500", "per_ordr: 500", "per_ordr", "unknown key `per_ordr`"),
        ("per_order: 500", "per_order: lots", "lots", "per_order"),
        ("per_order: 500", "per_order: ", "per_order: ,", "`none` for no limit"),
        ("per_order: 500", "per_order: -1", "per_order: -1", "per_order"),
        ("---\nYou", "hooks: {}\n---\nYou", "hooks: {}", 'duplicate key "hooks"'),
        ("matcher: process_refund\n", "matcher: refund\n", "matcher: refund", "matches no tool"),
        ("matcher: process_refund|send_invoice", "matcher: process_refund|send_invoce", "invoce", "matches no tool"),
        ("matcher: process_refund\n", "matcher: (\n", "matcher: (", "not a regular expression"),
        ("matcher: process_refund\n", "matcher: lookup_order\n", "gate: refund_grounds", "matches only reads"),
        ("process_refund|send_invoice|", "process_refund|", "tools:", "`send_invoice` has no gate"),
        (LIMIT, "", "tools:", "`process_refund` moves money and has no limit"),
        ("  invoice:", "  loyalty:", "loyalty:", "already belongs to account"),
        ("matcher: process_refund\n", "matcher: (process_refund|send_invoce)\n", "invoce", "matches no tool"),
        ("gate: confirmed", "gate: fresh_code", "fresh_code", "does nothing here"),
        (
            "        - {type: gate, gate: confirmed}",
            "---\n        - {type: gate, gate: confirmed}",
            "confirmed",
            "below",
        ),
        ("name: billing", "name: account", "name:", "is taken"),
        ("---\nYou", "You", "---", "between two `---` lines"),
    ],
)
def test_a_fault_names_its_file_line_and_cause(agents, old, new, at, cause):
    edit(path := agents / "billing.md", old, new)
    line = next(number for number, text in enumerate(path.read_text().splitlines(), 1) if at in text)
    with pytest.raises(DefinitionError) as raised:
        load_subagents(agents)
    assert str(raised.value).startswith(f"{path}:{line}: ")
    assert cause in str(raised.value)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("change_order_adress", "did you mean `change_order_address`"), ("cancel_order", ""), ("lookup_order", "")],
)
async def test_a_wrong_name_under_at_once_stops_start_up(start, agents, name, cause):
    edit(agents / "account.md", "name: account\n", f"name: account\nat_once: [{name}]\n")
    with pytest.raises(DefinitionError, match=rf"account\.md:3: unknown tool that needs a yes `{name}`.*{cause}"):
        await start(agents=agents)


def test_a_file_saved_on_windows_reads_the_same(agents):
    before = load_subagents(agents)
    for path in agents.iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert [(each.permissions, each.prompt) for each in load_subagents(agents)] == [
        (each.permissions, each.prompt) for each in before
    ]


def test_another_encoding_is_named(agents):
    (path := agents / "billing.md").write_bytes(path.read_text().encode("utf-16"))
    with pytest.raises(DefinitionError, match="save it as UTF-8"):
        load_subagents(agents)


@pytest.mark.parametrize("matcher", ["mcp__shop__process_refund", "^process_.*", "process_refund, process_refund"])
def test_matchers_take_other_spellings(agents, matcher):
    edit(agents / "billing.md", "matcher: process_refund\n", f"matcher: {matcher}\n")
    assert load_subagents(agents)[1].permissions.gates == load_subagents()[1].permissions.gates


@pytest.mark.parametrize(
    "retype",
    [str.upper, str.lower, str.title, lambda text: text.replace("_customer,", "_customer;").replace("|", "; ")],
)
def test_letter_case_semicolons_and_blank_rows_change_nothing(agents, retype):
    def read():
        return [
            (x.name, [*x.concerns], x.permissions.tools, x.permissions.gates, [*x.permissions.hooks])
            for x in load_subagents(agents)
        ]

    set_hooks(agents, "PreToolUse", "true", matcher="process_refund|send_invoice")
    before = read()
    for path in list(agents.iterdir()):
        text = path.read_text()
        path.unlink()
        path.with_name(retype(path.name)).write_text(retype(text).replace("\n", "\n\n"))
    assert read() == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("locale: de_DE\nask.address: \x1b[32mWo?", r"Replies.YML:2: remove the control character U\+001B"),
        ("locale:\xa0de_DE\nask.address: Wo?", "Replies.YML:2: .*no-break space"),
    ],
)
async def test_a_replies_file_is_read_under_any_spelling_and_its_faults_are_named(start, agents, text, cause):
    (agents / "Replies.YML").write_text(text, "utf-8")
    with pytest.raises(DefinitionError, match=cause):
        await start(agents=agents)
    (agents / "replies.yaml").touch()
    with pytest.raises(DefinitionError, match="keep one"):
        await start(agents=agents)
