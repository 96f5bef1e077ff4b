"""One stack in a process of its own: `worker.py NAME URL`. Each line in is a job, and each line out its measurement."""

import asyncio
import importlib
import itertools
import json
import math
import resource
import sys
import time
from contextlib import AsyncExitStack

from workload import FIRST_CUSTOMER

_customers = itertools.count(FIRST_CUSTOMER + 1)


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


async def measure(converse, count: int, at_once: bool = False, enough_mb: float = math.inf) -> dict:
    cpu, wall = time.process_time(), time.perf_counter()
    numbers, stopped, lost = list(itertools.islice(_customers, count)), False, []
    if at_once:
        running = asyncio.gather(*map(converse, numbers), return_exceptions=True)
        while not (running.done() or (stopped := peak_mb() > enough_mb)):
            await asyncio.wait([running], timeout=0.5)
        lost = [] if stopped else [repr(error)[:200] for error in running.result() if error]
    else:
        for number in numbers:
            await converse(number)
    return {
        "cpu_ms": (time.process_time() - cpu) * 1000 / count,
        "wall_ms": (time.perf_counter() - wall) * 1000 / count,
        "peak_mb": peak_mb(),
        "stopped": stopped,
        "lost": lost,
    }


async def main(name: str, url: str) -> None:
    async with AsyncExitStack() as stack:
        build = getattr(importlib.import_module("ours" if name == "casework" else "frameworks"), name)
        converse = await build(url, stack)
        while job := await asyncio.to_thread(sys.stdin.readline):
            print(json.dumps(await measure(converse, **json.loads(job))), flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
