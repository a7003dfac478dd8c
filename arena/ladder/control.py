"""How `arena admin` reaches a running server.

The server listens on loopback, and leaves the port and a token in a file that only the folder's owner can
read. Unlike a Unix socket, that works on every system and at any length of path.
"""

import hmac
import logging
import math
import secrets
import socket
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import trio

from arena.core.protocol.addresses import LOOPBACK
from arena.errors import ArenaError
from arena.ladder.store.folder import LOCK, is_served
from arena.results.log.files import CONTROL, MATCHES

log = logging.getLogger(__name__)

_PATIENCE_S = 5
_REPAIR_S = 1
_LONGEST_ORDER = 4096


class Order(msgspec.Struct, frozen=True):
    verb: str
    """status, running, dismiss, start or reload. Before each, the server looks over its folder."""
    name: str = ""
    """The account to dismiss, or with `only_entry` the entry; or the final to start."""
    code: str = ""
    only_entry: bool = False


class _Address(msgspec.Struct):
    port: int
    token: str


class _Sealed(msgspec.Struct):
    token: str
    order: Order


def new_address(listener: socket.socket) -> tuple[str, bytes]:
    """A token, and the text for `CONTROL` that gives it and the listener to the folder's owner."""
    address = _Address(listener.getsockname()[1], secrets.token_hex(32))
    return address.token, msgspec.json.encode(address)


async def serve_orders(
    listener: socket.socket, token: str, obey: Callable[[Order], Awaitable[dict[str, Any]]]
) -> None:
    async def answer(stream: trio.SocketStream) -> None:
        try:
            with trio.move_on_after(_PATIENCE_S) as patience, suppress(trio.BrokenResourceError):
                if order := await _receive_order(stream, token):
                    patience.deadline = math.inf
                    reply = await obey(order)
                    patience.relative_deadline = _PATIENCE_S
                    await stream.send_all(msgspec.json.encode(reply))
        except Exception:  # No order is worth the server.
            log.exception("an error in an order from arena admin")

    await trio.serve_listeners(answer, [trio.SocketListener(trio.socket.from_stdlib_socket(listener))])


async def _receive_order(stream: trio.SocketStream, token: str) -> Order | None:
    """None unless it is well formed and bears the token. Any user of the machine can reach the port."""
    text = b""
    while len(text) < _LONGEST_ORDER and (chunk := await stream.receive_some(_LONGEST_ORDER)):
        text += chunk
    try:
        sealed = msgspec.json.decode(text, type=_Sealed)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None
    return sealed.order if hmac.compare_digest(sealed.token.encode(), token.encode()) else None


def send_order(data: Path, order: Order) -> dict[str, Any] | None:
    """The server's answer, or None if no server is running. Raises ArenaError."""
    # A server needs a moment to put back a lock or an address that has been removed.
    deadline = time.monotonic() + _REPAIR_S
    lost_lock = (data / MATCHES).exists() and not (data / LOCK).exists()
    while (served := is_served(data)) or lost_lock or (data / CONTROL).exists():
        if served:
            with suppress(OSError, ValueError, OverflowError, RecursionError, msgspec.DecodeError):
                return _exchange(msgspec.json.decode((data / CONTROL).read_bytes(), type=_Address), order)
        if time.monotonic() > deadline:
            if served:
                raise ArenaError(
                    f"a server holds {data} but does not answer: it is starting, frozen or short of disk"
                )
            break
        time.sleep(0.1)
    return None


def _exchange(address: _Address, order: Order) -> dict[str, Any]:
    with socket.create_connection((LOOPBACK, address.port), timeout=_PATIENCE_S) as connection:
        connection.sendall(msgspec.json.encode(_Sealed(address.token, order)))
        connection.shutdown(socket.SHUT_WR)
        if order.verb == "reload":  # It builds the hosted bots, each within its own time limit.
            connection.settimeout(None)
        with connection.makefile("rb") as reply:
            return msgspec.json.decode(reply.read(), type=dict[str, Any])
