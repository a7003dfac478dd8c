"""A final's page, its projector view and its JSON. They show what the server has made public, and no more."""

import time
from bisect import bisect
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import trio
from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.core.game.rules import Rules
from arena.core.standing import Standing, listed
from arena.core.times import from_ms
from arena.ladder.finals.state import Entrant, FinalState, Showing, Tie, progress
from arena.results.ratings.bracket import round_name
from arena.site import queries
from arena.site.api import json_response
from arena.site.archive import Archive, NotFound
from arena.site.feed import server_sent
from arena.site.pages import page
from arena.site.public_index import PublicIndex
from arena.site.replay import scenes_of
from arena.site.scenes import match_header
from arena.site.site import site_of
from arena.site.streams import EVENT_HEADERS, Stream, Write
from arena.site.templating import short_names

_ROUNDS_ON_A_WALL = 4
_WEIGHTS = {"show": 0.3, "reveal": 2.5, "leave": 5, "end": 5}
"""How a match's time on show is shared out. Any other scene counts 1."""
_LOOK_S = 1


@lru_cache(maxsize=16)
def _labels(*names: str) -> dict[str, str]:
    """Cached, since it compares every two names, and a whole audience asks for the page."""
    return dict(zip(names, short_names(names), strict=True))


def _state(archive: Archive, pool: str) -> FinalState:
    if not (final := archive.finals().get(pool)):
        raise NotFound(f"There is no final called {pool}.")
    return final


def _public(archive: Archive, pool: str) -> tuple[FinalState, list[Standing]]:
    """Return its state and, once it is over, its list. That alone gives the places, so that all agree."""
    final, gate, standings = _state(archive, pool), archive.index.gate(), []
    if (
        final.stage == "over"
        and not (standings := archive.listed(pool))
        and (n := archive.last_season_of(pool))
    ):
        standings = listed(archive.seasons()[n - 1].of_pool(pool))
    places, is_void = {row.name.lower(): row.place for row in standings}, archive.index.decisions().is_void

    def entrant(real: Entrant) -> Entrant:
        key = (name := gate.name(real.name)).lower()
        return Entrant(name, real.here, places.get(key) or None, key not in places and is_void(real.name))

    if showing := final.showing:
        forfeit = showing.forfeit and time.time() >= showing.begins
        showing = replace(showing, players=tuple(map(gate.name, showing.players)), forfeit=forfeit)
    return replace(final, entrants=tuple(map(entrant, final.entrants)), showing=showing, level=()), standings


def _rounds(final: FinalState, on_a_wall: bool) -> list[list[Tie]]:
    """A wall cannot scroll, so of a large bracket it has the current round alone, and later the last four.

    Beneath the champion there is room for three.
    """
    numbers = sorted({tie.round for tie in final.ties})
    if on_a_wall:
        current, most = max(final.round, 1), _ROUNDS_ON_A_WALL - (final.stage == "over")
        numbers = numbers[-most:] if current in numbers[-most:] else [current]
    return [[tie for tie in final.ties if tie.round == number] for number in numbers]


async def _page(request: Request) -> Response:
    site, projector = site_of(request), request.scope["path"].count("/") > 2
    final, standings = await site.in_thread(_public, site.archive, queries.subject(request))
    is_open = bool(site.live) and final.pool in await site.in_thread(site.archive.open_pools)
    showing = final.showing if is_open else None
    latest = next((tie for tie in final.ties if final.shown[-1:] == (tie.number,)), None)
    return await page(
        request,
        "final.html",
        final=final,
        standings=standings,
        season=await site.in_thread(site.archive.last_season_of, final.pool),
        labels=await site.in_thread(_labels, *(entrant.name for entrant in final.entrants)),
        projector=projector,
        is_open=is_open,
        showing=showing,
        latest=latest,
        rounds=_rounds(final, projector),
        progress=progress(final),
        round_name=round_name,
        start=from_ms(int(final.start * 1000)),
        now=time.time(),
    )


async def _json(request: Request) -> Response:
    site = site_of(request)
    final, _ = await site.in_thread(_public, site.archive, queries.subject(request))
    return json_response(final)


class _Show(NamedTuple):
    """A match as server-sent events."""

    header: bytes
    scenes: list[bytes]
    times: list[float]
    """The Unix time at which each scene is due."""


@lru_cache(maxsize=4)
def _show(index: PublicIndex, showing: Showing, edition: object) -> _Show:
    """Cached, for a whole audience, while the `edition` of the hidden names lasts. Raises NotFound."""
    if not (record := index.record_on_show(showing)):
        raise NotFound("The match on show is not in the index yet.")
    scenes = list(scenes_of(record))
    *shares, total = accumulate((_WEIGHTS.get(scene.type, 1) for scene in scenes), initial=0)
    playbill = match_header(record.match, record.pool, record.players, Rules.from_options(record.rules or {}))
    return _Show(
        server_sent("match", {"playbill": playbill, "favoured": record.favoured}),
        [server_sent("scene", scene) for scene in scenes],
        [showing.begins + (showing.ends - showing.begins) * share / total for share in shares],
    )


async def _show_events(request: Request) -> Response:
    """Send the match on show, each scene when it is due. So no screen can know more than the projector."""
    site, index = site_of(request), site_of(request).archive.index
    site.need_live()
    if not (showing := (await site.in_thread(_state, site.archive, queries.subject(request))).showing):
        raise NotFound("No match is on show just now.")
    edition = await site.in_thread(index.edition)
    show = await site.in_thread(_show, index, showing, edition)

    async def produce(write: Write) -> None:
        await write(show.header)
        sent, next_look = 0, time.time() + _LOOK_S
        while sent < len(show.scenes):
            await trio.sleep(max(min(show.times[sent], next_look) - time.time(), 0))
            if time.time() >= next_look:
                if await site.in_thread(index.edition) != edition:
                    return  # The browser asks again, and gets today's names.
                next_look = time.time() + _LOOK_S
            due = max(bisect(show.times, time.time()), sent)
            await write(b"".join(show.scenes[sent:due]) or b":\n\n")
            sent = due
        await write(server_sent("over", showing.match))

    return Stream(produce, EVENT_HEADERS)


STREAMS = [Route("/api/finals/{name}/show", _show_events)]
ROUTES = [
    Route("/finals/{name}", _page),
    Route("/finals/{name}/projector", _page),
    Route("/api/finals/{name}", _json),
]
