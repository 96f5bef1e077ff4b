"""Reads the `hooks` of a subagent's frontmatter and of `settings.json`."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from ...gates import WriteTool
from ...gates.any_case import LOWER, AnyCase, as_in
from ...gates.context import Permissions
from ...gates.hooks.command import run_command
from ...gates.hooks.matchers import match
from ...gates.hooks.protocol import DEFAULT_SECONDS, Event, Hook, HookFunction
from ...gates.proposal import Gate
from ...gates.rules.money import RefundLimit
from ...gates.rules.policy import POLICY_GATES
from ...gates.terms import RefundTerms
from ...gates.tools import Tool
from ..tools import TOOLS
from .yaml_file import DefinitionError, Location, YamlFile, read_text, unknown

_AGENT = ("Agent", "Task")


class _Group(AnyCase, frozen=True, extra="forbid"):
    matcher: str = ""
    hooks: list[dict[Any, Any]] = Field(min_length=1)


class _Hooks(AnyCase, frozen=True, extra="forbid"):
    PreToolUse: list[_Group] = []
    PostToolUse: list[_Group] = []
    SubagentStart: list[_Group] = []
    SubagentStop: list[_Group] = []


class FrontmatterHooks(_Hooks, frozen=True):
    Stop: list[_Group] = []


class _Settings(AnyCase, frozen=True, extra="forbid"):
    schema_url: str = Field("", alias="$schema")
    hooks: _Hooks = _Hooks()


class _Entry(AnyCase, frozen=True, extra="allow"):
    type: Annotated[Literal["gate", "command", "function"], LOWER]


class _Gate(_Entry, frozen=True):
    gate: str


class _Timed(_Entry, frozen=True, extra="forbid"):
    timeout: float = Field(DEFAULT_SECONDS, gt=0)
    statusMessage: str = ""
    onFailure: Literal["block"] = "block"


class _HostGate(_Timed, frozen=True):
    gate: str


class _Command(_Timed, frozen=True):
    command: str = Field(pattern=r"\S")


class _Function(_Timed, frozen=True):
    function: str


@dataclass(frozen=True, slots=True)
class Declared:
    event: Event
    targets: Sequence[str]
    """Tools, or for a start or a stop, subagents."""
    check: Hook | tuple[str, Gate]
    is_gate: bool


@dataclass(frozen=True, slots=True)
class HookReader:
    folder: Path
    gates: Mapping[str, Gate]
    functions: Mapping[str, HookFunction]

    def __post_init__(self) -> None:
        for name in self.gates.keys() & POLICY_GATES.keys():
            raise DefinitionError(f"the gate name `{name}` is taken")

    def settings(self, tools: Mapping[str, type[Tool]], subagents: Sequence[str]) -> tuple[str, list[Declared]]:
        """The file's text, and its hooks."""
        path = self.folder / as_in((each.name for each in self.folder.iterdir()), "settings.json")
        for other in self.folder.iterdir():
            if other.name != path.name and re.fullmatch(r"(?i)settings?(\.local)?\.json(\.txt)?", other.name):
                raise DefinitionError(f"{other}: only settings.json is read, so its hooks would not run")
        if not path.exists() and not path.is_symlink():
            return "", []
        text = read_text(path)
        try:
            value = json.loads(text)
        except json.JSONDecodeError as error:
            raise DefinitionError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from error
        # Read as YAML too, which knows each key's line and refuses duplicates.
        file = YamlFile(path, text.replace("\t", " "))
        return text, list(self._read(file, file.parse(_Settings, value).hooks, tools, subagents, shared=True))

    def frontmatter(self, file: YamlFile, hooks: _Hooks, tools: Mapping[str, type[Tool]], name: str) -> list[Declared]:
        return list(self._read(file, hooks, tools, [name], shared=False))

    def _read(
        self, file: YamlFile, hooks: _Hooks, tools: Mapping[str, type[Tool]], subagents: Sequence[str], *, shared: bool
    ) -> Iterator[Declared]:
        for key, groups in hooks:
            event: Any = "SubagentStop" if key == "Stop" else key
            for position, group in enumerate(groups):
                at = ("hooks", key, position)
                names = _matchable(event, group.matcher, tools, subagents, shared=shared)
                targets = _matched(file, (*at, "matcher"), group.matcher, names, event)
                for number, entry in enumerate(group.hooks):
                    here = (*at, "hooks", number)
                    is_gate = file.parse(_Entry, entry, here).type == "gate"
                    declared = Declared(event, targets, self._check(file, here, entry), is_gate)
                    if is_gate and (cause := _why_misplaced(declared, tools)):
                        raise file.fault(here, cause)
                    yield declared

    def _check(self, file: YamlFile, at: Location, entry: dict[str, Any]) -> Hook | tuple[str, Gate]:
        match file.parse(_Entry, entry, at).type:
            case "command":
                command = file.parse(_Command, entry, at)
                run = partial(run_command, command.command, self.folder.resolve())
                return Hook(f"{file.path.name}:{file.line(at)}", run, command.timeout)
            case "function":
                function = file.parse(_Function, entry, at)
                if function.function not in self.functions:
                    raise file.fault((*at, "function"), unknown("function", function.function, self.functions))
                return Hook(function.function, self.functions[function.function], function.timeout)
            case "gate":
                gate = file.parse(_Gate, entry, at)
                if (name := as_in([*POLICY_GATES, *self.gates], gate.gate)) in self.gates:
                    return Hook(name, self.gates[name], file.parse(_HostGate, entry, at).timeout)
                if name not in POLICY_GATES:
                    raise file.fault((*at, "gate"), unknown("gate", name, [*POLICY_GATES, *self.gates]))
                return name, file.parse(POLICY_GATES[name], gate.model_extra, at)


def _matchable(
    event: Event, matcher: str, tools: Iterable[str], subagents: Sequence[str], *, shared: bool
) -> list[str]:
    """The names that a matcher chooses among."""
    if event.startswith("Subagent"):
        return list(subagents)
    # A subagent does not call Agent, so its own wildcards leave that out.
    if event == "PreToolUse" and (shared or re.search("(?i)Agent|Task", matcher)):
        return [*tools, *_AGENT]
    return list(tools)


def _why_misplaced(gate: Declared, tools: Mapping[str, type[Tool]]) -> str | None:
    """Why the gate would judge nothing where it stands, if that is so."""
    if gate.event != "PreToolUse":
        return "a gate belongs under PreToolUse"
    name, function = (gate.check.name, None) if isinstance(gate.check, Hook) else gate.check
    if not any(issubclass(tools.get(target, Tool), WriteTool) for target in gate.targets):
        return f"`{name}` gates writes, and the matcher matches only reads"
    only_for = getattr(function, "only_for", ())
    if only_for and all(target not in only_for and tools.get(target) in TOOLS for target in gate.targets):
        return f"`{name}` does nothing here; it judges {', '.join(only_for)}"
    return None


def _matched(file: YamlFile, at: Location, matcher: str, names: Sequence[str], event: str) -> list[str]:
    what = "subagent" if event.startswith("Subagent") else "tool"
    try:
        matched, unmatched = match(matcher, names)
    except re.error as error:
        raise file.fault(at, f"the matcher is not a regular expression: {error}") from error
    if unmatched:
        raise file.fault(at, f"the matcher matches no {what}: {unknown(what, unmatched[0], names)}")
    return list(dict.fromkeys("Agent" if name in _AGENT else name for name in matched))


def permissions_from(
    subagent: str, tools: Mapping[str, type[Tool]], declared: Sequence[Declared], version: str, terms: RefundTerms
) -> Permissions:
    gates: dict[str, tuple[tuple[str, Gate], ...]] = {name: () for name in tools if issubclass(tools[name], WriteTool)}
    host_gates: defaultdict[str, tuple[Hook, ...]] = defaultdict(tuple)
    hooks: defaultdict[tuple[Event, str], tuple[Hook, ...]] = defaultdict(tuple)
    for each in declared:
        for target in _targets_in(each, subagent, tools, write_tools=gates):
            if not isinstance(each.check, Hook):
                gates[target] += (each.check,)
            elif each.is_gate:
                host_gates[target] += (each.check,)
            else:
                hooks[each.event, target] += (each.check,)
    gates = {tool: _with_limits_by_currency(named) for tool, named in gates.items()}
    return Permissions(subagent, tools, gates, dict(host_gates), dict(hooks), version, terms)


def _targets_in(
    declared: Declared, subagent: str, tools: Collection[str], *, write_tools: Collection[str]
) -> list[str]:
    """Those of its targets that this subagent has. Its own start or stop is the empty name."""
    if declared.event.startswith("Subagent"):
        return [""] if subagent in declared.targets else []
    available = write_tools if declared.is_gate else [*tools, "Agent"]
    return [name for name in declared.targets if name in available]


def _with_limits_by_currency(gates: Sequence[tuple[str, Gate]]) -> tuple[tuple[str, Gate], ...]:
    """One tool's gates, with each refund limit leaving the other currencies to theirs."""
    limits = [gate for _, gate in gates if isinstance(gate, RefundLimit)]
    return tuple((name, gate.beside(limits) if isinstance(gate, RefundLimit) else gate) for name, gate in gates)
