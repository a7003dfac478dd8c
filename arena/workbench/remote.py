"""A server somewhere else: its address, and the client library's connection to it, for use from Trio."""

import ipaddress
import re
import select
import socket
import ssl
import threading
import time
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import trio

from arena.bots.request import SECRET_VARIABLE, Request
from arena.bots.stderr import warn
from arena.bots.tcp import DEFAULT_PORT, MAX_SERVER_LINE, READ_SIZE, Connection, goodbye
from arena.errors import ArenaError, UsageError
from arena.protocol.framing import LineReader
from arena.protocol.lines import Line, parse_line
from arena.text import printable

_TLS_PORT = 7656
_LISTING_SECONDS = 10
_MOST_LISTED = 100_000
_ADDRESS = re.compile(r"(?:\[(?P<six>[^\]\s]+)\]|(?P<host>[^\s:/\[\]]+))(?::(?P<port>[0-9]{1,5}))?")


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    tls: ssl.SSLContext | None = None

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_private(self) -> bool:
        """Whether nobody on the way can read what is sent."""
        with suppress(ValueError):
            return bool(self.tls) or ipaddress.ip_address(self.host).is_loopback
        return self.host == "localhost"


def parse_address(text: str, *, tls: bool = False, ca: Path | None = None) -> Address:
    """`ca` implies TLS, and is then the only authority that is trusted."""
    found = _ADDRESS.fullmatch(text)
    if not found:
        raise UsageError(f"{text!r} is not an address: write HOST:PORT, such as localhost:{DEFAULT_PORT}")
    context = None
    if tls or ca:
        try:
            context = ssl.create_default_context(cafile=ca)
        except ssl.SSLError:
            raise UsageError(f"{ca} holds no certificate in PEM form") from None
        except OSError as error:
            raise UsageError(f"cannot read {ca}: {error.strerror}") from None
        context.sslsocket_class = _SharedTls
    port = found["port"] or (_TLS_PORT if context else DEFAULT_PORT)
    return Address(found["six"] or found["host"], int(port), context)


class Remote(Connection):
    """A thread waits for the server's lines, so that `send` can be called meanwhile."""

    def __init__(self, address: Address, request: Request) -> None:
        super().__init__(address.host, address.port, request)
        self._address = address

    async def lines(self) -> AsyncGenerator[list[str], None]:
        """`batches`, with nothing left in them that a terminal would obey."""
        if self._request.secret and not self._address.is_private:
            warn("without --tls, anybody on the way to the server can read your secret")
        read = partial(next, self.batches(), None)
        try:
            while (batch := await trio.to_thread.run_sync(read, abandon_on_cancel=True)) is not None:
                yield [printable(text.removesuffix("\r")) for text in batch]
        except ArenaError as error:
            if "secret" in str(error):  # The server's advice is for those who write their own HELLO.
                raise ArenaError(f"{error} (here, the secret goes in {SECRET_VARIABLE})") from None
            raise

    async def look_up(self, command: str) -> tuple[str, list[Line]]:
        """The greeting and a listing, over a connection of their own. Raises ArenaError."""
        try:
            return await trio.to_thread.run_sync(self._look_up, command, abandon_on_cancel=True)
        except ssl.SSLCertVerificationError as error:
            cause = (
                f"its certificate is not trusted ({error.verify_message}); if it is private, give --ca FILE"
            )
        except ssl.SSLError:
            cause = "it does not speak TLS on that port"
        except OSError as error:
            cause = error.strerror or str(error)
        raise ArenaError(f"cannot connect to {self._address}: {cause}")

    def _open(self) -> socket.socket:
        plain, tls = super()._open(), self._address.tls
        return tls.wrap_socket(plain, server_hostname=self._address.host) if tls else plain

    def _look_up(self, command: str) -> tuple[str, list[Line]]:
        reader, greeting, listing = LineReader(MAX_SERVER_LINE), "", list[Line]()
        with self._open() as sock, suppress(ConnectionResetError, TimeoutError):
            deadline = time.monotonic() + _LISTING_SECONDS
            sock.settimeout(_LISTING_SECONDS)
            sock.sendall(f"{command}\n".encode())
            while (
                time.monotonic() < deadline and len(listing) < _MOST_LISTED and (data := sock.recv(READ_SIZE))
            ):
                for text in reader.feed(data):
                    line = parse_line(text := printable(text.removesuffix("\r")))
                    greeting = greeting or text
                    if line.verb == "BYE":
                        raise goodbye(line)
                    if not greeting.startswith("ARENA "):
                        raise ConnectionError("it is not an arena's port for bots")
                    if line.verb == "ERROR":
                        raise ArenaError(f"the server refused: {line.comment}")
                    if line.verb == "OK":
                        return greeting, listing[1:]
                    listing.append(line)
        hint = "" if greeting or self._address.tls else "; if that is its port for TLS, add --tls"
        raise ConnectionError(f"it did not answer as an arena does{hint}")


class _SharedTls(ssl.SSLSocket):
    """OpenSSL cannot read and write one connection at the same time, so a reader waits outside the lock."""

    _turn = threading.Lock()

    def recv(self, buflen: int = READ_SIZE, flags: int = 0) -> bytes:
        patience = self.gettimeout()
        while True:
            with self._turn:
                self.setblocking(False)
                try:
                    with suppress(ssl.SSLWantReadError):
                        return super().recv(buflen, flags)
                finally:
                    self.settimeout(patience)
            if not select.select([self], [], [], patience)[0]:
                raise TimeoutError("timed out")

    def sendall(self, data: Any, flags: int = 0) -> None:
        with self._turn:
            super().sendall(data, flags)
