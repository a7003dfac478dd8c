"""HTTP by Hypercorn, on connections that are accepted here, so that a route can hand its socket on."""

import logging
import socket
from contextlib import suppress
from typing import Any

import trio
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.config import Config
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena.runtime.server.site_port import ADDRESS_BYTES, limit_buffers

log = logging.getLogger(__name__)


async def serve_http(app: ASGIApp, listener: socket.socket, *, relayed: bool = False) -> None:
    """Serve until cancelled. Each request has its socket in `scope["state"]`.

    If the connections are `relayed`, they were HTTPS until they reached the server.
    """
    config, context = Config(), WorkerContext(None)
    config.loglevel = "WARNING"
    config.include_server_header = False

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_to_the_end(message: Message) -> None:
            # Within the last send, Hypercorn reports a disconnect and only then closes. Starlette would
            # cancel that send on the report, and the connection would stay open for ever.
            with trio.CancelScope(
                shield=message["type"] == "http.response.body" and not message.get("more_body")
            ):
                await send(message)

        if relayed:
            scope.update(scheme="https", client=(scope["state"]["visitor"], 0))
        await app(scope, receive, send_to_the_end)

    async def attend(stream: Any) -> None:
        state: Any = {"socket": stream.socket}
        try:
            if relayed:
                state["visitor"] = await _relayed_address(stream, config.keep_alive_timeout)
            await TCPServer(ASGIWrapper(answer), config, context, state, stream)  # type: ignore[arg-type]
        except Exception:  # No visitor is worth the site.
            log.exception("an error in a visitor's connection")

    limit_buffers(listener)
    await trio.serve_listeners(attend, [trio.SocketListener(trio.socket.from_stdlib_socket(listener))])


async def _relayed_address(stream: trio.SocketStream, seconds: float) -> str:
    padded = b""
    with trio.move_on_after(seconds), suppress(trio.BrokenResourceError):
        while len(padded) < ADDRESS_BYTES and (
            part := await stream.receive_some(ADDRESS_BYTES - len(padded))
        ):
            padded += part
    return padded.decode("latin-1").strip()
