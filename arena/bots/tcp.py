"""A client's side of the dialogue over TCP: signing in, queueing, and coming back after a break."""

import random
import socket
from collections.abc import Iterator
from contextlib import suppress
from time import monotonic, sleep

from arena.bots.endings import complaint, goodbye, match_over
from arena.bots.request import Request
from arena.errors import ArenaError, UsageError
from arena.keepalive import keepalive_options
from arena.protocol.framing import LineReader
from arena.protocol.lines import Line, parse_line
from arena.stderr import warn

MAX_SERVER_LINE = 1 << 16
READ_SIZE = 1 << 16

FIRST_DELAY = 0.25
LONGEST_DELAY = 5.0
SIGN_IN_TIMEOUT = 30.0
NAME_PATIENCE = 180.0
"""Seconds for which `name-taken` may just mean that the server has not yet missed our last socket."""

_KEEPALIVE = keepalive_options(60)
_PASSING = ("shutdown", "server-full", "too-many-connections", "internal-error")
"""Reasons for a `BYE` that lie in the server's state, not in the client."""
_FOLLOWED = ("WELCOME", "PONG", "QUEUED", "MATCH", "END", "OUT", "ERROR", "DONE", "BYE")


class Connection:
    """One stay at a server, over as many sockets as it takes. It says `HELLO` and `PLAY` itself.

        for lines in connection.batches():
            connection.send(replies_to(lines))

    After a break, the lines start again from `ARENA` and `WELCOME`. Neither the `BYE` that led to
    the break nor the `ERROR` that refuses a `PLAY` is passed on.
    """

    def __init__(self, host: str, port: int, request: Request, *, tls: bool = False) -> None:
        if not 0 < port < 65536:
            raise UsageError(f"the port must be from 1 to 65535, not {port}")
        self._host, self._port, self._request, self._tls = host, port, request, tls
        self._socket: socket.socket | None = None
        self._signed_in = self._asked = self._queued = False
        self._finished = self._resumed = 0
        self._lost_at: float | None = None
        """When the last socket that had signed in was lost."""

    def batches(self) -> Iterator[list[str]]:
        """Yield the server's lines, read by read, up to `DONE`. Raises ArenaError if that cannot come."""
        delay = FIRST_DELAY
        while True:
            self._signed_in = self._asked = self._queued = False
            self._resumed = 0
            try:
                with self.open_socket() as self._socket:
                    yield from self._listen(self._socket)
                return
            except OSError as error:
                cause = f"{self._host}:{self._port}: {error.strerror or error}"
            if self._finished == self._request.matches:
                return
            if self._signed_in:
                self._lost_at, delay = monotonic(), FIRST_DELAY
            elif self._lost_at is None:
                raise ArenaError(f"cannot sign in at {cause}")
            self.wait_to_retry(cause, delay)
            delay = min(delay * 2, LONGEST_DELAY)

    def wait_to_retry(self, cause: str, delay: float) -> None:
        warn(f"{cause}; trying again within {delay:g} s")
        sleep(delay * random.uniform(0.5, 1))  # Or every bot would return at once.

    def send(self, text: str) -> None:
        """Write whole lines. They are dropped if the connection is lost, which `batches` then notices."""
        if self._socket:
            with suppress(OSError):
                self._socket.sendall(text.encode())

    def open_socket(self) -> socket.socket:
        """A new connection to the server. A subclass may wrap it."""
        try:
            sock = socket.create_connection((self._host, self._port), SIGN_IN_TIMEOUT)
        except UnicodeError:
            raise UsageError(f"{self._host!r} is not a host name") from None
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for option in _KEEPALIVE:
            sock.setsockopt(*option)
        if not self._tls:
            return sock
        import ssl  # Slow to import, and rarely wanted.

        return ssl.create_default_context().wrap_socket(sock, server_hostname=self._host)

    def _listen(self, sock: socket.socket) -> Iterator[list[str]]:
        """Returns after `DONE`. Raises OSError for a break that is worth another try."""
        self.send(self._request.hello())
        reader = LineReader(MAX_SERVER_LINE)
        while data := sock.recv(READ_SIZE):
            lines = reader.feed(data)
            for index, text in enumerate(lines):
                if not text.startswith(_FOLLOWED):
                    continue
                line = parse_line(text)
                try:
                    self._follow(sock, line)
                except (ArenaError, OSError):
                    yield lines[:index]
                    raise
                if line.verb == "DONE":
                    yield lines[: index + 1]
                    return
            yield lines
            if reader.failure:
                raise ArenaError(f"{self._host}:{self._port} does not speak the arena's protocol")
        raise ConnectionError("the server closed the connection")

    def _follow(self, sock: socket.socket, line: Line) -> None:
        match line.verb:
            case "WELCOME":
                self._signed_in = True
                sock.settimeout(None)
                if self._lost_at is None or self._request.matches is None:
                    self._ask()
                else:
                    self.send("PING\n")  # Its answer comes after every match that is resumed.
            case "PONG" if not self._asked:
                self._ask()
            case "MATCH" if line.keys.get("resumed") == "yes":
                self._resumed += 1
            case "QUEUED" | "MATCH":
                self._queued = True
            case _ if match_over(line):
                self._finished += 1
                self._resumed -= 1
            case "ERROR" if not self._queued and self._resumed <= 0 and "id" not in line.keys:
                raise ArenaError(complaint(line))
            case "BYE" if self._may_return(line.keys.get("code")):
                raise ConnectionError(line.comment or line.keys["code"])
            case "BYE":
                raise goodbye(line)

    def _ask(self) -> None:
        self._asked = True
        self.send(self._request.play(already=self._finished + self._resumed))

    def _may_return(self, code: str | None) -> bool:
        if code == "name-taken" and self._lost_at is not None:
            return monotonic() - self._lost_at < NAME_PATIENCE
        return code in _PASSING
