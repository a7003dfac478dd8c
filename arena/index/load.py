"""Every result of a log, quickly: from the index as far as it goes, and from the log for the rest."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from arena.index.database import Stale, reading
from arena.index.follow import cursors
from arena.index.manifest import Manifest, read_manifest
from arena.index.update import entries_of
from arena.index.voids import voided_accounts
from arena.ratings.rank import Selection
from arena.ratings.results import Results
from arena.records.files import Source, all_log_files
from arena.records.read import Warn, read_results, warning

_BATCH = 20_000
_COLUMNS = """
SELECT group_concat((pool << 9) | (rated << 8) | length(places)), group_concat(started), group_concat(deal),
    group_concat(hex(entries), ''), group_concat(hex(places), '')
FROM matches WHERE id BETWEEN ? AND ?
"""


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
    _add_indexed(db, results)
    return results, warnings


def _add_indexed(db: sqlite3.Connection, results: Results) -> None:
    """SQLite joins up each column, which is several times faster than handing Python a row at a time."""
    pools = dict(db.execute("SELECT id, name FROM pools"))
    (last,) = db.execute("SELECT max(id) FROM matches").fetchone()
    for first in range(1, last + 1, _BATCH):
        *numbers, entries, places = db.execute(_COLUMNS, (first, first + _BATCH - 1)).fetchone()
        kinds, started, deals = (np.fromstring(text, np.int64, sep=",") for text in numbers)
        entries = np.frombuffer(bytes.fromhex(entries), np.intc)
        places = np.frombuffer(bytes.fromhex(places), np.uint8)
        kind_of_seat = np.repeat(kinds, kinds & 0xFF)
        for kind in np.unique(kinds).tolist():
            columns = results.columns[pools[kind >> 9], bool(kind >> 8 & 1), kind & 0xFF]
            columns.entries.frombytes(entries[kind_of_seat == kind].tobytes())
            columns.places += places[kind_of_seat == kind].tobytes()
            columns.started.frombytes(started[kinds == kind].tobytes())
            columns.deals.frombytes(deals[kinds == kind].tobytes())


def selection_for(sources: Sequence[Source], warn: Warn) -> Selection:
    """Which matches count: the voids of all data folders among the sources, and the windows of the first."""
    folders = [Path(source) for source in sources if Path(source).is_dir()]
    manifest = read_manifest(folders[0]) if folders else Manifest()
    return Selection(
        window=manifest.window,
        windows={pool: terms.window for pool, terms in manifest.judging().items()},
        voided={account for folder in folders for account in voided_accounts(folder, warn)},
    )
