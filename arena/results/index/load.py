"""Every result of a log, quickly: from the index as far as it goes, and from the log for the rest."""

import json
import sqlite3
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from arena.core.record import InKnockout, Result
from arena.core.times import from_ms
from arena.results.index.database import Stale, reading
from arena.results.index.follow import cursors
from arena.results.index.update import entries_of
from arena.results.log.files import Source, all_log_files
from arena.results.log.read import Warn, read_results, warning
from arena.results.ratings.rank import Selection
from arena.results.ratings.results import Results
from arena.results.state.decisions import Decisions
from arena.results.state.manifest import Manifest
from arena.results.state.reading import read_manifest

_BATCH = 20_000
_SINGLED_OUT = """
SELECT id FROM matches WHERE match IN (SELECT value FROM json_each(:ids))
UNION ALL SELECT id FROM matches WHERE knockout IS NOT NULL
"""
_ROWS = f"""
SELECT matches.match, name, matches.rated, started, entries, places, knockout
FROM matches JOIN pools ON pools.id = pool WHERE matches.id IN ({_SINGLED_OUT})
"""
_COLUMNS = f"""
SELECT group_concat((pool << 9) | (rated << 8) | length(places)), group_concat(started), group_concat(deal),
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
    return Results(decisions.applied(read_results(sources, warn)))


def _load(
    db: sqlite3.Connection, index: Path, paths: list[Path], decisions: Decisions
) -> tuple[Results, list[str]]:
    results = entries_of(db)
    warnings: list[str] = []
    unindexed: dict[str, int] = {}
    for cursor in cursors(db, index, paths):
        current = cursor.is_current()
        warnings += cursor.known_warnings(to_end=current)
        if not current:
            for result in decisions.applied(result for result, _, _ in cursor.read_on(unindexed)):
                results.add(result)
            warnings += (warning(cursor.path, *problem) for problem in cursor.problems)
    # The columns have no ids or ties, so the few matches of a decision or a knockout are taken one by one.
    ids = json.dumps([*decisions.voided["match"], *decisions.carried])
    _add_indexed(db, results, ids)
    for result in decisions.applied(_singled_out(db, results.names, ids)):
        results.add(result)
    return results, warnings


def _singled_out(db: sqlite3.Connection, names: list[str], ids: str) -> Iterator[Result]:
    for match, pool, rated, ms, entries, places, knockout in db.execute(_ROWS, {"ids": ids}):
        players = [names[entry] for entry in array("i", entries)]
        yield Result(
            match=match,
            pool=pool,
            rated=bool(rated),
            started=from_ms(ms),
            players=players,
            places=list(places),
            knockout=knockout and msgspec.json.decode(knockout, type=InKnockout),
        )


def _add_indexed(db: sqlite3.Connection, results: Results, but: str) -> None:
    """SQLite joins up each column, which is several times faster than handing Python a row at a time."""
    pools = dict(db.execute("SELECT id, name FROM pools"))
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
            columns = results.columns[pools[kind >> 9], bool(kind >> 8 & 1), kind & 0xFF]
            columns.entries.frombytes(entries[kind_of_seat == kind].tobytes())
            columns.places += places[kind_of_seat == kind].tobytes()
            columns.started.frombytes(started[kinds == kind].tobytes())
            columns.deals.frombytes(deals[kinds == kind].tobytes())


def manifest_of(sources: Sequence[Source]) -> Manifest:
    """That of the first data folder among them."""
    return next((read_manifest(Path(source)) for source in sources if Path(source).is_dir()), Manifest())


def selection_for(sources: Sequence[Source], decisions: Decisions) -> Selection:
    """Which matches count in the open season."""
    manifest = manifest_of(sources)
    return Selection(
        window=manifest.window,
        windows={pool: terms.window for pool, terms in manifest.judging().items()},
        since=decisions.since,
        voided=decisions.voided["account"],
        voided_entries=decisions.voided["entry"],
    )
