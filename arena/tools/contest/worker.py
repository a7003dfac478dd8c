"""A worker process: pickled batches come in on stdin, and events go out on stdout as lines of JSON.

Each batch comes with the names of the bots that are not to be waited for. None in place of a batch says
that the run is over: the worker gives its bots their time to exit, and then closes stdout.

When stdin closes it ends its bots at once and exits, so they go even if its parent was killed outright.
"""

import os
import pickle
import sys
from pathlib import Path

import msgspec
import trio

from arena.errors import ArenaError, first_error
from arena.runtime.children import claim_stdin, claim_stdout, write_fully
from arena.runtime.programs.building import prepare
from arena.runtime.programs.program import Program
from arena.runtime.supervising import on_stop_signal
from arena.tools.contest.batch import Batch, Event, Finished
from arena.tools.contest.batch_server import BatchServer, preflight

_REPORT_S = 0.1


class _Worker:
    def __init__(self, builds: Path) -> None:
        self._builds = builds
        self._output = claim_stdout()
        self._prepared: dict[str, Program] = {}
        self._events: list[Event] = []
        self._playing = trio.CancelScope()
        self._server: BatchServer | None = None

    async def work(self) -> None:
        send, batches = trio.open_memory_channel[Batch](1)
        async with trio.open_nursery() as self._nursery:
            await self._nursery.start(on_stop_signal, lambda name: self._stop())
            self._nursery.start_soon(self._listen, send)
            self._nursery.start_soon(self._keep_reporting)
            with self._playing:
                async for batch in batches:
                    try:
                        await self._play(batch)
                    except* ArenaError as errors:
                        self._events.append(Finished(str(first_error(errors))))
                    else:
                        self._events.append(Finished())
                    self._flush()
            if self._server:
                await self._server.finish()
            self._flush()
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._output)
        self._flush()

    def _stop(self) -> None:
        self._nursery.cancel_scope.cancel()

    async def _listen(self, batches: trio.MemorySendChannel[Batch]) -> None:
        # Not sys.stdin: Python aborts at exit if a thread is still reading that.
        stdin = os.fdopen(claim_stdin(), "rb")
        try:
            while True:
                batch, overstayed = await trio.to_thread.run_sync(pickle.load, stdin, abandon_on_cancel=True)
                if self._server:
                    self._server.overstayed |= overstayed
                if batch:
                    await batches.send(batch)
                else:
                    self._playing.cancel()
        except (EOFError, pickle.UnpicklingError):
            stdin.close()
            self._stop()

    async def _play(self, batch: Batch) -> None:
        if self._server and self._server.pool != batch.pool:
            await self._server.finish()
            self._server = None
        server = self._server = self._server or BatchServer(batch, self._nursery, self._events.append)
        if batch.fixtures:
            await server.play(batch, {name: await self._prepare(one) for name, one in batch.programs.items()})
        else:
            await preflight(batch, self._prepare, server)

    async def _prepare(self, program: Program) -> Program:
        if program.name not in self._prepared:
            self._prepared[program.name] = await prepare(program, self._builds)
        return self._prepared[program.name]

    async def _keep_reporting(self) -> None:
        while True:
            await trio.sleep(_REPORT_S)
            self._flush()

    def _flush(self) -> None:
        data = msgspec.json.Encoder().encode_lines(self._events)
        self._events.clear()
        try:
            write_fully(self._output, data)
        except OSError:
            self._stop()


if __name__ == "__main__":
    trio.run(_Worker(Path(sys.argv[1])).work)
