"""Read-only questions to the index. Entries are named in any letter case."""

import json
import sqlite3
from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from arena.core.record import Record
from arena.core.standing import Standing
from arena.core.times import from_ms
from arena.results.index.database import reading
from arena.results.index.excerpt import Excerpt, excerpt, records_at
from arena.results.log.files import gzipped

_ENTRY = "(SELECT id FROM entries WHERE key = :entry)"
_VERSION_OF = "key >= {0} || '@' AND key < {0} || 'A'"
_MEANT = (
    "(SELECT id FROM entries WHERE key = {0}"
    f" OR {_VERSION_OF} AND NOT EXISTS (SELECT 1 FROM entries WHERE key = {{0}}))"
)
"""The entry of a name; or if there is none, the entries of that account."""
_OWN, _OTHER = _MEANT.format(":entry"), _MEANT.format(":opponent")
_POOL = "(SELECT id FROM pools WHERE name = :pool)"
_WITHOUT = "(SELECT id FROM pools WHERE name IN (SELECT value FROM json_each(:without)))"
_NAMED = "(SELECT id FROM entries WHERE key IN (SELECT value FROM json_each(:names)))"
_MEETINGS = """
SELECT one.name, other.name, wins, losses, ties FROM meetings
CROSS JOIN pools ON pools.id = pool AND pools.name = :pool AND meetings.rated = (pools.rated > 0)
    AND wins + losses + ties
CROSS JOIN entries one ON one.id = entry CROSS JOIN entries other ON other.id = opponent
"""
_COUNTED = "left_out IS NULL AND matches.rated = (SELECT rated > 0 FROM pools WHERE id = matches.pool)"
_LAST_NUMBER = (1 << 63) - 1
_SEATS_SKIPPED_PER_LOOKUP = 10


class PoolStats(Struct, frozen=True):
    name: str
    matches: int
    rated_matches: int
    seats: int
    last_played: str | None
    latest_match: str | None
    """Its record has the rules and the clock with which the pool last played."""


class Meeting(Struct, frozen=True):
    """How often `name` finished above, below and level with `opponent`."""

    name: str
    opponent: str
    wins: int
    losses: int
    ties: int


class Tally(Struct, frozen=True):
    matches: int = 0
    wins: int = 0


class Tallies(Struct, frozen=True):
    """An entry's matches in one pool. Each is of one kind."""

    rated: Tally = Tally()
    unrated: Tally = Tally()
    void: Tally = Tally()
    past: Tally = Tally()
    """Of closed seasons."""
    other: Tally = Tally()
    """With other rules or seats than the pool has now."""


class EntryStats(Struct, frozen=True):
    """An entry's matches of every kind in one pool. A rate is None while nothing was counted."""

    name: str
    pool: str
    matches: int
    wins: int
    bids: int = 0
    bluffs: int = 0
    calls: int = 0
    right_calls: int = 0
    turns: int = 0
    thinking_ms: int = 0
    faults: int = 0
    longest_ms: int = 0
    last_played: str | None = None

    @property
    def bluff_rate(self) -> float | None:
        """The share of its bids that were less likely true than not, as it saw them."""
        return self.bluffs / self.bids if self.bids else None

    @property
    def call_accuracy(self) -> float | None:
        return self.right_calls / self.calls if self.calls else None

    @property
    def mean_ms(self) -> float | None:
        return self.thinking_ms / self.turns if self.turns else None


class RatingPoint(Struct, frozen=True):
    time: str | None
    played: int
    rating: float
    low: float
    high: float


class FaultRow(Struct, frozen=True):
    match: str
    started: str | None
    round: int
    reason: str | None
    detail: str | None


class MatchRow(Struct, frozen=True):
    number: int
    """Its position in the index. Pass the last one of a page as `before` to get the next."""
    match: str | None
    pool: str
    rated: bool
    started: str | None
    players: list[str]
    places: list[int]
    reason: str | None
    rounds: int
    """0 for a bare result, which has no replay."""
    faults: int
    void: bool = False
    seat_faults: list[int] = []
    """Each seat's share of `faults`; empty if there were none."""


class MatchFilter(Struct, frozen=True, kw_only=True):
    pool: str | None = None
    entry: str | None = None
    opponent: str | None = None
    """Without `entry`, it is taken as the entry."""
    outcome: Literal["won", "lost"] | None = None
    """For `entry`, which won if it alone came first; with an `opponent`, if it finished above that one."""
    without: tuple[str, ...] = ()
    """Pools to leave out."""
    account: str | None = None
    """Only those in which one of its entries played."""
    counted: bool = False
    """Only the matches that head-to-head counts are of."""
    fault: bool = False
    """Only matches with a fault or forfeit: by `entry` if there is one, else by anybody."""


class MatchCount(NamedTuple):
    """Where a page of matches stands among all that fit its filter."""

    total: int
    newer: int
    newer_before: int | None
    """The `before` of the page that comes before it; None for the first."""


class Index:
    """Answers questions from an index.

    Each call opens the file anew, so this works from any thread, and while the index is built or replaced.

    An index that is not there yet answers as an empty one.
    """

    def __init__(self, path: Path) -> None:
        self._path = path

    def pools(self) -> list[PoolStats]:
        """Return the pools that have matches, busiest first."""
        rows = self._rows(
            "SELECT name, pools.matches, pools.rated, length(places), started, match"
            " FROM pools JOIN matches ON matches.id = latest ORDER BY pools.matches DESC, name"
        )
        return [
            PoolStats(name, total, rated, seats, from_ms(ms), match)
            for name, total, rated, seats, ms, match in rows
        ]

    def standings(self, pool: str | None = None) -> list[Standing]:
        """Return the standings of the last refit, as `rank` made them."""
        rows = self._rows(
            "SELECT json FROM standings WHERE :pool IS NULL OR pool = :pool ORDER BY pool", pool=pool
        )
        return [row for (text,) in rows for row in msgspec.json.decode(text, type=list[Standing])]

    def head_to_head(self, pool: str, names: Sequence[str]) -> list[Meeting]:
        """Each two of these entries that have met, both ways round, counted as in `opponents`."""
        keys = json.dumps([name.lower() for name in names])
        rows = self._rows(
            f"{_MEETINGS} WHERE entry IN {_NAMED} AND opponent IN {_NAMED}", pool=pool, names=keys
        )
        return [Meeting(*row) for row in rows]

    def opponents(self, pool: str, entry: str) -> list[Meeting]:
        """Most met first. It counts the open season's rated matches, or its unrated in a pool of those."""
        query = f"{_MEETINGS} WHERE entry = {_ENTRY} ORDER BY wins + losses + ties DESC, other.key"
        return [Meeting(*row) for row in self._rows(query, pool=pool, entry=entry.lower())]

    def known(self, names: Sequence[str]) -> set[str]:
        """Those of these entries that have finished a match, in lower case."""
        query = f"SELECT key FROM entries WHERE id IN {_NAMED}"
        return {key for (key,) in self._rows(query, names=json.dumps([name.lower() for name in names]))}

    def names(self) -> list[str]:
        """Return the name of every entry."""
        return [name for (name,) in self._rows("SELECT name FROM entries")]

    def entry(self, entry: str) -> list[EntryStats]:
        """A row for each pool that it has played in, busiest first; none for an unknown name."""
        rows = self._rows(
            "SELECT entries.name, pools.name, totals.* FROM entries JOIN totals ON entry = entries.id"
            " JOIN pools ON pools.id = pool WHERE key = :entry ORDER BY totals.matches DESC",
            entry=entry.lower(),
        )
        fields: list[Any] = [(*row[:2], *row[4:-1], from_ms(row[-1])) for row in rows]
        return [EntryStats(*row) for row in fields]

    def tallies(self, pool: str, entry: str) -> Tallies:
        query = f"SELECT kind, matches, wins FROM tallies WHERE entry = {_ENTRY} AND pool = {_POOL}"
        rows = self._rows(query, pool=pool, entry=entry.lower())
        return Tallies(**{kind: Tally(*counts) for kind, *counts in rows})

    def history(self, pool: str, entry: str) -> list[RatingPoint]:
        """Return an entry's past ratings, oldest first."""
        rows = self._rows(
            f"SELECT time, played, rating, low, high FROM history WHERE entry = {_ENTRY} AND pool = {_POOL}"
            " ORDER BY time, played",
            pool=pool,
            entry=entry.lower(),
        )
        return [RatingPoint(from_ms(time), *rest) for time, *rest in rows]

    def faults(self, pool: str, entry: str) -> list[FaultRow]:
        """Its latest faults and forfeits, newest first."""
        rows = self._rows(
            "SELECT matches.match, started, round, faults.reason, detail"
            " FROM faults CROSS JOIN matches ON matches.id = faults.match"
            f" WHERE entry = {_ENTRY} AND faults.pool = {_POOL} ORDER BY faults.rowid DESC",
            pool=pool,
            entry=entry.lower(),
        )
        return [FaultRow(match, from_ms(started), *rest) for match, started, *rest in rows]

    def matches(self, wanted: MatchFilter, *, before: int | None = None, limit: int = 50) -> list[MatchRow]:
        """A page of matches, last logged first."""
        with reading(self._path) as db:
            query, values = _numbers_of(db, wanted, before)
            numbers = db.execute(
                f"{query} ORDER BY 1 DESC LIMIT :limit", values | {"limit": limit}
            ).fetchall()
            return [_match_row(db, number) for (number,) in numbers]

    def count(self, wanted: MatchFilter, *, before: int | None, limit: int) -> MatchCount:
        """Count the matches around the page that `matches` gives for the same arguments."""
        with reading(self._path) as db:
            query, values = _numbers_of(db, wanted, None)
            fitting = f"WITH fitting (number) AS ({query}) SELECT"
            values |= {"first": before, "limit": limit}
            counts = db.execute(
                f"{fitting} count(*), total(number >= :first) FROM fitting", values
            ).fetchone()
            above = f"{fitting} number FROM fitting WHERE number >= :first ORDER BY 1 LIMIT 1 OFFSET :limit"
            (newer_before,) = db.execute(above, values).fetchone() if counts[1] > limit else (None,)
            return MatchCount(counts[0], int(counts[1]), newer_before)

    def record(self, match: str) -> Record | None:
        """The whole record, from its log file."""
        numbers = self._rows("SELECT id FROM matches WHERE match = :match", match=match)
        return next(iter(self.records([number for (number,) in numbers])), None)

    def records(self, numbers: Sequence[int]) -> list[Record]:
        """Return the records of some `MatchRow`s, oldest first."""
        return list(records_at(self._path, numbers))

    def excerpt(self, wanted: Excerpt) -> Iterator[Record]:
        return excerpt(self._path, wanted)

    def entries_of(self, player: str) -> list[str]:
        """The entry of this name and, if it is an account's, all its others. The last to play comes first."""
        rows = self._rows(
            f"SELECT name FROM entries WHERE key = :entry OR {_VERSION_OF.format(':entry')}"
            " ORDER BY (SELECT max(match) FROM seats WHERE entry = id) DESC, key",
            entry=player.lower(),
        )
        return [name for (name,) in rows]

    def log_files(self) -> list[Path]:
        """The indexed files as they are called now, oldest first."""
        paths = (self._path.parent / name for (name,) in self._rows("SELECT name FROM files ORDER BY id"))
        found = (path if path.exists() else gzipped(path) for path in paths)
        return [path for path in found if path.exists()]

    def _rows(self, query: str, **values: object) -> list[Any]:
        with reading(self._path) as db:
            return db.execute(query, values).fetchall()


def _numbers_of(
    db: sqlite3.Connection, wanted: MatchFilter, before: int | None
) -> tuple[str, dict[str, Any]]:
    """A query for the numbers of the matches that fit, and its values."""
    entry, opponent = (name.lower() if name else None for name in (wanted.entry, wanted.opponent))
    if not entry:
        entry, opponent = opponent, None
    values: dict[str, Any] = {"pool": wanted.pool, "entry": entry, "opponent": opponent}
    values["without"] = json.dumps(wanted.without)
    values["before"] = _LAST_NUMBER if before is None else min(max(before, 0), _LAST_NUMBER)
    if entry and opponent:
        query = _shared_matches(db, wanted, values)
    elif entry:
        outcome = {None: "1", "won": "own.won", "lost": "NOT own.won"}[wanted.outcome]
        query = f"SELECT DISTINCT own.match FROM seats own WHERE {outcome} AND {_own_seat(wanted)}"
    else:
        query = _all_matches(wanted)
    if wanted.account is not None:
        values["account"] = wanted.account
        entries = f"SELECT id FROM entries WHERE key = :account OR {_VERSION_OF.format(':account')}"
        query += (
            f" AND {'own.match' if entry else 'id'} IN (SELECT match FROM seats WHERE entry IN ({entries}))"
        )
    return query, values


def _all_matches(wanted: MatchFilter) -> str:
    query = "SELECT id FROM matches WHERE id < :before"
    if wanted.fault:
        query = "SELECT id FROM matches INDEXED BY matches_with_faults WHERE id < :before AND faults > 0"
    if wanted.counted:
        query += f" AND {_COUNTED}"
    if wanted.without:
        query += f" AND pool NOT IN {_WITHOUT}"
    return f"{query} AND pool = {_POOL}" if wanted.pool else query


def _shared_matches(db: sqlite3.Connection, wanted: MatchFilter, values: dict[str, Any]) -> str:
    """Walk the matches of whichever of the two has played fewer, and look up the other."""
    met, own, theirs = db.execute(
        f"SELECT (SELECT 1 FROM meetings WHERE entry IN {_OWN} AND opponent IN {_OTHER}"
        f" AND (:pool IS NULL OR pool = {_POOL})),"
        f" (SELECT total(matches) FROM totals WHERE entry IN {_OWN}),"
        f" (SELECT total(matches) FROM totals WHERE entry IN {_OTHER})",
        values,
    ).fetchone()
    if wanted.fault:
        own /= _SEATS_SKIPPED_PER_LOOKUP  # Few of its seats have a fault, and only those are looked up.
    outer, inner = ("own", "other") if own <= theirs else ("other", "own")
    outcome = {None: "1", "won": "own.place < other.place", "lost": "own.place > other.place"}[wanted.outcome]
    return (
        f"SELECT DISTINCT {outer}.match FROM seats {outer} CROSS JOIN seats {inner}"
        " ON own.match = other.match AND own.entry != other.entry"
        f" WHERE {int(bool(met))} AND other.entry IN {_OTHER} AND other.match < :before"
        f" AND {outcome} AND {_own_seat(wanted)}"
    )


def _own_seat(wanted: MatchFilter) -> str:
    conditions = [f"own.entry IN {_OWN}", "own.match < :before"]
    if wanted.pool:
        conditions.append(f"own.pool = {_POOL}")
    if wanted.without:
        conditions.append(f"own.pool NOT IN {_WITHOUT}")
    if wanted.fault:
        conditions.append("own.faults")
    if wanted.counted:
        conditions.append(f"(SELECT {_COUNTED} FROM matches WHERE id = own.match)")
    return " AND ".join(conditions)


def _match_row(db: sqlite3.Connection, number: int) -> MatchRow:
    match, pool, rated, started, entries, places, *rest, left_out = db.execute(
        "SELECT match, name, matches.rated, started, entries, places, reason, rounds, faults, left_out"
        " FROM matches JOIN pools ON pools.id = pool WHERE matches.id = ?",
        (number,),
    ).fetchone()
    name = "SELECT name FROM entries WHERE id = ?"
    players = [db.execute(name, (entry,)).fetchone()[0] for entry in array("i", entries)]
    row = MatchRow(number, match, pool, bool(rated), from_ms(started), players, list(places), *rest)
    own = "SELECT total(faults) FROM seats WHERE entry = ? AND match = ?"
    faults = [int(db.execute(own, (e, number)).fetchone()[0]) for e in array("i", entries) if row.faults]
    return replace(row, void=left_out == "void", seat_faults=faults)
