"""An entry's analysis, as `arena analyze` makes it, at a bounded cost to the site."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import trio
from msgspec import Struct

from arena.core.record import Record
from arena.errors import ArenaError, Denied
from arena.results.index.query import EntryStats, MatchFilter
from arena.results.replay.analysis.analyze import analyze
from arena.results.replay.analysis.report import Analysis
from arena.results.replay.decisions import Seats
from arena.site.archive import NotFound
from arena.site.public_index import PublicIndex

MOST_MATCHES = 1000
MOST_CPU_SECONDS = 0.7
FRESH_SECONDS = 60
MOST_WAITING = 20
_MOST_KEPT = 500
_READ_AT_ONCE = 50


class Busy(Exception):
    """Too many visitors are waiting for an analysis."""


class Shown(Struct, frozen=True):
    analysis: Analysis | None
    """None if no such match can be replayed."""
    opponent: str | None
    played: int
    """The entry's matches at the time."""
    made: float

    def need(self) -> Analysis:
        if self.analysis is None:
            against = f" against {self.opponent}" if self.opponent else ""
            raise NotFound(f"This entry has no match{against} with its moves.")
        return self.analysis


class Analyses:
    """One is made at a time, of an entry's latest matches, and kept until the entry has played on."""

    def __init__(self) -> None:
        self._kept: dict[object, Shown] = {}
        self._thread = trio.CapacityLimiter(1)

    def ready(self, index: PublicIndex, entry: EntryStats, opponent: str | None) -> Shown | None:
        """Raises Denied."""
        if not index.shows_play_of(entry.name):
            raise Denied(403, "An analysis here is for the entry's own account and the staff.")
        shown = self._kept.get(_key(index, entry, opponent))
        if shown and (shown.played == entry.matches or time.monotonic() - shown.made < FRESH_SECONDS):
            return shown
        return None

    async def of(self, index: PublicIndex, entry: EntryStats, opponent: str | None) -> Shown:
        """Raises Busy. If it is cancelled, the work stops."""
        if shown := self.ready(index, entry, opponent):
            return shown
        if self._thread.statistics().tasks_waiting >= MOST_WAITING:
            raise Busy
        return await trio.to_thread.run_sync(self._make, index, entry, opponent, limiter=self._thread)

    def _make(self, index: PublicIndex, entry: EntryStats, opponent: str | None) -> Shown:
        if shown := self.ready(index, entry, opponent):  # Another visitor was ahead in the queue.
            return shown
        key, analysis = _key(index, entry, opponent), None
        with suppress(ArenaError):
            analysis = analyze(_latest(index, entry, opponent), _seat_of(entry.name), lambda _: None)
        self._kept.pop(key, None)
        self._kept[key] = shown = Shown(analysis, opponent, entry.matches, time.monotonic())
        if len(self._kept) > _MOST_KEPT:
            del self._kept[next(iter(self._kept))]
        return shown


def _key(index: PublicIndex, entry: EntryStats, opponent: str | None) -> object:
    """A name that the host hides, or a match that it voids, must leave the pages at once."""
    return entry.pool, entry.name, opponent, index.edition()


def _latest(index: PublicIndex, entry: EntryStats, opponent: str | None) -> Iterator[Record]:
    """Newest first, for as long as there is time and somebody waits."""
    stop = time.thread_time() + MOST_CPU_SECONDS
    rows = index.matches(
        MatchFilter(pool=entry.pool, entry=entry.name, opponent=opponent), limit=MOST_MATCHES
    )
    numbers = (row.number for row in rows if row.rounds and not row.void)
    while some := list(islice(numbers, _READ_AT_ONCE)):
        for record in reversed(index.records(some)):
            trio.from_thread.check_cancelled()
            yield record
            if time.thread_time() > stop:
                return


def _seat_of(entry: str) -> Seats:
    """Unlike `--player`, an entry that has its account's bare name does not stand for the others."""
    return lambda record: [seat for seat, name in enumerate(record.players) if name.lower() == entry.lower()]
