"""Storing standings in the index, and from them each entry's rating over time."""

import math
import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import msgspec
import numpy as np

from arena.ratings.rank import Selection, rank
from arena.ratings.results import Results
from arena.ratings.standing import Standing
from arena.records.times import DAY_MS, NO_TIME, to_ms

_STEPS_IN_A_DOUBLING = 6
_PAST_SHARES = (1 / 64, 1 / 16, *(eighths / 8 for eighths in range(1, 8)))
_ADD_POINT = """
REPLACE INTO history SELECT entries.id, pools.id, ?, ?, ?, ?, ?, ?, ? FROM entries, pools
WHERE entries.key = ? AND pools.name = ?
"""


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
