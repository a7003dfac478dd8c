"""A site's WebSocket, made to look like the stream of lines that a TCP connection is."""

from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager, suppress
from typing import Any

import trio
from websockets.exceptions import ConnectionClosed, InvalidMessage, InvalidStatus, WebSocketException
from websockets.sync import client as blocking
from websockets.trio import client as awaiting

from arena.bots.client.address import Address
from arena.bots.client.session import SIGN_IN_TIMEOUT

_PONG_S = 60
_STATUSES = {
    **dict.fromkeys((502, 503, 504), "the arena is not running behind that address"),
    **dict.fromkeys((400, 426), "the request was refused; a proxy on the way may not pass WebSockets on"),
    404: "there is no arena's WebSocket there; give the address of the site's home page",
}


class BlockingLines:
    """What the blocking driver uses of a socket."""

    def __init__(self, connection: blocking.ClientConnection) -> None:
        self._connection = connection
        self._timeout: float | None = None

    def settimeout(self, seconds: float | None) -> None:
        self._timeout = seconds

    def sendall(self, lines: bytes) -> None:
        with suppress(ConnectionClosed):  # The next read finds that too.
            self._connection.send(lines, text=True)

    def recv(self, size: int) -> bytes:
        try:
            return self._connection.recv(self._timeout, decode=False) + b"\n"
        except ConnectionClosed:
            return b""


class _Lines(trio.abc.Stream):
    def __init__(self, connection: awaiting.ClientConnection) -> None:
        self._connection = connection

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        with suppress(ConnectionClosed):
            await self._connection.send(data, text=True)

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        try:
            return await self._connection.recv(decode=False) + b"\n"
        except ConnectionClosed:
            return b""

    async def wait_send_all_might_not_block(self) -> None:
        await trio.lowlevel.checkpoint()

    async def aclose(self) -> None:
        await self._connection.aclose()


@contextmanager
def open_blocking(address: Address) -> Iterator[BlockingLines]:
    """Raises OSError if no connection can be made."""
    with ExitStack() as stack:
        with _explained(address):
            connection = stack.enter_context(blocking.connect(**_options(address)))
        yield BlockingLines(connection)


@asynccontextmanager
async def open_stream(address: Address) -> AsyncIterator[trio.abc.Stream]:
    """Raises as Trio does if no connection can be made."""
    async with AsyncExitStack() as stack:
        with _explained(address):
            connection = await stack.enter_async_context(awaiting.connect(**_options(address)))
        yield _Lines(connection)


def _options(address: Address) -> dict[str, Any]:
    assert address.site is not None
    return {
        "uri": f"ws{address.site.removeprefix('http')}/ws",
        "ssl": address.tls,
        "proxy": None if address.is_local else True,  # True is the one that HTTPS_PROXY names, if any.
        "compression": None,
        "open_timeout": SIGN_IN_TIMEOUT,
        "ping_timeout": _PONG_S,
        "close_timeout": 2,
        "max_queue": None,  # Pongs must be read while a bot thinks.
    }


@contextmanager
def _explained(address: Address) -> Iterator[None]:
    try:
        yield
    except InvalidStatus as error:
        status = error.response.status_code
        cause = _STATUSES.get(status, "it does not answer as an arena's site does")
        raise ConnectionError(f"{cause} (HTTP {status})") from None
    except InvalidMessage:
        hint = "" if address.tls else "; if it speaks HTTPS, write https://"
        raise ConnectionError(f"it does not answer as an arena's site does{hint}") from None
    except (WebSocketException, ImportError) as error:  # A SOCKS proxy needs a further package.
        raise ConnectionError(str(error)) from None
