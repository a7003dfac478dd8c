"""Passing an owner's request on to the server, which alone can tell whether a secret is right."""

import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import msgspec
import trio
from msgspec.structs import replace
from starlette.requests import ClientDisconnect, Request

from arena.core.protocol.submissions import (
    Action,
    Answer,
    Caller,
    Denied,
    Overview,
    OwnerRequest,
    PoolResult,
    Reply,
    UploadRow,
    too_large,
)
from arena.site.archive import NotFound
from arena.site.public_index import PublicIndex
from arena.site.site import counted, site_of
from arena.site.watcher import NoAnswer

_PATIENCE_S = 60
"""Longer than the throttle on secrets ever waits."""
_UPLOAD_S = 600
_DRAIN_S = 2


def need_uploads(request: Request) -> str:
    if (name := site_of(request).owners) is None:
        raise NotFound("This ladder takes no uploads: its config has no [submissions] table.")
    return name


async def ask(
    request: Request, caller: Caller, action: Action, name: str = "", pool: str = "", content: bytes = b""
) -> Answer:
    """Raises Denied or NoAnswer."""
    address, text = f"\0{need_uploads(request)}", b""
    with (
        counted(
            site_of(request).asking, caller.address, Denied(429, "the site is busy; try again in a moment")
        ),
        trio.move_on_after(float("inf") if action == "verdict" else _PATIENCE_S),
        suppress(OSError, trio.BrokenResourceError),
    ):
        async with await trio.open_unix_socket(address) as stream:
            await stream.send_all(msgspec.msgpack.encode(OwnerRequest(caller, action, name, pool, content)))
            await stream.send_eof()
            text = b"".join([chunk async for chunk in stream])
    try:
        reply: Reply = msgspec.msgpack.decode(text, type=Reply)
    except msgspec.DecodeError:
        raise NoAnswer from None
    if isinstance(reply, tuple):
        raise Denied(*reply)
    return reply


def check_length(request: Request, most: int, slack: int = 0) -> None:
    """The HTTP server holds a body to the length that it declares. `slack` is for a form's own fields."""
    length = request.headers.get("content-length", "")
    if not length.isdecimal() or "transfer-encoding" in request.headers:
        raise Denied(411, "send a Content-Length, and no chunks")
    if int(length) > most + slack:
        raise too_large(most)


@asynccontextmanager
async def receiving(request: Request, caller: Caller, slack: int = 0) -> AsyncIterator[None]:
    """Around the reading of an upload. Only an owner's is read, and one at a time, which bounds memory."""
    site = site_of(request)
    try:
        overview = (await ask(request, caller, "show")).overview
        check_length(request, overview.most_bytes, slack)
        if overview.account in site.uploading:
            raise Denied(409, "another upload of yours is on its way; wait for it")
    except Denied:
        # A client that is still sending would see a reset, and not the refusal.
        with trio.move_on_after(_DRAIN_S), suppress(ClientDisconnect):
            async for _ in request.stream():
                pass
        raise
    site.uploading.add(overview.account)
    try:
        with trio.fail_after(_UPLOAD_S):
            yield
    except (ClientDisconnect, trio.TooSlowError):
        raise Denied(408, "the upload was cut short") from None
    finally:
        site.uploading.remove(overview.account)


async def with_results(request: Request, overview: Overview) -> Overview:
    site = site_of(request)
    with suppress(sqlite3.DatabaseError):  # The indexer announces that, and the rest is still of use.
        return replace(overview, uploads=await site.in_thread(_rated, site.archive.index, overview.uploads))
    return overview


def _rated(index: PublicIndex, uploads: list[UploadRow]) -> list[UploadRow]:
    standings = {(row.pool, row.name): row for row in index.standings()}

    def results(entry: str) -> tuple[PoolResult, ...]:
        played = ((totals, standings.get((totals.pool, totals.name))) for totals in index.entry(entry))
        return tuple(
            PoolResult(
                totals.pool,
                totals.matches,
                totals.faults,
                row.rating if row else None,
                not row or row.provisional,
            )
            for totals, row in played
        )

    return [replace(row, results=results(row.entry)) if row.entry else row for row in uploads]
