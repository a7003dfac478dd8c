"""The child that plays batches, one after another, and keeps bots' processes from one to the next."""

from functools import partial
from pathlib import Path

import trio

from arena.runtime.channel import Channel, Handlers, Request
from arena.runtime.children import answer_parent
from arena.runtime.programs.building import prepare
from arena.runtime.programs.program import Program
from arena.runtime.running.cores import our_cores
from arena.runtime.tasks import bare_errors
from arena.tools.contest.batch import Batch, Event
from arena.tools.contest.batch_server import BatchServer, preflight

_REPORT_S = 0.1


class Work(Request[None], frozen=True):
    """The first request. It is answered when the worker has finished, and its bots have gone."""

    builds: Path


class Play(Request[None], frozen=True):
    batch: str
    """From `Batch.to_json`."""
    overstayed: set[str]
    """The bots that are not to be waited for when they should exit."""


class Finish(Request[None], frozen=True):
    """Abandon any matches, and give the bots their time to exit."""

    overstayed: set[str]


class Abort(Request[None], frozen=True):
    """End the bots at once."""


class Report(Request[None], frozen=True):
    """What has happened in the worker since its last report."""

    events: list[Event]


class _Worker:
    def __init__(self, parent: Channel) -> None:
        self.handlers = Handlers(self._work, self._play, self._finish, self._abort)
        self._parent = parent
        self._prepared: dict[Program, Program] = {}
        self._events: list[Event] = []
        self._playing = trio.CancelScope()
        self._server: BatchServer | None = None

    async def _work(self, request: Work) -> None:
        self._builds = request.builds
        our_cores().most = 1  # There is a worker for each.
        async with trio.open_nursery() as self._nursery:
            while True:
                await trio.sleep(_REPORT_S)
                self._report()
        self._report()

    async def _play(self, request: Play) -> None:
        batch = Batch.from_json(request.batch)
        try:
            with self._playing, bare_errors():
                if batch.until or (self._server and self._server.pool != batch.pool):
                    await self._end_server()
                server = self._server = self._server or BatchServer(batch, self._nursery, self._events.append)
                server.overstayed |= request.overstayed
                ready = partial(self._prepare, batch.build_s)
                if batch.fixtures:
                    await server.play(batch, {name: await ready(p) for name, p in batch.programs.items()})
                else:
                    await preflight(batch, ready, server)
                if batch.until:
                    await self._end_server()
        finally:
            self._playing = trio.CancelScope()
            self._report()

    async def _end_server(self) -> None:
        if self._server:
            await self._server.finish()
            self._server = None

    async def _finish(self, request: Finish) -> None:
        self._playing.cancel()
        if self._server:
            self._server.overstayed |= request.overstayed
            await self._server.finish()
        self._report()

    def _abort(self, request: Abort) -> None:
        self._playing.cancel()
        self._nursery.cancel_scope.cancel()

    async def _prepare(self, seconds: float, program: Program) -> Program:
        if program not in self._prepared:
            self._prepared[program] = await prepare(program, self._builds, seconds=seconds)
        return self._prepared[program]

    def _report(self) -> None:
        if self._events:
            self._parent.tell(Report(self._events))
            self._events.clear()


if __name__ == "__main__":
    answer_parent(lambda parent: _Worker(parent).handlers)
