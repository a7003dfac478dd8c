"""The server's own child processes, which keep heavy work away from the referee: the keeper and the site."""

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

from arena.lobby.client import Identity
from arena.processes import groups
from arena.processes.sandbox import ARENA_PACKAGE
from arena.processes.supervising import supervise
from arena.ratings.standing import Standing
from arena.server.link import Link
from arena.server.server import Server, known_as
from arena.server.tcp import address_text

log = logging.getLogger(__name__)


async def run_keeper(data: Path, publish: Callable[[list[Standing]], None]) -> None:
    """Keep the keeper running, and pass on each set of standings that it prints."""

    async def run() -> None:
        async with _child("arena.ladder.keeper", [str(data)]) as pipes:
            pending = bytearray()
            async for chunk in pipes:
                pending += chunk
                if b"\n" in chunk:
                    *_, latest, pending = pending.split(b"\n")
                    publish(msgspec.json.decode(latest, type=list[Standing]))

    await _keep_running("the keeper", run)


async def run_site(server: Server, data: Path, listener: socket.socket, options: Sequence[str]) -> None:
    """Keep the site running. It is an anonymous client, so it knows no more than any watcher."""
    listen, keep = f"fd://{listener.fileno()}", [listener.fileno()]
    if sys.platform == "win32":  # A child cannot inherit a socket there, so it binds the same port anew.
        listen, keep = address_text(listener), []
        listener.close()

    async def run() -> None:
        async with _child("arena.web", [str(data), "--listen", listen, *options], keep) as pipes:
            await server.serve(server.connect(trusted=True), Link(pipes), known_as(Identity("house-site")))
        if server.lobby.closing:
            await trio.sleep_forever()

    await _keep_running("the site", run)


async def _keep_running(name: str, run: Callable[[], Awaitable[None]]) -> None:
    async def attempt() -> None:
        try:
            await run()
        except OSError as error:  # The system is short of memory, processes or files; play can go on.
            log.error("cannot start %s, and will try again: %s", name, error.strerror)

    await supervise(attempt)


@asynccontextmanager
async def _child(
    module: str, args: Sequence[str], keep: Sequence[int] = ()
) -> AsyncIterator[trio.abc.Stream]:
    """Its stdin and stdout. It shares our stderr, and ends by itself when its stdin closes."""
    options: dict[str, Any] = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "cwd": ARENA_PACKAGE.parent,
    }
    if sys.platform != "win32":
        options |= {"start_new_session": True, "pass_fds": keep}
    process = await trio.lowlevel.open_process([sys.executable, "-P", "-m", module, *args], **options)
    assert process.stdio is not None
    try:
        yield process.stdio
    finally:
        with trio.CancelScope(shield=True):
            await groups.end(process)
            await process.stdio.aclose()
    if process.returncode:
        log.warning("%s ended with status %s; it will be restarted", module, process.returncode)
