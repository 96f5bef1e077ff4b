"""The engine for production: the Messages API, through `anthropic`."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any, Literal, TypeVar

import anthropic
import anyio
from pydantic import BaseModel, ValidationError

from ...gates import Call, Result
from ..assignment import Assignment
from ..reading import Reading, Split
from ..report import report_definition
from ..schemas import strict_schema
from . import prompts
from .messages_api import Response, send
from .outputs import Check, SplitOutput, Worded, split_schema
from .protocol import EngineUnavailableError, Meter, ModelFailedError

T = TypeVar("T", bound=BaseModel)

DEFAULT_MODEL = "claude-sonnet-5-6"
MODEL_ALIASES = {
    "haiku": "claude-haiku-5-5",
    "sonnet": "claude-sonnet-5-6",
    "opus": "claude-opus-5-6",
    "fable": "claude-fable-5-2",
}

# Thinking counts toward this. Doubled for the one retry, it is still under the SDK's limit for a call without streaming.
_MAX_TOKENS = 4096
_CACHED = {"type": "ephemeral"}


class ClaudeEngine:
    """`client` is any async `anthropic` client (Bedrock, Vertex…), and stays yours to close.

    `models` maps a subagent's name, or `split`, to its model. It outranks a file's `model`, which outranks `model`.
    `max_calls` and `max_tokens` cap one turn. Pass `effort=None` for a model that takes no effort setting.
    """

    name = "claude"

    def __init__(
        self,
        client: Any = None,
        *,
        model: str = DEFAULT_MODEL,
        models: Mapping[str, str] | None = None,
        effort: Literal["low", "medium", "high"] | None = "low",
        max_calls: int = 20,
        max_tokens: int = 200_000,
    ) -> None:
        self._client, self._owns_client, self._users = client, client is None, 0
        self._model, self._models = model, dict(models or {})
        self._effort = {"effort": effort} if effort else {}
        self._max_calls, self._max_tokens = max_calls, max_tokens

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        if self._owns_client and not self._users:
            # The default transport loses calls to its connect timeout when hundreds start at once.
            self._client = anthropic.AsyncAnthropic(http_client=anthropic.DefaultAioHttpClient())
        self._users += 1
        try:
            yield
        finally:
            self._users -= 1
            if self._owns_client and not self._users:
                await self._client.close()

    def model_for(self, name: str, declared: str | None = None) -> str:
        model = self._models.get(name) or declared or self._model
        return MODEL_ALIASES.get(model, model)

    async def split(self, reading: Reading, meter: Meter) -> Split:
        prompt = prompts.split_system(reading.kinds, reading.policy), prompts.split_message(reading)
        return (await self._ask(meter, "split", *prompt, SplitOutput, split_schema(reading))).as_split()

    async def reword(self, question: str, passages: list[str], language: str, meter: Meter) -> str | None:
        asked = prompts.as_json(question=question, language=language, passages=passages)
        text = (await self._ask(meter, "wording", prompts.WORDING, asked, Worded)).text.strip()
        to_check = prompts.as_json(passages=passages, text=text)
        return text if text and (await self._ask(meter, "check", prompts.CHECK, to_check, Check)).passes else None

    async def _ask(
        self, meter: Meter, name: str, system: str, message: str, output: type[T], schema: dict[str, Any] | None = None
    ) -> T:
        shape = {"type": "json_schema", "schema": schema or strict_schema(output)}
        response = await self._respond(
            meter,
            system,
            [{"role": "user", "content": message}],
            model=self.model_for(name),
            output_config={**self._effort, "format": shape},
        )
        if response.stop_reason != "end_turn":
            raise ModelFailedError(f"the model stopped with {response.stop_reason}")
        try:
            return output.model_validate_json(_text_of(response))
        except ValidationError as error:
            raise ModelFailedError(f"the model's {name} did not fit its schema") from error

    async def work(self, assignment: Assignment, meter: Meter) -> None:
        subagent = assignment.subagent
        # Only ever appended to: the API rejects a thinking block whose earlier turns have changed.
        messages: list[dict[str, Any]] = [{"role": "user", "content": prompts.subagent_message(assignment)}]
        for _ in range(subagent.max_turns):
            response = await self._respond(
                meter,
                prompts.subagent_system(subagent, assignment.policy),
                messages,
                model=self.model_for(subagent.name, subagent.model),
                tools=[{**tool, "strict": True} for tool in tool_definitions(assignment)],
                **({"output_config": self._effort} if self._effort else {}),
            )
            # Tool input can be trusted only when the model stopped in order to call tools.
            uses = [block for block in response.content if block["type"] == "tool_use"]
            if uses and response.stop_reason != "tool_use":
                raise ModelFailedError(f"the model stopped with {response.stop_reason}")
            results, must_answer = await _use_tools(assignment, uses)
            if not must_answer:
                if (reason := await assignment.reason_to_go_on(_text_of(response))) is None:
                    return
                results.append({"type": "text", "text": reason})
            if response.content:
                messages.append({"role": "assistant", "content": response.content})
            messages.append({"role": "user", "content": results})
        raise ModelFailedError(f"the model had not finished after {subagent.max_turns} responses")

    async def _respond(self, meter: Meter, system: str, messages: list[dict[str, Any]], **request: Any) -> Response:
        """A response that ran to its end."""
        request["system"] = [{"type": "text", "text": system, "cache_control": _CACHED}]
        max_tokens = _MAX_TOKENS
        while True:
            response = await self._create(meter, messages=messages, max_tokens=max_tokens, **request)
            match response.stop_reason:
                case "end_turn" | "tool_use" | "stop_sequence":
                    return response
                case "pause_turn" if all(block["type"] != "tool_use" for block in response.content):
                    messages.append({"role": "assistant", "content": response.content})
                case "max_tokens" | "schema_enforcement_failed" | None if max_tokens == _MAX_TOKENS:
                    max_tokens *= 2
                case reason:
                    raise ModelFailedError(f"the model stopped with {reason}")

    def _check_caps(self, meter: Meter) -> None:
        if meter.calls >= self._max_calls or meter.input_tokens + meter.output_tokens >= self._max_tokens:
            raise ModelFailedError("the turn reached its cap on model calls or tokens")

    async def _create(self, meter: Meter, **request: Any) -> Response:
        self._check_caps(meter)
        meter.calls += 1
        try:
            # The SDK retries, and obeys any Retry-After however long, so the deadline is ours to keep.
            with anyio.fail_after(meter.call_seconds):
                response = await send(self._client, request, meter.telemetry)
            usage = response.usage
            sent = usage.input_tokens + (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
        except anthropic.APIStatusError as error:
            raise EngineUnavailableError(f"the API answered {error.status_code}") from error
        except TimeoutError as error:
            raise EngineUnavailableError(f"the API did not answer in {meter.call_seconds:g} s") from error
        except Exception as error:
            # Missing credentials raise TypeError, and cloud clients raise their vendors' own errors.
            cause = "no credentials" if "authentication method" in str(error) else type(error).__name__
            raise EngineUnavailableError(f"the API could not be called ({cause})") from error
        meter.count(request["model"], sent=sent, received=usage.output_tokens)
        return response


def tool_definitions(assignment: Assignment) -> list[dict[str, Any]]:
    return [*assignment.toolbox.definitions, report_definition(assignment.subagent)]


async def _use_tools(assignment: Assignment, uses: Sequence[Mapping[str, Any]]) -> tuple[list[dict[str, Any]], bool]:
    """The `tool_result` blocks, and whether the model has to see them."""
    calls = [use for use in uses if use["name"] != "report"]
    results = await assignment.toolbox.run([Call(use["name"], use["input"]) for use in calls])
    answers = {use["id"]: (result.text, result.is_error) for use, result in zip(calls, results, strict=True)}
    for use in uses:
        if use["name"] == "report":
            faults = assignment.report(use["input"])
            answers[use["id"]] = (" ".join(faults) or "Accepted.", bool(faults))
    blocks = [
        {
            "type": "tool_result",
            "tool_use_id": use["id"],
            "content": answers[use["id"]][0],
            "is_error": answers[use["id"]][1],
        }
        for use in uses
    ]
    return blocks, any(map(needs_answer, results))


def needs_answer(result: Result) -> bool:
    """A read or a denial goes back to the model. A write that went as far as it can does not."""
    if result.denied:
        return result.verdict.ends != "resolved"
    return result.action is None and result.name != "escalate_to_human"


def _text_of(response: Response) -> str:
    return "".join(block["text"] for block in response.content if block["type"] == "text")
