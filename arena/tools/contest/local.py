"""Playing batches in worker processes on this machine."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import trio

from arena.errors import ArenaError
from arena.runtime.channel import Channel, Closed, Handlers
from arena.runtime.children import start_child
from arena.runtime.tasks import bare_errors, race
from arena.tools.contest import worker
from arena.tools.contest.batch import Batch, Incident, Sink

_CLEAN_UP_S = 15


class LocalExecutor:
    """Plays each batch in an idle worker, or in a new one. Get it from `local_executor`."""

    def __init__(self, slots: int, builds: Path, sink: Sink, tasks: trio.Nursery) -> None:
        self.slots = slots
        self._builds = builds
        self._sink = sink
        self._tasks = tasks
        self._workers: list[Channel] = []
        self._idle: list[Channel] = []
        self._overstayed: set[str] = set()
        self._closing = trio.Event()

    async def play(self, batch: Batch) -> None:
        # The last to finish, so that a caller who plays batch after batch keeps to one worker.
        channel = self._idle.pop() if self._idle else await self._tasks.start(self._keep_worker)
        try:
            await channel.ask(worker.Play(batch.to_json(), self._overstayed))
        except Closed:
            raise ArenaError("a worker process ended unexpectedly") from None
        except ArenaError:
            self._idle.append(channel)
            raise
        self._idle.append(channel)

    async def _keep_worker(self, task_status: trio.TaskStatus[Channel]) -> None:
        async def work() -> None:
            task_status.started(channel)
            await channel.ask(worker.Work(self._builds))

        async def abort_at_the_close() -> None:
            await self._closing.wait()
            channel.tell(worker.Abort())
            await trio.sleep(_CLEAN_UP_S)

        # Even after Ctrl-C, it ends its bots and hands over the results that it still holds.
        with trio.CancelScope(shield=True), suppress(Closed):
            async with start_child(worker, Handlers(self._hear), exit_s=_CLEAN_UP_S) as (channel, _):
                self._workers.append(channel)
                await race(work, abort_at_the_close)

    def _hear(self, report: worker.Report) -> None:
        incidents = (event for event in report.events if isinstance(event, Incident))
        self._overstayed.update(incident.bot for incident in incidents if incident.kind == "cut-off")
        self._sink(report.events)


@asynccontextmanager
async def local_executor(slots: int, builds: Path, sink: Sink) -> AsyncIterator[LocalExecutor]:
    """Give an executor for the block. When that ends, bots have their time to exit, unless cancelled."""
    with bare_errors():
        async with trio.open_nursery() as tasks:
            executor = LocalExecutor(slots, builds, sink, tasks)
            try:
                yield executor
            finally:
                try:
                    for channel in executor._workers:  # In turn, as a bot's processes may save to one file.
                        with suppress(Closed):
                            await channel.ask(worker.Finish(executor._overstayed))
                finally:
                    executor._closing.set()
