"""Running the site until it is told to stop."""

import logging
import os
import signal
import socket
import ssl
import sys
from collections.abc import Callable, Sequence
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
from arena.results.index.manifest import Certificate
from arena.results.index.query import Index
from arena.results.log.disk import stamp
from arena.results.log.files import Source, all_log_files
from arena.results.log.read import Warn
from arena.runtime.server.tcp import address_text, bind, room_for_connections
from arena.runtime.supervising import stop_signals
from arena.site.app import make_app
from arena.site.archive import Archive
from arena.site.site import MOST_STREAMS, Site
from arena.text import plural

log = logging.getLogger(__name__)
_SEND_BUFFER = 1 << 17
_UNREAD_MS = 30_000
_OUTLIVES_S = 30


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


def serve(
    site: Site,
    listener: socket.socket,
    tidy: Callable[[], object] = lambda: None,
    address: Path | None = None,
    tls: ssl.SSLContext | None = None,
) -> NoReturn:
    """End the process on a signal to stop, or when the lobby goes, after a call of `tidy`.

    If the lobby goes without a word, the site stays a while to say so, or until a new server removes the
    file with the old one's `address`, because it needs the port.
    """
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

    def leave() -> NoReturn:
        # Hypercorn shields its sends, so unwinding would wait on any visitor that has stopped reading.
        tidy()
        os._exit(0)

    async def follow_lobby() -> None:
        if site.live:
            await site.live.run()
            if address and not site.live.watcher.was_dismissed and (left := stamp(address)):
                with trio.move_on_after(_OUTLIVES_S):
                    while stamp(address) == left:  # noqa: ASYNC110 - nothing announces a change to a file
                        await trio.sleep(0.05)
            leave()

    async def run() -> NoReturn:
        with trio.open_signal_receiver(*stop_signals()) as signals:
            async with trio.open_nursery() as tasks:
                tasks.start_soon(hypercorn.trio.serve, make_app(site), config)  # type: ignore[arg-type]
                tasks.start_soon(follow_lobby)
                if site.live:
                    tasks.start_soon(site.live.keep_asking)
                await anext(signals)
                leave()

    trio.run(run)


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
        serve(Site(Archive(Index(index), data, current=False)), listener, stack.close)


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
