"""Keeping an index and its standings in step with some logs."""

import math
import shutil
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import groupby
from pathlib import Path

import msgspec
import numpy as np
from filelock import FileLock
from msgspec.structs import replace

from arena.core.standing import Standing
from arena.core.times import DAY_MS, NO_TIME, to_ms
from arena.errors import ArenaError, UsageError
from arena.results.index.database import INDEX, Stale, reading, remove, writing
from arena.results.index.load import load_results
from arena.results.index.update import update
from arena.results.log.files import MATCHES, STDIN, Source, all_log_files
from arena.results.log.read import Warn
from arena.results.ratings.rank import rank
from arena.results.ratings.results import Results
from arena.results.ratings.selection import Selection
from arena.results.state.reading import decisions_of, selection_for

_STEPS_IN_A_DOUBLING = 6
_PAST_SHARES = (1 / 64, 1 / 16, *(eighths / 8 for eighths in range(1, 8)))
_ADD_POINT = """
REPLACE INTO history SELECT entries.id, pools.id, ?, ?, ?, ?, ?, ?, ? FROM entries, pools
WHERE entries.key = ? AND pools.name = ?
"""


def build_index(index: Path, sources: Sequence[Source], warn: Warn) -> int:
    """Make or update an index at any path, standings included. Returns how many matches it has.

    Standard input is saved beside the index, as records are read from their files when asked for.
    """
    if STDIN in map(str, sources):
        saved = index.with_name("stdin.jsonl")
        with saved.open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
        sources = [saved if str(source) == STDIN else source for source in sources]
    with _explained(index), writer_lock(index):
        return _build(index, sources, warn)


def copy_index(data: Path, index: Path) -> None:
    """Spare a new index the reading that a data folder's own has done. `build_index` checks the copy."""
    with suppress(sqlite3.DatabaseError), reading(data / INDEX) as original:
        if files := original.execute("SELECT name, id FROM files").fetchall():
            moved = [((data.absolute() / name).as_posix(), number) for name, number in files]
            with closing(sqlite3.connect(index)) as db, db:
                original.backup(db)
                db.executemany("UPDATE files SET name = ? WHERE id = ?", moved)


def reindex(data: Path, warn: Warn) -> int:
    """Build a data folder's index from nothing, and return how many matches it has.

    A running server plays on meanwhile, and its indexer waits.
    """
    if not (data / MATCHES).is_dir():
        raise UsageError(f"{data} is not a data folder: it has no folder {MATCHES}")
    index = data / INDEX
    with _explained(index), writer_lock(index):
        remove(index)
        return _build(index, [data], warn)


def writer_lock(index: Path) -> FileLock:
    """Whoever changes an index holds this."""
    return FileLock(index.with_suffix(".lock"))


def catch_up(index: Path, sources: Sequence[Source], warn: Warn, *, check: bool = False) -> Iterator[int]:
    """Bring an index up to date, afresh if need be. With `check`, look through all of it for damage."""
    decisions = decisions_of(sources, lambda _: None)  # Whoever rates the matches tells of bad lines.
    pools = selection_for(sources, decisions).pools
    try:
        with writing(index) as db:
            if check and db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise Stale("it is damaged")
            yield from update(db, index, all_log_files(sources), decisions, pools)
    except Stale as reason:
        warn(f"building {index} anew from the log: {reason}")
        remove(index)
        with writing(index) as db:
            yield from update(db, index, all_log_files(sources), decisions, pools)


def _build(index: Path, sources: Sequence[Source], warn: Warn) -> int:
    list(catch_up(index, sources, warn, check=True))
    decisions = decisions_of(sources, warn)
    results, selection = load_results(index, sources, warn, decisions), selection_for(sources, decisions)
    with writing(index) as db:
        if not has_history(db):
            list(restore_history(db, results, selection))
        store_standings(db, rank(results, selection))
        return int(db.execute("SELECT total(matches) FROM pools").fetchone()[0])


@contextmanager
def _explained(index: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.DatabaseError, Stale) as error:
        raise ArenaError(f"cannot build {index}: {error}") from None


def store_standings(db: sqlite3.Connection, standings: list[Standing]) -> None:
    with db:
        db.execute("DELETE FROM standings")
        for pool, rows in groupby(standings, key=lambda row: row.pool):
            db.execute("INSERT INTO standings VALUES (?, ?)", (pool, msgspec.json.encode(list(rows))))
        _add_points(db, standings)


def has_history(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM history").fetchone() is not None


def restore_history(db: sqlite3.Connection, results: Results, selection: Selection) -> Iterator[None]:
    """Fit the log as it stood at some moments of its past, yielding after each. It commits at the end."""
    times = np.concatenate(
        [np.empty(0, np.int64), *(columns.started for columns in results.columns.values())]
    )
    times = times[times > (selection.since or NO_TIME)]
    moments = set(np.quantile(times, _PAST_SHARES, method="lower").tolist()) if len(times) else set()
    with db:
        for until in sorted(moments):
            _add_points(db, rank(results, replace(selection, until=until), with_runoff=False))
            yield


def _add_points(db: sqlite3.Connection, standings: list[Standing]) -> None:
    """An entry keeps a point for each day that it played, and more while its matches are few."""
    for row in standings:
        if (time := to_ms(row.last_played)) != NO_TIME:
            step = int(_STEPS_IN_A_DOUBLING * math.log2(row.played))
            point = time // DAY_MS, step, time, row.played, row.rating, row.low, row.high
            db.execute(_ADD_POINT, (*point, row.name.lower(), row.pool))
