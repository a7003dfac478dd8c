"""Listening on TCP, with or without TLS, within the limits on connections."""

import errno
import ipaddress
import logging
import os
import socket
import ssl
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import trio

from arena.errors import ArenaError, UsageError
from arena.keepalive import keepalive_options
from arena.protocol.addresses import format_address
from arena.protocol.errors import Refusal
from arena.server.link import Link
from arena.server.server import Server, SignIn
from arena.server.tls import TlsLink

log = logging.getLogger(__name__)

_BACKLOG = 4096
_MOST_TURNED_AWAY = 64
"""Connections beyond the limits that are being told so at one time; further ones are just closed."""
_SPARE_DESCRIPTORS = 256
"""Kept for those, and for the log, the database and child processes."""
_KEEPALIVE = keepalive_options(120)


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
    return _origin(host) == "loopback"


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


class Door:
    """Lets connections in to a server. One door may serve several listeners, which then share its limits."""

    def __init__(self, server: Server, sign_in: SignIn) -> None:
        self._server = server
        self._sign_in = sign_in
        self._limits = server.lobby.limits
        self.capacity = room_for_connections(self._limits.connections)
        self._inside: Counter[str] = Counter()
        self._turned_away = 0

    async def serve(self, listener: socket.socket, tls: ssl.SSLContext | None = None) -> None:
        """Accept connections until cancelled. Takes the socket over, and closes it."""
        async with (
            trio.SocketListener(trio.socket.from_stdlib_socket(listener)) as door,
            trio.open_nursery() as guests,
        ):
            while True:
                try:
                    guests.start_soon(self._host, await door.accept(), tls)
                except OSError as error:
                    log.warning("cannot accept a connection: %s", error.strerror)
                    await trio.sleep(0.5)

    async def _host(self, plain: trio.SocketStream, tls: ssl.SSLContext | None) -> None:
        try:
            origin = _origin(plain.socket.getpeername()[0])
            for option in _KEEPALIVE:
                plain.setsockopt(*option)
            refusal = self._refusal(origin)
            if refusal and self._turned_away >= _MOST_TURNED_AWAY:
                return
            with self._counted(origin, refusal):
                link = await self._link(plain, tls, 2 if refusal else self._limits.sign_in_s)
                client = self._server.connect(origin)
                if refusal:
                    client.outbox.clear()
                    self._server.lobby.dismiss(client, refusal, self._server.clock.now())
                await self._server.serve(client, link, self._sign_in)
        except (OSError, trio.BrokenResourceError, trio.TooSlowError):
            pass  # The peer left, or failed its handshake, before there was anybody to tell.
        except Exception:
            log.exception("closed a connection after an error in the server")
        finally:
            plain.socket.close()

    async def _link(self, plain: trio.SocketStream, tls: ssl.SSLContext | None, patience: float) -> Link:
        if tls is None:
            return Link.over_socket(plain)
        link = TlsLink(plain, tls)
        with trio.fail_after(patience):
            await link.handshake()
        return link

    def _refusal(self, origin: str) -> Refusal | None:
        if self._inside.total() >= self.capacity:
            return Refusal("server-full", "the server has all the connections it can take; try again later")
        if origin != "loopback" and self._inside[origin] >= self._limits.connections_per_address:
            advice = (
                "your address has too many connections; close some, and use tables=N to play more at once"
            )
            return Refusal("too-many-connections", advice)
        return None

    @contextmanager
    def _counted(self, origin: str, refusal: Refusal | None) -> Iterator[None]:
        step = Counter() if refusal else Counter([origin])
        self._inside.update(step)
        self._turned_away += bool(refusal)
        try:
            yield
        finally:
            self._inside -= step
            self._turned_away -= bool(refusal)


def _origin(host: str) -> str:
    """The address as limits count it."""
    address = ipaddress.ip_address(host.partition("%")[0])
    if isinstance(address, ipaddress.IPv6Address):
        address = address.ipv4_mapped or address
    if address.is_loopback:
        return "loopback"
    return str(address if address.version == 4 else ipaddress.ip_network((address, 64), strict=False))
