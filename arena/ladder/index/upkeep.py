"""What the keeper does to a data folder, and when."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from filelock import Timeout

from arena.errors import ArenaError
from arena.ladder.index.build import catch_up, writer_lock
from arena.ladder.index.database import INDEX, Stale, writing
from arena.ladder.index.follow import stamp_of
from arena.ladder.index.history import has_history, restore_history, store_standings
from arena.ladder.index.load import load_results
from arena.ladder.manifest import MANIFEST
from arena.ladder.selection import selection_for
from arena.ratings.rank import rank
from arena.ratings.standing import Standing
from arena.records.files import VOIDS, log_files
from arena.records.pack import pack
from arena.records.read import Warn
from arena.records.write import finished_files

_RETRY_SECONDS = 5
REST_FACTOR = 20
"""After a refit, the next one waits this many times the processor time that it took."""
_TROUBLE = (OSError, sqlite3.DatabaseError, Stale, ArenaError)


class Upkeep:
    def __init__(
        self,
        data: Path,
        publish: Callable[[list[Standing]], None],
        warn: Warn,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._data = data
        self._index = data / INDEX
        self._publish = publish
        self._warn = warn
        self._clock = clock
        self._indexed: object = None
        self._fitted: object = None
        """The state of the log when it was last indexed, and last fitted."""
        self._settings: object = None
        self._next_fit = self._next_try = float("-inf")
        self._trouble: str | None = None

    def work(self) -> Iterator[object]:
        """Do whatever is due, yielding wherever it is safe to stop. With nothing due, nothing is written."""
        if self._clock() < self._next_try:
            return
        try:
            log = [(path, stamp_of(path)) for path in log_files(self._data)]
            settings = stamp_of(self._data / VOIDS), stamp_of(self._data / MANIFEST)
            if not self._index.exists():
                self._indexed = self._fitted = None
            if log != self._indexed:
                with writer_lock(self._index).acquire(blocking=False):
                    yield from catch_up(self._index, [self._data], self._warn, check=self._indexed is None)
                self._indexed = log
            if settings != self._settings or (log != self._fitted and self._clock() >= self._next_fit):
                with writer_lock(self._index).acquire(blocking=False):
                    yield from self._refit()
                self._fitted, self._settings = log, settings
            for path in finished_files(self._data)[:1]:  # One at a time, so that ratings stay fresh.
                pack(path)
            self._trouble = None
        except Timeout:
            self._indexed = self._fitted = None  # `arena admin reindex` is at work.
        except _TROUBLE as error:
            self._indexed = None
            self._next_try = self._clock() + _RETRY_SECONDS
            if str(error) != self._trouble:
                self._warn(f"the index and the live ratings may fall behind until this is mended: {error}")
            self._trouble = str(error)

    def _refit(self) -> Iterator[None]:
        began = time.thread_time()
        # Damage in the log is for `arena rank` to report; here it would be repeated at every refit.
        results = load_results(self._index, [self._data], lambda _: None)
        selection = selection_for([self._data], lambda _: None)
        standings = rank(results, selection)
        self._next_fit = self._clock() + REST_FACTOR * (time.thread_time() - began)
        try:
            with writing(self._index) as db:
                is_new = not has_history(db)
                store_standings(db, standings)
        finally:
            self._publish(standings)
        if is_new:
            with writing(self._index) as db:
                yield from restore_history(db, results, selection)
                store_standings(db, standings)
