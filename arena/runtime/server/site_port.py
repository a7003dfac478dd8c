"""The server's share of the site's port: the WebSockets, and TLS.

The site reads every request. When one asks for a WebSocket, the site hands the socket itself to the server,
and keeps no copy. So no move waits for a page to be drawn, and no die passes through the site.

A TLS session cannot move between processes. Where the site is to speak HTTPS, the server therefore holds the
sessions, and relays their text to the site until the site hands one back.
"""

import os
import socket
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

import trio
from msgspec.structs import replace

from arena.core.gate import Viewer
from arena.core.protocol.addresses import LOOPBACK
from arena.runtime.channel import Channel, Request
from arena.runtime.server.tcp import Acceptor, bind, origin_of, room_for_connections
from arena.runtime.server.tls import Tls
from arena.runtime.server.websocket import WebSocket

ADDRESS_BYTES = 64
"""A relayed connection begins with the visitor's address, padded with spaces to this length."""
_MOST_RELAYS = 2000
_BUFFER = 1 << 17
_UNREAD_MS = 30_000
_GONE = (trio.BrokenResourceError, trio.ClosedResourceError, OSError)


class TakeWebSocket(Request[None], frozen=True):
    """From the site. The socket's descriptor has gone ahead, but on Windows it is `shared`."""

    key: str
    address: str
    viewer: Viewer = Viewer()
    """Whoever the browser is signed in to the site as."""
    shared: bytes = b""


def limit_buffers(listener: socket.socket) -> None:
    """Bound what a visitor that never reads can hold, and for how long. Accepted sockets inherit this."""
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER)
    if sys.platform == "linux":
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _UNREAD_MS)


class Handover:
    """The site's end. `passage` is its half of a pair of Unix sockets, and on Windows the server's pid."""

    def __init__(self, server: Channel, passage: int) -> None:
        self._server = server
        self._passage = passage
        self._in_order = trio.Lock()

    async def give(self, connection: trio.socket.SocketType, request: TakeWebSocket) -> None:
        """Hand over a connection whose request has been read and not answered, and close it here."""
        with suppress(OSError):
            async with self._in_order:
                if sys.platform == "win32":
                    self._server.tell(replace(request, shared=connection.share(self._passage)))
                else:
                    await trio.lowlevel.wait_writable(self._passage)
                    with socket.socket(fileno=os.dup(self._passage)) as passage:
                        socket.send_fds(passage, [b"."], [connection.fileno()])
                    self._server.tell(request)
        connection.close()


@dataclass
class _Relay:
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    wanted: TakeWebSocket | None = None


class SitePort:
    """The server's end. The connections that it takes run in `tasks`, and so outlast a site that fails."""

    def __init__(
        self, listener: socket.socket, acceptor: Acceptor, tasks: trio.Nursery, *, tls: bool
    ) -> None:
        """With `tls`, the port speaks HTTPS, by the acceptor's certificate."""
        self._acceptor = acceptor
        self._tasks = tasks
        self._relays: dict[object, _Relay] = {}
        """By the address from which each reaches the site."""
        self.relays = tls
        inner = bind(LOOPBACK, 0) if tls else listener
        if tls:
            tasks.start_soon(self._serve_tls, listener, inner.getsockname())
        self._ours, theirs = socket.socketpair()
        self._ours.setblocking(False)
        self._sockets = listener, inner, self._ours, theirs
        # What the site needs to start. On Windows a child cannot inherit a socket, so it binds the port anew.
        self.listener: int | tuple[str, int] = inner.fileno()
        self.passage, self.inherited = theirs.fileno(), [inner.fileno(), theirs.fileno()]
        if sys.platform == "win32":
            self.listener, self.passage, self.inherited = inner.getsockname()[:2], os.getpid(), []
            inner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for each in self._sockets:
            each.close()

    def forget_untaken(self) -> None:
        """Close what a site that has ended sent without its request."""
        with suppress(OSError):
            while self._ours.recv(1):
                pass

    def take(self, request: TakeWebSocket) -> None:
        if sys.platform == "win32":
            connection = socket.fromshare(request.shared)
        elif descriptors := socket.recv_fds(self._ours, 1, 1)[1]:
            connection = socket.socket(fileno=descriptors[0])
            connection.set_inheritable(False)
            connection.setblocking(False)
        else:
            return  # The server has no descriptor to spare, so the system has closed the connection.
        relay = None
        with suppress(OSError):
            relay = self._relays.get(connection.getpeername())
        if relay:
            relay.wanted = request
            relay.scope.cancel()
            connection.close()
        else:
            self._host(connection, request, None)

    async def _serve_tls(self, listener: socket.socket, site: tuple[str, int]) -> None:
        limit_buffers(listener)
        capacity = self._acceptor.capacity
        room = trio.Semaphore(max((room_for_connections(capacity + 2 * _MOST_RELAYS) - capacity) // 2, 32))
        while True:
            for connection, address in await self._acceptor.accept(listener):
                await room.acquire()
                self._tasks.start_soon(self._relay, connection, address, site, room)

    async def _relay(
        self, connection: socket.socket, address: str, site: tuple[str, int], room: trio.Semaphore
    ) -> None:
        assert self._acceptor.tls is not None
        tls, relay = Tls(self._acceptor.tls), _Relay()
        try:
            with suppress(*_GONE), trio.socket.socket() as inner:
                inner.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER)
                await inner.connect(site)
                self._relays[name := inner.getsockname()] = relay
                try:
                    with relay.scope:
                        visitor = trio.SocketStream(trio.socket.from_stdlib_socket(connection))
                        await _carry(visitor, address, tls, trio.SocketStream(inner))
                finally:
                    del self._relays[name]
        finally:
            room.release()
            if not relay.wanted:
                connection.close()
        if relay.wanted:
            self._host(connection, relay.wanted, tls)

    def _host(self, connection: socket.socket, request: TakeWebSocket, tls: Tls | None) -> None:
        websocket = WebSocket(request.key, tls)
        self._tasks.start_soon(
            self._acceptor.host, connection, origin_of(request.address), websocket, request.viewer
        )


async def _carry(visitor: trio.SocketStream, address: str, tls: Tls, site: trio.SocketStream) -> None:
    """Carry text both ways until either end closes, as the site does when a connection is idle."""
    writing = trio.Lock()

    async def send(text: bytes) -> None:
        async with writing:
            await visitor.send_all(tls.encode(text))

    async def inwards() -> None:
        with suppress(*_GONE):
            while not tls.ended and (data := await visitor.receive_some()):
                text = tls.decode(bytes(data))
                await send(b"")
                await site.send_all(text)
        tasks.cancel_scope.cancel()

    await site.send_all(address.encode()[:ADDRESS_BYTES].ljust(ADDRESS_BYTES))
    async with trio.open_nursery() as tasks:
        tasks.start_soon(inwards)
        with suppress(*_GONE):
            async for text in site:
                await send(bytes(text))
            async with writing:
                await visitor.send_all(tls.close())
        tasks.cancel_scope.cancel()
