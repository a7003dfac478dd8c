"""An entry's analysis, as `arena analyze` makes it, at a bounded cost to the site."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import trio
from msgspec import Struct

from arena.core.record import Record
from arena.errors import ArenaError
from arena.results.index.query import EntryStats, MatchFilter
from arena.results.replay.analysis.analyze import analyze
from arena.results.replay.analysis.report import Analysis, Example
from arena.results.replay.decisions import Seats
from arena.site.archive import NotFound
from arena.site.public_index import PublicIndex
from arena.site.replay import scenes_of
from arena.site.templating import link

MOST_MATCHES = 1000
MOST_MOVES = 60_000
FRESH_SECONDS = 60
MOST_WAITING = 20
_MOST_KEPT = 500
_READ_AT_ONCE = 10


class Busy(Exception):
    """Too many visitors are waiting for an analysis."""


class Shown(Struct, frozen=True):
    analysis: Analysis | None
    """None if no match of the entry's can be replayed."""
    links: list[str | None]
    """To each habit's example."""
    played: int
    """The entry's matches at the time."""
    made: float

    def need(self) -> Analysis:
        if self.analysis is None:
            raise NotFound("This entry has no match with its moves.")
        return self.analysis


class Analyses:
    """One is made at a time, of an entry's latest matches, and kept until the entry has played on."""

    def __init__(self) -> None:
        self._kept: dict[object, Shown] = {}
        self._thread = trio.CapacityLimiter(1)

    def ready(self, index: PublicIndex, entry: EntryStats) -> Shown | None:
        shown = self._kept.get(_key(index, entry))
        if shown and (shown.played == entry.matches or time.monotonic() - shown.made < FRESH_SECONDS):
            return shown
        return None

    async def of(self, index: PublicIndex, entry: EntryStats) -> Shown:
        """Raises Busy."""
        if shown := self.ready(index, entry):
            return shown
        if self._thread.statistics().tasks_waiting >= MOST_WAITING:
            raise Busy
        return await trio.to_thread.run_sync(self._make, index, entry, limiter=self._thread)

    def _make(self, index: PublicIndex, entry: EntryStats) -> Shown:
        if shown := self.ready(index, entry):  # Another visitor was ahead in the queue.
            return shown
        key, analysis = _key(index, entry), None
        with suppress(ArenaError):
            analysis = analyze(_paced(_latest(index, entry)), _seat_of(entry.name), lambda _: None)
        links = [_link(index, habit.example) for habit in analysis.habits] if analysis else []
        self._kept.pop(key, None)
        self._kept[key] = shown = Shown(analysis, links, entry.matches, time.monotonic())
        if len(self._kept) > _MOST_KEPT:
            del self._kept[next(iter(self._kept))]
        return shown


def _key(index: PublicIndex, entry: EntryStats) -> object:
    """A name that the host hides, or a match that it voids, must leave the pages at once."""
    return entry.pool, entry.name, index.edition()


def _latest(index: PublicIndex, entry: EntryStats) -> Iterator[Record]:
    rows = index.matches(MatchFilter(pool=entry.pool, entry=entry.name), limit=MOST_MATCHES)
    numbers, moves = (row.number for row in rows if row.rounds and not row.void), 0
    while some := list(islice(numbers, _READ_AT_ONCE)):
        for record in reversed(index.records(some)):
            yield record
            if (moves := moves + len(record.steps())) >= MOST_MOVES:
                return


def _link(index: PublicIndex, example: Example) -> str | None:
    if not (record := index.record(example.match) if example.match else None):
        return None
    where = f"round={example.round}"
    if example.turn:
        turns = (number for number, scene in enumerate(scenes_of(record)) if scene.ms is not None)
        where = f"move={next(islice(turns, example.turn - 1, None))}"
    return f"{link('/matches/*', example.match)}#{where}&view={example.seat}"


def _seat_of(entry: str) -> Seats:
    """Unlike `--player`, an entry that has its account's bare name does not stand for the others."""
    return lambda record: [seat for seat, name in enumerate(record.players) if name.lower() == entry.lower()]


def _paced(records: Iterator[Record]) -> Iterator[Record]:
    """Rest for as long as each took, or the interpreter's lock would keep every other page waiting."""
    rested = time.thread_time()
    for record in records:
        yield record
        if (worked := time.thread_time() - rested) > 0.002:
            time.sleep(worked)
            rested = time.thread_time()
