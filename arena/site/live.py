"""What is going on in the lobby. It is listed only when a visitor asks, and watched only for spectators."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import takewhile
from typing import Any

import trio
from msgspec import Struct
from msgspec.structs import asdict

from arena.core.gate import Gate
from arena.core.protocol.messages import MatchStarted, Message
from arena.runtime.channel import Stream
from arena.runtime.tasks import race
from arena.site.feed import Feed
from arena.site.watcher import NoAnswer, Watcher

MOST_FEEDS = 64
LINGER_SECONDS = 3
"""How long a feed is kept for the next spectator."""
MATCH_ID = re.compile(r"[a-z0-9]{12}")

_OFFER_SECONDS = 0.5
_FROZEN = "the server does not answer: it is frozen or overloaded"
_OUTAGES = {
    "paused": "Play is paused: the server cannot write its log.",
    "closing": "The server is closing.",
}

Row = dict[str, Any]
"""The keys of one line of a listing."""


class Crowded(Exception):
    """The site has all the spectators, or follows all the matches, that it can."""


class Now(Struct, frozen=True):
    status: Row
    online: list[Row]
    matches: list[Row]


class Health(Struct, frozen=True):
    status: Row
    """Empty if the server does not answer."""
    troubles: list[str]


class Live:
    def __init__(self, stream: Stream, gate: Callable[[], Gate]) -> None:
        self.watcher = Watcher(stream)
        self._gate = gate
        self._heard_under = self._terms()
        self._feeds: dict[str, Feed] = {}
        """Oldest first."""
        self._wanted: set[str] = set()
        """The pools from which one more match has been asked for."""
        self._changed = trio.Event()
        self.outage = ""
        """For visitors, why no match can start just now."""

    async def run(self) -> None:
        await race(partial(self.watcher.run, self._hear), self._sweep)

    async def status(self) -> Row:
        return (await self._listing("STATUS"))[-1]

    async def health(self) -> Health:
        """A server that does not answer is a trouble, beside those that it last had."""
        try:
            return Health(await self.status(), self.watcher.troubles)
        except NoAnswer:
            return Health({}, [*self.watcher.troubles, _FROZEN])

    async def now(self) -> Now:
        online, matches = await self._listing("WHO"), await self._listing("LIVE")
        return Now(await self.status(), online, matches)

    async def feed_of(self, match: str) -> Feed | None:
        """None unless the match is running, or ended a moment ago while watched."""
        self._follow_gate()
        if match not in self._feeds and MATCH_ID.fullmatch(match):
            if len(self._feeds) >= MOST_FEEDS:
                raise Crowded
            # `matches=1` keeps a pool whose name looks like an id from being followed for ever.
            await self.watcher.ask(f"WATCH {match} matches=1")
        if feed := self._feeds.get(match):
            feed.touch()
        return feed

    async def next_feed(self, pools: Sequence[str], after: str | None) -> Feed:
        """Wait for a match of one of the pools, other than `after`. One that others watch is shared."""
        while True:
            self._follow_gate()
            changed = self._changed
            newer = takewhile(lambda feed: feed.match != after, reversed(self._feeds.values()))
            if feed := next((feed for feed in newer if feed.pool in pools), None):
                break
            for pool in pools:
                if pool not in self._wanted and len(self._feeds) < MOST_FEEDS:
                    self._wanted.add(pool)
                    self.watcher.tell(f"WATCH {pool} matches=1")
            with trio.move_on_after(_OFFER_SECONDS):
                await changed.wait()
                continue
            # The lobby offers no match that the site follows already.
            running = (feed for feed in self._feeds.values() if not feed.over and feed.match != after)
            if feed := next((feed for feed in running if feed.pool in pools), None):
                break
            await changed.wait()
        feed.touch()
        return feed

    @contextmanager
    def attending(self, feed: Feed) -> Iterator[None]:
        feed.audience += 1
        try:
            yield
        finally:
            feed.audience -= 1
            feed.touch()

    async def _listing(self, command: str) -> list[Row]:
        self._follow_gate()
        rows = map(asdict, await self.watcher.listing(command))
        return [{key: value for key, value in row.items() if key != "comment"} for row in rows]

    def _hear(self, match: str, message: Message) -> None:
        if isinstance(message, MatchStarted):
            feed = self._feeds[match] = Feed(message)
            self._wanted.discard(feed.pool)
            self._announce()
        elif match in self._feeds:
            self._feeds[match].hear(message)

    async def keep_asking(self) -> None:
        """Keep `outage` up to date."""
        while True:
            try:
                rows = await self.watcher.ask("STATUS")
                self.outage = _OUTAGES.get(asdict(rows[-1])["state"], "")
            except NoAnswer:
                self.outage = "The referee is not answering."
            await trio.sleep(0.5)

    async def _sweep(self) -> None:
        while True:
            await trio.sleep(1)
            self._follow_gate()
            for feed in list(self._feeds.values()):
                if (feed.over or not feed.audience) and trio.current_time() - feed.touched > LINGER_SECONDS:
                    self._drop(feed)

    def _follow_gate(self) -> None:
        """Forget what the lobby said before a name was hidden, or the matches were."""
        if self._heard_under != (terms := self._terms()):
            self._heard_under = terms
            self.watcher.forget_listings()
            for feed in list(self._feeds.values()):
                self._drop(feed)

    def _terms(self) -> object:
        return (gate := self._gate()).hidden, gate.standings_only

    def _drop(self, feed: Feed) -> None:
        del self._feeds[feed.match]
        if not feed.over:
            feed.abandon()
            self.watcher.tell(f"UNWATCH {feed.match}")
        self._announce()

    def _announce(self) -> None:
        self._changed.set()
        self._changed = trio.Event()
