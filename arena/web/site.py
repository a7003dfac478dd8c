"""What every route works with."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar, TypeVarTuple

import trio
from msgspec import Struct
from msgspec.structs import replace
from starlette.requests import Request

from arena.protocol.addresses import format_address
from arena.web.archive import Archive, NotFound
from arena.web.live import Crowded, Live

MOST_STREAMS = 1000
MOST_STREAMS_PER_ADDRESS = 250

_HOST_HEADER = re.compile(r"(?:([A-Za-z0-9][A-Za-z0-9.-]{0,252})|\[([0-9A-Fa-f:.]{2,45})\])(?::[0-9]{1,5})?")
_T = TypeVar("_T")
_Args = TypeVarTuple("_Args")


class Join(Struct, frozen=True):
    """Where bots connect, and how they sign in."""

    host: str
    port: int
    auth: str
    tls_port: int | None = None

    @property
    def address(self) -> str:
        return format_address(self.host, self.port)

    def seen_by(self, request: Request) -> "Join":
        """A wildcard is no address to dial. The visitor's header ends up in a command, so it is checked."""
        if self.host not in ("0.0.0.0", "::"):
            return self
        named = _HOST_HEADER.fullmatch(request.headers.get("host", ""))
        return replace(self, host=named[1] or named[2] if named else "localhost")


@dataclass
class Site:
    archive: Archive
    live: Live | None = None
    join: Join | None = None
    streams: Counter[str] = field(default_factory=Counter)
    """Spectators and downloads, by address."""
    _threads: trio.CapacityLimiter = field(default_factory=lambda: trio.CapacityLimiter(4))

    async def in_thread(self, work: Callable[[*_Args], _T], *args: *_Args) -> _T:
        """Reading the index and rendering must not hold up the reading of the lobby."""
        return await trio.to_thread.run_sync(work, *args, limiter=self._threads)

    def need_live(self) -> Live:
        if self.live is None:
            raise NotFound("This site shows saved logs, so nothing on it is live.")
        return self.live

    @contextmanager
    def streaming(self, address: str) -> Iterator[None]:
        """Raises Crowded. Loopback has no limit of its own: a reverse proxy brings everybody from there."""
        own = 0 if address in ("127.0.0.1", "::1", "::ffff:127.0.0.1") else self.streams[address]
        if self.streams.total() >= MOST_STREAMS or own >= MOST_STREAMS_PER_ADDRESS:
            raise Crowded
        self.streams[address] += 1
        try:
            yield
        finally:
            self.streams -= Counter([address])


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site
