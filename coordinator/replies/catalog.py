"""Renders notices from templates. What a reply says was done comes through here, from the ledger."""

import re
from collections.abc import Collection, Iterable, Mapping
from datetime import date
from functools import cache
from pathlib import Path

from babel import Locale, UnknownLocaleError
from babel.dates import format_date
from babel.numbers import format_decimal

from ...ledger import Action, Facts
from ...shop import Money
from ...subagents.definitions.loader import Subagent
from ...subagents.definitions.yaml_file import DefinitionError, YamlFile, read_text, unknown
from ...subagents.result import Notice

DEFAULTS = Path(__file__).with_name("en.yaml")

_FILE_NAME = re.compile(r"(?i)replies\.ya?ml")
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


class Replies:
    def __init__(self, directory: str | Path | None, subagents: Iterable[Subagent]) -> None:
        tools = {name: tool for subagent in subagents for name, tool in subagent.permissions.tools.items()}
        self._doing = {name: tool.doing for name, tool in tools.items()}
        self._templates = dict(_defaults())
        paths = [x for x in Path(directory).iterdir() if _FILE_NAME.fullmatch(x.name)] if directory is not None else []
        if len(paths) > 1:
            raise DefinitionError(f"{directory}: holds {' and '.join(sorted(x.name for x in paths))}; keep one")
        for path in paths:
            self._templates |= _overrides(path, tools)

    def render(self, notice: Notice) -> str:
        # One pass for the facts, so that braces in a customer's words stay text.
        facts = notice.facts
        template = _PLACEHOLDER.sub(
            lambda x: self._extra(x[1], facts) if "." in x[1] else x[0], self._templates[notice.template]
        )
        return " ".join(_PLACEHOLDER.sub(lambda x: self._spell(x[1], facts.get(x[1], "")), template).split())

    def describe(self, action: Action) -> str:
        return self.render(self._about(action, "what", {}))

    def about(self, action: Action, stage: str, facts: Facts | None = None) -> Notice:
        return self._about(action, stage, {"what": self.describe(action), **(facts or {})})

    def denial(self, action: Action) -> Notice:
        verdict = action.verdict
        if verdict.cause in ("already", "under_way"):
            return self.about(action, verdict.cause, verdict.facts)
        template = next(name for name in (f"denied.{verdict.cause}", "denied.other") if name in self._templates)
        return Notice(template, {**action.facts, "what": self.describe(action), **verdict.facts})

    def _about(self, action: Action, stage: str, more: Facts) -> Notice:
        facts: Facts = {"tool": action.tool, **action.facts, **more}
        names = (f"{facts['tool']}.{facts.get('variant')}.{stage}", f"{facts['tool']}.{stage}", f"action.{stage}")
        facts["tool"] = self._doing.get(str(facts["tool"]), facts["tool"])
        return Notice(next(name for name in names if name in self._templates), facts)

    def _extra(self, name: str, facts: Facts) -> str:
        """Words that are left out unless there are facts for them."""
        template = self._templates.get(name, "")
        return template if all(facts.get(each) for each in _PLACEHOLDER.findall(template)) else ""

    def _spell(self, name: str, value: Money | str) -> str:
        locale = self._templates["locale"]
        if isinstance(value, Money):
            return value.format(locale)
        if value and name.endswith("_on"):
            return format_date(date.fromisoformat(value), "long", locale)
        return format_decimal(int(value), locale=locale) if name.endswith("_number") and value.isdigit() else value


@cache
def _defaults() -> Mapping[str, str]:
    file = YamlFile(DEFAULTS, read_text(DEFAULTS))
    return file.parse(dict[str, str], file.data)


def _placeholders_for(name: str, tools: Collection[str]) -> set[str]:
    """A tool's entries share theirs."""
    group = name.partition(".")[0]
    family = (
        text for other, text in _defaults().items() if other == name or (group in tools and other.startswith(group))
    )
    return {placeholder for text in family for placeholder in _PLACEHOLDER.findall(text)}


def _overrides(path: Path, tools: Collection[str]) -> dict[str, str]:
    file, defaults = YamlFile(path, read_text(path)), _defaults()
    overrides = file.parse(dict[str, str], file.data or {})
    groups = {name.partition(".")[0] for name in defaults}
    for name, template in overrides.items():
        group = name.partition(".")[0]
        if name in defaults:
            known = _placeholders_for(name, tools)
            for placeholder in set(_PLACEHOLDER.findall(template)) - known:
                raise file.fault([name], unknown("placeholder", placeholder, known))
        elif group != "denied" and (group in groups or group not in tools):
            raise file.fault([name], unknown("template", name, defaults))
    try:
        Locale.parse(overrides.get("locale", "en_US"))
    except (UnknownLocaleError, ValueError) as error:
        raise file.fault(["locale"], f"unknown locale `{overrides['locale']}`; write it like en_US") from error
    return overrides
