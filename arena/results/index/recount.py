"""Keeping the index's counts of results to the matches that the host's decisions leave in."""

import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import permutations

import msgspec

from arena.results.ratings.results import Game, Kind
from arena.results.ratings.selection import PoolTerms
from arena.results.state.decisions import Decisions

_BATCH = 50_000
_ADD_MEETINGS = """
INSERT INTO meetings VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (entry, opponent, pool, rated) DO UPDATE SET
    wins = wins + excluded.wins, losses = losses + excluded.losses, ties = ties + excluded.ties
"""
_ADD_TALLIES = """
INSERT INTO tallies VALUES (?, ?, ?, ?, ?) ON CONFLICT (entry, pool, kind) DO UPDATE SET
    matches = matches + excluded.matches, wins = wins + excluded.wins
"""
_MATCHES = """
SELECT id, match, pool, rated, started, entries, places, kind, left_out FROM matches
WHERE id > ? ORDER BY id LIMIT ?
"""


class Counting:
    """Changes to the tables `meetings` and `tallies`."""

    def __init__(self) -> None:
        self._meetings: dict[tuple[int, int, int, bool], list[int]] = defaultdict(lambda: [0, 0, 0])
        self._tallies: dict[tuple[int, int, str], list[int]] = defaultdict(lambda: [0, 0])

    def add(
        self,
        entries: Sequence[int],
        places: Sequence[int],
        pool: int,
        rated: bool,
        why: str | None,
        times: int = 1,
    ) -> None:
        """Even in a match that is left out, for `why`, each two get a row, which says that they have met."""
        seats = list(zip(entries, places, strict=True))
        for (entry, place), (opponent, theirs) in permutations(seats, 2):
            outcome = 0 if place < theirs else 1 if place > theirs else 2
            self._meetings[entry, opponent, pool, rated][outcome] += 0 if why else times
        for entry, place in seats:
            tally = self._tallies[entry, pool, why or ("rated" if rated else "unrated")]
            tally[0] += times
            tally[1] += times * (place == 1 and places.count(1) == 1)

    def save(self, db: sqlite3.Connection) -> None:
        for statement, rows in (_ADD_MEETINGS, self._meetings), (_ADD_TALLIES, self._tallies):
            db.executemany(statement, sorted((*key, *row) for key, row in rows.items()))


def left_out(
    decisions: Decisions, match: str | None, started: int, is_void: bool, is_other: bool
) -> str | None:
    """Return why a match does not count, if it does not: it may have a void entry, or be of another game."""
    if is_void or match in decisions.voided["match"]:
        return "void"
    if started < decisions.since and match not in decisions.carried:
        return "past"
    return "other" if is_other else None


def kinds_in(db: sqlite3.Connection) -> dict[Kind, int]:
    """Return the number of each kind of match. A pool's latest rated one comes after its others."""
    rows = db.execute("SELECT id, pool, rated, seats, rules FROM kinds ORDER BY rated, latest, matches")
    return {Kind(pool, bool(rated), Game(*game)): number for number, pool, rated, *game in rows}


def recount(db: sqlite3.Connection, decisions: Decisions, pools: Mapping[str, PoolTerms]) -> set[int]:
    """Count anew, in one transaction, if the voids, the season or a pool's game have changed.

    Returns the numbers of the kinds that are not of their pool's present game.
    """
    kinds = kinds_in(db)
    games = {kind.pool: kind.game for kind in kinds} | {
        name: it.game for name, it in pools.items() if it.game
    }
    others = {number for kind, number in kinds.items() if not games[kind.pool].includes(kind.game)}
    decided = msgspec.json.encode((decisions.voided, others), order="deterministic")
    counted_by = db.execute("SELECT since, decided FROM counted_by").fetchone()
    if counted_by == (decisions.since, decided):
        return others
    void = {number for number, name in db.execute("SELECT id, name FROM entries") if decisions.is_void(name)}
    with db:
        last = 0
        while rows := db.execute(_MATCHES, (last, _BATCH)).fetchall():
            counting, changed, last = Counting(), [], rows[-1][0]
            for number, match, pool, rated, started, packed, places, kind, before in rows:
                entries = array("i", packed)
                after = left_out(decisions, match, started, not void.isdisjoint(entries), kind in others)
                if after != before:
                    changed.append((after, number))
                    counting.add(entries, places, pool, rated, before, -1)
                    counting.add(entries, places, pool, rated, after)
            db.executemany("UPDATE matches SET left_out = ? WHERE id = ?", changed)
            counting.save(db)
        if counted_by and counted_by[0] != decisions.since:
            db.execute("DELETE FROM standings")
            db.execute("DELETE FROM history")
        db.execute("DELETE FROM counted_by")
        db.execute("INSERT INTO counted_by VALUES (?, ?)", (decisions.since, decided))
    return others
