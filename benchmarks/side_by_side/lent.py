"""casework's prompts, tools and records, as the plain functions that the frameworks take, behind one identity gate."""

import inspect
import json
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, create_model
from workload import FIRST_CUSTOMER, MESSAGE, check

LENT = json.loads(Path("lent.json").read_text("utf-8"))
DELEGATE = "Give one concern to this specialist."

_RESULTS = {name: json.dumps(result, separators=(",", ":")) for name, result in LENT["results"].items()}
_SIMPLE = {"string": str, "number": float, "integer": int, "boolean": bool}


@dataclass
class _Conversation:
    number: int
    verified: bool = False
    cleared: list[str] = field(default_factory=list)
    writes: list[tuple[str, str]] = field(default_factory=list)


_current: ContextVar[_Conversation] = ContextVar("conversation")


def conversing(run):
    async def converse(number: int) -> None:
        _current.set(conversation := _Conversation(number))
        check(number, conversation.writes, await run(f"C-{number} writes: {MESSAGE}"))

    return converse


def gate(tool: str) -> None:
    if tool != "get_customer" and not _current.get().verified:
        raise PermissionError("the customer is not verified")
    _current.get().cleared.append(tool)


def functions(*roles: str) -> dict[str, Any]:
    return {each["name"]: _function(each) for role in roles for each in LENT["tools"][role]}


def delegating(name: str, run):
    async def delegate(input: str) -> str:  # noqa: A002 - the name that the OpenAI Agents SDK gives it
        return await run(input)

    delegate.__name__, delegate.__doc__ = name, DELEGATE
    return delegate


def _function(tool: dict):
    name = tool["name"]

    async def call(**arguments: Any) -> str:
        conversation = _current.get()
        conversation.cleared.remove(name)  # Raises if the framework's hook did not run.
        conversation.verified |= name == "get_customer"
        if name in _RESULTS:
            return _RESULTS[name].replace(str(FIRST_CUSTOMER), str(conversation.number))
        conversation.writes.append((name, arguments["order_id"]))
        return '{"status":"executed"}'

    parameters = [
        inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, annotation=kind, default=default)
        for key, (kind, default) in _fields(tool["input_schema"], inspect.Parameter.empty).items()
    ]
    call.__name__, call.__doc__ = name, tool["description"]
    call.__signature__ = inspect.Signature(parameters, return_annotation=str)
    call.__annotations__ = {each.name: each.annotation for each in parameters} | {"return": str}
    return call


def _fields(schema: dict, required: object) -> dict[str, tuple[Any, Any]]:
    return {
        key: (Annotated[_type(key, each), Field(description=each.get("description"))], required if needed else "")
        for key, each in schema["properties"].items()
        # The frameworks get as optional what casework sends as nullable, which makes their requests shorter.
        for needed in ["null" not in json.dumps(each.get("type") or each["anyOf"][-1])]
        if key != "sentence"
    }


def _type(name: str, schema: dict) -> Any:
    match schema:
        case {"enum": choices}:
            return Literal[tuple(choices)]
        case {"anyOf": [one, _]}:
            return _type(name, one)
        case {"type": [one, "null"]}:
            return _SIMPLE[one]
        case {"type": "array"}:
            return list[_type(name, schema["items"])]
        case {"type": "object"}:
            return create_model(name, **_fields(schema, ...))
    return _SIMPLE[schema["type"]]
