"""Passing an owner's request on to the server, which alone can tell whether a secret is right."""

import sqlite3
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Literal, TypeVar

import trio
from msgspec.structs import replace
from starlette.requests import ClientDisconnect, Request

from arena.core.protocol.submissions import Overview, PoolResult, UploadRow, too_large
from arena.errors import ArenaError, Denied, UsageError
from arena.ladder.requests import Act, AsOwner, AwaitVerdict, Caller, ListSoftware, Show
from arena.runtime import channel
from arena.runtime.programs.software import Software
from arena.site.addresses import is_secure
from arena.site.archive import NotFound
from arena.site.public_index import PublicIndex
from arena.site.site import address_of, counted, site_of
from arena.site.watcher import NoAnswer

COOKIE = "arena_session"
Bar = Literal["retired", "void", "no-pool"]
"""Why a version is not on the ladder."""
_R = TypeVar("_R")
_PATIENCE_S = 60
"""Longer than the throttle on secrets ever waits."""
_UPLOAD_S = 600
_DRAIN_S = 2
_SOFTWARE_S = 10


def need_server(request: Request) -> channel.Channel:
    if not (server := site_of(request).server):
        raise NotFound("This site shows saved logs, so it has no accounts.")
    return server


def need_uploads(request: Request) -> None:
    if not site_of(request).takes_uploads:
        raise NotFound("This ladder takes no uploads: its config has no [submissions] table.")


def caller_of(request: Request, *, session: str = "", account: str = "", secret: str = "") -> Caller:
    return Caller(address_of(request), session, account, secret, is_secure(request))


def session_caller(request: Request) -> Caller:
    """Raises Denied, with no words, if the browser has not signed in."""
    need_server(request)
    if not (session := request.cookies.get(COOKIE)):
        raise Denied(401, "")
    return caller_of(request, session=session)


async def ask(request: Request, caller: Caller, wanted: channel.Request[_R]) -> _R:
    """Raises Denied or NoAnswer."""
    server, busy = need_server(request), Denied(429, "the site is busy; try again in a moment")
    with (
        counted(site_of(request).asking, caller.address, busy),
        trio.move_on_after(float("inf") if isinstance(wanted, AwaitVerdict | Act) else _PATIENCE_S),
    ):
        try:
            return channel.unpack_reply(wanted, await server.ask(AsOwner(caller, channel.pack(wanted))))
        except Denied:
            raise
        except ArenaError as error:
            raise Denied(400 if isinstance(error, UsageError) else 503, str(error)) from None
    raise NoAnswer


async def software_of(request: Request) -> Software | None:
    """What submitted bots have. None if the ladder takes none or does not say: a page can do without."""
    if (site := site_of(request)).server and site.takes_uploads:
        with trio.move_on_after(_SOFTWARE_S), suppress(ArenaError):
            return await site.server.ask(ListSoftware())
    return None


def check_length(request: Request, most: int, slack: int = 0) -> None:
    """The HTTP server holds a body to the length that it declares. `slack` is for a form's own fields."""
    length = request.headers.get("content-length", "")
    if not length.isdecimal() or "transfer-encoding" in request.headers:
        raise Denied(411, "send a Content-Length, and no chunks")
    if int(length) > most + slack:
        raise too_large(most) if most else Denied(413, "the form is too long")


async def drain(request: Request) -> None:
    """Read what is left of a refused request. A client that is still sending would see only a reset."""
    with trio.move_on_after(_DRAIN_S), suppress(ClientDisconnect, RuntimeError):
        async for _ in request.stream():
            pass


@asynccontextmanager
async def receiving(request: Request, caller: Caller, slack: int = 0) -> AsyncIterator[int]:
    """Around the reading of an upload, whose largest size it gives.

    Only an owner's is read, and one at a time, which bounds memory.
    """
    site = site_of(request)
    try:
        overview = await ask(request, caller, Show())
        check_length(request, overview.most_bytes, slack)
        if overview.account in site.uploading:
            raise Denied(409, "another upload of yours is on its way; wait for it")
    except Denied:
        await drain(request)
        raise
    site.uploading.add(overview.account)
    try:
        with trio.fail_after(_UPLOAD_S):
            yield overview.most_bytes
    except (ClientDisconnect, trio.TooSlowError):
        raise Denied(408, "the upload was cut short") from None
    finally:
        site.uploading.remove(overview.account)


async def with_results(request: Request, overview: Overview) -> Overview:
    site = site_of(request)
    with suppress(sqlite3.DatabaseError):  # The indexer announces that, and the rest is still of use.
        return replace(overview, uploads=await site.in_thread(_rated, site.archive.index, overview.uploads))
    return overview


def bars_of(request: Request, pools: Mapping[str, str | None]) -> dict[str, Bar]:
    """Return what keeps any of these versions off the ladder. Each is given with its pool, if it has one."""
    archive, bars = site_of(request).archive, dict[str, Bar]()
    ladder, decisions = archive.settings(), archive.index.decisions()
    for version, pool in pools.items():
        if version in ladder.retired:
            bars[version] = "retired"
        elif decisions.is_void(version):
            bars[version] = "void"
        elif pool and pool.lower() not in map(str.lower, ladder.pools):
            bars[version] = "no-pool"
    return bars


def own_bars(request: Request, my: Overview | None) -> dict[str, Bar]:
    if not my:
        return {}
    return bars_of(
        request, {row.name: my.pool if row.name == my.current else None for row in my.uploads if row.accepted}
    )


def _rated(index: PublicIndex, uploads: list[UploadRow]) -> list[UploadRow]:
    standings = {(row.pool, row.name): row for row in index.standings()}

    def results(entry: str) -> tuple[PoolResult, ...]:
        played = (
            (totals, standings.get((totals.pool, totals.name)))
            for totals in index.entry(index.gate().name(entry))
        )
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
