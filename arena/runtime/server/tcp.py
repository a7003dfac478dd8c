"""Listening on TCP, with or without TLS, within the limits on connections."""

import errno
import ipaddress
import logging
import os
import socket
import ssl
import sys
from contextlib import suppress
from functools import partial

import trio

from arena.bots.client.keepalive import keepalive_options
from arena.core.gate import Viewer
from arena.core.lobby.client import Client, Identity
from arena.core.protocol.addresses import format_address
from arena.core.protocol.errors import Refusal
from arena.core.protocol.requests import Hello
from arena.errors import ArenaError, UsageError
from arena.runtime.server.link import Codec, Link
from arena.runtime.server.server import Server, SignIn
from arena.runtime.server.tls import Tls
from arena.runtime.server.websocket import WebSocket

log = logging.getLogger(__name__)

_BACKLOG = 4096
_ACCEPTS_AT_ONCE = 32
_MOST_OUTSIDE = 64
"""Connections beyond the limits at one time. For each further one, the oldest is just closed."""
_OUTSIDE_S = 5.0
"""How long such a connection has to send the `HELLO` that takes a stranger's place."""
_SPARE_DESCRIPTORS = 256
"""Kept for those, and for the log, the database and child processes."""
_KEEPALIVE = keepalive_options(120)
_PING_S = 20.0
"""A proxy closes a WebSocket that is silent for a minute or so."""
_PINGS_TO_DEAD = 6


def bind(host: str, port: int, flag: str = "--port") -> socket.socket:
    """A listening socket, or one clear line about why there is none. `flag` is how users choose the port."""
    try:
        # One socket, IPv4 if the name has both: with port 0, two would get different ports.
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        dual = host == "::" and socket.has_dualstack_ipv6()
        return socket.create_server(address, family=family, backlog=_BACKLOG, dualstack_ipv6=dual)
    except (socket.gaierror, UnicodeError):
        raise UsageError(f"cannot listen on {host!r}: there is no such address") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise ArenaError(
                f"port {port} is in use; stop what holds it, or choose another with {flag}"
            ) from None
        raise ArenaError(f"cannot listen on {host}:{port}: {os.strerror(error.errno or 0)}") from None


def address_text(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return format_address(host, port)


def is_loopback(host: str) -> bool:
    """For a numeric address."""
    return origin_of(host) == "loopback"


def room_for_connections(wanted: int) -> int:
    """Raise the limit on open files as far as is needed and allowed, and say how many connections fit."""
    if sys.platform == "win32":
        return wanted
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = wanted + _SPARE_DESCRIPTORS
    if soft != resource.RLIM_INFINITY and soft < needed:
        with suppress(ValueError, OSError):
            raised = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
            soft = raised
        return max(soft - _SPARE_DESCRIPTORS, soft // 4)
    return wanted


class Acceptor:
    """Lets connections in to a server. One acceptor may serve several listeners, which then share its limits.

    Accounts come before strangers: at a limit, one that signs in takes the place of one that has not.
    """

    def __init__(self, server: Server, sign_in: SignIn, tls: ssl.SSLContext | None = None) -> None:
        self._server = server
        self._sign_in = sign_in
        self.tls = tls
        """For the connections that a secure listener accepts from now on."""
        self._inside: dict[Client, trio.CancelScope] = {}
        self._outside: dict[Client, trio.CancelScope] = {}
        self._by_address: dict[str, dict[Client, None]] = {}
        self._strangers: dict[Client, None] = {}
        """Those inside who have not signed in, or only as guests; the oldest first."""
        self.make_room()

    def make_room(self) -> None:
        """For as many connections as the lobby's limits allow."""
        wanted = self._server.lobby.limits.connections
        self.capacity = room_for_connections(wanted)
        if self.capacity < wanted:
            log.warning("the limit on open files leaves room for only %d connections", self.capacity)

    async def serve(self, listener: socket.socket, secure: bool = False) -> None:
        """Accept connections until cancelled. Takes the socket over, and closes it."""
        with listener:
            async with trio.open_nursery() as nursery:
                while True:
                    for connection, address in await self.accept(listener):
                        codec = Tls(self.tls) if secure and self.tls else None
                        nursery.start_soon(self.host, connection, origin_of(address), codec)

    async def accept(self, listener: socket.socket) -> list[tuple[socket.socket, str]]:
        """Wait for connections, and return some with their addresses. A failure is listed as a trouble."""
        accepted: list[tuple[socket.socket, str]] = []
        troubles = self._server.lobby.troubles
        listener.setblocking(False)
        await trio.lowlevel.wait_readable(listener)
        try:
            while len(accepted) < _ACCEPTS_AT_ONCE:
                connection, address = listener.accept()
                accepted.append((connection, address[0]))
        except (BlockingIOError, ConnectionError):
            pass
        except OSError as error:
            troubles.report("accept", f"the server cannot accept connections: {error.strerror}")
            await trio.sleep(0 if accepted else 0.5)
            return accepted
        troubles.clear("accept")
        return accepted

    async def host(
        self, connection: socket.socket, origin: str, codec: Codec | None, viewer: Viewer | None = None
    ) -> None:
        """Hold one connection's dialogue, if the limits let it in, and close it."""
        for option in _KEEPALIVE:
            with suppress(OSError):  # Not every system takes every option that it names.
                connection.setsockopt(*option)
        client = self._server.connect(origin)
        client.viewer = viewer
        try:
            with connection, trio.CancelScope() as scope:
                link = Link.accepted(connection, codec)
                async with trio.open_nursery() as nursery:
                    if isinstance(codec, WebSocket):
                        nursery.start_soon(self._keep_pinging, client, link, codec)
                    if not (refusal := self._refusal(origin)):
                        self._let_in(client, scope)
                    else:
                        self._keep_out(client, scope)
                        if self._in_the_way(origin):
                            nursery.start_soon(self._turn_away_later, client, refusal)
                        else:
                            client.take()  # It gets no greeting.
                            self._server.dismiss(client, refusal)
                    await self._server.serve(client, link, partial(self._admit, client, scope))
                    nursery.cancel_scope.cancel()
        except Exception:
            log.exception("closed a connection after an error in the server")
        finally:
            self._server.lobby.disconnect(client, self._server.clock.now())
            self._forget(client)

    async def _admit(self, client: Client, scope: trio.CancelScope, hello: Hello, origin: str) -> Identity:
        identity = await self._sign_in(hello, origin)
        if client not in self._inside and (refusal := self._refusal(origin)):
            if identity.guest or not (stranger := self._in_the_way(origin)):
                raise refusal
            self._keep_out(stranger, self._inside[stranger])
            self._server.dismiss(
                stranger, Refusal(refusal.code, "an account needs your place; try again later")
            )
        self._let_in(client, scope)
        if not identity.guest:
            del self._strangers[client]
        return identity

    async def _keep_pinging(self, client: Client, link: Link, websocket: WebSocket) -> None:
        """Behind a proxy, TCP cannot find a dead peer. One with a seat may only be thinking."""
        while websocket.unanswered < _PINGS_TO_DEAD or client.seats:
            await trio.sleep(_PING_S)
            if not client.closed:
                websocket.ping()
                link.send(b"")
        self._server.dismiss(client, Refusal("not-reading", "your WebSocket has not answered its pings"))

    async def _turn_away_later(self, client: Client, refusal: Refusal) -> None:
        await trio.sleep(_OUTSIDE_S)
        if client in self._outside and not client.hello:
            self._server.dismiss(client, refusal)

    def _refusal(self, origin: str) -> Refusal | None:
        if self._is_crowded(origin):
            advice = (
                "your address has too many connections; close some, and use tables=N to play more at once"
            )
            return Refusal("too-many-connections", advice)
        if len(self._inside) >= self.capacity:
            return Refusal("server-full", "the server has all the connections it can take; try again later")
        return None

    def _is_crowded(self, origin: str) -> bool:
        most = self._server.lobby.limits.connections_per_address
        return origin != "loopback" and len(self._by_address.get(origin, ())) >= most

    def _in_the_way(self, origin: str) -> Client | None:
        """A stranger whose leaving would make room for this address."""
        others = self._by_address[origin] if self._is_crowded(origin) else self._strangers
        return next((other for other in others if other in self._strangers), None)

    def _let_in(self, client: Client, scope: trio.CancelScope) -> None:
        self._outside.pop(client, None)
        self._inside[client] = scope
        self._strangers[client] = self._by_address.setdefault(client.address, {})[client] = None

    def _keep_out(self, client: Client, scope: trio.CancelScope) -> None:
        self._forget(client)
        self._outside[client] = scope
        if len(self._outside) > _MOST_OUTSIDE:
            self._outside.pop(next(iter(self._outside))).cancel()

    def _forget(self, client: Client) -> None:
        self._outside.pop(client, None)
        self._strangers.pop(client, None)
        if self._inside.pop(client, None):
            del self._by_address[client.address][client]
            if not self._by_address[client.address]:
                del self._by_address[client.address]


def origin_of(host: str) -> str:
    """The address as limits count it."""
    address = ipaddress.ip_address(host.partition("%")[0])
    if isinstance(address, ipaddress.IPv6Address):
        address = address.ipv4_mapped or address
    if address.is_loopback:
        return "loopback"
    return str(address if address.version == 4 else ipaddress.ip_network((address, 64), strict=False))
