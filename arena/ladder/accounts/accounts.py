"""Accounts, their entries and their rows of the class list, as the database has them."""

import json
import time
from typing import NamedTuple

from arena.core.protocol.names import account_of
from arena.ladder.accounts.people import Person
from arena.results.state.database import Database

LOCKED = "locked"
"""In place of the hash of a secret that was lost. Nobody can sign in to such an account, or claim it."""


class Account(NamedTuple):
    secret: str | None = None
    """Its hash; None while the account is unclaimed."""
    banned: bool = False


class Entry(NamedTuple):
    name: str
    """As it was first spelt."""
    retired: bool


class Accounts:
    """Failures are ArenaError."""

    def __init__(self, db: Database) -> None:
        self.db = db

    def account(self, name: str) -> Account:
        rows = self.db.run("SELECT secret, banned FROM accounts WHERE name = ?", name)
        return Account(rows[0][0], bool(rows[0][1])) if rows else Account()

    def set_secret(self, name: str, hashed: str) -> None:
        upsert = "ON CONFLICT (name) DO UPDATE SET secret = excluded.secret"
        self.db.write(f"INSERT INTO accounts (name, secret) VALUES (?, ?) {upsert}", name, hashed)

    def set_banned(self, name: str, banned: bool) -> None:
        upsert = "ON CONFLICT (name) DO UPDATE SET banned = excluded.banned"
        self.db.write(f"INSERT INTO accounts (name, banned) VALUES (?, ?) {upsert}", name, banned)

    def people(self) -> dict[str, Person]:
        """Those who came from a class list, by lower-case account. Only the host may see this."""
        rows = self.db.run("SELECT account, listed_as, columns FROM people ORDER BY rowid")
        return {name.lower(): Person(name, listed_as, json.loads(row)) for name, listed_as, row in rows}

    def set_person(self, person: Person) -> None:
        sql = "REPLACE INTO people VALUES (?, ?, ?)"
        self.db.write(sql, person.account, person.listed_as, json.dumps(person.columns))

    def delete(self, name: str) -> None:
        with self.db.transaction():
            for table, column in (("accounts", "name"), ("entries", "account"), ("people", "account")):
                self.db.write(f"DELETE FROM {table} WHERE {column} = ?", name.lower())

    def entry(self, name: str) -> Entry | None:
        rows = self.db.run("SELECT name, retired FROM entries WHERE name = ?", name)
        return Entry(rows[0][0], bool(rows[0][1])) if rows else None

    def add_entry(self, name: str) -> None:
        sql = "INSERT OR IGNORE INTO entries (name, account, created) VALUES (?, ?, ?)"
        self.db.write(sql, name, account_of(name), time.time())

    def set_retired(self, name: str, retired: bool) -> None:
        self.db.write("UPDATE entries SET retired = ? WHERE name = ?", retired, name)

    def entries_since(self, account: str, since: float) -> int:
        """Of those that connect. Uploads have their own limit."""
        sql = "SELECT count(*) FROM entries WHERE account = ? AND created >= ?"
        connects = "NOT EXISTS (SELECT 1 FROM uploads WHERE entry = name)"
        return int(self.db.run(f"{sql} AND {connects}", account, since)[0][0])

    def entries(self) -> list[str]:
        return [name for (name,) in self.db.run("SELECT name FROM entries")]

    def banned(self) -> list[str]:
        return [name.lower() for (name,) in self.db.run("SELECT name FROM accounts WHERE banned")]

    def retired(self) -> tuple[str, ...]:
        return tuple(name for (name,) in self.db.run("SELECT name FROM entries WHERE retired ORDER BY name"))

    def accounts(self) -> dict[str, Account]:
        """By lower-case name, with those that are known only by their entries."""
        known = {account: Account() for (account,) in self.db.run("SELECT DISTINCT account FROM entries")}
        for name, secret, banned in self.db.run("SELECT name, secret, banned FROM accounts"):
            known[name.lower()] = Account(secret, bool(banned))
        return known

    def locked(self) -> list[str]:
        return [name for (name,) in self.db.run("SELECT name FROM accounts WHERE secret = ?", LOCKED)]

    def unlock(self) -> None:
        self.db.write("UPDATE accounts SET secret = NULL WHERE secret = ?", LOCKED)

    def is_version(self, entry: str) -> bool:
        return bool(self.db.run("SELECT 1 FROM uploads WHERE entry = ?", entry))
