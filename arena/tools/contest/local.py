"""Playing batches in worker processes on this machine."""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import trio

from arena.errors import ArenaError
from arena.runtime.children import until_claimed
from arena.runtime.running.groups import OWN_GROUP
from arena.tools.contest.batch import Batch, Event, Finished, Incident, Sink

_CLEAN_UP_S = 15
_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")
_decode = msgspec.json.Decoder(Event).decode_lines


def cores() -> int:
    """How many this process may keep busy. A container sees all of its host's, whatever its quota."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    allowed = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):  # With no quota, the file says `max`.
        quota, period = map(int, _CPU_QUOTA.read_bytes().split())
        return max(min(allowed, quota // period), 1)
    return allowed


class _WorkerProcess:
    def __init__(self, process: trio.Process, sink: Sink) -> None:
        assert process.stdio is not None
        self._process = process
        self._pipes = process.stdio
        self._sink = sink
        self._unread = b""
        self._has_started = False

    async def play(self, batch: Batch, overstayed: set[str]) -> None:
        await self._order(batch, overstayed)
        finished = await self._listen()
        if finished is None:
            raise ArenaError(f"a worker process ended unexpectedly, with status {await self._process.wait()}")
        if finished.error:
            raise ArenaError(finished.error)

    async def finish(self, overstayed: set[str]) -> None:
        """Have it give its bots their time to exit."""
        await self._order(None, overstayed)
        while await self._listen():
            pass

    async def _order(self, batch: Batch | None, overstayed: set[str]) -> None:
        # Half an order would spoil the next one.
        with suppress(trio.BrokenResourceError), trio.move_on_after(_CLEAN_UP_S, shield=True):
            await self._pipes.send_all(pickle.dumps((batch, overstayed)))

    async def close(self) -> None:
        """Have it end its bots at once, and take the results that it still holds."""
        with trio.move_on_after(_CLEAN_UP_S):
            await self._pipes.send_eof()
            while await self._listen():
                pass
            await self._process.wait()
        self._process.kill()
        await self._process.wait()
        await self._pipes.aclose()

    async def _listen(self) -> Finished | None:
        if not self._has_started:
            self._has_started = await until_claimed(self._pipes) is not None
        async for data in self._pipes:
            lines, _, self._unread = (self._unread + data).rpartition(b"\n")
            events: list[Event] = _decode(lines)
            self._sink(events)
            if finished := next((event for event in events if isinstance(event, Finished)), None):
                return finished
        return None


class LocalExecutor(trio.abc.AsyncResource):
    """Bots have their time to exit when its block is left, unless that is cancelled."""

    def __init__(self, slots: int, builds: Path, sink: Sink) -> None:
        self.slots = slots
        self._builds = builds
        self._sink = sink
        self._workers: list[_WorkerProcess] = []
        self._idle: list[_WorkerProcess] = []
        self._overstayed: set[str] = set()

    async def play(self, batch: Batch) -> None:
        # The last to finish, so that a caller who plays batch after batch keeps to one worker.
        worker = self._idle.pop() if self._idle else await self._start_worker()
        await worker.play(batch, self._overstayed)
        self._idle.append(worker)

    async def aclose(self) -> None:
        try:
            for worker in self._workers:  # In turn, as the processes of one bot may save to the same file.
                await worker.finish(self._overstayed)
        finally:
            async with trio.open_nursery() as nursery:
                nursery.cancel_scope.shield = True
                for worker in self._workers:
                    nursery.start_soon(worker.close)

    def _hear(self, events: list[Event]) -> None:
        self._overstayed.update(
            one.bot for one in events if isinstance(one, Incident) and one.kind == "cut-off"
        )
        self._sink(events)

    async def _start_worker(self) -> _WorkerProcess:
        # In a group of its own, it outlives a kill of ours for long enough to end its bots.
        options: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, **OWN_GROUP}
        command = [sys.executable, "-P", "-m", "arena.tools.contest.worker", str(self._builds)]
        try:
            worker = _WorkerProcess(await trio.lowlevel.open_process(command, **options), self._hear)
        except OSError as error:
            raise ArenaError(f"cannot start a worker process: {error.strerror}; try fewer --jobs") from None
        self._workers.append(worker)
        return worker
