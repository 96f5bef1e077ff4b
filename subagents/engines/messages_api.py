"""One call to the Messages API, through the client's retries, credentials and transport."""

from typing import Any

from pydantic import BaseModel

from ...telemetry import Telemetry


class _Usage(BaseModel):
    input_tokens: int
    output_tokens: int
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None


class Response(BaseModel):
    content: list[dict[str, Any]]
    """As it came, since a thinking block has to go back unchanged."""
    stop_reason: str | None = None
    usage: _Usage


async def send(client: Any, request: dict[str, Any], telemetry: Telemetry) -> Response:
    if provider := telemetry.tracer_provider:
        client = client.with_options(open_telemetry={**client.open_telemetry, "tracer_provider": provider})
    return Response.model_validate((await client.messages.create(**request)).to_dict())
