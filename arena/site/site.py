"""What every route works with."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar, TypeVarTuple

import trio
from msgspec.structs import replace
from starlette.requests import HTTPConnection, Request

from arena.core.protocol.addresses import split_address
from arena.ladder.requests import Join
from arena.runtime.channel import Channel
from arena.runtime.server.site_port import Handover
from arena.runtime.server.tcp import is_loopback, origin_of
from arena.site.addresses import site_url
from arena.site.analysis import Analyses
from arena.site.archive import Archive, NotFound
from arena.site.live import Live
from arena.site.notes import Notes

MOST_STREAMS = 1000
MOST_STREAMS_PER_ADDRESS = 250

_T = TypeVar("_T")
_Args = TypeVarTuple("_Args")


@dataclass
class Site:
    archive: Archive
    live: Live | None = None
    join: Join | None = None
    server: Channel | None = None
    takes_uploads: bool = False
    handover: Handover | None = None
    streams: Counter[str] = field(default_factory=Counter)
    """Spectators and downloads, by address."""
    asking: Counter[str] = field(default_factory=Counter)
    """Owners' requests that are with the server, by address."""
    uploading: set[str] = field(default_factory=set)
    """The accounts whose upload is being received."""
    notes: Notes = field(default_factory=Notes)
    analyses: Analyses = field(default_factory=Analyses)
    _threads: trio.CapacityLimiter = field(default_factory=lambda: trio.CapacityLimiter(4))
    _slow_thread: trio.CapacityLimiter = field(default_factory=lambda: trio.CapacityLimiter(1))

    async def in_thread(self, work: Callable[[*_Args], _T], *args: *_Args) -> _T:
        """Reading the index and rendering must not hold up the reading of the lobby."""
        return await trio.to_thread.run_sync(work, *args, limiter=self._threads)

    async def in_slow_thread(self, work: Callable[[*_Args], _T], *args: *_Args) -> _T:
        """For work on many records. However much of it is asked for, it leaves the pages their threads."""
        return await trio.to_thread.run_sync(work, *args, limiter=self._slow_thread)

    def join_for(self, request: Request) -> Join | None:
        """Return how this visitor can connect. A wildcard is no address to dial, nor loopback from afar."""
        if (join := self.join) is None:
            return None
        settings, url, host, port = self.archive.settings(), site_url(request), join.host, None
        if public := split_address(settings.public_address or ""):
            host, port = public
        elif host in ("0.0.0.0", "::"):
            host = url.host
        is_local = is_loopback(address_of(request))
        rated = (name for name, pool in settings.pools.items() if pool.rated and not pool.final)
        return replace(
            join,
            url=str(url),
            by_tcp=bool(public) or not is_loopback(join.host) or (is_local and not settings.public_url),
            host=host,
            port=port or join.port,
            auth=(settings.auth if is_local else settings.auth_afar) or join.auth,
            pool=next(rated, None),
            practice=settings.practice,
        )

    def need_live(self) -> Live:
        if self.live is None:
            raise NotFound("This site shows saved logs, so nothing on it is live.")
        return self.live


@contextmanager
def counted(open_now: Counter[str], address: str, crowded: Exception) -> Iterator[None]:
    """Raises `crowded`. Addresses are grouped as on the bots' port, and loopback has no limit of its own."""
    address = origin_of(address)
    own = 0 if address == "loopback" else open_now[address]
    if open_now.total() >= MOST_STREAMS or own >= MOST_STREAMS_PER_ADDRESS:
        raise crowded
    open_now[address] += 1
    try:
        yield
    finally:
        open_now -= Counter([address])


def site_of(request: HTTPConnection) -> Site:
    site: Site = request.app.state.site
    return site


def address_of(request: HTTPConnection) -> str:
    return request.client.host if request.client else ""
