"""What stands between a database that has lost accounts and a stranger who wants a rated name."""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from arena.core.protocol.names import account_of, is_house
from arena.ladder.accounts.accounts import LOCKED, Accounts
from arena.results.index.database import INDEX
from arena.results.index.query import Index
from arena.results.log.files import MATCHES
from arena.results.log.read import read_results
from arena.results.state.database import FILE, Database, Loss
from arena.results.state.decisions import decisions_in
from arena.text import first_few, plural


def lock_unknown_names(db: Database, hosted: Iterable[str]) -> None:
    """Lock each account that has rated matches, but of which the database knows nothing."""
    accounts, data = Accounts(db), db.path.parent
    known = accounts.accounts().keys() | set(map(account_of, hosted))
    names: set[str] = set()
    if accounts.entries():  # Or else it is new, and too much depends on this to trust the index.
        with suppress(sqlite3.DatabaseError, msgspec.DecodeError):
            names = {row.name for row in Index(data / INDEX).standings()}
    if names:  # The index has the standings of the open season alone.
        names |= {row.name for season in decisions_in(db).seasons for row in season.standings}
    elif (data / MATCHES).is_dir():
        results = read_results([data], lambda _: None)
        names = {name for result in results if result.rated is not False for name in result.players}
    if unknown := sorted(name for name in names if account_of(name) not in known and not is_house(name)):
        with db.transaction():
            for name in unknown:
                accounts.set_secret(account_of(name), LOCKED)
                accounts.add_entry(name)


def loss_troubles(db: Database) -> list[str]:
    """Return what the database has lost, until the host accepts it."""
    troubles = [f"{notice}; `arena admin accept accounts` goes on so" for notice in db.fact(Loss).notices]
    if names := Accounts(db).locked():
        troubles.append(
            f"{FILE} has lost {plural(len(names), 'rated account')} ({first_few(names)}), now locked, "
            "and any bans, voids and hidden names with them; restore a backup, give out new secrets with "
            "`arena admin invite`, or free the names with `arena admin accept accounts`"
        )
    return troubles
