"""The client library's connection to a server, for use from Trio, and the server's listings."""

import socket
import ssl
import time
from collections.abc import AsyncGenerator
from contextlib import suppress
from functools import partial

import trio

from arena.bots.endings import goodbye
from arena.bots.request import SECRET_VARIABLE, Request
from arena.bots.tcp import MAX_SERVER_LINE, READ_SIZE, Connection
from arena.errors import ArenaError
from arena.protocol.framing import LineReader
from arena.protocol.lines import Line, parse_line
from arena.stderr import warn
from arena.text import printable
from arena.workbench.address import Address

_LISTING_SECONDS = 10
_MOST_LISTED = 100_000


class Remote(Connection):
    """A thread waits for the server's lines, so that `send` can be called meanwhile."""

    def __init__(self, address: Address, request: Request) -> None:
        super().__init__(address.host, address.port, request)
        self._address = address
        self._exposes_secret = bool(request.secret) and not address.is_private

    async def lines(self) -> AsyncGenerator[list[str], None]:
        """`batches`, with nothing left in them that a terminal would obey."""
        if self._exposes_secret:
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

    def wait_to_retry(self, cause: str, delay: float) -> None:
        trio.from_thread.check_cancelled()  # The thread outlives a `lines` that was cancelled.
        super().wait_to_retry(cause, delay)

    def open_socket(self) -> socket.socket:
        plain, tls = super().open_socket(), self._address.tls
        return tls.wrap_socket(plain, server_hostname=self._address.host) if tls else plain

    def _look_up(self, command: str) -> tuple[str, list[Line]]:
        reader, greeting, listing = LineReader(MAX_SERVER_LINE), "", list[Line]()
        with self.open_socket() as sock, suppress(ConnectionResetError, TimeoutError):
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
