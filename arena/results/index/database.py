"""The index's tables, and opening it. One process writes at a time; any number read meanwhile."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from arena.results.log.disk import remove_journal

INDEX = "index.sqlite"
VERSION = 4

_BUSY_SECONDS = 10
_SCHEMA = f"""
BEGIN;
-- How far each log file has been read; see `Progress`.
CREATE TABLE files (
    id INTEGER PRIMARY KEY, name TEXT, stamp TEXT, offset INT, lines INT, checksum INT, verbatim INT
);
CREATE TABLE members (file INT, offset INT, position INT, PRIMARY KEY (file, offset)) WITHOUT ROWID;
CREATE TABLE problems (file INT, line INT, cause TEXT);
CREATE INDEX problems_by_line ON problems (file, line);

CREATE TABLE entries (id INTEGER PRIMARY KEY, key TEXT UNIQUE, name TEXT);
CREATE TABLE pools (
    id INTEGER PRIMARY KEY, name TEXT UNIQUE, matches INT DEFAULT 0, rated INT DEFAULT 0, latest INT
);
CREATE TABLE kinds (
    id INTEGER PRIMARY KEY, pool TEXT, rated INT, seats INT, rules TEXT, latest INT, matches INT
);
-- `entries` and `places` are packed arrays, by seat. `left_out` is null, `void`, `past` (a closed season) or
-- `other` (not its pool's present game). A match of a final has its `Result` in `final`.
CREATE TABLE matches (
    id INTEGER PRIMARY KEY, match TEXT UNIQUE, fingerprint INT, file INT, offset INT, pool INT, rated INT,
    started INT, deal INT, entries BLOB, places BLOB, reason TEXT, rounds INT, faults INT, left_out TEXT,
    kind INT, final BLOB
);
CREATE INDEX matches_by_pool ON matches (pool);
CREATE INDEX matches_of_finals ON matches (id) WHERE final IS NOT NULL;
CREATE INDEX matches_with_faults ON matches (id, pool) WHERE faults > 0;
CREATE TABLE seats (
    entry INT, match INT, pool INT, place INT, won INT, faults INT, PRIMARY KEY (entry, match)
) WITHOUT ROWID;

-- Running totals, so that no page has to add up matches.
CREATE TABLE totals (
    entry INT, pool INT, matches INT, wins INT, bids INT, bluffs INT, calls INT, right_calls INT,
    turns INT, thinking_ms INT, faults INT, longest_ms INT, last_played INT, PRIMARY KEY (entry, pool)
) WITHOUT ROWID;
-- Of the matches that are not left out, by the decisions in `counted_by`.
CREATE TABLE meetings (
    entry INT, opponent INT, pool INT, rated INT, wins INT, losses INT, ties INT,
    PRIMARY KEY (entry, opponent, pool, rated)
) WITHOUT ROWID;
-- `kind` is `rated`, `unrated`, or why the matches are left out.
CREATE TABLE tallies (
    entry INT, pool INT, kind TEXT, matches INT, wins INT, PRIMARY KEY (entry, pool, kind)
) WITHOUT ROWID;
CREATE TABLE counted_by (since INT, decided BLOB);
CREATE TABLE faults (entry INT, pool INT, match INT, round INT, reason TEXT, detail TEXT);
CREATE INDEX faults_by_entry ON faults (entry, pool);

CREATE TABLE standings (pool TEXT PRIMARY KEY, json BLOB);
CREATE TABLE history (
    entry INT, pool INT, day INT, step INT, time INT, played INT, rating REAL, low REAL, high REAL,
    PRIMARY KEY (entry, pool, day, step)
) WITHOUT ROWID;
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Stale(Exception):
    """The index cannot be brought up to date by reading on, so it must be built anew."""


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """Creates the index if there is none. Raises Stale if it is corrupt or of another version."""
    if not path.exists():
        remove_journal(path)
    try:
        with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)) as db:
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute("PRAGMA cache_size = -32000")
            if not _version(db):
                db.execute("PRAGMA journal_mode = WAL")
                db.executescript(_SCHEMA)
            if _version(db) != VERSION:
                raise Stale(f"it is of version {_version(db)}")
            yield db
    except sqlite3.DatabaseError as error:
        broken = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in broken:
            raise Stale(f"it is damaged ({error})") from None
        raise


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One consistent view of the index; of an empty one if there is none that can be opened."""
    db = _open(path, "mode=ro")
    if db is None and not Path(f"{path}-wal").exists():
        # In a read-only folder SQLite cannot make its lock file. With no journal, nobody is writing.
        db = _open(path, "mode=ro&immutable=1")
    if db is None:
        db = sqlite3.connect(":memory:")
        db.executescript(_SCHEMA)
    with closing(db):
        yield db


def remove(path: Path) -> None:
    path.unlink(missing_ok=True)
    remove_journal(path)


def _open(path: Path, options: str) -> sqlite3.Connection | None:
    try:
        db = sqlite3.connect(f"{path.absolute().as_uri()}?{options}", uri=True, timeout=_BUSY_SECONDS)
    except sqlite3.DatabaseError:
        return None
    try:
        db.execute("BEGIN")
        if _version(db) == VERSION:
            return db
    except sqlite3.DatabaseError:
        pass
    db.close()
    return None


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
