"""Schemas for a model, cut down to what strict mode accepts. pydantic checks the rest when the answer arrives.

A model may skip an optional property although it has a value for it. So each is required, and may be null instead.
"""

import inspect
from collections.abc import Iterable
from functools import cache
from typing import Any

from pydantic import BaseModel

_KEPT = ("type", "description", "enum", "const")


@cache
def tool_definition(name: str, tool: type[BaseModel]) -> dict[str, Any]:
    return {"name": name, "description": inspect.getdoc(tool), "input_schema": strict_schema(tool)}


@cache
def strict_schema(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema()
    schema.pop("description", None)
    return _strict(schema, schema.get("$defs", {}))


def with_enum(schema: dict[str, Any], name: str, values: Iterable[str]) -> dict[str, Any]:
    """A copy in which the property of this name, at any depth, is one of `values`."""
    return {
        key: {"type": "string", "enum": list(values)}
        if key == name
        else with_enum(x, name, values)
        if isinstance(x, dict)
        else x
        for key, x in schema.items()
    }


def without_property(definition: dict[str, Any], name: str) -> dict[str, Any]:
    schema = definition["input_schema"]
    properties = {key: each for key, each in schema["properties"].items() if key != name}
    return {**definition, "input_schema": {**schema, "properties": properties, "required": list(properties)}}


def _strict(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in schema:
        return _strict(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    strict = {key: schema[key] for key in _KEPT if key in schema}
    if options := schema.get("anyOf") or schema.get("oneOf"):
        kept = [_strict(each, definitions) for each in options if each.get("type") != "null"]
        strict |= kept[0] if len(kept) == 1 else {"anyOf": kept}
        strict = _nullable(strict) if len(kept) < len(options) else strict
    if "items" in schema:
        strict["items"] = _strict(schema["items"], definitions)
    if schema.get("type") == "object":
        strict |= _properties(schema, definitions)
    return strict


def _properties(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    properties = {}
    for name, each in schema.get("properties", {}).items():
        strict = _strict(each, definitions)
        # A request may hold only 16 unions. An empty list needs no null, and every call has its sentence.
        always = name in (*schema.get("required", ()), "sentence") or strict.get("type") == "array"
        properties[name] = strict if always else _nullable(strict)
    return {"properties": properties, "required": list(properties), "additionalProperties": False}


def _nullable(schema: dict[str, Any]) -> dict[str, Any]:
    null = {"type": "null"}
    if isinstance(schema.get("type"), list) or null in schema.get("anyOf", ()):
        return schema
    if "anyOf" in schema:
        return {**schema, "anyOf": [*schema["anyOf"], null]}
    if schema.keys() <= {"type", "description"} and "type" in schema:
        return {**schema, "type": [schema["type"], "null"]}
    return {"anyOf": [schema, null]}
