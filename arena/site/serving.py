"""Running the site until it is told to stop."""

import logging
import os
import signal
import socket
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

import trio

from arena.results.index.database import INDEX
from arena.results.index.query import Index
from arena.results.log.files import Source, all_log_files
from arena.results.log.read import Warn
from arena.runtime.server.tcp import address_text, bind, room_for_connections
from arena.runtime.supervising import on_stop_signal, stop_signals
from arena.site.app import make_app
from arena.site.archive import Archive
from arena.site.http import serve_http
from arena.site.site import MOST_STREAMS, Site
from arena.text import plural

log = logging.getLogger(__name__)


async def serve(
    site: Site,
    listener: socket.socket,
    until: Callable[[], Awaitable[object]],
    tidy: Callable[[], object] = lambda: None,
    relayed: bool = False,
) -> None:
    """Serve until `until` returns or this is cancelled. Then call `tidy`, and end the process."""
    room_for_connections(4 * MOST_STREAMS)
    sys.setswitchinterval(0.001)  # A page waits this long, many times over, for the thread of an analysis.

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
        tasks.start_soon(logged, lambda: serve_http(make_app(site), listener, relayed=relayed))
        if site.live:
            tasks.start_soon(logged, site.live.run)
            tasks.start_soon(logged, site.live.keep_asking)


def serve_logs(
    sources: Sequence[Source], host: str, port: int, warn: Warn, ready: Callable[[str], None]
) -> None:
    """Serve the logs as they are now, from an index of its own. `ready` is given the address."""
    from arena.results.index.build import build_index, copy_index  # A ladder's site needs no numpy.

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
