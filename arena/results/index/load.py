"""Every result of a log, quickly: from the index as far as it goes, and from the log for the rest."""

import json
import sqlite3
from array import array
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from arena.core.record import Result
from arena.core.times import from_ms
from arena.results.index.database import Stale, reading
from arena.results.index.follow import cursors
from arena.results.index.recount import kinds_in
from arena.results.index.update import entries_of
from arena.results.log.files import Source, all_log_files
from arena.results.log.read import Warn, read_results, warning
from arena.results.ratings.results import Kind, Results
from arena.results.state.decisions import Decisions

_BATCH = 20_000
_SINGLED_OUT = """
SELECT id FROM matches WHERE match IN (SELECT value FROM json_each(:ids))
UNION ALL SELECT id FROM matches WHERE final IS NOT NULL
"""
_ROWS = f"SELECT match, kind, started, entries, places, final FROM matches WHERE id IN ({_SINGLED_OUT})"
_COLUMNS = f"""
SELECT group_concat(kind << 8 | length(places)), group_concat(started), group_concat(deal),
    group_concat(hex(entries), ''), group_concat(hex(places), '')
FROM matches WHERE id BETWEEN :first AND :last AND id NOT IN ({_SINGLED_OUT})
"""


def load_results(
    index: Path, sources: Sequence[Source], warn: Warn, decisions: Decisions | None = None
) -> Results:
    """The results and warnings of `read_results`, whatever state the index is in. Writes nothing to it."""
    decisions = decisions or Decisions()
    with suppress(Stale, sqlite3.DatabaseError), reading(index) as db:
        if db.execute("SELECT 1 FROM matches").fetchone():
            results, warnings = _load(db, index, all_log_files(sources), decisions)
            for text in warnings:
                warn(text)
            return results
    return Results(decisions.dated(read_results(sources, warn)), decisions.voided["match"])


def _load(
    db: sqlite3.Connection, index: Path, paths: list[Path], decisions: Decisions
) -> tuple[Results, list[str]]:
    results = entries_of(db)
    results.voided = decisions.voided["match"]
    warnings: list[str] = []
    unindexed: dict[str, int] = {}
    for cursor in cursors(db, index, paths):
        current = cursor.is_current()
        warnings += cursor.known_warnings(to_end=current)
        if not current:
            for result in decisions.dated(result for result, _, _ in cursor.read_on(unindexed)):
                results.add(result)
            warnings += (warning(cursor.path, *problem) for problem in cursor.problems)
    # The columns have no ids or ties, so the few matches of a decision or a final are taken one by one.
    ids = json.dumps([*decisions.voided["match"], *decisions.carried])
    kinds = {number: kind for kind, number in kinds_in(db).items()}
    _add_indexed(db, results, kinds, ids)
    for match, kind, ms, entries, places, final in db.execute(_ROWS, {"ids": ids}):
        players = [results.names[entry] for entry in array("i", entries)]
        bare = Result(match=match, started=from_ms(ms), players=players, places=list(places))
        (result,) = decisions.dated([msgspec.json.decode(final, type=Result) if final else bare])
        results.add(result, kinds[kind])
    return results, warnings


def _add_indexed(db: sqlite3.Connection, results: Results, known: dict[int, Kind], but: str) -> None:
    """SQLite joins up each column, which is several times faster than handing Python a row at a time."""
    (last,) = db.execute("SELECT max(id) FROM matches").fetchone()
    for first in range(1, last + 1, _BATCH):
        part = {"first": first, "last": first + _BATCH - 1, "ids": but}
        *numbers, entries, places = db.execute(_COLUMNS, part).fetchone()
        if entries is None:
            continue
        kinds, started, deals = (np.fromstring(text, np.int64, sep=",") for text in numbers)
        entries = np.frombuffer(bytes.fromhex(entries), np.intc)
        places = np.frombuffer(bytes.fromhex(places), np.uint8)
        kind_of_seat = np.repeat(kinds, kinds & 0xFF)
        for kind in np.unique(kinds).tolist():
            columns = results.columns[known[kind >> 8]]
            columns.entries.frombytes(entries[kind_of_seat == kind].tobytes())
            columns.places += places[kind_of_seat == kind].tobytes()
            columns.started.frombytes(started[kinds == kind].tobytes())
            columns.deals.frombytes(deals[kinds == kind].tobytes())
