"""The server's own child processes, which keep heavy work away from the referee: the indexer and the site."""

import logging
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import msgspec
import trio

from arena.core.lobby.client import Identity
from arena.core.lobby.troubles import Troubles
from arena.core.standing import Standing
from arena.ladder.indexer import IndexerReport
from arena.results.log.files import without_folder
from arena.runtime.children import until_claimed
from arena.runtime.running import groups
from arena.runtime.sandbox.installed import ARENA_PACKAGE
from arena.runtime.server.link import Link
from arena.runtime.server.server import Server, known_as
from arena.runtime.server.tcp import address_text
from arena.runtime.supervising import supervise

log = logging.getLogger(__name__)

_START_S = 15
"""The extra time for a child's first word. It grows with each failure, as the machine may only be slow."""
_SILENT_S, _HUNG_S = 4, 10
"""A child that says nothing for this long is announced, and then restarted."""
_STEADY_S = 30
_LONGEST_DELAY_S = 10
_Talk = Callable[[trio.abc.Stream], Awaitable[None]]


async def run_indexer(data: Path, publish: Callable[[list[Standing]], None], troubles: Troubles) -> None:
    """Keep the indexer running, and pass on what it reports."""

    async def listen(pipes: trio.abc.Stream) -> None:
        pending = bytearray()
        async for chunk in pipes:
            child.heard = True
            pending += chunk
            if b"\n" in chunk:
                *lines, pending = pending.split(b"\n")
                for line in lines:
                    report = msgspec.json.decode(line, type=IndexerReport)
                    if report.standings is not None:
                        publish(report.standings)
                    if report.troubles is not None:
                        texts = {key: without_folder(text, data) for key, text in report.troubles.items()}
                        troubles.report_all("index", texts)
                    if report.mended:
                        troubles.mention(without_folder(report.mended, data))

    child = _Child("the indexer", "the ratings and the index stand still", troubles)
    await child.keep_running(["arena.ladder.indexer", str(data)], listen)


async def run_site(server: Server, data: Path, listener: socket.socket, options: Sequence[str]) -> None:
    """Keep the site running. It is an anonymous client, so it knows no more than any watcher."""
    listen, keep = f"fd://{listener.fileno()}", [listener.fileno()]
    if sys.platform == "win32":  # A child cannot inherit a socket there, so it binds the same port anew.
        listen, keep = address_text(listener), []
        listener.close()

    def note(direction: str, data: bytes) -> None:
        child.heard |= direction == "<"

    async def attend(pipes: trio.abc.Stream) -> None:
        await server.serve(
            server.connect(trusted=True), Link(pipes, tap=note), known_as(Identity("house-site"))
        )
        if server.lobby.closing:
            await trio.sleep_forever()

    child = _Child("the site", "no page is served", server.lobby.troubles)
    argv = ["arena.site", str(data), "--listen", listen, *options]
    await child.keep_running(argv, attend, keep)


class _Child:
    """Restarts a process that ends or falls silent. It is a trouble until it has run well for a while."""

    def __init__(self, name: str, meanwhile: str, troubles: Troubles) -> None:
        self.heard = False
        self._name = name
        self._meanwhile = meanwhile
        self._troubles = troubles
        self._failures = 0
        """Since it last ran for `_STEADY_S`."""

    async def keep_running(self, argv: Sequence[str], talk: _Talk, keep: Sequence[int] = ()) -> None:
        """`talk` returns when the child has gone. It must set `heard` every second."""

        async def run() -> None:
            try:
                async with _process(argv, keep) as process, trio.open_nursery() as tasks:
                    assert process.stdio is not None
                    tasks.start_soon(self._watch, process)
                    await self._talk(process.stdio, talk)
                    tasks.cancel_scope.cancel()
                what = f"ended with status {process.returncode}"
            except OSError as error:  # The system is short of memory, processes or files; play can go on.
                what = f"cannot start ({error.strerror})"
            self._failures += 1
            self._report(f"{what} and is being restarted")

        await supervise(run, longest_delay=_LONGEST_DELAY_S)

    async def _talk(self, pipes: trio.abc.Stream, talk: _Talk) -> None:
        try:
            if (printed := await until_claimed(pipes)) is None:
                return
            if stray := printed.strip():
                log.warning("%s printed %r as it started", self._name, stray[:200].decode(errors="replace"))
            await talk(pipes)
        except Exception:  # No child is worth the server.
            log.exception("an error in hearing %s", self._name)

    async def _watch(self, process: trio.Process) -> None:
        """It counts its own turns rather than the time, so a server that was frozen blames no child."""
        silent, well = -_START_S * min(1 + self._failures, 8), 0
        while silent < _HUNG_S:
            self.heard = False
            await trio.sleep(1)
            if not self.heard:
                silent += 1
                if silent >= _SILENT_S:
                    self._report("does not answer")
                continue
            silent, well = 0, well + 1
            if well >= min(2**self._failures, _STEADY_S):  # A loop of crashes never seems well.
                self._troubles.clear(self._name)
            if well >= _STEADY_S:
                self._failures = 0
        groups.kill(process)

    def _report(self, what: str) -> None:
        self._troubles.report(self._name, f"{self._name} {what}; meanwhile {self._meanwhile}")


@asynccontextmanager
async def _process(argv: Sequence[str], keep: Sequence[int]) -> AsyncIterator[trio.Process]:
    """A module and its arguments. It shares our stderr, and ends by itself when its pipes close."""
    options: dict[str, Any] = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "cwd": ARENA_PACKAGE.parent,
    }
    if sys.platform != "win32":
        options |= {"start_new_session": True, "pass_fds": keep}
    process = await trio.lowlevel.open_process([sys.executable, "-P", "-m", *argv], **options)
    assert process.stdio is not None
    try:
        yield process
    finally:
        with trio.CancelScope(shield=True):
            await process.stdio.aclose()
            await groups.end(process)
