"""Playing batches on a Dask cluster. Each task runs the same worker process as a local run does."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
import trio

from arena.errors import ArenaError
from arena.runtime.cluster import ask, connect, distributed, scheduler_host
from arena.runtime.programs.files import pack, unpack
from arena.runtime.tasks import race
from arena.tools.contest.batch import Batch, Event, Sink
from arena.tools.contest.local import LocalExecutor

_POLL_S = 0.2
_PACKAGE = "liars-dice-arena"


class _Workers:
    """Looks at who is in the cluster. Dask itself waits in silence when nobody is."""

    def __init__(self, client: Any, address: str, say: Callable[[str], None]) -> None:
        self._client = client
        self._address = address
        self._say = say
        self._looking = trio.Lock()
        self._known: dict[str, int] | None = None
        self._said: set[str] = set()

    async def threads(self) -> int:
        """Raises ArenaError if a newcomer cannot play."""
        if not self._looking.locked():  # Every batch asks, and one look serves them all.
            async with self._looking:
                workers = await ask(self._client.nthreads)
                if not workers and self._known != {}:
                    news = (
                        "the last worker has gone, so play waits for another"
                        if self._known
                        else "waiting for a worker"
                    )
                    self._say(f"{news}; start one with: dask worker {self._address}")
                elif workers.keys() - (self._known or {}).keys():
                    for difference in await ask(self._differences):
                        self._say(difference)
                self._known = workers
        return sum((self._known or {}).values())

    def _differences(self) -> list[str]:
        """Those in versions that may do no harm, and have not been said. Another arena raises ArenaError."""
        ours = version(_PACKAGE)
        arenas = self._client.run(version, _PACKAGE, on_error="return")
        try:
            arenas["the scheduler"] = self._client.run_on_scheduler(version, _PACKAGE)
        except ImportError as error:
            arenas["the scheduler"] = error
        for where, theirs in arenas.items():
            # Any other error is that of a worker that has just gone.
            if isinstance(theirs, str | ImportError) and theirs != ours:
                has = f"version {theirs} of the arena" if isinstance(theirs, str) else "no arena"
                raise ArenaError(
                    f"{where} has {has}, and this is {ours}; install the same wherever Dask runs"
                )
        found, differences = self._client.get_versions(), []
        for where, report in {"the scheduler": found["scheduler"], **found["workers"]}.items():
            for name in ("python", "dask", "distributed", "msgpack", "cloudpickle"):
                theirs, here = (
                    _release(str(each["packages"].get(name))) for each in (report, found["client"])
                )
                if theirs != here and (text := f"{name} {theirs}") not in self._said:
                    self._said.add(text)
                    differences.append(
                        f"{where} has {text}, and this machine {here}; Dask may fail unless they match"
                    )
        return differences


def _release(full_version: str) -> str:
    return ".".join(full_version.split(".")[:2])


class ClusterExecutor:
    """Dask runs a task again if its worker dies, so the sink may be given a match twice."""

    def __init__(self, client: Any, workers: _Workers, slots: int, sink: Sink) -> None:
        self.slots = slots
        self._workers = workers
        self._client = client
        self._sink = sink
        self._packages: dict[str, Any] = {}

    async def play(self, batch: Batch) -> None:
        for name, program in batch.programs.items():
            if name not in self._packages:
                # A task, unlike scattered data, survives the death of the workers that hold its result.
                self._packages[name] = self._client.submit(bytes, pack(program))
        packages = {name: self._packages[name] for name in batch.programs}
        queue = await ask(partial(distributed.Queue, client=self._client))
        task = self._client.submit(_play_on_worker, replace(batch, programs={}), packages, queue, pure=False)
        done = False
        while not done:
            await trio.sleep(_POLL_S)
            await self._workers.threads()
            done = task.done()
            for chunk in await ask(partial(queue.get, batch=True)):
                self._sink(msgspec.msgpack.decode(chunk, type=list[Event]))
        await ask(task.result)
        await ask(queue.close)


@asynccontextmanager
async def cluster_executor(
    address: str, slots: int | None, sink: Sink, say: Callable[[str], None]
) -> AsyncIterator[ClusterExecutor]:
    scheduler_host(address, "--scheduler")
    client = await connect(address)
    try:
        workers = _Workers(client, address, say)
        while not (threads := await workers.threads()):  # noqa: ASYNC110
            await trio.sleep(_POLL_S)
        yield ClusterExecutor(client, workers, slots or threads, sink)
    finally:
        client.close()


def _play_on_worker(batch: Batch, packages: Mapping[str, bytes], queue: Any) -> None:
    worker = distributed.get_worker()
    key = worker.get_current_task()
    folder = Path(worker.local_directory, "arena")
    batch = replace(batch, programs={name: unpack(data, folder) for name, data in packages.items()})
    events: list[Event] = []

    def wanted() -> bool:
        """Dask cannot interrupt a task, so the task looks whether its client has gone."""
        task = worker.state.tasks.get(key)
        return task is not None and task.state != "cancelled"

    def send() -> None:
        if events and wanted():
            queue.put(msgspec.msgpack.encode(events))
        events.clear()

    async def relay() -> None:
        while wanted():
            send()
            await trio.sleep(_POLL_S)

    async def play() -> None:
        async with LocalExecutor(1, folder, events.extend) as executor:
            await race(partial(executor.play, batch), relay)

    try:
        trio.run(play)
    finally:
        send()
