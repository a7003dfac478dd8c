"""Playing batches on a Dask cluster. Each task runs the same worker process as a local run does."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import trio
from msgspec import msgpack

from arena.errors import ArenaError
from arena.runtime.cluster import Cluster, Say, WorkerLost, open_cluster, scheduler_host
from arena.runtime.programs.files import pack, unpack
from arena.runtime.programs.program import Program
from arena.tools.contest.batch import Batch, Event, Sink, Waiting
from arena.tools.contest.local import local_executor

_TRIES = 4


class ClusterExecutor:
    """A batch is played again if its worker dies, so the sink may be given a match twice."""

    def __init__(self, cluster: Cluster, slots: int, sink: Sink) -> None:
        self.slots = slots
        self._cluster = cluster
        self._sink = sink
        self._archives: dict[object, Any] = {}

    async def play(self, batch: Batch) -> None:
        archives = {name: self._archive(program) for name, program in batch.programs.items()}
        for _ in range(_TRIES):
            with suppress(WorkerLost):
                await self._cluster.run(_play, batch.to_json(), archives, hear=self._hear)
                return
        bots = ", ".join(sorted(batch.programs))
        self._sink([Waiting(f"{_TRIES} workers died in a batch of {bots}, so play goes on without it")])

    def _archive(self, program: Program) -> Any:
        """Share a bot's files once, under however many names and seeds it plays."""
        if (key := (program.files, program.recipe.places)) not in self._archives:
            self._archives[key] = self._cluster.share(pack(program))
        return self._archives[key]

    async def _hear(self, messages: list[bytes]) -> None:
        for message in messages:
            self._sink(msgpack.decode(message, type=list[Event]))


@asynccontextmanager
async def cluster_executor(address: str, slots: int | None, sink: Sink) -> AsyncIterator[ClusterExecutor]:
    staffed, said = trio.Event(), set[str]()

    def looked(cluster: Cluster) -> None:
        for problem in cluster.unfit.values():
            raise ArenaError(problem)
        news = set(cluster.differences.values())
        if cluster.threads:
            staffed.set()
        else:  # Dask itself would wait in silence.
            why = (
                "the last worker has gone, so play waits for another"
                if staffed.is_set()
                else "waiting for a worker"
            )
            news.add(f"{why}; start one with: dask worker {address}")
        sink([Waiting(text) for text in sorted(news - said)])
        said.clear()
        said.update(news)

    scheduler_host(address, "--scheduler")
    async with open_cluster(address, looked) as cluster:
        await staffed.wait()
        yield ClusterExecutor(cluster, slots or sum(cluster.threads.values()) or 1, sink)


async def _play(folder: Path, say: Say, text: str, archives: Mapping[str, bytes]) -> None:
    batch = Batch.from_json(text)
    programs = {
        name: await trio.to_thread.run_sync(unpack, program, archives[name], folder)
        for name, program in batch.programs.items()
    }
    async with local_executor(1, folder, lambda events: say(msgpack.encode(events))) as executor:
        await executor.play(replace(batch, programs=programs))
