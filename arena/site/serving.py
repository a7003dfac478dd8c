"""Running the site until it is told to stop."""

import logging
import os
import signal
import socket
import ssl
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

import hypercorn.trio
import trio
from hypercorn.config import Config

from arena.results.index.build import build_index, copy_index
from arena.results.index.database import INDEX
from arena.results.index.query import Index
from arena.results.log.files import Source, all_log_files
from arena.results.log.read import Warn
from arena.results.state.manifest import Certificate
from arena.runtime.server.tcp import address_text, bind, room_for_connections
from arena.runtime.supervising import on_stop_signal, stop_signals
from arena.site.app import make_app
from arena.site.archive import Archive
from arena.site.site import MOST_STREAMS, Site
from arena.text import plural

log = logging.getLogger(__name__)
_SEND_BUFFER = 1 << 17
_UNREAD_MS = 30_000


class _Config(Config):
    """Hypercorn's own would read the certificate once, from its files."""

    def __init__(self, tls: ssl.SSLContext | None) -> None:
        super().__init__()
        self._tls = tls

    @property
    def ssl_enabled(self) -> bool:
        return self._tls is not None

    def create_ssl_context(self) -> ssl.SSLContext | None:
        return self._tls


async def serve(
    site: Site,
    listener: socket.socket,
    until: Callable[[], Awaitable[object]],
    tidy: Callable[[], object] = lambda: None,
    tls: ssl.SSLContext | None = None,
) -> None:
    """Serve until `until` returns or this is cancelled. Then call `tidy`, and end the process."""
    room_for_connections(4 * MOST_STREAMS)
    # Accepted sockets inherit these, which bound what a visitor that never reads can hold, and for how long.
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER)
    if sys.platform == "linux":
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _UNREAD_MS)
    config = _Config(tls)
    config.bind = [f"fd://{listener.detach()}"]
    config.backlog = MOST_STREAMS
    config.loglevel = "WARNING"
    config.include_server_header = False

    async def leave() -> NoReturn:
        try:
            await until()
        finally:  # Hypercorn shields its sends, so unwinding would wait on a visitor that does not read.
            tidy()
            os._exit(1 if failed else 0)

    async def logged(work: Callable[[], Awaitable[object]]) -> None:
        try:
            await work()
        except Exception:
            log.exception("the site has failed")
            failed.append(work)
            tasks.cancel_scope.cancel()

    failed: list[object] = []
    async with trio.open_nursery() as tasks:
        tasks.start_soon(leave)
        tasks.start_soon(logged, lambda: hypercorn.trio.serve(make_app(site), config))  # type: ignore[arg-type]
        if site.live:
            tasks.start_soon(logged, site.live.run)
            tasks.start_soon(logged, site.live.keep_asking)


def serve_logs(
    sources: Sequence[Source], host: str, port: int, warn: Warn, ready: Callable[[str], None]
) -> None:
    """Serve the logs as they are now, from an index of its own. `ready` is given the address."""
    for number in stop_signals():
        if number != signal.SIGINT:  # That one raises by itself.
            signal.signal(number, lambda *_: sys.exit())  # So that the folder goes even in mid-build.
    with ExitStack() as stack:
        listener = stack.enter_context(bind(host, port))
        folder = stack.enter_context(TemporaryDirectory(prefix="arena-web-", ignore_cleanup_errors=True))
        index = Path(folder, INDEX)
        warn(f"Indexing {plural(len(all_log_files(sources)), 'log file')}...")
        data = next((Path(source) for source in sources if Path(source).is_dir()), None)
        if data:
            copy_index(data, index)
        if not build_index(index, sources, warn):
            warn("The logs hold no matches, so the site is empty.")
        ready(address_text(listener))
        trio.run(
            serve, Site(Archive(Index(index), data, current=False)), listener, _until_signal, stack.close
        )


async def _until_signal() -> None:
    with trio.CancelScope() as scope:
        await on_stop_signal(lambda _: scope.cancel())


def renewing_context(certificate: Callable[[], Certificate | None]) -> ssl.SSLContext:
    """At each handshake it takes up the certificate that the server last read, or else keeps its own."""
    latest = listening = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)

    @lru_cache(1)
    def load(files: Certificate) -> None:
        nonlocal latest
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            context.load_cert_chain(files.cert, files.key, password="")
            latest = context
        except OSError as error:
            log.error("the site cannot load the certificate %s: %s", files.cert, error.strerror)

    def choose(connection: ssl.SSLObject | ssl.SSLSocket | None = None, *_: object) -> None:
        if files := certificate():
            load(files)
        if connection:
            connection.context = latest

    listening.sni_callback = choose
    choose()  # Before the files can change.
    return listening
