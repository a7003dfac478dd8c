"""The accounts database: the one thing in a data folder that cannot be rebuilt from the log."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

from arena.core.protocol.names import account_of
from arena.errors import ArenaError
from arena.ladder.accounts.people import Person
from arena.results.log.disk import inode, remove_journal

FILE = "accounts.sqlite"
VERSION = 2
"""Version 2 only adds tables, and hashes that version 1 cannot check, so `SCHEMA` is also the migration."""
LOCKED = "locked"
"""In place of the hash of a secret that was lost. Nobody can sign in to such an account, or claim it."""
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)

SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS accounts (
    name TEXT PRIMARY KEY COLLATE NOCASE, secret TEXT, banned INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE IF NOT EXISTS entries (
    name TEXT PRIMARY KEY COLLATE NOCASE, account TEXT NOT NULL,
    created REAL NOT NULL, retired INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX IF NOT EXISTS entries_by_account ON entries (account, created);
CREATE TABLE IF NOT EXISTS uploads (
    id INTEGER PRIMARY KEY, account TEXT NOT NULL, time REAL NOT NULL, file TEXT NOT NULL,
    size INTEGER NOT NULL, sha256 TEXT NOT NULL, entry TEXT NOT NULL COLLATE NOCASE, refusal TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS uploads_by_entry ON uploads (entry);
CREATE TABLE IF NOT EXISTS choices (
    id INTEGER PRIMARY KEY, account TEXT NOT NULL, time REAL NOT NULL, entry TEXT NOT NULL, pool TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS people (
    account TEXT PRIMARY KEY COLLATE NOCASE, listed_as TEXT NOT NULL, columns TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS deletions (account TEXT NOT NULL, row_count INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS voids (id INTEGER PRIMARY KEY, text BLOB);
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


class Upload(NamedTuple):
    """A bot that was handed in."""

    account: str
    time: float
    file: str
    size: int
    sha256: str
    entry: str = ""
    """Such as `ann@3`, if it was accepted as a version."""
    refusal: str = ""
    """Why it was not."""

    @property
    def key(self) -> str:
        """For naming its files. Unlike a number, it is not given out again once a backup is restored."""
        return f"{self.account}-{self.time * 1e6:.0f}"


class Choice(NamedTuple):
    """From this time on, an account plays this version; with no `entry`, none."""

    account: str
    time: float
    entry: str
    pool: str


class Damaged(ArenaError):
    """The file is not an accounts database, or not a whole one."""


class Accounts:
    """Safe to open from the server and from `arena admin` at once. Failures are ArenaError."""

    def __init__(self, data: Path, *, briefly: bool = False) -> None:
        """To open it `briefly` allows reading it on a full disk, at the price of keeping others out."""
        self._path = data / FILE
        try:
            self._db = self._connect(alone=False)
        except ArenaError:
            if not briefly:
                raise
            # Even to read, SQLite makes a file for sharing the database, unless told not to share it.
            self._db = self._connect(alone=True)

    def _connect(self, *, alone: bool) -> sqlite3.Connection:
        with self._errors(), ExitStack() as on_failure:
            if not self._path.exists():
                remove_journal(self._path)
                self._path.touch(0o600)
            db = on_failure.enter_context(closing(sqlite3.connect(self._path, isolation_level=None)))
            if alone:
                db.execute("PRAGMA locking_mode = EXCLUSIVE")
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise ArenaError(f"{self._path} has format version {version}; upgrade the arena to use it")
            # A commit then never waits for the disk, and still survives a crash of the server.
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA synchronous = NORMAL")
            if version < VERSION:
                db.executescript(SCHEMA)
            self._inode = inode(self._path)
            on_failure.pop_all()
        return db

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def account(self, name: str) -> Account:
        rows = self._run("SELECT secret, banned FROM accounts WHERE name = ?", name)
        return Account(rows[0][0], bool(rows[0][1])) if rows else Account()

    def set_secret(self, name: str, hashed: str) -> None:
        upsert = "ON CONFLICT (name) DO UPDATE SET secret = excluded.secret"
        self._run(f"INSERT INTO accounts (name, secret) VALUES (?, ?) {upsert}", name, hashed)

    def set_banned(self, name: str, banned: bool) -> None:
        upsert = "ON CONFLICT (name) DO UPDATE SET banned = excluded.banned"
        self._run(f"INSERT INTO accounts (name, banned) VALUES (?, ?) {upsert}", name, banned)

    def people(self) -> dict[str, Person]:
        """Those who came from a class list, by lower-case account. Only the host may see this."""
        rows = self._run("SELECT account, listed_as, columns FROM people ORDER BY rowid")
        return {name.lower(): Person(name, listed_as, json.loads(row)) for name, listed_as, row in rows}

    def set_person(self, person: Person) -> None:
        sql = "REPLACE INTO people VALUES (?, ?, ?)"
        self._run(sql, person.account, person.listed_as, json.dumps(person.columns))

    def delete(self, name: str) -> None:
        """Call this in a transaction. The count that it leaves tells a deletion from a loss."""
        gone = 0
        for table, column in (("accounts", "name"), ("entries", "account"), ("people", "account")):
            self._run(f"DELETE FROM {table} WHERE {column} = ?", name.lower())
            gone += self._run("SELECT changes()")[0][0]
        self._run("INSERT INTO deletions VALUES (?, ?)", name.lower(), gone)

    def entry(self, name: str) -> Entry | None:
        rows = self._run("SELECT name, retired FROM entries WHERE name = ?", name)
        return Entry(rows[0][0], bool(rows[0][1])) if rows else None

    def add_entry(self, name: str) -> None:
        sql = "INSERT OR IGNORE INTO entries (name, account, created) VALUES (?, ?, ?)"
        self._run(sql, name, account_of(name), time.time())

    def set_retired(self, name: str, retired: bool) -> None:
        self._run("UPDATE entries SET retired = ? WHERE name = ?", retired, name)

    def entries_since(self, account: str, since: float) -> int:
        """Of those that connect. Uploads have their own limit."""
        sql = "SELECT count(*) FROM entries WHERE account = ? AND created >= ?"
        connects = "NOT EXISTS (SELECT 1 FROM uploads WHERE entry = name)"
        return int(self._run(f"{sql} AND {connects}", account, since)[0][0])

    def entries(self) -> list[str]:
        return [name for (name,) in self._run("SELECT name FROM entries")]

    def banned(self) -> list[str]:
        return [name.lower() for (name,) in self._run("SELECT name FROM accounts WHERE banned")]

    def retired(self) -> tuple[str, ...]:
        return tuple(name for (name,) in self._run("SELECT name FROM entries WHERE retired ORDER BY name"))

    def accounts(self) -> dict[str, Account]:
        """By lower-case name, with those that are known only by their entries."""
        known = {account: Account() for (account,) in self._run("SELECT DISTINCT account FROM entries")}
        for name, secret, banned in self._run("SELECT name, secret, banned FROM accounts"):
            known[name.lower()] = Account(secret, bool(banned))
        return known

    def locked(self) -> list[str]:
        return [name for (name,) in self._run("SELECT name FROM accounts WHERE secret = ?", LOCKED)]

    def unlock(self) -> None:
        self._run("UPDATE accounts SET secret = NULL WHERE secret = ?", LOCKED)

    def add_upload(self, upload: Upload) -> None:
        self._run("INSERT INTO uploads VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", *upload)

    def uploads(self, skip: int = 0) -> list[Upload]:
        """Oldest first. No row is ever changed or deleted, here or among the choices."""
        return [Upload(*row[1:]) for row in self._run("SELECT * FROM uploads WHERE id > ? ORDER BY id", skip)]

    def is_version(self, entry: str) -> bool:
        return bool(self._run("SELECT 1 FROM uploads WHERE entry = ?", entry))

    def add_choice(self, choice: Choice) -> None:
        self._run("INSERT INTO choices VALUES (NULL, ?, ?, ?, ?)", *choice)

    def choices(self, skip: int = 0) -> list[Choice]:
        return [Choice(*row[1:]) for row in self._run("SELECT * FROM choices WHERE id > ? ORDER BY id", skip)]

    def spare_voids(self) -> bytes:
        """A second copy of voids.jsonl."""
        return b"".join(text for (text,) in self._run("SELECT text FROM voids"))

    def set_spare_voids(self, text: bytes) -> None:
        self._run("REPLACE INTO voids VALUES (1, ?)", text)

    def check(self) -> None:
        """Raise Damaged unless all of it can be read."""
        if self._run("PRAGMA integrity_check(1)") != [("ok",)]:
            raise self._damaged("it fails SQLite's check")

    def check_in_place(self) -> None:
        """Raise ArenaError if what was written went to a file that has lost its name."""
        if inode(self._path) != self._inode:
            raise ArenaError(f"{self._path} was removed or replaced meanwhile; give the command again")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._run("BEGIN IMMEDIATE")
        try:
            yield
            self._run("COMMIT")
        finally:
            with self._errors():
                self._db.rollback()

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
            code = getattr(error, "sqlite_errorcode", 0)
            if code & 0xFF in _DAMAGE or code == sqlite3.SQLITE_IOERR_SHORT_READ:
                raise self._damaged(str(error)) from None
            raise ArenaError(f"cannot use {self._path}: {error}") from None

    def _damaged(self, cause: str) -> Damaged:
        advice = "put a backup's copy in its place, or remove it and give every account a new secret"
        return Damaged(f"{self._path} is damaged ({cause}); {advice}")
