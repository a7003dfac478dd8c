"""The bytes of one connection: reading, writing without ever waiting, and closing politely."""

import os
import select
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, Self, TypeVar

import trio

from arena.runtime.channel import Stream
from arena.runtime.server.clock import ask_for_timestamps, read_with_age
from arena.runtime.server.tls import Tls
from arena.runtime.server.websocket import WebSocket

_T = TypeVar("_T")

_LINGER_S = 0.001
"""How long to wait for more outside Trio, whose own waiting costs more than a move does."""
_LONG_BATCH_S = 0.0002
"""After reads that took this long, more has often come, and its answers can share the same writes."""
_TURN_S = 0.005
"""How long to go on before other tasks get a turn, however much input there is."""
_READ_SIZE = 16384
_MOST_DRAINED = 16 << 20
_GONE = (trio.BrokenResourceError, trio.ClosedResourceError, OSError)

Codec = Tls | WebSocket
"""What lies between the lines and the bytes on a socket."""
Tap = Callable[[str, bytes], None]
"""Sees every byte, after `<` if it came from the client and `>` if it went there."""


class Poller(Generic[_T]):
    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self._owners: dict[int, _T] = {}
        if sys.platform == "linux":
            self._epoll = select.epoll()
        self.looked = now()
        """Whatever is unread arrived after this."""

    def add(self, fd: int, owner: _T) -> bool:
        """False if the caller must wait on it by other means."""
        if sys.platform == "linux":
            self._epoll.register(fd, select.EPOLLIN)
            self._owners[fd] = owner
        return fd in self._owners

    def remove(self, fd: int) -> None:
        if self._owners.pop(fd, None) and sys.platform == "linux":
            self._epoll.unregister(fd)

    def look(self, now: float) -> None:
        """Keep `looked` fresh while no input comes."""
        if sys.platform == "linux" and not self._epoll.poll(0, 1):
            self.looked = now

    async def run(self, read: Callable[[_T], float], send: Callable[[float], float]) -> None:
        """Call `read` with the owner of each descriptor that has input, and after a batch of those, `send`
        with the time at which it began. Both return the time.
        """
        if sys.platform == "linux":
            poll, owners = self._epoll.poll, self._owners
            while True:
                await trio.lowlevel.wait_readable(self._epoll.fileno())
                began = now = self._now()
                pause, wait = now + _TURN_S, _LINGER_S
                while (events := poll(wait, len(owners) + 1)) or not wait:
                    looked = now
                    for fd, _ in events:
                        if (owner := owners.get(fd)) and read(owner) > pause:
                            send(began)
                            await trio.lowlevel.checkpoint()
                            began = self._now()
                            pause = began + _TURN_S
                    self.looked = looked
                    if events and (now := self._now()) - began > _LONG_BATCH_S:
                        wait = 0
                    else:
                        began = now = send(began)
                        wait = _LINGER_S


class Link:
    """`fds` are the stream's non-blocking descriptors for reading and writing, where plain system calls
    can use them: on POSIX. They spare each move several passes through Trio's scheduler.
    """

    def __init__(self, stream: Stream, fds: tuple[int, int] | None = None, tap: Tap | None = None) -> None:
        self.fds = fds
        self.ended = False
        """No more input will come, for whatever reason."""
        self.blocked = False
        """Some output waits for the peer to read."""
        self.send: Callable[[bytes], None] = self.write_now
        """Takes whole lines. Whatever replaces it passes them on to `write_now`."""
        self._stream = stream
        self._tap = tap
        self._socket: socket.socket | None = None
        self._codec: Codec | None = None
        self._begun = b""
        """What the system would not take of a write, as it goes on the wire."""
        self._queued = bytearray()
        self._wake = trio.Event()
        self._closing = False

    @classmethod
    def over_socket(cls, stream: trio.SocketStream, tap: Tap | None = None) -> Self:
        fd = stream.socket.fileno()
        return cls(stream, (fd, fd) if os.name == "posix" else None, tap)

    @classmethod
    def accepted(cls, connection: socket.socket, codec: Codec | None) -> Self:
        link = cls.over_socket(trio.SocketStream(trio.socket.from_stdlib_socket(connection)))
        link._socket, link._codec = connection, codec
        ask_for_timestamps(connection)
        return link

    @property
    def backlog(self) -> int:
        """Bytes that wait behind the write in progress."""
        return len(self._queued)

    def read(self, dated: bool) -> tuple[bytes, float | None]:
        """What has come, without waiting; and if `dated`, the age of its last byte where that is known."""
        assert self.fds is not None
        try:
            if dated and self._socket:
                data, age = read_with_age(self._socket, _READ_SIZE)
            else:
                data, age = os.read(self.fds[0], _READ_SIZE), None
        except BlockingIOError:
            return b"", None
        except OSError:
            data, age = b"", None
        return self._decode(data), age

    async def receive(self) -> bytes:
        """As `read`, but it waits, and needs no descriptors."""
        try:
            data = bytes(await self._stream.receive_some(_READ_SIZE))
        except _GONE:
            data = b""
        return self._decode(data)

    def write_now(self, data: bytes) -> None:
        if self._tap:
            self._tap(">", data)
        if self.blocked:
            self._queued += data
            return
        if self._codec:
            data = self._codec.encode(data)
        if self.fds:
            try:  # noqa: SIM105 - `suppress` is slow, and this runs for every move
                data = data[os.write(self.fds[1], data) :]
            except OSError:
                pass  # The writer task meets the same error, and deals with it.
        if data:
            self._begun, self.blocked = data, True
            self._wake.set()

    def drop_backlog(self) -> None:
        self._queued.clear()

    async def write(self) -> None:
        """The connection's one writer. Returns when the peer is gone, or after `close` with all sent."""
        with suppress(*_GONE):
            while self.blocked or not self._closing:
                await self._wake.wait()
                self._wake = trio.Event()
                while self._begun:
                    await self._stream.send_all(self._begun)
                    data, self._queued = bytes(self._queued), bytearray()
                    self._begun = self._codec.encode(data) if self._codec else data
                self.blocked = False
            if self._codec:
                await self._stream.send_all(self._codec.close())
            if isinstance(self._stream, trio.abc.HalfCloseableStream):
                await self._stream.send_eof()

    async def close(self) -> None:
        """Let the writer finish, and read what still comes: closing on unread input would reset the
        connection, and the peer could lose our last line.
        """
        while self._codec and self._codec.shaking_hands and not self.ended:
            await self.receive()
        self._closing = True
        self._wake.set()
        drained = 0
        with suppress(*_GONE):
            while drained < _MOST_DRAINED and (data := await self._stream.receive_some(_READ_SIZE)):
                drained += len(data)
                if self._tap:
                    self._tap("<", bytes(data))

    def _decode(self, data: bytes) -> bytes:
        if not data:
            self.ended = True
        elif self._codec:
            data = self._codec.decode(data)
            self.ended = self._codec.ended
            self.send(b"")
        if self._tap:
            self._tap("<", data)
        return data
