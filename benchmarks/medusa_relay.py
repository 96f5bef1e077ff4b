"""Stands between casework and Medusa, to count requests and to lose them."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import aiohttp
from aiohttp import web
from aiohttp.test_utils import RawTestServer

Forward = Callable[[], Awaitable[web.Response]]


async def pass_on(request: str, forward: Forward) -> web.Response:
    return await forward()


@dataclass
class Relay:
    url: str = ""
    requests: list[str] = field(default_factory=list)
    """Such as "GET /admin/orders"."""
    handle: Callable[[str, Forward], Awaitable[web.Response]] = pass_on


@asynccontextmanager
async def relay_to(url: str) -> AsyncIterator[Relay]:
    relay = Relay()

    async def serve(request: web.BaseRequest) -> web.Response:
        headers = {name: request.headers[name] for name in ("authorization", "content-type") if name in request.headers}
        body = await request.read()

        async def forward() -> web.Response:
            async with http.request(request.method, request.rel_url, headers=headers, data=body) as answer:
                return web.Response(status=answer.status, body=await answer.read(), content_type=answer.content_type)

        relay.requests.append(line := f"{request.method} {request.path}")
        return await relay.handle(line, forward)

    async with aiohttp.ClientSession(url) as http, RawTestServer(serve) as server:
        relay.url = str(server.make_url(""))
        yield relay
