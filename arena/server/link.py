"""The bytes of one connection: reading, writing without ever waiting, and closing politely."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Self

import trio

_READ_SIZE = 16384
_MOST_DRAINED = 16 << 20
_GONE = (trio.BrokenResourceError, trio.ClosedResourceError, OSError)

Tap = Callable[[str, bytes], None]
"""Sees every byte, after `<` if it came from the client and `>` if it went there."""


class Link:
    """`fds` are the stream's non-blocking descriptors for reading and writing, where plain system calls
    can use them: on POSIX, without TLS. They spare each move several passes through the scheduler.
    """

    def __init__(
        self, stream: trio.abc.Stream, fds: tuple[int, int] | None = None, tap: Tap | None = None
    ) -> None:
        self._stream = stream
        self._fds = fds
        self._tap = tap
        self._queued = bytearray()
        self._sending = False
        self._wake = trio.Event()
        self._closing = False
        self._broken = False

    @classmethod
    def over_socket(cls, stream: trio.SocketStream, tap: Tap | None = None) -> Self:
        fd = stream.socket.fileno()
        return cls(stream, (fd, fd) if os.name == "posix" else None, tap)

    @property
    def backlog(self) -> int:
        """Bytes that wait behind the write in progress."""
        return len(self._queued)

    async def receive(self) -> bytes:
        """Empty once the peer has finished, for whatever reason."""
        try:
            data = await (self._read(self._fds[0]) if self._fds else self._stream.receive_some(_READ_SIZE))
        except _GONE:
            return b""
        if self._tap:
            self._tap("<", bytes(data))
        return bytes(data)

    def send(self, data: bytes) -> None:
        if self._tap:
            self._tap(">", data)
        if self._broken:
            return
        if self._fds and not self._sending and not self._queued:
            try:  # noqa: SIM105 - `suppress` is slow, and this runs for every move
                data = data[os.write(self._fds[1], data) :]
            except OSError:
                pass  # The writer task meets the same error, and deals with it.
        if data:
            self._queued += data
            self._wake.set()

    def drop_backlog(self) -> None:
        """Forget the whole lines that have not been started on."""
        del self._queued[self._queued.find(b"\n") + 1 :]

    async def write(self) -> None:
        """The connection's one writer. Returns when the peer is gone, or after `close` with all sent."""
        try:
            while self._queued or not self._closing:
                await self._wake.wait()
                self._wake = trio.Event()
                while self._queued:
                    data, self._queued = self._queued, bytearray()
                    self._sending = True
                    await self._stream.send_all(data)
                    self._sending = False
            await self._send_eof()
        except _GONE:
            self._broken = True
            self._queued.clear()

    async def close(self) -> None:
        """Let the writer finish, and read what still comes: closing on unread input would reset the
        connection, and the peer could lose our last line.
        """
        self._closing = True
        self._wake.set()
        drained = 0
        with suppress(*_GONE):
            while drained < _MOST_DRAINED and (skipped := await self._skip()):
                drained += skipped

    async def _send_eof(self) -> None:
        if isinstance(self._stream, trio.abc.HalfCloseableStream):
            await self._stream.send_eof()

    async def _skip(self) -> int:
        """Throw some input away, and say how many bytes: none at its end."""
        return len(await self.receive())

    @staticmethod
    async def _read(fd: int) -> bytes:
        while True:
            await trio.lowlevel.wait_readable(fd)
            try:
                return os.read(fd, _READ_SIZE)
            except BlockingIOError:
                continue
