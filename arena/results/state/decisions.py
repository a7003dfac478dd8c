"""The history of the host's actions, and what they add up to: voids, hidden names and closed seasons."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from hashlib import blake2b
from typing import Literal

import msgspec
from msgspec.structs import replace

from arena.core.protocol.names import account_of
from arena.core.record import Record, Result
from arena.core.standing import Standing
from arena.core.times import NO_TIME, from_ms, to_ms
from arena.errors import UsageError, suggest
from arena.results.state.database import Database

_ALIAS = "hidden~"
"""No name that signs in can have a `~`, so an alias is nobody else's."""
_NUMBERED = re.compile(r"v?[0-9]+", re.IGNORECASE)
_WORD = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9_.@-]*[A-Za-z0-9_-])?")
_ABOUT_A_NAME = ("void", "unvoid", "hide", "unhide")
_RULING = f"action IN {(*_ABOUT_A_NAME, 'close-season', 'reopen-season')}"
Kind = Literal["account", "entry", "match"]
ALL_SEASONS = "all"


class Aliases:
    def __init__(self, hidden: Mapping[str, int]) -> None:
        self.hidden = hidden
        """The number of each account, or with `@` of each entry, in lower case."""

    def name(self, name: str) -> str:
        """`rude@v2` of a hidden account is `hidden~1@v2`; the hidden entry `ann@rude` is `ann@hidden~2`."""
        account, at, version = name.partition("@")
        if at and (number := self.hidden.get(name.lower())):
            version = f"{_ALIAS}{number}"
        elif at and account.lower() in self.hidden and not _NUMBERED.fullmatch(version):
            version = blake2b(version.lower().encode(), digest_size=3).hexdigest()  # It may be as rude.
        if number := self.hidden.get(account.lower()):
            account = f"{_ALIAS}{number}"
        return account + at + version

    def real(self, name: str, names: Callable[[], Iterable[str]]) -> str:
        """For an alias, the entry among `names`, or the account of one, that it stands for."""
        if _ALIAS not in name.lower():
            return name
        known = (each for entry in names() for each in (entry, account_of(entry)))
        return next((each for each in known if self.name(each).lower() == name.lower()), name)

    def text(self, text: str) -> str:
        """For a trouble or a fault's cause, which may quote a name."""
        return _WORD.sub(lambda word: self.name(word[0]), text) if self.hidden else text

    def standing(self, row: Standing) -> Standing:
        if not self.hidden:
            return row
        surprise = row.surprise and replace(row.surprise, opponent=self.name(row.surprise.opponent))
        return replace(row, name=self.name(row.name), surprise=surprise)

    def record(self, record: Record) -> Record:
        """It changes the record in place. The dice do not depend on names, so it verifies as before."""
        record.players = list(map(self.name, record.players))
        for step in record.steps():
            step.detail = step.detail and self.text(step.detail)
        return record


class Season(msgspec.Struct, frozen=True):
    """One that is closed."""

    name: str
    until: str
    standings: tuple[Standing, ...]
    """In the order in which they were listed."""
    submitted: tuple[str, ...] = ()
    """The versions that were current."""
    running: tuple[str, ...] = ()
    """The matches that it had not seen finish, which belong to the next."""

    def __post_init__(self) -> None:
        if to_ms(self.until) == NO_TIME:
            raise ValueError("until must be a time")

    def pools(self) -> list[str]:
        return list(dict.fromkeys(row.pool for row in self.standings))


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
    """Those in force. Accounts and entries are in lower case."""

    def __init__(self, lines: Iterable[Decision] = ()) -> None:
        self.voided: dict[Kind, set[str]] = {"account": set(), "entry": set(), "match": set()}
        self.seasons: list[Season] = []
        """Those that are closed, oldest first."""
        hidden: dict[str, int] = {}
        numbers: dict[str, int] = {}  # A number is never given to another name.
        for line in lines:
            kind, name = line.subject
            match line.action:
                case "void":
                    self.voided[kind].add(name)
                case "unvoid":
                    self.voided[kind].discard(name)
                case "hide":
                    hidden[name] = numbers.setdefault(name, len(numbers) + 1)
                case "unhide":
                    hidden.pop(name, None)
                case "close-season" if line.season:
                    self.seasons.append(line.season)
                case "reopen-season":
                    del self.seasons[-1:]
        self.aliases = Aliases(hidden)
        self.since = to_ms(self.seasons[-1].until) if self.seasons else NO_TIME
        """When the open season began."""
        self.carried = frozenset(self.seasons[-1].running if self.seasons else ())

    def is_void(self, entry: str) -> bool:
        return entry.lower() in self.voided["entry"] or account_of(entry) in self.voided["account"]

    def applied(self, results: Iterable[Result]) -> Iterator[Result]:
        """Without the voided matches, and with those that ran into the open season dated within it."""
        for result in results:
            if result.match in self.voided["match"]:
                continue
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


def history(db: Database, where: str = "1") -> list[Decision]:
    """Oldest first."""
    rows = db.run(f"SELECT json FROM history WHERE {where} ORDER BY id")
    return [msgspec.json.decode(text, type=Decision) for (text,) in rows]


def ruling(db: Database) -> list[Decision]:
    """Return the part of the history that bears on results."""
    return history(db, _RULING)


def decisions_in(db: Database) -> Decisions:
    return Decisions(ruling(db))


def edition_of(db: Database) -> object:
    """Return a value that changes whenever the decisions do, without reading the seasons."""
    return db.run(f"SELECT count(*), max(id), total(length(json)) FROM history WHERE {_RULING}")[0]
