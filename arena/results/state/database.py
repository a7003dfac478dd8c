"""The tables of a data folder's database, and a connection to it.

Each table is read and written by the module that its comment names. A single value needs no table: subclass
`Fact` beside the code that uses it, and call `Database.fact` and `Database.keep`.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from arena.errors import ArenaError

FILE = "accounts.sqlite"
"""Named as in earlier formats, so that an older arena finds it and refuses its version."""
COPY = "accounts-copy.sqlite"
VERSION = 3

SCHEMA = """
-- ladder/accounts/accounts.py
CREATE TABLE IF NOT EXISTS accounts (
    name TEXT PRIMARY KEY COLLATE NOCASE, secret TEXT, banned INTEGER NOT NULL DEFAULT 0
);
ALTER TABLE accounts ADD COLUMN staff INTEGER NOT NULL DEFAULT 0;
CREATE TABLE IF NOT EXISTS entries (
    name TEXT PRIMARY KEY COLLATE NOCASE, account TEXT NOT NULL,
    created REAL NOT NULL, retired INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX IF NOT EXISTS entries_by_account ON entries (account, created);
CREATE INDEX retired_entries ON entries (name) WHERE retired;
CREATE TABLE people (
    id INTEGER PRIMARY KEY, listed_as TEXT NOT NULL UNIQUE, account TEXT COLLATE NOCASE, secret TEXT,
    columns TEXT, team TEXT NOT NULL DEFAULT '', name TEXT NOT NULL DEFAULT '', ids TEXT NOT NULL DEFAULT '[]'
);
CREATE INDEX people_by_account ON people (account);
-- ladder/accounts/sessions.py
CREATE TABLE sessions (token TEXT PRIMARY KEY, account TEXT NOT NULL, secret TEXT, ends REAL NOT NULL);
-- ladder/submissions/versions.py
CREATE TABLE IF NOT EXISTS uploads (
    id INTEGER PRIMARY KEY, account TEXT NOT NULL, time REAL NOT NULL, file TEXT NOT NULL,
    size INTEGER NOT NULL, sha256 TEXT NOT NULL, entry TEXT NOT NULL COLLATE NOCASE, refusal TEXT NOT NULL
);
ALTER TABLE uploads ADD COLUMN how TEXT NOT NULL DEFAULT '';
ALTER TABLE uploads ADD COLUMN sender TEXT NOT NULL DEFAULT '';
CREATE INDEX IF NOT EXISTS uploads_by_entry ON uploads (entry);
CREATE INDEX uploads_by_account ON uploads (account);
CREATE TABLE IF NOT EXISTS choices (
    id INTEGER PRIMARY KEY, account TEXT NOT NULL, time REAL NOT NULL, entry TEXT NOT NULL, pool TEXT NOT NULL
);
CREATE INDEX choices_by_account ON choices (account);
CREATE VIEW current AS SELECT * FROM choices
    WHERE id IN (SELECT max(id) FROM choices GROUP BY account) AND entry != '';
CREATE TABLE queue (
    account TEXT PRIMARY KEY, time REAL NOT NULL, file TEXT NOT NULL, size INTEGER NOT NULL,
    sha256 TEXT NOT NULL, sender TEXT NOT NULL, pool TEXT NOT NULL
);
-- ladder/submissions/deadlines.py
CREATE TABLE extensions (account TEXT PRIMARY KEY, deadline REAL NOT NULL);
-- ladder/marking/markings.py
CREATE TABLE marks (
    account TEXT NOT NULL, published INTEGER NOT NULL, mark BLOB NOT NULL, feedback BLOB NOT NULL,
    PRIMARY KEY (account, published)
);
-- results/state/decisions.py
CREATE TABLE history (id INTEGER PRIMARY KEY, action TEXT NOT NULL, json BLOB NOT NULL);
CREATE INDEX history_by_action ON history (action);
-- This file
CREATE TABLE facts (name TEXT PRIMARY KEY, json BLOB NOT NULL);
CREATE TABLE revision (number INTEGER NOT NULL, time REAL NOT NULL);
INSERT INTO revision VALUES (0, 0)
"""
"""Earlier versions have the tables that say `IF NOT EXISTS`, so this is also their migration."""

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_F = TypeVar("_F", bound="Fact")


class Fact(msgspec.Struct, frozen=True):
    """The base of a stored value. Give it the `tag` that it is stored under, and each field a default."""


class Loss(Fact, tag="loss", frozen=True):
    """What may be missing from the database, in words, until the host accepts that."""

    notices: tuple[str, ...] = ()


class Revision(NamedTuple):
    """How many transactions a database has had, and the Unix time of the last."""

    number: int
    time: float


class Damaged(ArenaError):
    """The file is not the arena's database, or not a whole one."""


class NoRoom(ArenaError):
    """The disk does not take what is written."""


class Database:
    """A connection, for one thread at a time. Failures are ArenaError."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        """`path` is the file that it has open, or that it is a copy of."""
        self.connection = connection
        self.path = path

    def __del__(self) -> None:
        """Readers and copies come and go, and need no owner to close them."""
        self.connection.close()

    def run(self, sql: str, *values: object) -> list[Any]:
        with explained(self.path):
            return self.connection.execute(sql, values).fetchall()

    def write(self, sql: str, *values: object) -> None:
        with self.transaction():
            self.run(sql, *values)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make all of the block's writes, or none. It may be nested, and must not await."""
        if self.connection.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("UPDATE revision SET number = number + 1, time = ?", time.time())
            self._commit()
        finally:
            with explained(self.path):
                self.connection.rollback()

    def _commit(self) -> None:
        self.run("COMMIT")

    def version(self) -> int:
        return int(self.run("PRAGMA user_version")[0][0])

    def revision(self) -> Revision:
        is_current = self.version() == VERSION
        return Revision(*self.run("SELECT * FROM revision")[0]) if is_current else Revision(0, 0)

    def fact(self, kind: type[_F]) -> _F:
        """Return the stored value, or the defaults if there is none of that shape."""
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(self._stored(kind), type=kind)
        return kind()

    def keep(self, fact: Fact) -> None:
        """Store a value, unless it is stored already."""
        if (text := msgspec.json.encode(fact)) != self._stored(type(fact)):
            self.write("REPLACE INTO facts VALUES (?, ?)", fact.__struct_config__.tag, text)

    def announce_loss(self, notice: str) -> None:
        self.keep(Loss((*self.fact(Loss).notices, notice)))

    def compact(self) -> None:
        """Leave no trace of deleted rows in the file's free pages, nor in its journal."""
        self.run("VACUUM")
        if self.run("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            raise ArenaError(
                f"another program is reading {self.path}, so it still has what was deleted; repeat"
            )

    def copy(self) -> "Database":
        """Return a copy in memory. Raises Damaged unless all of it can be read."""
        copy = Database(connect(":memory:"), self.path)
        with explained(self.path):
            self.connection.backup(copy.connection)
        if copy.run("PRAGMA integrity_check(1)") != [("ok",)]:
            raise Damaged(f"{self.path} is damaged (it fails SQLite's check)")
        return copy

    def _stored(self, kind: type[Fact]) -> bytes:
        rows = self.run("SELECT json FROM facts WHERE name = ?", kind.__struct_config__.tag)
        return bytes(rows[0][0]) if rows else b""


def connect(uri: str) -> sqlite3.Connection:
    return sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into the arena's."""
    try:
        yield
    except (sqlite3.Error, UnicodeDecodeError) as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
        if code & 0xFF in _DAMAGE or code == sqlite3.SQLITE_IOERR_SHORT_READ:
            raise Damaged(f"{path} is damaged ({error})") from None
        kind = NoRoom if code & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR) else ArenaError
        raise kind(f"cannot use {path}: {error}") from None
