"""A final's page, its projector view and its JSON. They show what the server has made public, and no more."""

import time
from functools import lru_cache

from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.core.times import from_ms
from arena.ladder.finals.state import FinalState, Tie, progress
from arena.results.ratings.bracket import round_name
from arena.site import queries
from arena.site.api import json_response
from arena.site.archive import Archive, NotFound
from arena.site.pages import page
from arena.site.site import site_of
from arena.site.templating import short_names

_ROUNDS_ON_A_WALL = 4


@lru_cache(maxsize=16)
def _labels(*names: str) -> dict[str, str]:
    """Cached, since it compares every two names, and a whole audience asks for the page."""
    return dict(zip(names, short_names(names), strict=True))


def _public_state(archive: Archive, pool: str) -> FinalState:
    if not (final := archive.finals().get(pool)):
        raise NotFound(f"There is no final called {pool}.")
    shown = archive.index.aliases().name
    showing = final.showing and replace(final.showing, players=tuple(map(shown, final.showing.players)))
    entrants = tuple(replace(entrant, name=shown(entrant.name)) for entrant in final.entrants)
    return replace(final, entrants=entrants, showing=showing)


def _rounds(final: FinalState, on_a_wall: bool) -> list[list[Tie]]:
    """A wall cannot scroll, so of a large bracket it has the current round alone, and later the last four."""
    numbers = sorted({tie.round for tie in final.ties})
    if on_a_wall:
        current = max(final.round, 1)
        numbers = numbers[-_ROUNDS_ON_A_WALL:] if current in numbers[-_ROUNDS_ON_A_WALL:] else [current]
    return [[tie for tie in final.ties if tie.round == number] for number in numbers]


async def _page(request: Request) -> Response:
    site, projector = site_of(request), request.scope["path"].count("/") > 2
    final = await site.in_thread(_public_state, site.archive, queries.subject(request))
    is_open = bool(site.live) and final.pool in await site.in_thread(site.archive.open_pools)
    showing = final.showing if is_open else None
    latest = next((tie for tie in final.ties if final.shown[-1:] == (tie.number,)), None)
    return await page(
        request,
        "final.html",
        final=final,
        labels=await site.in_thread(_labels, *(entrant.name for entrant in final.entrants)),
        projector=projector,
        is_open=is_open,
        showing=showing,
        can_play=showing and await site.in_thread(site.archive.index.record, showing.match) is not None,
        latest=latest,
        rounds=_rounds(final, projector),
        progress=progress(final),
        round_name=round_name,
        start=from_ms(int(final.start * 1000)),
        now=time.time(),
    )


async def _json(request: Request) -> Response:
    site = site_of(request)
    return json_response(await site.in_thread(_public_state, site.archive, queries.subject(request)))


ROUTES = [
    Route("/finals/{name}", _page),
    Route("/finals/{name}/projector", _page),
    Route("/api/finals/{name}", _json),
]
