"""Writes made outside a turn. They take the same route through the gates as a model's."""

from collections.abc import Awaitable, Callable

import anyio

from ...gates import Concern, Dispatcher, Result
from ...gates.proposal import Basis
from ...gates.resumption import Resumption
from ...ledger import Action
from ..conversation.conversation import Hold


async def run_errand(
    hold: Hold, concern: Concern, verified_by: str | None, errand: Callable[[Dispatcher], Awaitable[object]]
) -> Result | None:
    """The last call's result. None if the subagent is gone or the shop is too slow."""
    setup = hold.setup
    if (subagent := setup.subagents.get(concern.subagent)) is None:
        return None
    context = setup.context(hold.conversation_id, hold.holder, setup.records(hold.owner), verified_by)
    dispatcher = Dispatcher(context, subagent.grant, [concern])

    async def run() -> None:
        with anyio.move_on_after(setup.deadline):
            if (await dispatcher.call("get_customer")).value:
                await errand(dispatcher)

    # In a task of its own, which asyncio's cancellation of the caller cannot cut off in the middle of a write.
    failures: list[Exception] = []
    async with anyio.create_task_group() as group:
        group.start_soon(_catching, run, failures)
    if failures:
        raise failures[0]
    return next((result for result in reversed(dispatcher.results) if result.action or result.denied), None)


async def resume(hold: Hold, action: Action) -> Result | None:
    basis = Basis.model_validate(await hold.setup.ledger.read(lambda books: books.basis(action.id)))
    return await run_errand(hold, basis.concern, action.verified_by, lambda each: each.resume([Resumption(action)]))


async def _catching(work: Callable[[], Awaitable[None]], failures: list[Exception]) -> None:
    try:
        await work()
    except Exception as error:
        failures.append(error)
