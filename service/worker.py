"""Background work on PostgreSQL, shared among processes through Procrastinate."""

from contextlib import closing, suppress

import sqlalchemy as sa

from ..coordinator import Coordinator
from ..coordinator.background.loop import PAUSE_SECONDS
from ..shop.database import Database, lock

_QUEUE = "casework"
_AT_ONCE = 4


async def run_worker(support: Coordinator) -> None:
    """Runs `support`'s background work on PostgreSQL until SIGINT or SIGTERM. Start as many as you like."""
    import procrastinate
    from procrastinate.exceptions import AlreadyEnqueued
    from procrastinate.jobs import Status
    from procrastinate.schema import SchemaManager

    def install(connection: sa.Connection) -> None:
        lock(connection, "procrastinate")
        if not sa.inspect(connection).has_table("procrastinate_jobs"):
            connection.execution_options(no_parameters=True).exec_driver_sql(SchemaManager.get_schema())

    with closing(Database(support.options["database"])) as opened:
        await opened.transact(install)
    address = {**opened.url.translate_connect_args(username="user", database="dbname"), **opened.url.query}
    app = procrastinate.App(connector=procrastinate.PsycopgConnector(kwargs=address))

    @app.task(name="casework.tend", queue=_QUEUE)
    async def tend(conversation_id: str) -> None:
        await support.catch_up(conversation_id)

    @app.periodic(cron=f"* * * * * */{PAUSE_SECONDS}")
    @app.task(name="casework.sweep", queue=_QUEUE)
    async def sweep(timestamp: int) -> None:
        # A dead worker's jobs need no retry: their conversations fall due again by themselves.
        for job in await app.job_manager.get_stalled_jobs(queue=_QUEUE):
            await app.job_manager.finish_job(job, Status.FAILED, delete_job=True)
        for conversation_id in await support.due():
            with suppress(AlreadyEnqueued):
                await tend.configure(queueing_lock=f"casework {conversation_id}").defer_async(
                    conversation_id=conversation_id
                )

    async with app.open_async():
        await app.run_worker_async(queues=[_QUEUE], concurrency=_AT_ONCE, delete_jobs="always")
