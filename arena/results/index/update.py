"""Adding what is new in the log to the index."""

import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec
from msgspec.structs import astuple, replace

from arena.core.record import Record, Result
from arena.core.times import NO_TIME, to_ms
from arena.results.index.conduct import Conduct, Counts, conduct_of
from arena.results.index.follow import LogCursor, cursors
from arena.results.index.recount import Counting, kinds_in, left_out, recount
from arena.results.log.parse import Parser, fingerprint
from arena.results.ratings.results import DEFAULT_POOL, Results, deal_number, kind_of
from arena.results.ratings.selection import PoolTerms
from arena.results.state.decisions import Decisions

RECENT_FAULTS = 20

_BATCH = 10_000
_ADD_TOTALS = """
INSERT INTO totals (
    entry, pool, bids, bluffs, calls, right_calls, turns, thinking_ms, longest_ms,
    matches, wins, faults, last_played
) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (entry, pool) DO UPDATE SET
    matches = matches + excluded.matches, wins = wins + excluded.wins,
    bids = bids + excluded.bids, bluffs = bluffs + excluded.bluffs,
    calls = calls + excluded.calls, right_calls = right_calls + excluded.right_calls,
    turns = turns + excluded.turns, thinking_ms = thinking_ms + excluded.thinking_ms,
    faults = faults + excluded.faults, longest_ms = max(longest_ms, excluded.longest_ms),
    last_played = max(last_played, excluded.last_played)
"""
_DROP_OLD_FAULTS = f"""
DELETE FROM faults WHERE rowid IN (
    SELECT rowid FROM faults WHERE entry = ? AND pool = ? ORDER BY rowid DESC LIMIT -1 OFFSET {RECENT_FAULTS}
)
"""


def update(
    db: sqlite3.Connection,
    index: Path,
    paths: list[Path],
    decisions: Decisions,
    pools: Mapping[str, PoolTerms],
) -> Iterator[int]:
    """Index these files, yielding how many matches each commit added. The caller may stop at any of them."""
    others = recount(db, decisions, pools)
    for cursor in cursors(db, index, paths):
        if cursor.is_current():
            continue
        db.execute(
            "DELETE FROM problems WHERE file = ? AND line > ?", (cursor.progress.id, cursor.progress.lines)
        )
        unindexed: dict[str, int] = {}
        batch = _Batch(db, cursor, decisions, others)
        for result, offset, line in cursor.read_on(unindexed):
            if batch.is_full(offset):
                yield batch.commit()
                unindexed.clear()
                if result.match is not None:
                    unindexed[result.match] = fingerprint(result)
                batch = _Batch(db, cursor, decisions, others)
            batch.add(result, offset, line)
        yield batch.commit()
    recount(db, decisions, pools)  # A new kind of match may have come.


class _Totals(Counts):
    matches: int = 0
    wins: int = 0
    faults: int = 0
    last_played: int = NO_TIME

    def add(self, conduct: Conduct, won: bool, started: int) -> None:
        self.matches += 1
        self.wins += won
        self.bids += conduct.bids
        self.bluffs += conduct.bluffs
        self.calls += conduct.calls
        self.right_calls += conduct.right_calls
        self.turns += conduct.turns
        self.thinking_ms += conduct.thinking_ms
        self.faults += len(conduct.faults)
        self.longest_ms = max(self.longest_ms, conduct.longest_ms)
        self.last_played = max(self.last_played, started)


class _Batch:
    """Rows for some matches of one file. They are committed together with the progress that they make."""

    def __init__(
        self, db: sqlite3.Connection, cursor: LogCursor, decisions: Decisions, others: set[int]
    ) -> None:
        self._decisions, self._other_kinds = decisions, others
        self._kinds = kinds_in(db)
        self._db = db
        self._cursor = cursor
        self._parse = Parser(Record, lambda _: None).parse
        self._entries = entries_of(db)
        self._stored_names = list(self._entries.names)
        self._pools: dict[str, int] = dict(db.execute("SELECT name, id FROM pools"))
        self._next_id: int = db.execute("SELECT coalesce(max(id), 0) + 1 FROM matches").fetchone()[0]
        self._offset = -1
        self._matches: list[tuple[object, ...]] = []
        self._seats: list[tuple[int, ...]] = []
        self._faults: list[tuple[object, ...]] = []
        self._totals: dict[tuple[int, int], _Totals] = defaultdict(_Totals)
        self._counting = Counting()

    def is_full(self, offset: int) -> bool:
        """Progress is kept in whole lines, so a batch cannot end between two records of one line."""
        return len(self._matches) >= _BATCH and offset != self._offset

    def add(self, result: Result, offset: int, line: bytes) -> None:
        whole = (record for record in self._parse(line) if record.match == result.match)
        record = next(whole, None) if result.match else None
        conducts = conduct_of(record) if record else []
        if len(conducts) != len(result.players):
            conducts = [Conduct() for _ in result.players]
        number = self._next_id + len(self._matches)
        pool = self._pools.setdefault(result.pool or DEFAULT_POOL, len(self._pools))
        rated, started, places = result.rated is not False, to_ms(result.started), result.places
        entries = array("i", map(self._entries.number, result.players))
        has_void_entry = any(map(self._decisions.is_void, result.players))
        kind = self._kinds.setdefault(kind_of(result), len(self._kinds))
        why = left_out(self._decisions, result.match, started, has_void_entry, kind in self._other_kinds)
        is_final = result.knockout or result.round_robin is not None
        self._offset = offset
        self._matches.append((
            number, result.match, fingerprint(result), self._cursor.progress.id, offset, pool, rated,
            started, deal_number(result.deal), entries.tobytes(), bytes(places), result.reason,
            len(record.rounds or ()) if record else 0, sum(len(conduct.faults) for conduct in conducts), why,
            kind, msgspec.json.encode(replace(result, rules=None)) if is_final else None,
        ))  # fmt: skip
        for entry, place, conduct in zip(entries, places, conducts, strict=True):
            won = place == 1 and places.count(1) == 1
            self._seats.append((entry, number, pool, place, won, len(conduct.faults)))
            self._totals[entry, pool].add(conduct, won, started)
            for round_number, step in conduct.faults:
                self._faults.append((entry, pool, number, round_number, step.reason, step.detail))
        self._counting.add(entries, places, pool, rated, why)

    def commit(self) -> int:
        with self._db as db:
            self._save_names(db)
            db.executemany(f"INSERT INTO matches VALUES (?{', ?' * 16})", self._matches)
            db.executemany("INSERT INTO seats VALUES (?, ?, ?, ?, ?, ?)", sorted(self._seats))
            db.executemany("INSERT INTO faults VALUES (?, ?, ?, ?, ?, ?)", self._faults)
            db.executemany(_DROP_OLD_FAULTS, {row[:2] for row in self._faults})
            db.executemany(_ADD_TOTALS, ((*key, *astuple(row)) for key, row in self._totals.items()))
            self._counting.save(db)
            added = "SELECT count(*), sum(rated), max(id), pool FROM matches WHERE id >= ? GROUP BY +pool"
            db.executemany(
                "UPDATE pools SET matches = matches + ?, rated = rated + ?, latest = ? WHERE id = ?",
                db.execute(added, (self._next_id,)).fetchall(),
            )
            added = "SELECT max(started), count(*), kind FROM matches WHERE id >= ? GROUP BY kind"
            db.executemany(
                "UPDATE kinds SET latest = max(latest, ?), matches = matches + ? WHERE id = ?",
                db.execute(added, (self._next_id,)).fetchall(),
            )
            self._save_progress(db)
        return len(self._matches)

    def _save_names(self, db: sqlite3.Connection) -> None:
        changed = set(enumerate(self._entries.names)) - set(enumerate(self._stored_names))
        db.executemany(
            "REPLACE INTO entries VALUES (?, ?, ?)", ((n, name.lower(), name) for n, name in changed)
        )
        db.executemany("INSERT OR IGNORE INTO pools (name, id) VALUES (?, ?)", self._pools.items())
        kinds = ((number, kind.pool, kind.rated, *kind.game, NO_TIME) for kind, number in self._kinds.items())
        db.executemany("INSERT OR IGNORE INTO kinds VALUES (?, ?, ?, ?, ?, ?, 0)", kinds)

    def _save_progress(self, db: sqlite3.Connection) -> None:
        cursor, file = self._cursor, self._cursor.progress.id
        db.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", astuple(cursor.progress))
        db.executemany("INSERT INTO problems VALUES (?, ?, ?)", ((file, *row) for row in cursor.problems))
        cursor.problems.clear()
        db.execute("DELETE FROM members WHERE file = ?", (file,))
        db.executemany("REPLACE INTO members VALUES (?, ?, ?)", ((file, *row) for row in cursor.members))


def entries_of(db: sqlite3.Connection) -> Results:
    """No matches yet, but with the entries numbered as in the index."""
    results = Results()
    for (name,) in db.execute("SELECT name FROM entries ORDER BY id"):
        results.number(name)
    return results
