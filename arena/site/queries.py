"""From a request to what it asks for. A page and its twin in the API share one of these."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import cast, get_args

import trio
from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Receive

from arena.core.record import Record
from arena.core.standing import By, Method, Standing
from arena.errors import first_error
from arena.results.index.query import MatchFilter
from arena.results.ratings.selection import Selection
from arena.runtime.tasks import race
from arena.site.accounts import AccountPage, account_page
from arena.site.analysis import Shown
from arena.site.archive import OWN_MATCHES, Archive, EntryPage, MatchPage, NotFound, PoolPage
from arena.site.seasons import SeasonPage, SeasonSummary, season_page, summaries
from arena.site.site import Site, site_of
from arena.site.templating import UNFIT_NAME

_ROWS, _MATCHES = 20, 50
_MOST_ROWS, _MOST_MATCHES = 100, 200
_INDEX_LAG_SECONDS = 4
_NUMBER = re.compile(r"[0-9]{1,18}")
_LONGEST = 1000


class LogSize(Struct, frozen=True):
    name: str
    bytes: int


async def pool(request: Request) -> PoolPage:
    site, search = site_of(request), text(request, "q") or ""
    return await site.in_thread(
        site.archive.pool, subject(request), search, *_paging(request), *_order(request)
    )


async def standings(request: Request) -> list[Standing]:
    site, pool, season = site_of(request), text(request, "pool"), text(request, "season")
    return await site.in_thread(site.archive.standings, pool, season, *_order(request))


async def selection(request: Request) -> Selection:
    site = site_of(request)
    return await site.in_thread(site.archive.selection)


async def entry(request: Request) -> EntryPage:
    site, name = site_of(request), subject(request)
    return await site.in_thread(site.archive.entry, name, text(request, "pool"), *_paging(request))


async def analysis(request: Request, entry: EntryPage) -> Shown:
    """The work is dropped if the visitor leaves before it is done."""
    site, opponent, made = site_of(request), text(request, "opponent"), list[Shown]()

    async def make() -> None:
        made.append(await site.analyses.of(site.archive.index, entry.totals, opponent))

    try:
        await race(make, partial(visitor_leaves, request.receive))
    except ExceptionGroup as group:
        raise first_error(group) from None
    if not made:
        raise HTTPException(408)
    return made[0]


async def visitor_leaves(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def account(request: Request) -> AccountPage:
    site = site_of(request)
    return await site.in_thread(account_page, site.archive, subject(request))


async def seasons(request: Request) -> list[SeasonSummary]:
    site = site_of(request)
    return await site.in_thread(summaries, site.archive)


async def season(request: Request) -> SeasonPage:
    site, number, pool = site_of(request), subject(request), text(request, "pool")
    return await site.in_thread(season_page, site.archive, number, pool, *_paging(request), *_order(request))


async def matches(request: Request) -> MatchPage:
    site, wanted = site_of(request), _match_filter(request)
    limit = _number(request, "limit", _MOST_MATCHES) or _MATCHES
    return await site.in_thread(site.archive.matches, wanted, _number(request, "before"), limit)


async def record(request: Request) -> Record:
    site, match = site_of(request), subject(request)
    if found := await site.in_thread(site.archive.index.record, match):
        return found
    raise await _no_match(site, f"No finished match has the id {match}.")


async def _no_match(site: Site, words: str) -> NotFound:
    gate = await site.in_thread(site.archive.index.gate)
    return NotFound(
        f"{OWN_MATCHES} If this one is yours, sign in at My bots." if gate.is_restricted else words
    )


async def excerpt(request: Request) -> Iterator[Record]:
    site, player, match = site_of(request), text(request, "player"), text(request, "match")
    if (opponent := text(request, "opponent")) and not player:
        raise HTTPException(400, "Give a player with the opponent.")
    return await site.in_thread(site.archive.excerpt, player, opponent, match, _number(request, "last"))


async def awaited_record(request: Request) -> Record:
    """Fast bots finish before a link to their match can be followed, and the index is a little behind."""
    with trio.move_on_after(_INDEX_LAG_SECONDS):
        while True:
            with suppress(NotFound):
                return await record(request)
            await trio.sleep(0.1)
    raise await _no_match(
        site_of(request),
        f"The match {subject(request)} is not running, and no result is listed for it. "
        "A match that is cut short, as by a restart of the server, counts for nobody and has no replay.",
    )


async def live_pool(request: Request) -> tuple[str | None, list[str]]:
    """The pool to watch, or None for any, and all that can be. Only the host's own names reach the lobby."""
    site, name = site_of(request), subject(request) if request.path_params else None
    site.need_live()
    pools = await site.in_thread(site.archive.open_pools)
    if name and name not in pools:
        raise NotFound(f"No pool called {name} is open for play.")
    gate = await site.in_thread(site.archive.index.gate)
    if gate.standings_only:
        raise NotFound("Matches here are not shown live, but for a final's on its own page.")
    pools = [pool for pool in pools if gate.shows_match(pool, None, ())]
    if name and name not in pools:
        raise NotFound(
            f"The matches of {name} cannot be watched as they are played. A final has its own page."
        )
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


def page_number(request: Request) -> int:
    return _number(request, "page", 10**9) or 1


def _paging(request: Request) -> tuple[int, int]:
    return _number(request, "page") or 1, _number(request, "limit", _MOST_ROWS) or _ROWS


def _order(request: Request) -> tuple[By, Method | None]:
    by, method = _choice(request, "by", *get_args(By)), _choice(request, "method", *get_args(Method))
    return cast(By, by or "entry"), cast(Method | None, method)


def subject(request: Request) -> str:
    """The pool, entry, match or log that the path names."""
    name: str = request.path_params["name"]
    return request.query_params.get("name", name)[:_LONGEST] if name == UNFIT_NAME else name.strip()


def text(request: Request, key: str) -> str | None:
    """Without the spaces around it. An empty one counts as absent, as a form sends its blank fields too."""
    value = request.query_params.get(key, "").strip()
    if len(value) > _LONGEST:
        raise HTTPException(400, f"{key} can have at most {_LONGEST} characters.")
    return value or None


def _number(request: Request, key: str, most: int = 10**18) -> int | None:
    value = text(request, key)
    if value is not None and not (_NUMBER.fullmatch(value) and 1 <= int(value) <= most):
        bounds = f"from 1 to {most}" if most < 10**18 else "from 1 up"
        raise HTTPException(400, f"{key} must be a whole number {bounds}, not {value!r}.")
    return int(value) if value else None


def _choice(request: Request, key: str, *choices: str) -> str | None:
    value = text(request, key)
    if value not in (None, *choices):
        raise HTTPException(400, f"{key} must be {' or '.join(choices)}, not {value!r}.")
    return value


def _match_filter(request: Request) -> MatchFilter:
    entry, outcome = text(request, "entry"), _choice(request, "outcome", "won", "lost")
    if outcome and not entry:
        raise HTTPException(400, "Every match is won and lost by somebody: give an entry with the outcome.")
    return MatchFilter(
        pool=text(request, "pool"),
        entry=entry,
        opponent=text(request, "opponent"),
        outcome=None if outcome is None else "won" if outcome == "won" else "lost",
        fault=_choice(request, "faults", "yes", "no") == "yes",
        counted=_choice(request, "counted", "yes", "no") == "yes",
    )
