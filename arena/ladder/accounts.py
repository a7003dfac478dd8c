"""The accounts database: the one thing in a data folder that cannot be rebuilt from the log."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

from arena.errors import ArenaError
from arena.protocol.names import account_of

FILE = "accounts.sqlite"
VERSION = 1
_SHARING_BYTES = 1 << 16

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS accounts (
    name TEXT PRIMARY KEY COLLATE NOCASE, secret TEXT, banned INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE IF NOT EXISTS entries (
    name TEXT PRIMARY KEY COLLATE NOCASE, account TEXT NOT NULL,
    created REAL NOT NULL, retired INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX IF NOT EXISTS entries_by_account ON entries (account, created);
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Account(NamedTuple):
    secret: str | None = None
    """Its hash; None while the account is unclaimed."""
    banned: bool = False


class Entry(NamedTuple):
    name: str
    """As it was first spelt."""
    retired: bool


class Accounts:
    """Safe to open from the server and from `arena admin` at once. Failures are ArenaError."""

    def __init__(self, data: Path, *, briefly: bool = False) -> None:
        """To open it `briefly` allows reading it on a full disk, at the price of keeping others out."""
        self._path = data / FILE
        with self._errors():
            if not self._path.exists():
                self._path.touch(0o600)
            self._db = sqlite3.connect(self._path, isolation_level=None)
        try:
            if briefly and _has_no_room_to_share(self._path):
                self._run("PRAGMA locking_mode = EXCLUSIVE")
            version = self._run("PRAGMA user_version")[0][0]
            if version > VERSION:
                raise ArenaError(f"{self._path} has format version {version}; upgrade the arena to use it")
            # A commit then never waits for the disk, and still survives a crash of the server.
            self._run("PRAGMA journal_mode = WAL")
            self._run("PRAGMA synchronous = NORMAL")
            if version < VERSION:
                with self._errors():
                    self._db.executescript(_SCHEMA)
        except ArenaError:
            self._db.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def account(self, name: str) -> Account:
        rows = self._run("SELECT secret, banned FROM accounts WHERE name = ?", name)
        return Account(rows[0][0], bool(rows[0][1])) if rows else Account()

    def set_secret(self, name: str, hashed: str) -> None:
        upsert = "ON CONFLICT DO UPDATE SET secret = excluded.secret"
        self._run(f"INSERT INTO accounts (name, secret) VALUES (?, ?) {upsert}", name, hashed)

    def set_banned(self, name: str, banned: bool) -> None:
        upsert = "ON CONFLICT DO UPDATE SET banned = excluded.banned"
        self._run(f"INSERT INTO accounts (name, banned) VALUES (?, ?) {upsert}", name, banned)

    def entry(self, name: str) -> Entry | None:
        rows = self._run("SELECT name, retired FROM entries WHERE name = ?", name)
        return Entry(rows[0][0], bool(rows[0][1])) if rows else None

    def add_entry(self, name: str) -> None:
        sql = "INSERT OR IGNORE INTO entries (name, account, created) VALUES (?, ?, ?)"
        self._run(sql, name, account_of(name), time.time())

    def set_retired(self, name: str, retired: bool) -> None:
        self._run("UPDATE entries SET retired = ? WHERE name = ?", retired, name)

    def entries_since(self, account: str, since: float) -> int:
        sql = "SELECT count(*) FROM entries WHERE account = ? AND created >= ?"
        return int(self._run(sql, account, since)[0][0])

    def entries(self) -> list[str]:
        return [name for (name,) in self._run("SELECT name FROM entries")]

    def retired(self) -> tuple[str, ...]:
        return tuple(name for (name,) in self._run("SELECT name FROM entries WHERE retired ORDER BY name"))

    def accounts(self) -> dict[str, Account]:
        """By lower-case name, with those that are known only by their entries."""
        known = {account: Account() for (account,) in self._run("SELECT DISTINCT account FROM entries")}
        for name, secret, banned in self._run("SELECT name, secret, banned FROM accounts"):
            known[name.lower()] = Account(secret, bool(banned))
        return known

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._run("BEGIN IMMEDIATE")
        with self._errors(), self._db:
            yield

    def copy_to(self, folder: Path) -> None:
        """A consistent copy, even while the server writes. Raises OSError or sqlite3.Error."""
        (folder / FILE).touch(0o600)
        with closing(sqlite3.connect(folder / FILE)) as copy:
            self._db.backup(copy)

    def _run(self, sql: str, *values: object) -> list[Any]:
        with self._errors():
            return self._db.execute(sql, values).fetchall()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise ArenaError(f"cannot use {self._path}: {error}") from None


def _has_no_room_to_share(path: Path) -> bool:
    """Even to read, SQLite makes a file for sharing the database, unless a server has made it already."""
    return not Path(f"{path}-shm").exists() and shutil.disk_usage(path).free < _SHARING_BYTES
