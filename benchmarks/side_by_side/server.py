"""A scripted model: the Messages API, and Chat Completions for the OpenAI Agents SDK. Prints its port.

The first part of the path names the call pattern. `POST /reset/<ms>` sets the latency, and returns and clears the counts.
"""

import asyncio
import itertools
import json
import re
import socket
from collections import Counter

from aiohttp import web
from workload import KINDS, QUOTES, WRITES, write_arguments

_ids = itertools.count()


def next_step(pattern: str, request: dict, number: int) -> str | list[tuple[str, dict]]:
    tools = {tool.get("function", tool)["name"] for tool in request.get("tools", ())}
    responses = sum(message["role"] == "assistant" for message in request["messages"])
    writes = [(tool, write_arguments(role, number)) for role, tool in WRITES.items() if tool in tools]
    verify, look_up = [("get_customer", {})], [("lookup_order", {})]
    if pattern == "four_calls":
        blank = {"follows": None, "amount": None, "passages": [], "intent": "request"}
        concerns = [{"sentences": [n], "kind": kind, **blank} for n, kind in enumerate(KINDS.values(), 1)]
        return writes or json.dumps({"concerns": concerns, "others": [], "language": "en", "tone": "neutral"})
    if pattern == "single":
        return [verify, look_up, writes, "All three are done."][responses]
    if writes:
        return [look_up, writes, "That is done."][responses]
    delegate = [(role, {"input": f"For the verified customer C-{number}: {quote}"}) for role, quote in QUOTES.items()]
    return [verify, delegate, "All three are done."][responses]


def as_message(step: str | list[tuple[str, dict]], model: str) -> dict:
    if isinstance(step, str):
        stop, content = "end_turn", [{"type": "text", "text": step}]
    else:
        stop = "tool_use"
        content = [{"type": stop, "id": f"toolu_{next(_ids)}", "name": name, "input": given} for name, given in step]
    head = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant", "model": model}
    return {**head, "content": content, "stop_reason": stop, "usage": {"input_tokens": 2000, "output_tokens": 60}}


def as_completion(step: str | list[tuple[str, dict]], model: str) -> dict:
    if isinstance(step, str):
        stop, message = "stop", {"content": step}
    else:
        functions = ({"name": name, "arguments": json.dumps(given)} for name, given in step)
        calls = [{"id": f"call_{next(_ids)}", "type": "function", "function": each} for each in functions]
        stop, message = "tool_calls", {"content": None, "tool_calls": calls}
    head = {"id": f"chat_{next(_ids)}", "object": "chat.completion", "created": 0, "model": model}
    choice = {"index": 0, "finish_reason": stop, "message": {"role": "assistant", **message}}
    return {
        **head,
        "choices": [choice],
        "usage": {"prompt_tokens": 2000, "completion_tokens": 60, "total_tokens": 2060},
    }


def main() -> None:
    counts, latency = Counter(), 0.0

    async def reset(request: web.Request) -> web.Response:
        nonlocal counts, latency
        seen, counts, latency = counts, Counter(), int(request.match_info["ms"]) / 1000
        return web.json_response(seen)

    async def answer(request: web.Request) -> web.Response:
        due = asyncio.get_running_loop().time() + latency
        body = await request.read()
        counts.update(calls=1, bytes=len(body))
        asked, customer = json.loads(body), re.search(rb"C-(\d{7,})", body)
        step = next_step(request.match_info["pattern"], asked, int(customer[1]) if customer else 0)
        await asyncio.sleep(due - asyncio.get_running_loop().time())
        return web.json_response((as_completion if "/chat/" in request.path else as_message)(step, asked["model"]))

    app = web.Application()
    app.add_routes([web.post("/reset/{ms}", reset), web.post("/{pattern}/v1/{api:.*}", answer)])
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    web.run_app(app, sock=listener, backlog=4096, access_log=None, print=None)


if __name__ == "__main__":
    main()
