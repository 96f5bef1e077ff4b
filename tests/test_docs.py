import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from casework.gates.rules.policy import POLICY_GATES
from casework.ledger.transitions import MOVES
from casework.subagents.tools import TOOLS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ARCHITECTURE = ROOT / "docs/architecture.md"


def examples(*languages):
    return [
        pytest.param(code, id=f"{page.name}-{number}")
        for page in PAGES
        for number, (language, code) in enumerate(re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text("utf-8")))
        if language in languages
    ]


@pytest.mark.slow
@pytest.mark.parametrize("code", examples("python"))
def test_python_examples_run(code, tmp_path):
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    complaints = [line for line in done.stderr.splitlines() if "has no sentence encoder" not in line]
    assert (done.returncode, complaints) == (0, [])


@pytest.mark.slow
@pytest.mark.parametrize("code", examples("sh"))
def test_shell_examples_run(code, cli):
    for line in code.splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert program == "casework"
        cli(*arguments)  # Fails unless it exits with 0.


@pytest.mark.slow
@pytest.mark.parametrize("code", examples("markdown", "yaml", "json"))
def test_example_files_are_valid(code, cli, agents):
    name = {"---": "billing.md", "- n": "cases.yaml", "{\n ": "settings.json"}.get(code[:3], "replies.yaml")
    name = code.split()[1] if code.startswith("# replies.") else name
    (agents / name).write_text(code, "utf-8")
    done = cli("scenarios", agents / name, "--scripted") if name == "cases.yaml" else cli("check", agents)
    assert re.search("valid|0 failed", done.stdout)


@pytest.mark.parametrize(
    "page",
    [*PAGES, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("examples/*/README.md"))],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_links_lead_somewhere(page):
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (link or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_state_diagram_is_drawn_from_the_table_of_moves():
    arrows = [f"    {before} --> {after}: {why}" for before, moves in MOVES.items() for after, why in moves.items()]
    diagram = "\n".join(["```mermaid", "stateDiagram-v2", "    [*] --> proposed", *arrows, "```"])
    if re.findall(r"(?ms)^```mermaid\nstateDiagram.*?^```", ARCHITECTURE.read_text("utf-8")) != [diagram]:
        pytest.fail(f"The state diagram in docs/architecture.md should be:\n\n{diagram}", pytrace=False)


def test_every_path_on_the_architecture_page_exists():
    quoted = re.findall(r"`([\w./-]+)`", ARCHITECTURE.read_text("utf-8"))
    paths = [each for each in quoted if "/" in each or each.endswith((".py", ".md", ".yaml"))]
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_every_tool_and_gate_is_documented():
    page = (ROOT / "docs/subagents.md").read_text("utf-8")
    assert [name for name in (*POLICY_GATES, *(tool.name for tool in TOOLS)) if f"`{name}`" not in page] == []


def test_the_integration_page_connects_a_shop_in_under_100_lines(cli, tmp_path):
    page = (ROOT / "docs/integration.md").read_text("utf-8")
    shop, checks, commands = (
        re.search(rf"(?ms)^```{kind}\n(.*?)^```", page)[1] for kind in ("python", "py", "console")
    )
    (tmp_path / "myshop.py").write_text(shop)
    assert (shop + checks).count("\n") < 100
    check, offer, done = (cli(*shlex.split(line, comments=True)[2:]).stdout for line in commands.splitlines()[:3])
    assert "process_refund" in check
    assert "Shall I go ahead?" in offer
    assert "I've refunded the extra $30.00" in done


@pytest.mark.slow
def test_the_first_example_offers_and_then_acts(tmp_path):
    code = re.search(r"(?ms)^```python\n(.*?)^```", PAGES[0].read_text("utf-8"))[1]
    printed = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True).stdout
    assert re.search(r"(?s)Shall I go ahead.*I've refunded.*I've opened a return", printed)
