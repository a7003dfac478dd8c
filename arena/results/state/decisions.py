"""The history of the host's actions, and what they add up to: voids, hidden names and closed seasons."""

from collections.abc import Container, Iterable, Iterator
from typing import Literal

import msgspec
from msgspec.structs import replace

from arena.core.protocol.names import account_of
from arena.core.record import Result
from arena.core.standing import Standing
from arena.core.times import NO_TIME, from_ms, to_ms
from arena.errors import UsageError, suggest
from arena.results.state.database import Database

_ABOUT_A_NAME = ("void", "unvoid", "hide", "unhide")
_RULING = f"action IN {(*_ABOUT_A_NAME, 'close-season', 'reopen-season')}"
Kind = Literal["account", "entry", "match"]
ALL_SEASONS = "all"


class Season(msgspec.Struct, frozen=True):
    """A closed season, with its frozen standings."""

    name: str
    until: str
    standings: tuple[Standing, ...]
    """As `rank` made them."""
    running: tuple[str, ...] = ()
    """The matches that it had not seen finish, which belong to the next."""
    deadline: float | None = None
    """The common one as it closed, as a Unix time."""

    def __post_init__(self) -> None:
        if to_ms(self.until) == NO_TIME:
            raise ValueError("until must be a time")

    def pools(self) -> list[str]:
        return list(dict.fromkeys(row.pool for row in self.standings))

    def of_pool(self, pool: str | None) -> list[Standing]:
        """Return the standings of one pool, or of all. Raises UsageError."""
        if pool is not None and pool not in self.pools():
            raise UsageError(f"the season {self.name!r} has no pool {pool!r}; {suggest(pool, self.pools())}")
        return [row for row in self.standings if pool in (None, row.pool)]


class Decision(msgspec.Struct, frozen=True, omit_defaults=True):
    """One row of the history."""

    action: str
    """As `arena admin` names it."""
    account: str | None = None
    entry: str | None = None
    match: str | None = None
    time: str | None = None
    reason: str = ""
    season: Season | None = None
    by: str = ""
    """Who did it, where that is known."""
    detail: str = ""
    person: str = ""
    """The member of the account whom it concerns."""

    def __post_init__(self) -> None:
        if self.action == "close-season" and not self.season:
            raise ValueError("it has no season")
        named = sum(name is not None for name in (self.account, self.entry, self.match))
        if self.action in _ABOUT_A_NAME and named != 1:
            raise ValueError("it must name one account, entry or match")

    @property
    def subject(self) -> tuple[Kind, str]:
        if self.match is not None:
            return "match", self.match
        return ("entry", self.entry.lower()) if self.entry else ("account", account_of(self.account or ""))


class Decisions:
    """The voids, hidden names and closed seasons in force. Accounts and entries are in lower case."""

    def __init__(self, lines: Iterable[Decision] = ()) -> None:
        self.voided: dict[Kind, set[str]] = {"account": set(), "entry": set(), "match": set()}
        self.seasons: list[Season] = []
        """Those that are closed, oldest first."""
        self.hidden: dict[str, int] = {}
        """The number in the alias of each hidden account or entry."""
        numbers: dict[str, int] = {}  # A number is never given to another name.
        for line in lines:
            kind, name = line.subject
            match line.action:
                case "void":
                    self.voided[kind].add(name)
                case "unvoid":
                    self.voided[kind].discard(name)
                case "hide":
                    self.hidden[name] = numbers.setdefault(name, len(numbers) + 1)
                case "unhide":
                    self.hidden.pop(name, None)
                case "close-season" if line.season:
                    self.seasons.append(line.season)
                case "reopen-season":
                    del self.seasons[-1:]
        self.since = to_ms(self.seasons[-1].until) if self.seasons else NO_TIME
        """When the open season began."""
        self.carried = frozenset(self.seasons[-1].running if self.seasons else ())

    def is_void(self, entry: str) -> bool:
        return entry.lower() in self.voided["entry"] or account_of(entry) in self.voided["account"]

    def dated(self, results: Iterable[Result]) -> Iterator[Result]:
        """Date the matches that ran into the open season within it."""
        for result in results:
            if result.match in self.carried and to_ms(result.started) < self.since:
                result = replace(result, started=from_ms(self.since))
            yield result

    def season(self, name: str) -> Season:
        """A closed one, by its name or else its number. Raises UsageError."""
        known = {str(number): season for number, season in enumerate(self.seasons, 1)}
        known |= {season.name.lower(): season for season in self.seasons}
        if name.lower() in known:
            return known[name.lower()]
        if not self.seasons:
            raise UsageError("there is no closed season here; only a data folder can have one")
        raise UsageError(f"no closed season is {name!r}; {suggest(name, [s.name for s in self.seasons])}")


def record(db: Database, decision: Decision) -> None:
    db.write("INSERT INTO history VALUES (NULL, ?, ?)", decision.action, msgspec.json.encode(decision))


def redact(db: Database, accounts: Container[str] | None, people: Container[str]) -> None:
    """Erase the reasons and the people from the rows about these accounts or people; with None, from all."""
    for number, text in db.run("SELECT id, json FROM history"):
        line = msgspec.json.decode(text, type=Decision)
        about = account_of(line.account or line.entry or "")
        if (line.reason or line.person) and (accounts is None or about in accounts or line.person in people):
            text = msgspec.json.encode(replace(line, reason="", person=""))
            db.write("UPDATE history SET json = ? WHERE id = ?", text, number)


def history(db: Database, where: str = "1") -> list[Decision]:
    """Return the rows of the history that meet an SQL condition, oldest first."""
    rows = db.run(f"SELECT json FROM history WHERE {where} ORDER BY id")
    return [msgspec.json.decode(text, type=Decision) for (text,) in rows]


def latest(db: Database, most: int, skip: int = 0, *, account: str = "") -> list[Decision]:
    """Return some rows, or some about one account, newest first. Seasons come without their standings."""
    text = "CAST(json AS TEXT)"
    about = f"lower(coalesce(json_extract({text}, '$.account'), json_extract({text}, '$.entry'))) || '@'"
    rows = db.run(
        f"SELECT json_replace({text}, '$.season.standings', json('[]')) FROM history"
        f" WHERE ?1 = '' OR instr({about}, ?1 || '@') = 1 ORDER BY id DESC LIMIT ?2 OFFSET ?3",
        *(account, most, skip),
    )
    return [msgspec.json.decode(row, type=Decision) for (row,) in rows]


def ruling(db: Database) -> list[Decision]:
    """Return the part of the history that bears on results."""
    return history(db, _RULING)


def decisions_in(db: Database) -> Decisions:
    return Decisions(ruling(db))


def edition_of(db: Database) -> object:
    """Return a value that changes whenever the decisions do, without reading the seasons."""
    return db.run(f"SELECT count(*), max(id), total(length(json)) FROM history WHERE {_RULING}")[0]
