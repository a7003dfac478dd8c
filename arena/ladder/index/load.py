"""Every result of a log, quickly: from the index as far as it goes, and from the log for the rest."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from arena.ladder.index.database import Stale, reading
from arena.ladder.index.follow import cursors
from arena.ladder.index.update import entries_of
from arena.ratings.results import Results
from arena.records.files import Source, all_log_files
from arena.records.read import Warn, read_results, warning


def load_results(index: Path, sources: Sequence[Source], warn: Warn) -> Results:
    """The results and warnings of `read_results`, whatever state the index is in. Writes nothing to it."""
    with suppress(Stale, sqlite3.DatabaseError), reading(index) as db:
        if db.execute("SELECT 1 FROM matches").fetchone():
            results, warnings = _load(db, index, all_log_files(sources))
            for text in warnings:
                warn(text)
            return results
    return Results(read_results(sources, warn))


def _load(db: sqlite3.Connection, index: Path, paths: list[Path]) -> tuple[Results, list[str]]:
    results = entries_of(db)
    warnings: list[str] = []
    unindexed: dict[str, int] = {}
    for cursor in cursors(db, index, paths):
        current = cursor.is_current()
        warnings += cursor.known_warnings(to_end=current)
        if not current:
            for result, _, _ in cursor.read_on(unindexed):
                results.add(result)
            warnings += (warning(cursor.path, *problem) for problem in cursor.problems)
    pools = dict(db.execute("SELECT id, name FROM pools"))
    for pool, rated, started, deal, entries, places in db.execute(
        "SELECT pool, rated, started, deal, entries, places FROM matches"
    ):
        columns = results.columns[pools[pool], bool(rated), len(places)]
        columns.entries.frombytes(entries)
        columns.places += places
        columns.started.append(started)
        columns.deals.append(deal)
    return results, warnings
