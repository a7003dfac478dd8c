"""Accounts, their entries and their members, as the database has them."""

import json
import time
from typing import NamedTuple

from arena.core.protocol.names import account_of
from arena.ladder.accounts.people import Person
from arena.results.state.database import Database

LOCKED = "locked"
"""In place of the hash of a secret that was lost. Nobody can sign in to such an account, or claim it."""
MEMBERS = "members"
"""In place of a hash, for an account that has no secret but its members' own. It may have no members left."""
BANNED = "banned"
"""In place of the hash that began a session, so that the lifting of a ban does not revive it."""


class Account(NamedTuple):
    secret: str | None = None
    """Its hash; None while the account is unclaimed."""
    banned: bool = False
    staff: bool = False
    """It may use `/admin`, and may not play."""


class Owner(NamedTuple):
    """Who has proved their right to an account."""

    account: str
    """In lower case."""
    member: str = ""
    """As `Person.listed_as`. Empty for whoever has the account's own secret."""


class Entry(NamedTuple):
    name: str
    """As it was first spelt."""
    retired: bool


class Accounts:
    """Failures are ArenaError."""

    def __init__(self, db: Database) -> None:
        self.db = db

    def account(self, name: str) -> Account:
        rows = self.db.run("SELECT secret, banned, staff FROM accounts WHERE name = ?", name)
        return Account(rows[0][0], *map(bool, rows[0][1:])) if rows else Account()

    def set_secret(self, name: str, hashed: str) -> None:
        upsert = "ON CONFLICT (name) DO UPDATE SET secret = excluded.secret"
        self.db.write(f"INSERT INTO accounts (name, secret) VALUES (?, ?) {upsert}", name, hashed)

    def set_banned(self, name: str, banned: bool) -> None:
        upsert = "ON CONFLICT (name) DO UPDATE SET banned = excluded.banned"
        with self.db.transaction():
            self.db.write(f"INSERT INTO accounts (name, banned) VALUES (?, ?) {upsert}", name, banned)
            if banned:
                self.db.write("UPDATE sessions SET secret = ? WHERE account = ?", BANNED, name.lower())

    def add_staff(self, name: str, hashed: str) -> None:
        self.db.write("INSERT INTO accounts (name, secret, staff) VALUES (?, ?, 1)", name, hashed)

    def staff(self) -> list[str]:
        return [
            name.lower() for (name,) in self.db.run("SELECT name FROM accounts WHERE staff ORDER BY name")
        ]

    def secrets(self, name: str) -> dict[str, str]:
        """Return the hashes that open an account, by member. The account's own is under the empty string."""
        sql = "SELECT listed_as, secret FROM people WHERE account = ? AND secret IS NOT NULL"
        own = self.account(name).secret
        return dict(self.db.run(sql, name)) | ({"": own} if own and own not in (LOCKED, MEMBERS) else {})

    def people(self, account: str | None = None) -> list[Person]:
        """Return those who came from a class list, in its order; or only the members of one account."""
        sql = "SELECT account, listed_as, columns, team, name, ids FROM people"
        where, values = ("account = ?", [account]) if account else ("1", [])
        rows = self.db.run(f"{sql} WHERE {where} ORDER BY id", *values)
        return [
            Person(name, listed_as, json.loads(columns), team, real_name, tuple(json.loads(ids)))
            for name, listed_as, columns, team, real_name, ids in rows
        ]

    def descriptions(self) -> list[tuple[str, str]]:
        """Return each person's account, and the words by which one might search for them."""
        return self.db.run("SELECT lower(account), listed_as || ' ' || name || ' ' || ids FROM people")

    def set_person(self, person: Person) -> None:
        """Add somebody to an account, or bring them up to date. Their secret goes where they go."""
        row = person.account, json.dumps(person.columns), person.team, person.name, json.dumps(person.ids)
        with self.db.transaction():
            if self.account(person.account).secret in (None, LOCKED):
                self.set_secret(person.account, MEMBERS)
            self.db.write("INSERT OR IGNORE INTO people (listed_as) VALUES (?)", person.listed_as)
            sql = (
                "UPDATE people SET account = ?, columns = ?, team = ?, name = ?, ids = ? WHERE listed_as = ?"
            )
            self.db.write(sql, *row, person.listed_as)

    def set_member_secret(self, account: str, member: str, hashed: str) -> None:
        """Replace one of an account's `secrets`."""
        if member:
            self.db.write("UPDATE people SET secret = ? WHERE listed_as = ?", hashed, member)
        else:
            self.set_secret(account, hashed)

    def forget(self, name: str) -> None:
        """Erase an account's members and secrets. Its name stays taken."""
        with self.db.transaction():
            self.set_secret(name, MEMBERS)
            for table in ("people", "sessions", "extensions"):
                self.db.write(f"DELETE FROM {table} WHERE account = ?", name.lower())

    def delete(self, name: str) -> None:
        with self.db.transaction():
            self.forget(name)
            for table, column in (("accounts", "name"), ("entries", "account")):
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
        for name, secret, banned, staff in self.db.run("SELECT name, secret, banned, staff FROM accounts"):
            known[name.lower()] = Account(secret, bool(banned), bool(staff))
        return known

    def locked(self) -> list[str]:
        return [name for (name,) in self.db.run("SELECT name FROM accounts WHERE secret = ?", LOCKED)]

    def unlock(self) -> None:
        self.db.write("UPDATE accounts SET secret = NULL WHERE secret = ?", LOCKED)

    def is_version(self, entry: str) -> bool:
        return bool(self.db.run("SELECT 1 FROM uploads WHERE entry = ?", entry))
