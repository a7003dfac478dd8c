"""The server's child that does the heavy work on the log.

It keeps the index current, refits the live ratings and gzips finished files.
"""

import os
import sqlite3
import sys
import time
from contextlib import suppress
from pathlib import Path

import msgspec
import trio

from arena.core.standing import Standing
from arena.results.index.database import INDEX
from arena.results.index.losses import LogLosses
from arena.results.index.query import Index
from arena.runtime.channel import Channel, Handlers, Request
from arena.runtime.children import answer_parent

_SHORTEST_WAIT, _LONGEST_WAIT = 0.2, 2.0
_LONGEST_STEP_S = 1800
_THREAD_LIMITS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class KeepIndex(Request[None], frozen=True):
    """The server's request, which lasts as long as the indexer does."""

    data: Path
    losses: LogLosses


class Rated(Request[None], frozen=True):
    """All the standings: first those last stored, then after each refit."""

    standings: list[Standing]
    counted: float = 0
    """The `count_wanted` of the manifest that they answer."""


class Found(Request[None], frozen=True):
    """All of the indexer's troubles, by key, and what it knows of the log."""

    troubles: dict[str, str]
    losses: LogLosses


class Mended(Request[None], frozen=True):
    what: str


async def _keep_index(server: Channel, request: KeepIndex) -> None:
    if sys.platform != "win32":
        os.nice(10)
    with suppress(sqlite3.DatabaseError, msgspec.DecodeError):
        if stored := Index(request.data / INDEX).standings():
            await server.ask(Rated(stored))
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"))  # numpy reads these as it is imported.

    def tell(report: Request[None]) -> None:
        trio.from_thread.run_sync(server.tell, report)

    def stepped() -> None:
        hung.relative_deadline = _LONGEST_STEP_S

    def work() -> None:
        from arena.results.index.live_ratings import REST_FACTOR, Upkeep

        upkeep = Upkeep(
            request.data, lambda *rated: tell(Rated(*rated)), lambda it: tell(Mended(it)), request.losses
        )
        told = None
        while True:
            began = time.monotonic()
            for _ in upkeep.work():
                trio.from_thread.run_sync(stepped)
            trio.from_thread.run_sync(stepped)
            if told != (told := Found(upkeep.troubles(), upkeep.losses)):
                tell(told)
            # The log is polled less often if it has years of files, or if bots keep the cores busy.
            time.sleep(min(_SHORTEST_WAIT + REST_FACTOR * (time.monotonic() - began), _LONGEST_WAIT))

    with trio.fail_after(_LONGEST_STEP_S) as hung:
        await trio.to_thread.run_sync(work, abandon_on_cancel=True)


def _handlers(server: Channel) -> Handlers:
    async def keep_index(request: KeepIndex) -> None:
        await _keep_index(server, request)

    return Handlers(keep_index)


if __name__ == "__main__":
    answer_parent(_handlers)
