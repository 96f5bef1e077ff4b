"""`casework init` and `casework check`."""

import json
import shutil
from pathlib import Path
from typing import Any

import click
from pydantic import BaseModel

from ...coordinator.replies.catalog import DEFAULTS, Replies
from ...gates.proposal import Gate
from ...gates.rules.core import CORE_GATES
from ...shop.parts import combine
from ...subagents.definitions.loader import BUNDLED, Subagent, load_subagents
from .host_app import load_options


def copy_files(directory: Path) -> None:
    sources = {path.name: path for path in (*sorted(BUNDLED.glob("*.md")), BUNDLED / "settings.json")}
    sources["replies.yaml"] = DEFAULTS
    if taken := [str(directory / name) for name in sources if (directory / name).exists()]:
        raise click.ClickException(f"nothing was copied, because these exist: {', '.join(taken)}")
    try:
        directory.mkdir(parents=True, exist_ok=True)
        for name, source in sources.items():
            click.echo(shutil.copyfile(source, directory / name))
    except OSError as error:
        raise click.ClickException(f"{directory}: {error.strerror}") from error
    click.echo(f"Edit them, run `casework check {directory}`, then pass `--agents {directory}`.")


def check_files(directory: Path | None, app: str | None, *, as_json: bool) -> None:
    options = load_options(app) if app else {}
    directory = directory or options.get("agents")
    subagents = load_subagents(directory, **{name: options[name] for name in ("tools", "gates", "hooks") if options})
    subagents = tuple(each.limited_to(combine(options["shop"])) for each in subagents) if options else subagents
    Replies(directory, subagents)
    if as_json:
        listed = [{"name": each.name, "concerns": list(each.concerns), "tools": _checks(each)} for each in subagents]
        click.echo(json.dumps(listed, indent=2))
        return
    for subagent in subagents:
        click.echo(f"{click.style(subagent.name, bold=True)} takes {', '.join(subagent.concerns)}")
        for tool, checks in _checks(subagent).items():
            click.echo(f"  {tool:24}{', '.join(checks)}")
        for (event, tool), hooks in subagent.grant.hooks.items():
            if tool in ("", "Agent"):
                click.echo(f"  {tool or event:24}{', '.join(hook.name for hook in hooks)}")
    click.secho("The files are valid.", fg="green")


def _checks(subagent: Subagent) -> dict[str, list[str]]:
    grant = subagent.grant
    return {
        name: [
            *(["identity"] if getattr(tool, "needs_identity", True) else []),
            "ownership",
            *(CORE_GATES if name in grant.gates else ()),
            *(["payments"] if getattr(tool, "moves_money", False) else ()),
            *(_with_options(*gate) for gate in grant.gates.get(name, ())),
            *(hook.name for hook in grant.hooks.get(("PreToolUse", name), ())),
            *(f"then {hook.name}" for hook in grant.hooks.get(("PostToolUse", name), ())),
        ]
        for name, tool in grant.tools.items()
    }


def _with_options(name: str, gate: Gate) -> str:
    options: dict[str, Any] = gate.model_dump(mode="json", exclude_unset=True) if isinstance(gate, BaseModel) else {}
    spelled = (f"{key}={_spelled(value)}" for key, value in options.items())
    return f"{name}({' '.join(spelled)})" if options else name


def _spelled(option: object) -> str:
    if isinstance(option, dict):
        return "|".join(f"{name}:{_spelled(value)}" for name, value in option.items())
    return "|".join(option) if isinstance(option, list) else "none" if option is None else str(option)
