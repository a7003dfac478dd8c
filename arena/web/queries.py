"""From a request to what it asks for. A page and its twin in the API share one of these."""

from contextlib import suppress

import trio
from msgspec import Struct
from starlette.requests import Request

from arena.records.schema import Record
from arena.web import params
from arena.web.archive import Archive, EntryPage, MatchPage, NotFound, PoolPage
from arena.web.site import site_of

_ROWS, _MATCHES = 20, 50
_MOST_ROWS, _MOST_MATCHES = 100, 200
_INDEX_LAG_SECONDS = 4


class LogSize(Struct, frozen=True):
    name: str
    bytes: int


async def pool(request: Request) -> PoolPage:
    site, search = site_of(request), params.text(request, "q") or ""
    return await site.in_thread(site.archive.pool, params.subject(request), search, *_paging(request))


async def entry(request: Request) -> EntryPage:
    site, name = site_of(request), params.subject(request)
    return await site.in_thread(site.archive.entry, name, params.text(request, "pool"), *_paging(request))


async def matches(request: Request) -> MatchPage:
    site, wanted = site_of(request), params.match_filter(request)
    limit = params.number(request, "limit", _MOST_MATCHES) or _MATCHES
    return await site.in_thread(site.archive.matches, wanted, params.number(request, "before"), limit)


async def record(request: Request) -> Record:
    site, match = site_of(request), params.subject(request)
    if found := await site.in_thread(site.archive.index.record, match):
        return found
    raise NotFound(f"No finished match has the id {match}. One that has just ended takes a moment to appear.")


async def awaited_record(request: Request) -> Record:
    """Fast bots finish before a link to their match can be followed, and the index is a little behind."""
    with trio.move_on_after(_INDEX_LAG_SECONDS):
        while True:
            with suppress(NotFound):
                return await record(request)
            await trio.sleep(0.1)
    return await record(request)


async def live_pool(request: Request) -> tuple[str, list[str]]:
    """The pool to watch, and all that can be. Only the host's own names ever reach the lobby."""
    site, name = site_of(request), params.subject(request)
    site.need_live()
    pools = await site.in_thread(site.archive.open_pools)
    if name not in pools:
        raise NotFound(f"No pool called {name} is open for play.")
    return name, pools


async def logs(request: Request) -> list[LogSize]:
    site = site_of(request)
    return await site.in_thread(_sized_logs, site.archive)


def _sized_logs(archive: Archive) -> list[LogSize]:
    files = []
    for name, path in reversed(archive.logs().items()):
        with suppress(OSError):  # It is being gzipped.
            files.append(LogSize(name, path.stat().st_size))
    return files


def _paging(request: Request) -> tuple[int, int]:
    return params.number(request, "page") or 1, params.number(request, "limit", _MOST_ROWS) or _ROWS
