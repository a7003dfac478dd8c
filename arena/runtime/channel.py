"""Typed requests and replies between two of the arena's own processes, over any stream.

    class Add(Request[int], frozen=True):
        numbers: list[int]

    def add(request: Add) -> int:
        return sum(request.numbers)

An end that was given `Handlers(add)` answers the other's `await channel.ask(Add([1, 2]))`. An end decodes
only the requests that it has handlers for. Each frame is its length in four bytes, and then MessagePack.
"""

import inspect
import logging
import math
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar, get_args, get_type_hints

import trio
from msgspec import Raw, Struct, msgpack

from arena.errors import ArenaError, Denied, UsageError
from arena.runtime.tasks import bare_errors

log = logging.getLogger(__name__)

R = TypeVar("R")
_Handler = TypeVar("_Handler", bound=Callable[..., object])
_GONE = (trio.BrokenResourceError, trio.ClosedResourceError)


class Stream(Protocol):
    """As much of a Trio stream as a channel needs."""

    async def send_all(self, data: bytes, /) -> None: ...

    async def receive_some(self, max_bytes: int, /) -> bytes | bytearray: ...


class Request(Struct, Generic[R], frozen=True):
    """The base of every request. `R` is the type of its reply."""


class Ping(Request[None], frozen=True):
    """Every end answers this, for as long as it is not frozen."""


class Closed(ArenaError):
    """The other end went away before it replied."""


class Packed(Struct, frozen=True):
    """A request in its encoded form, in which another request can carry it."""

    name: str
    fields: Raw


def pack(request: Request[Any]) -> Packed:
    return Packed(type(request).__name__, _encode(request))


def unpack_reply(request: Request[R], reply: Raw) -> R:
    (base,) = type(request).__orig_bases__  # type: ignore[attr-defined]
    value: R = _decode(reply, get_args(base)[0])
    return value


class Handlers:
    """Functions, plain or async, each of which answers the type of request that is its last parameter."""

    def __init__(self, *handlers: Callable[..., object]) -> None:
        self._by_name: dict[str, tuple[type, Callable[..., object]]] = {"Ping": (Ping, lambda *_: None)}
        for handler in handlers:
            self.add(handler)

    def add(self, handler: _Handler) -> _Handler:
        kind = get_type_hints(handler)[[*inspect.signature(handler).parameters][-1]]
        self._by_name[kind.__name__] = kind, handler
        return handler

    def __contains__(self, request: Packed) -> bool:
        return request.name in self._by_name

    def unpack(self, request: Packed) -> Request[Any]:
        """Decode a request that is among these."""
        unpacked: Request[Any] = _decode(request.fields, self._by_name[request.name][0])
        return unpacked

    async def answer(self, request: Packed, *context: object) -> Raw:
        """Return the encoded reply. The handler is given the `context` before the request."""
        if request not in self:
            raise ArenaError(f"the other process does not know {request.name}; restart it after an upgrade")
        reply = self._by_name[request.name][1](*context, self.unpack(request))
        return _encode(await reply if inspect.isawaitable(reply) else reply)


class _Asked(Struct, tag=True):
    number: int | None
    """None if no reply is wanted."""
    request: Packed


class _Answered(Struct, tag=True):
    number: int
    reply: Raw


class _Failed(Struct, tag=True):
    number: int
    message: str
    detail: str = ""
    is_usage: bool = False
    status: int | None = None
    """Of one that was Denied."""


_Frame = _Asked | _Answered | _Failed


class Channel:
    """One end of a channel. Both ends may ask many things at once, and handlers begin in order."""

    def __init__(self, stream: Stream) -> None:
        self.closed = trio.Event()
        self._stream = stream
        self._numbers = count()
        self._awaited: dict[int, trio.MemorySendChannel[_Answered | _Failed]] = {}
        # One task writes, so that a caller who is cancelled never leaves half a frame.
        self._outbox, self._unsent = trio.open_memory_channel[bytes](math.inf)

    async def ask(self, request: Request[R]) -> R:
        """Send a request and return its reply. Raises the ArenaError that the handler raised, or Closed."""
        number = next(self._numbers)
        self._send(_Asked(number, pack(request)))
        self._awaited[number], replies = trio.open_memory_channel(1)
        try:
            if self.closed.is_set() or not (frame := await anext(replies, None)):
                raise Closed("the other process has ended")
        finally:
            del self._awaited[number]
        if isinstance(frame, _Failed) and frame.status:
            raise Denied(frame.status, frame.message)
        if isinstance(frame, _Failed):
            raise (UsageError if frame.is_usage else ArenaError)(frame.message, frame.detail)
        return unpack_reply(request, frame.reply)

    def tell(self, request: Request[None]) -> None:
        """Send a request, and wait for nothing."""
        self._send(_Asked(None, pack(request)))

    async def run(self, handlers: Handlers) -> None:
        """Carry frames until the other end goes. That cancels the handlers that are still at work."""
        try:
            async with trio.open_nursery() as tasks:
                tasks.start_soon(self._write)
                with suppress(*_GONE):
                    await self._read(handlers, tasks)
                tasks.cancel_scope.cancel()
        finally:
            self.closed.set()
            for waiter in self._awaited.values():
                waiter.close()

    async def _read(self, handlers: Handlers, tasks: trio.Nursery) -> None:
        unread = bytearray()
        while chunk := await self._stream.receive_some(1 << 16):
            unread += chunk
            while len(unread) >= (end := 4 + int.from_bytes(unread[:4])):
                frame = _decode(unread[4:end], _Frame)
                del unread[:end]
                if isinstance(frame, _Asked):
                    await tasks.start(self._answer, handlers, frame)
                elif waiter := self._awaited.get(frame.number):
                    waiter.send_nowait(frame)

    async def _answer(self, handlers: Handlers, asked: _Asked, task_status: trio.TaskStatus[None]) -> None:
        task_status.started()
        number, name = asked.number or 0, asked.request.name
        try:
            frame: _Frame = _Answered(number, await handlers.answer(asked.request))
        except Exception as error:  # No request is worth the process.
            if not isinstance(error, ArenaError) or asked.number is None:
                log.exception("an error in answering %s", name)
                error = ArenaError(f"the arena failed at {name}; its output has the cause")
            status = error.status if isinstance(error, Denied) else None
            frame = _Failed(number, str(error), error.detail, isinstance(error, UsageError), status)
        if asked.number is not None:
            self._send(frame)

    def _send(self, frame: _Frame) -> None:
        if not self.closed.is_set():
            data = bytes(_encode(frame))
            self._outbox.send_nowait(len(data).to_bytes(4) + data)

    async def _write(self) -> None:
        with suppress(*_GONE):  # The reader is about to meet the end too.
            async for data in self._unsent:
                await self._stream.send_all(data)


class Bytes(Request[None], frozen=True):
    """A piece of a `Tunnel`."""

    data: bytes


class Tunnel:
    """A stream of bytes inside a channel. Each end has one, with its `deliver` among the handlers."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._delivered, self._unread = trio.open_memory_channel[bytes](0)

    async def deliver(self, piece: Bytes) -> None:
        await self._delivered.send(piece.data)

    async def send_all(self, data: bytes) -> None:
        try:
            await self._channel.ask(Bytes(data))
        except Closed as error:
            raise trio.BrokenResourceError from error

    async def receive_some(self, max_bytes: int) -> bytes:
        """Return the next piece, however long. The stream has no end, so cancel this with the channel."""
        return await self._unread.receive()


@asynccontextmanager
async def open_channel(stream: Stream, handlers: Handlers | None = None) -> AsyncIterator[Channel]:
    """Run a channel for the length of the block. The caller closes the stream."""
    with bare_errors():
        async with trio.open_nursery() as tasks:
            tasks.start_soon((channel := Channel(stream)).run, handlers or Handlers())
            yield channel
            tasks.cancel_scope.cancel()


def _encode(value: object) -> Raw:
    try:
        return Raw(msgpack.encode(value, enc_hook=os.fsencode))  # The hook is for paths.
    except UnicodeEncodeError as error:
        raise UsageError(f"{error.object!a} has bytes that are not text") from None


def _decode(data: Raw | bytearray, kind: Any) -> Any:
    return msgpack.decode(data, type=kind, dec_hook=lambda _, path: Path(os.fsdecode(path)))
