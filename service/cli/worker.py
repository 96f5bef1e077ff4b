"""`casework worker`: background work, on Procrastinate for PostgreSQL and in the coordinator itself for SQLite."""

from typing import Any

import anyio

from ..worker import run_worker
from .sample_mail import smtp_or_print
from .wiring import on_sqlite, open_support


async def work(*, once: bool, **options: Any) -> None:
    async with open_support(**options, background=not once, deliver=smtp_or_print()) as (support, _):
        if once:
            await support.catch_up()
        elif on_sqlite(support):
            await anyio.sleep_forever()
        else:
            await run_worker(support)
