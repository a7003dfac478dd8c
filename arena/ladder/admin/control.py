"""Taking an action to the process that performs it.

A change goes to the folder's writer. If that is a server, it listens on loopback, and leaves the port and two
tokens in the database, which only the folder's owner can read. Unlike a Unix socket, that works on every
system and at any length of path. With no server, the caller becomes the writer. A report runs in the caller's
process, unless that is the server, which starts this module as a child for it.
"""

import hmac
import secrets
import socket
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import trio

from arena.core.protocol.addresses import LOOPBACK
from arena.errors import ArenaError
from arena.ladder.admin import accounts, forgetting, grading, marks, results, server, submissions
from arena.ladder.admin.actions import Outcome, Perform
from arena.ladder.admin.admin import Admin, changes, reports
from arena.ladder.store.folder import Taken
from arena.ladder.store.store import Store
from arena.results.log.files import MATCHES
from arena.results.log.read import Warn
from arena.results.state.database import COPY, FILE, NoRoom
from arena.results.state.reading import read
from arena.runtime.channel import Channel, Handlers, Request, open_channel, pack, unpack_reply
from arena.runtime.children import answer_parent, start_child

if TYPE_CHECKING:
    from arena.ladder.admin.running import Running

_R = TypeVar("_R")
_WITH_ACTIONS = accounts, forgetting, grading, marks, results, server, submissions
"""Importing one adds its actions."""
_PATIENCE_S = 5
_REPAIR_S = 1


class _Report(Request[Outcome], frozen=True):
    data: Path
    request: Perform


def perform(data: Path, action: Request[_R], warn: Warn, by: str = "host") -> _R:
    """Perform an action from outside the server, whether or not one is running. Raises ArenaError."""
    outcome = trio.run(_from_outside, data.absolute(), Perform(pack(action), by))
    for warning in outcome.warnings:
        warn(warning)
    return unpack_reply(action, outcome.reply)


async def perform_as_writer(store: Store, running: "Running | None", request: Perform) -> Outcome:
    if request.action in reports and running:
        async with start_child(sys.modules[__name__]) as (child, _):
            return await child.ask(_Report(store.data, request))
    if request.action in reports:
        return await _report(_Report(store.data, request))
    admin = Admin(store, request.by, partial(perform_as_writer, store, running), running)
    reply = await changes.answer(request.action, admin)
    await (running.ladder if running else store).confirm()
    return Outcome(reply, admin.warnings)


async def _report(report: _Report) -> Outcome:
    admin = Admin(read(report.data, in_memory=True), report.request.by, partial(_from_outside, report.data))
    try:
        return Outcome(await reports.answer(report.request.action, admin), admin.warnings)
    except OSError as error:
        raise ArenaError(f"cannot use {error.filename or report.data}: {error.strerror}") from None


async def _from_outside(data: Path, request: Perform) -> Outcome:
    if request.action in reports:
        return await _report(_Report(data, request))
    if (data / MATCHES).exists() and not any((data / name).exists() for name in (FILE, COPY)):
        await trio.sleep(_REPAIR_S)  # If a server has lost its whole folder, it is about to put it back.
    deadline = trio.current_time() + _PATIENCE_S
    while trio.current_time() < deadline:
        if stream := await _connect(data, deadline):
            async with stream, open_channel(stream) as channel:
                return await channel.ask(request)
        mended: list[str] = []
        with suppress(Taken), Store(data, mended.append) as store:
            try:
                await store.save()
            except (NoRoom, OSError) as error:  # What only reads can still be done.
                mended.append(f"cannot write {FILE}: {getattr(error, 'strerror', error)}")
            outcome = await perform_as_writer(store, None, request)
            return Outcome(outcome.reply, mended + outcome.warnings)
        await trio.sleep(0.1)
    raise server.Unresponsive(
        f"a server holds {data} but does not answer: it is starting, frozen, short of disk or an older arena"
    )


def new_address(listener: socket.socket) -> server.Address:
    return server.Address(listener.getsockname()[1], secrets.token_bytes(32), secrets.token_bytes(32))


async def serve_actions(
    listener: socket.socket, address: server.Address, answer: Callable[[Perform], Awaitable[Outcome]]
) -> None:
    """Any user of the machine can reach the port, so nothing is decoded until the token has come."""

    async def attend(stream: trio.SocketStream) -> None:
        with suppress(trio.BrokenResourceError):
            if await _hears(stream, address.token, trio.current_time() + _PATIENCE_S):
                await stream.send_all(address.proof)
                await Channel(stream).run(Handlers(answer))

    await trio.serve_listeners(attend, [trio.SocketListener(trio.socket.from_stdlib_socket(listener))])


async def _connect(data: Path, deadline: float) -> trio.SocketStream | None:
    """A server that was killed leaves its address, so whoever answers there must prove itself."""
    if not (address := read(data).fact(server.Address)).port:
        return None
    with suppress(OSError), trio.move_on_at(deadline):
        stream = await trio.open_tcp_stream(LOOPBACK, address.port)
        with suppress(trio.BrokenResourceError), trio.CancelScope(shield=True):
            await stream.send_all(address.token)
            if await _hears(stream, address.proof, deadline):
                return stream
        await trio.aclose_forcefully(stream)
    return None


async def _hears(stream: trio.SocketStream, token: bytes, deadline: float) -> bool:
    heard = b""
    with trio.move_on_at(deadline):
        while len(heard) < len(token) and (more := await stream.receive_some(len(token) - len(heard))):
            heard += more
    return hmac.compare_digest(heard, token)


if __name__ == "__main__":
    answer_parent(lambda _: Handlers(_report))
