"""The routes whose answers take a while: live matches as server-sent events, and log downloads."""

import gzip
import os
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

import trio
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from arena.core.record import Record
from arena.results.log.read import read_records
from arena.results.log.write import encode
from arena.runtime.tasks import race
from arena.site import queries
from arena.site.archive import NotFound
from arena.site.feed import Feed, server_sent
from arena.site.live import Crowded, Live
from arena.site.site import Site, address_of, counted, site_of

_HEARTBEAT_SECONDS = 5
_GATHER_SECONDS = 0.1
"""Between writes to one spectator, so that fast bots cost a write for many moves and not for each."""
_BLOCK = 1 << 16
EVENT_HEADERS = {
    "content-type": "text/event-stream",
    "access-control-allow-origin": "*",
    "x-accel-buffering": "no",
}

Write = Callable[[bytes], Awaitable[None]]


class Stream(Response):
    """Unlike a generator, `produce` is cleaned up at the moment that the visitor leaves."""

    def __init__(self, produce: Callable[[Write], Awaitable[None]], headers: Mapping[str, str]) -> None:
        self._produce = produce
        self.init_headers(headers)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)

        async def write(body: bytes) -> None:
            await send({"type": "http.response.body", "body": body, "more_body": True})

        with counted(site_of(request).streams, address_of(request), Crowded()):
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            if request.method != "HEAD":
                await race(partial(self._produce, write), partial(queries.visitor_leaves, receive))
            await send({"type": "http.response.body"})


def attachment(name: str) -> dict[str, str]:
    plain = re.sub(r"[^A-Za-z0-9_.@-]", "_", name)
    return {"content-disposition": f'attachment; filename="{plain}"'}


def _heartbeat(live: Live) -> bytes:
    """A comment, which is empty while all is well."""
    return f":{live.outage}\n\n".encode()


async def _relay(live: Live, feed: Feed, write: Write) -> None:
    sent = 0
    with live.attending(feed):
        while sent < len(feed.events) or not feed.over:
            if sent == len(feed.events):
                with trio.move_on_after(_HEARTBEAT_SECONDS):
                    await feed.grown.wait()
                await trio.sleep(_GATHER_SECONDS)
            batch = feed.events.after(sent)
            sent += len(batch)
            await write(b"".join(batch) or _heartbeat(live))


async def _pool_events(request: Request) -> Response:
    live, after = site_of(request).need_live(), queries.text(request, "after")
    pool, pools = await queries.live_pool(request)

    async def produce(write: Write) -> None:
        feed = None
        while feed is None:
            await write(_heartbeat(live))
            with trio.move_on_after(_HEARTBEAT_SECONDS):
                feed = await live.next_feed([pool] if pool else pools, after)
        await _relay(live, feed, write)

    return Stream(produce, EVENT_HEADERS)


async def _match_events(request: Request) -> Response:
    live, match = site_of(request).need_live(), queries.subject(request)

    async def produce(write: Write) -> None:
        # A browser cannot read the status of a failed stream, so this is an event and not a 404.
        await (_relay(live, feed, write) if feed else write(server_sent("gone", match)))

    feed = await live.feed_of(match)
    return Stream(produce, EVENT_HEADERS)


async def _log(request: Request) -> Response:
    """The name is looked up among the indexed logs, and never joined to a path."""
    site, name = site_of(request), queries.subject(request)
    logs = await site.in_thread(site.archive.logs)
    if name not in logs and f"{name}.gz" in logs:
        name += ".gz"
    if name not in logs:
        raise NotFound(f"There is no log file called {name}.")
    kind = "application/gzip" if name.endswith(".gz") else "application/x-ndjson"
    produce = partial(_send_file, logs[name])
    if not (gate := await site.in_thread(site.archive.index.gate)).passes_all:
        records = filter(None, map(gate.record, read_records([logs[name]], lambda _: None)))
        produce = partial(_send_records, site, records, name.endswith(".gz"))
    return Stream(produce, {"content-type": kind, **attachment(name)})


async def _send_file(path: Path, write: Write) -> None:
    """As long as it is now: today's file keeps growing."""
    with await trio.to_thread.run_sync(lambda: path.open("rb")) as file:
        left = os.fstat(file.fileno()).st_size
        while block := await trio.to_thread.run_sync(file.read, min(left, _BLOCK)):
            left -= len(block)
            await write(block)


async def _excerpt(request: Request) -> Response:
    site, records = site_of(request), await queries.excerpt(request)
    produce = partial(_send_records, site, records, True)
    headers = {"content-type": "application/gzip", "access-control-allow-origin": "*"}
    return Stream(produce, headers | attachment(f"{queries.text(request, 'player') or 'matches'}.jsonl.gz"))


async def _send_records(site: Site, records: Iterator[Record], packed: bool, write: Write) -> None:
    while block := await site.in_slow_thread(_next_block, records, packed):
        await write(block)


def _next_block(records: Iterator[Record], packed: bool) -> bytes:
    """Some lines, or a gzip member of them; empty at the end."""
    text = bytearray()
    while len(text) < _BLOCK * 4 and (record := next(records, None)):
        text += encode(record)
    return gzip.compress(text, compresslevel=3, mtime=0) if text and packed else bytes(text)


ROUTES = [
    Route("/api/live/pools", _pool_events),
    Route("/api/log", _excerpt),
    Route("/api/live/pools/{name}", _pool_events),
    Route("/api/live/matches/{name}", _match_events),
    Route("/logs/{name}", _log),
]
