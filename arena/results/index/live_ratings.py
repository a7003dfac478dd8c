"""The indexer's work on a data folder: following the log, refitting the live ratings, and mending."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from math import inf
from pathlib import Path

import msgspec
from filelock import Timeout
from msgspec.structs import replace

from arena.core.standing import Standing
from arena.core.times import DAY_MS, NO_TIME, to_ms
from arena.errors import ArenaError
from arena.results.index.build import catch_up, has_history, restore_history, store_standings, writer_lock
from arena.results.index.database import INDEX, Stale, reading, remove, writing
from arena.results.index.load import load_results
from arena.results.index.losses import LogLosses
from arena.results.index.query import Index
from arena.results.log.disk import stamp
from arena.results.log.files import log_files, pack
from arena.results.log.read import Warn
from arena.results.log.write import finished_files
from arena.results.ratings.rank import rank
from arena.results.ratings.results import Results
from arena.results.ratings.selection import Selection
from arena.results.state.decisions import edition_of
from arena.results.state.manifest import Manifest, manifest_in, versions_in
from arena.results.state.reading import Follower, decisions_of, selection_for

_RETRY_SECONDS = 5
REST_FACTOR = 20
"""After a refit, the next one waits this many times the processor time that it took."""
_CHECK_FACTOR = 200
"""The same, for a look through the whole index."""
_TROUBLE = (OSError, sqlite3.DatabaseError, Stale, ArenaError, msgspec.DecodeError)


class Upkeep:
    def __init__(
        self,
        data: Path,
        publish: Callable[[list[Standing], float], None],
        mended: Warn,
        losses: LogLosses,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`publish` gets the standings, and the manifest's `count_wanted` that they answer."""
        self._data = data
        self._index = data / INDEX
        self._publish = publish
        self._mended = mended
        self._clock = clock
        self._indexed: object = None
        self._fitted: object = None
        """The state of the log when it was last indexed, and last fitted."""
        self._settings: object = None
        self._idle_due = inf
        """The Unix time at which the next listed entry becomes idle."""
        self._next_fit = self._next_try = float("-inf")
        self._next_check, self._check_cost = float("inf"), 0.0
        self._left_as: object = None
        """The index's files after our last work. Any other change to them may be damage."""
        self.losses = losses
        self._state = Follower(data)
        self._counted = 0
        self._trouble: str | None = None
        self._unfitted: dict[str, str] = {}

    def troubles(self) -> dict[str, str]:
        """Return what is wrong with the index or the ratings, by key."""
        behind = {"behind": self._trouble} if self._trouble else {}
        return behind | self._unfitted

    def work(self) -> Iterator[object]:
        """Do whatever is due, yielding wherever it is safe to stop. With nothing due, nothing is written."""
        if self._clock() < self._next_try:
            return
        try:
            # In this order, the log has all the matches that a final wants counted.
            decided, manifest = self._state.get(edition_of), self._state.get(manifest_in)
            log = [(path, stamp(path)) for path in log_files(self._data)], decided, manifest.pools
            settings = decided, manifest, self._state.get(versions_in)
            if self._index_stamps() != self._left_as:
                self._indexed = None
            if log != self._indexed:
                with writer_lock(self._index).acquire(blocking=False):
                    yield from self._catch_up()
                self._indexed = log
            is_stale = log != self._fitted or time.time() > self._idle_due
            if settings != self._settings or (is_stale and self._clock() >= self._next_fit):
                with writer_lock(self._index).acquire(blocking=False):
                    yield from self._refit(manifest)
                self._fitted, self._settings = log, settings
            if self._clock() >= self._next_check:
                self._check_index()
            self._left_as = self._index_stamps()
            for path in finished_files(self._data)[:1]:  # One at a time, so that ratings stay fresh.
                pack(path)
            self._trouble = None
        except Timeout:
            self._indexed, self._counted = None, 0  # `arena admin reindex` is at work.
        except _TROUBLE as error:
            self._indexed = None
            self._next_try = self._clock() + _RETRY_SECONDS
            cause = error.strerror if isinstance(error, OSError) else error
            self._trouble = f"the index and the live ratings are falling behind: {cause}"

    def _index_stamps(self) -> object:
        journal = stamp(Path(f"{self._index}-wal"))  # Readers make an empty one.
        return stamp(self._index), journal if journal and journal.size else None

    def _check_later(self) -> None:
        """Damage done in the midst of our own writing leaves no trace in the stamps."""
        self._next_check = min(self._next_check, self._clock() + max(1, _CHECK_FACTOR * self._check_cost))

    def _check_index(self) -> None:
        began, self._next_check = time.thread_time(), float("inf")
        with reading(self._index) as db:
            if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",) or self._has_shrunk():
                self._indexed = None
        self._check_cost = time.thread_time() - began

    def _has_shrunk(self) -> bool:
        """An index that is missing or cannot be opened reads as an empty one."""
        with suppress(sqlite3.DatabaseError), reading(self._index) as db:
            return (db.execute("SELECT max(id) FROM matches").fetchone()[0] or 0) < self._counted
        return True

    def _catch_up(self) -> Iterator[object]:
        def start_afresh(why: str) -> None:
            self._counted, self._settings = 0, None
            self._mended(why)

        if self._counted and self._has_shrunk():
            remove(self._index)
            start_afresh(f"building {INDEX} anew from the log: it was removed or damaged")
        if check := self._indexed is None:
            self._counted, self._settings = 0, None
        self._check_later()
        yield from catch_up(self._index, [self._data], start_afresh, check=check)
        with writing(self._index) as db:
            self.losses, self._counted = self.losses.updated(db, self._counted)

    def _refit(self, manifest: Manifest) -> Iterator[None]:
        self._check_later()
        began = time.thread_time()
        # Damage in the log is among the losses; here it would be repeated at every refit.
        decisions = decisions_of([self._data], lambda _: None)
        results = load_results(self._index, [self._data], lambda _: None, decisions)
        selection = selection_for([self._data], decisions)
        idle_ms = (manifest.idle_days or inf) * DAY_MS
        idle_before = int(max(time.time() * 1000 - idle_ms, NO_TIME))
        self._unfitted, live = {}, replace(selection, idle_before=idle_before)
        standings = [row for pool in results.pools() for row in self._fit(results, live, pool)]
        active = (ms for row in standings if (ms := to_ms(row.last_played)) >= idle_before)
        self._idle_due = (min(active, default=inf) + idle_ms) / 1000
        self._next_fit = self._clock() + REST_FACTOR * (time.thread_time() - began)
        try:
            with writing(self._index) as db:
                is_new = not has_history(db)
                store_standings(db, standings)
        finally:
            self._publish(standings, manifest.count_wanted)
        if is_new and not self._unfitted:
            with writing(self._index) as db:
                yield from restore_history(db, results, selection)
                store_standings(db, standings)

    def _fit(self, results: Results, selection: Selection, pool: str) -> list[Standing]:
        """A pool whose fit fails keeps the standings that it had, and harms no other."""
        try:
            return rank(results, replace(selection, pool=pool))
        except Exception as error:
            cause = "there is too little memory" if isinstance(error, MemoryError) else repr(error)
            self._unfitted[f"pool {pool}"] = f"the ratings of {pool} stand still, as their fit fails: {cause}"
            return Index(self._index).standings(pool)
