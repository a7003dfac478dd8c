"""From a new database, or one of format 1 or 2, to today's.

Those formats kept the rest of a ladder's state in small files. One transaction takes them in, so a kill
leaves the folder as it was or wholly upgraded.
"""

import hashlib
from pathlib import Path
from typing import get_args

import msgspec
from msgspec.structs import replace

from arena.core.standing import By, Standing, shared_places
from arena.core.times import to_ms
from arena.errors import UsageError
from arena.results.log.files import VOIDS
from arena.results.ratings.selection import PoolTerms, Selection, judged
from arena.results.state.database import SCHEMA, VERSION, Database
from arena.results.state.decisions import Decision, Season, record
from arena.results.state.manifest import Manifest, versions_in
from arena.text import decoded

INCOMING = Path("submissions", ".incoming")
"""Where uploads await their verdicts."""
_FACTS = {
    "ladder.json": "manifest",
    "finals.json": "finals",
    "losses.json": "log losses",
    "losses-accepted.json": "accepted log losses",
}
OLD_FILES = (VOIDS, *_FACTS, "control.json")


def upgrade(db: Database) -> None:
    if (version := db.version()) == VERSION:
        return
    try:
        with db.transaction():
            if version == 2:
                db.run("ALTER TABLE people RENAME TO listed")
            for statement in SCHEMA.split(";"):
                db.run(statement)
            spare = b""
            if version == 2:  # It had a second copy of the decisions.
                spare = b"".join(text for (text,) in db.run("SELECT text FROM voids"))
                db.run("DROP TABLE voids")
                db.run("DROP TABLE deletions")
                _take_people(db)
            _take_decisions(db, spare.decode())
            _take_facts(db)
            _take_uploads(db)
            db.run(f"PRAGMA user_version = {VERSION}")
    except OSError as error:
        raise UsageError(f"cannot read {error.filename}: {error.strerror}") from None


def _text(db: Database, name: str) -> str:
    path = db.path.parent / name
    return decoded(path.read_bytes())[0] if path.exists() else ""


def _take_decisions(db: Database, spare: str) -> None:
    lines = []
    for number, line in enumerate(_text(db, VOIDS).split("\n"), 1):
        try:
            lines += [msgspec.json.decode(line, type=Decision)] if line.strip() else []
        except (msgspec.DecodeError, RecursionError):
            _unreadable(db, f"line {number} of {VOIDS}", line)
    copied = msgspec.json.Decoder(Decision).decode_lines(spare)
    for decision in lines if set(copied) <= set(lines) else dict.fromkeys(copied + lines):
        record(db, replace(decision, season=decision.season and _judged_season(db, decision.season)))


def _judged_season(db: Database, season: Season) -> Season:
    """Its rows had no word of places or accounts, and an unfinished knockout's had places."""
    selection = Selection(versions=versions_in(db, to_ms(season.until) / 1000))
    standings: list[Standing] = []
    for pool in season.pools():
        rows = [row for row in season.standings if row.pool == pool]
        if reached := {row.name: row.knockout for row in rows if row.knockout}:
            places = shared_places(reached)
            rows = [
                replace(row, final="knockout", place=places[row.name], knockout=places[row.name])
                for row in rows
                if row.knockout and 1 in reached.values()
            ]
        for row in (
            judged(rows, PoolTerms(method=rows[0].method, final=bool(reached)), selection) if rows else ()
        ):
            has_runoff = row.runoff and not (row.apart or row.final)
            runoffs = dict.fromkeys(get_args(By) if has_runoff else (), (row.runoff or 0, row.chance or 0))
            standings.append(replace(row, runoffs=runoffs))
    return replace(season, standings=tuple(standings))


def _take_people(db: Database) -> None:
    """Each had an account to themselves, whose secret becomes their own."""
    is_hash = "secret LIKE '%$%'"
    secret = f"SELECT secret FROM accounts WHERE name = account AND {is_hash}"
    rows = f"SELECT listed_as, account, ({secret}), columns FROM listed ORDER BY rowid"
    db.run(f"INSERT OR IGNORE INTO people (listed_as, account, secret, columns) {rows}")
    db.run(f"UPDATE accounts SET secret = 'members' WHERE {is_hash} AND name IN (SELECT account FROM people)")
    db.run("DROP TABLE listed")


def _take_facts(db: Database) -> None:
    for name, tag in _FACTS.items():
        if text := _text(db, name):
            try:
                value = msgspec.json.decode(text, type=Manifest if tag == "manifest" else dict)
                value = {"by_pool": value} if tag == "finals" else value
                db.run("INSERT INTO facts VALUES (?, ?)", tag, msgspec.json.encode(value))
            except (msgspec.DecodeError, RecursionError):
                _unreadable(db, name, text)


def _take_uploads(db: Database) -> None:
    """Queue the files that a stopped server had yet to build. Each lies in `ACCOUNT-MICROSECONDS`."""
    for file in sorted((db.path.parent / INCOMING).glob("*-[0-9]*/*")):
        account, _, moment = file.parent.name.rpartition("-")
        content, time = file.read_bytes(), int(moment) / 1e6
        if not db.run("SELECT 1 FROM uploads WHERE account = ? AND time > ?", account, time - 0.001):
            row = account, time, file.name, len(content), hashlib.sha256(content).hexdigest()
            db.run("REPLACE INTO queue VALUES (?, ?, ?, ?, ?, '', '')", *row)


def _unreadable(db: Database, what: str, text: str) -> None:
    record(db, Decision("unreadable", reason=what, detail=text.strip()))
    db.announce_loss(f"{what} cannot be read, so what it said does not hold (`arena admin history` has it)")
