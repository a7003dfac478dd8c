"""A link through TLS that ends as a plain one does: one direction at a time."""

import ssl

import trio

from arena.server.link import Link


class TlsLink(Link):
    def __init__(self, plain: trio.SocketStream, context: ssl.SSLContext) -> None:
        self._plain = plain
        self._tls = trio.SSLStream(_Carrier(plain), context, server_side=True)
        super().__init__(self._tls)

    async def handshake(self) -> None:
        await self._tls.do_handshake()

    async def _send_eof(self) -> None:
        await self._tls.aclose()  # Without its close_notify, clients report an error after our last line.

    async def _skip(self) -> int:
        return len(await self._plain.receive_some())


class _Carrier(trio.abc.Stream):
    """The socket as TLS sees it. Whoever accepted the socket closes it."""

    def __init__(self, plain: trio.SocketStream) -> None:
        self._plain = plain

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        await self._plain.send_all(data)

    async def wait_send_all_might_not_block(self) -> None:
        await self._plain.wait_send_all_might_not_block()

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        """Raises at the end of input. OpenSSL must not see that end: it would refuse to send any more, and
        `ncat --ssl` ends its half of the socket and then waits for our answers.
        """
        if data := await self._plain.receive_some(max_bytes):
            return data
        raise trio.BrokenResourceError("the peer has finished sending")

    async def aclose(self) -> None:
        await self._plain.send_eof()
