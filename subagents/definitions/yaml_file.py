"""Reads YAML that people edit, and names the file, the line and the cause of each fault."""

import difflib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

from ...gates.any_case import as_in

T = TypeVar("T")
Location = Sequence[str | int]


class DefinitionError(ValueError):
    """A subagent, settings, replies, scenario or labelled-message file is faulty."""


def read_text(path: Path, *, max_bytes: int = 1_000_000) -> str:
    try:
        if path.stat().st_size > max_bytes:
            raise DefinitionError(f"{path}: larger than {max_bytes:,} bytes")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise DefinitionError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise DefinitionError(f"{path}: {error.strerror}") from error


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    names = sorted(known)
    close = difflib.get_close_matches(str(name).lower(), lowered := {each.lower(): each for each in names}, n=1)
    hint = f"did you mean `{lowered[close[0]]}`?" if close else f"known: {', '.join(names) or 'none'}"
    return f"unknown {what} `{name}`; {hint}"


class YamlFile:
    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        try:
            self.data: Any = YAML().load(text)
        except MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            problem = str(error.problem).partition(" with value")[0]
            hint = "; a colon has a no-break space after it, so retype that" if ":\xa0" in text else ""
            raise DefinitionError(f"{path}:{line}: {problem}{hint}") from error
        except ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            raise DefinitionError(f"{path}:{line}: remove the control character U+{error.character:04X}") from error
        except (YAMLError, RecursionError, ValueError) as error:
            raise DefinitionError(f"{path}:1: not readable as YAML ({type(error).__name__})") from error

    def parse(self, shape: type[T], value: object, at: Location = ()) -> T:
        try:
            return TypeAdapter(shape).validate_python(value)
        except ValidationError as error:
            # A misspelt key also shows up as a missing one, and the misspelling is the cause.
            fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
            key = next((part for part in reversed(fault["loc"]) if isinstance(part, str)), None)
            cause = {"extra_forbidden": f"unknown key `{key}`", "missing": f"`{key}` is missing"}.get(fault["type"])
            message = fault["msg"].removeprefix("Value error, ")
            raise self.fault((*at, *fault["loc"]), cause or (f"`{key}`: {message}" if key else message)) from error

    def fault(self, at: Location, cause: str) -> DefinitionError:
        return DefinitionError(f"{self.path}:{self.line(at)}: {cause}")

    def line(self, at: Location) -> int:
        node, line = self.data, 0
        for step in at:
            places = getattr(getattr(node, "lc", None), "data", None) or ()
            step = as_in((each for each in places if isinstance(each, str)), step) if isinstance(step, str) else step
            if step not in places:
                break
            node, line = node[step], node.lc.data[step][0]
        return line + 1
