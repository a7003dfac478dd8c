"""The routes that answer in HTML."""

from contextlib import suppress
from functools import partial

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from arena.core.record import Record
from arena.core.referee.rerun import BadRecord
from arena.results.index.query import MatchFilter
from arena.site import queries
from arena.site.archive import NotFound
from arena.site.live import MATCH_ID
from arena.site.replay import replay_of, standalone
from arena.site.site import site_of
from arena.site.streams import attachment
from arena.site.templating import render
from arena.site.watcher import NoAnswer

_JUST_FINISHED = 6


async def page(request: Request, template: str, status: int = 200, **values: object) -> Response:
    site = site_of(request)
    common = {"is_live": site.live is not None, "path": request.scope["path"], "asked": request.query_params}
    common["takes_uploads"] = site.takes_uploads

    def text() -> str:
        ladder, decisions = site.archive.settings(), site.archive.index.decisions()
        gate = site.archive.index.gate()
        hosts = {"site_title": ladder.title, "announcement": ladder.announcement}
        return render(
            template,
            **common,
            **hosts,
            announcements=site.archive.announcements(),
            has_accounts=site.takes_uploads or bool(site.server and ladder.auth != "open"),
            closed_seasons=len(decisions.seasons),
            rivals=site.archive.rivals(),
            gate=gate,
            public_name=gate.name,
            **values,
        )

    return HTMLResponse(await site.in_thread(text), status)


async def _home(request: Request) -> Response:
    site, now, outage = site_of(request), None, ""
    if site.live:
        with suppress(NoAnswer):
            now = await site.live.now()
        outage = site.live.outage
    boards = await site.in_thread(site.archive.overview)
    recent = await site.in_thread(partial(site.archive.index.matches, MatchFilter(), limit=_JUST_FINISHED))
    known = await site.in_thread(site.archive.index.known, [one["name"] for one in now.online] if now else [])
    join = site.join_for(request)
    return await page(
        request, "home.html", boards=boards, now=now, outage=outage, known=known, recent=recent, join=join
    )


async def _pool(request: Request) -> Response:
    board = await queries.pool(request)
    meetings = {(met.name.lower(), met.opponent.lower()): met for met in board.head_to_head}
    return await page(request, "pool.html", board=board, meetings=meetings)


async def _entry(request: Request) -> Response:
    site, entry = site_of(request), await queries.entry(request)
    opponent = queries.text(request, "opponent")
    ready = partial(site.analyses.ready, site.archive.index, entry.totals, opponent)
    shown = None if entry.private else await site.in_thread(ready)
    return await page(request, "entry.html", entry=entry, shown=shown)


async def _analysed_entry(request: Request) -> Response:
    entry = await queries.entry(request)
    return await page(request, "entry.html", entry=entry, shown=await queries.analysis(request, entry))


async def _account(request: Request) -> Response:
    return await page(request, "account.html", account=await queries.account(request))


async def _seasons(request: Request) -> Response:
    return await page(request, "seasons.html", seasons=await queries.seasons(request))


async def _season(request: Request) -> Response:
    return await page(request, "season.html", board=await queries.season(request))


async def _matches(request: Request) -> Response:
    """A filter that makes no sense is shown in its form, with the reason, so that it can be put right."""
    site, found, problem = site_of(request), None, None
    names = filter(None, [queries.text(request, "entry"), queries.text(request, "opponent")])
    try:
        found = await queries.matches(request)
    except HTTPException as error:
        problem = error.detail
    pools = await site.in_thread(site.archive.pool_names)
    unknown = await site.in_thread(site.archive.unknown, names)
    status = 400 if problem else 200
    return await page(
        request, "matches.html", status, found=found, pools=pools, problem=problem, unknown=unknown
    )


async def _match(request: Request) -> Response:
    """One address for a match, while it runs and ever after."""
    live, match = site_of(request).live, queries.subject(request)
    try:
        record = await queries.record(request)
    except NotFound:
        if live and (feed := await live.feed_of(match)) and not feed.over:
            is_open = feed.pool in site_of(request).archive.open_pools()
            return await page(request, "live.html", pool=feed.pool, match=match, pools=[], is_open=is_open)
        if not live or not MATCH_ID.fullmatch(match):
            raise
        record = await queries.awaited_record(request)
    return await _replay(request, record)


async def _replay(request: Request, record: Record) -> Response:
    site = site_of(request)
    try:
        replay = await site.in_thread(replay_of, record)
    except BadRecord as error:
        return await page(request, "unplayable.html", 422, record=record, cause=str(error))
    void = await site.in_thread(site.archive.index.is_void, record.players, record.match)
    return await page(request, "replay.html", record=record, replay=replay, seat=None, void=void)


async def _download(request: Request) -> Response:
    record = await queries.record(request)
    text = await site_of(request).in_thread(standalone, record)
    return HTMLResponse(text, headers=attachment(f"{record.match}.html"))


async def _live(request: Request) -> Response:
    pool, pools = await queries.live_pool(request)
    return await page(request, "live.html", pool=pool, match=None, pools=pools)


async def _logs(request: Request) -> Response:
    return await page(request, "logs.html", logs=await queries.logs(request))


async def _announcements(request: Request) -> Response:
    return await page(request, "announcements.html")


ROUTES = [
    Route("/", _home),
    Route("/pools/{name}", _pool),
    Route("/entries/{name}", _entry),
    Route("/entries/{name}/analysis", _analysed_entry),
    Route("/accounts/{name}", _account),
    Route("/seasons", _seasons),
    Route("/seasons/{name}", _season),
    Route("/matches", _matches),
    Route("/matches/{name}", _match),
    Route("/matches/{name}/download", _download),
    Route("/live", _live),
    Route("/live/{name}", _live),
    Route("/logs", _logs),
    Route("/announcements", _announcements),
]
