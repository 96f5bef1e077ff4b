"""Schemas for a model, cut down to what strict mode accepts. pydantic checks the rest when the answer arrives."""

import inspect
from functools import cache
from typing import Any

from pydantic import BaseModel

_KEPT = ("type", "description", "enum", "const", "required")


@cache
def tool_definition(name: str, tool: type[BaseModel]) -> dict[str, Any]:
    return {"name": name, "description": inspect.getdoc(tool), "input_schema": strict_schema(tool)}


@cache
def strict_schema(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema()
    schema.pop("description", None)
    return _strict(schema, schema.get("$defs", {}))


def _strict(schema: dict[str, Any], definitions: dict[str, Any], *, optional: bool = False) -> dict[str, Any]:
    if "$ref" in schema:
        return _strict(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    strict = {key: schema[key] for key in _KEPT if key in schema}
    if options := schema.get("anyOf") or schema.get("oneOf"):
        # A request may hold only 16 unions, and an optional field can be left out instead of being null.
        kept = [_strict(each, definitions) for each in options if not (optional and each.get("type") == "null")]
        strict |= kept[0] if len(kept) == 1 else {"anyOf": kept}
    if "items" in schema:
        strict["items"] = _strict(schema["items"], definitions)
    if schema.get("type") == "object":
        strict["additionalProperties"] = False
        strict["properties"] = {
            name: _strict(each, definitions, optional=name not in schema.get("required", ()))
            for name, each in schema.get("properties", {}).items()
        }
    return strict
