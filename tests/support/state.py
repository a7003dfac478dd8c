"""Writing to a data folder's database behind its writer's back, to set a scene."""

from contextlib import closing, contextmanager

from arena.ladder.accounts.accounts import Accounts
from arena.results.state.database import FILE, Database, connect
from arena.results.state.decisions import record
from arena.results.state.upgrade import upgrade


@contextmanager
def database(data):
    data.mkdir(exist_ok=True)
    with closing(connect((data / FILE).as_uri())) as connection:
        db = Database(connection, data / FILE)
        db.run("PRAGMA journal_mode = WAL")
        db.run("PRAGMA synchronous = OFF")
        upgrade(db)
        yield db


@contextmanager
def accounts_of(data):
    with database(data) as db:
        yield Accounts(db)


def decide(data, decision):
    with database(data) as db:
        record(db, decision)


def write_manifest(data, manifest):
    """With the rows that its retired entries stand for."""
    with database(data) as db:
        db.keep(manifest)
        for name in manifest.retired:
            Accounts(db).add_entry(name)
            Accounts(db).set_retired(name, True)


def set_versions(data, versions):
    """Each entry in turn becomes its account's current version in its pool, or with none is withdrawn."""
    with database(data) as db:
        for name, pool in versions.items():
            account = name.partition("@")[0]
            columns = "account, time, file, size, sha256, entry, refusal"
            db.write(
                f"INSERT INTO uploads ({columns}) VALUES (?, 0, 'bot.py', 1, ?, ?, '')", account, name, name
            )
            db.write("INSERT INTO choices VALUES (NULL, ?, 0, ?, ?)", account, name if pool else "", pool)
