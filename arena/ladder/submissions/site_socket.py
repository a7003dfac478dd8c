"""Where the site brings owners' requests to the server: one on each connection, in MessagePack.

It is an abstract Unix socket, which a sandbox cannot reach, and it answers only the server's own user. So the
site needs no token, and the visitor's address that it passes on can be believed.
"""

import logging
import os
import socket
import struct
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress

import msgspec
import trio

from arena.core.protocol.submissions import Answer, Denied, OwnerRequest, Reply

log = logging.getLogger(__name__)

_CREDENTIALS = struct.Struct("iII")


def listen() -> socket.socket:
    if sys.platform != "linux":
        raise NotImplementedError
    listener = socket.socket(socket.AF_UNIX)
    listener.bind("")  # The kernel picks a name.
    listener.listen(socket.SOMAXCONN)
    return listener


def name_of(listener: socket.socket) -> str:
    """Without the leading zero byte, which no argument can hold."""
    return os.fsdecode(listener.getsockname()[1:])


async def serve(listener: socket.socket, answer: Callable[[OwnerRequest], Awaitable[Answer]]) -> None:
    async def attend(stream: trio.SocketStream) -> None:
        try:
            with suppress(trio.BrokenResourceError, msgspec.DecodeError):  # The site has died.
                if _is_own_user(stream):
                    await stream.send_all(msgspec.msgpack.encode(await reply_to(stream)))
        except Exception:  # No request is worth the server.
            log.exception("an error in a request about a submitted bot")

    async def reply_to(stream: trio.SocketStream) -> Reply:
        text = bytearray()
        async for chunk in stream:
            text += chunk
        try:
            return await answer(msgspec.msgpack.decode(text, type=OwnerRequest))
        except Denied as denied:
            return denied.status, str(denied)

    await trio.serve_listeners(attend, [trio.SocketListener(trio.socket.from_stdlib_socket(listener))])


def _is_own_user(stream: trio.SocketStream) -> bool:
    if sys.platform != "linux":
        raise NotImplementedError
    _, user, _ = _CREDENTIALS.unpack(
        stream.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    )
    return bool(user == os.geteuid())
