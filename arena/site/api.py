"""The routes that answer programs: JSON, a health check, and Prometheus metrics."""

import sqlite3
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import msgspec
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from arena.results.index.query import PoolStats
from arena.results.replay.analysis.report import Analysis
from arena.site import queries
from arena.site.archive import PoolSummary
from arena.site.live import Health, Now
from arena.site.replay import replay_of
from arena.site.site import site_of

_ANY_ORIGIN = {"access-control-allow-origin": "*"}
"""It is all public and there are no cookies, so any page may read it."""
_GAUGES = {
    "connections": ("connections", "Open connections to the referee."),
    "entries": ("entries_online", "Entries that are signed in."),
    "live": ("matches_running", "Matches in play."),
}
_COUNTERS = {
    "matches": ("matches", "Matches finished since the server started.", 1),
    "moves": ("moves", "Moves played since the server started.", 1),
    "timeouts": ("timeouts", "Turns that ran out of time since the server started.", 1),
    "stalled_ms": ("stalled_seconds", "The referee's own lag, which is not charged to bots.", 1000),
}


def json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, _ANY_ORIGIN, "application/json")


def _json(path: str, query: Callable[[Request], Awaitable[object]]) -> Route:
    async def answer(request: Request) -> Response:
        return json_response(await query(request))

    return Route(path, answer)


async def _pools(request: Request) -> list[PoolSummary]:
    site = site_of(request)
    return await site.in_thread(site.archive.overview)


async def _terms(request: Request) -> object:
    site = site_of(request)
    settings = await site.in_thread(site.archive.settings)
    return {"pools": settings.pools, "limits": settings.limits}


async def _analysis(request: Request) -> Analysis:
    return (await queries.analysis(request, await queries.entry(request))).need()


async def _replay(request: Request) -> Response:
    replay = await site_of(request).in_thread(replay_of, await queries.record(request))
    return StreamingResponse(replay.json(), headers=_ANY_ORIGIN, media_type="application/json")


async def _now(request: Request) -> Now:
    return await site_of(request).need_live().now()


async def _health_of(request: Request) -> Health:
    live = site_of(request).live
    return await live.health() if live else Health({}, [])


async def _health(request: Request) -> Response:
    health = await _health_of(request)
    state = health.status.get("state", "unresponsive" if site_of(request).live else "archive")
    ok = state in ("running", "archive") and not health.troubles
    troubles = {"troubles": health.troubles} if health.troubles else {}
    return json_response({"ok": ok, "state": state, **troubles}, 200 if ok else 503)


@dataclass
class _Readings:
    health: Health
    pools: list[PoolStats]
    streams: int

    def collect(self) -> Iterator[Metric]:
        status, troubles = self.health.status, self.health.troubles
        running = status.get("state") == "running"
        yield GaugeMetricFamily("arena_up", "1 while the referee answers and starts matches.", int(running))
        yield GaugeMetricFamily("arena_troubles", "How many things are wrong just now.", len(troubles))
        each = GaugeMetricFamily("arena_trouble", "1 for each thing that is wrong.", labels=["text"])
        for text in dict.fromkeys(troubles):
            each.add_metric([text], 1)
        yield each
        if status:
            for key, (name, meaning) in _GAUGES.items():
                yield GaugeMetricFamily(f"arena_{name}", meaning, int(status[key]))
            for key, (name, meaning, per_unit) in _COUNTERS.items():
                yield CounterMetricFamily(f"arena_{name}", meaning, int(status[key]) / per_unit)
        yield GaugeMetricFamily("arena_web_streams", "Spectators and log downloads.", self.streams)
        logged = GaugeMetricFamily("arena_matches_indexed", "Matches in the index.", labels=["pool"])
        for pool in self.pools:
            logged.add_metric([pool.name], pool.matches)
        yield logged


async def _metrics(request: Request) -> Response:
    site, health, pools = site_of(request), await _health_of(request), []
    with suppress(sqlite3.DatabaseError):  # The indexer announces that, and the rest is needed all the more.
        pools = await site.in_thread(site.archive.index.pools)
    readings = _Readings(health, pools, site.streams.total())
    return Response(generate_latest(readings), media_type="text/plain; version=0.0.4")


ROUTES = [
    _json("/api/terms", _terms),
    _json("/api/pools", _pools),
    _json("/api/pools/{name}", queries.pool),
    _json("/api/standings", queries.standings),
    _json("/api/selection", queries.selection),
    _json("/api/entries/{name}", queries.entry),
    _json("/api/entries/{name}/analysis", _analysis),
    _json("/api/accounts/{name}", queries.account),
    _json("/api/seasons", queries.seasons),
    _json("/api/seasons/{name}", queries.season),
    _json("/api/matches", queries.matches),
    _json("/api/matches/{name}", queries.record),
    Route("/api/matches/{name}/replay", _replay),
    _json("/api/live", _now),
    _json("/api/logs", queries.logs),
    Route("/healthz", _health),
    Route("/metrics", _metrics),
]
