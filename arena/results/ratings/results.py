"""Results in columns, at some 30 bytes a match, so that a million fit in little memory."""

from array import array
from collections import defaultdict
from collections.abc import Container, Iterable
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

import msgspec

from arena.core.game.presets import format_rules
from arena.core.game.rules import Rules, RulesError
from arena.core.record import Result
from arena.core.times import to_ms

DEFAULT_POOL = "default"
"""The pool of results that name none."""
NO_DEAL = 0


class Game(NamedTuple):
    """What a rating is of."""

    seats: int
    rules: str = ""
    """As `format_rules` gives them; empty where a result does not say."""

    def includes(self, other: "Game") -> bool:
        """Rules that are not stated are taken to be the same."""
        return self.seats == other.seats and (self.rules == other.rules or not (self.rules and other.rules))


class Kind(NamedTuple):
    pool: str
    rated: bool
    game: Game


class Columns:
    """`entries` and `places` have an item for each seat, the others one for each match."""

    def __init__(self) -> None:
        self.entries = array("i")
        self.places = bytearray()
        self.started = array("q")
        self.deals = array("q")


class Results:
    def __init__(self, results: Iterable[Result] = (), voided: Container[str | None] = ()) -> None:
        """`voided` has the ids of matches that do not count."""
        self.names: list[str] = []
        """By entry number."""
        self.columns: dict[Kind, Columns] = defaultdict(Columns)
        self.finals: dict[str, list[Result]] = defaultdict(list)
        """By pool, the matches that were part of one."""
        self.voided = voided
        self._numbers: dict[str, int] = {}
        for result in results:
            self.add(result)

    def add(self, result: Result, kind: Kind | None = None) -> None:
        kind, is_void = kind or kind_of(result), result.match in self.voided
        # A void does not change who went through a tie.
        if result.knockout or (result.round_robin is not None and not is_void):
            self.finals[kind.pool].append(msgspec.structs.replace(result, rules=None))
        if is_void or result.round_robin:  # A play-off only breaks a tie.
            return
        columns = self.columns[kind]
        columns.entries.extend(map(self.number, result.players))
        columns.places.extend(result.places)
        columns.started.append(to_ms(result.started))
        columns.deals.append(deal_number(result.deal))

    def number(self, name: str) -> int:
        """An entry's number, in any letter case. Which spelling is shown does not depend on their order."""
        number = self._numbers.get(name)
        if number is None:
            number = self._numbers[name] = self._numbers.setdefault(name.lower(), len(self.names))
            if number == len(self.names):
                self.names.append(name)
            self.names[number] = min(self.names[number], name)
        return number

    def pools(self) -> list[str]:
        return sorted({kind.pool for kind in self.columns})


def kind_of(result: Result) -> Kind:
    game = Game(len(result.players), rules_text(result.rules))
    return Kind(result.pool or DEFAULT_POOL, result.rated is not False, game)


def rules_text(options: object) -> str:
    """Return the same text for the same rules, however a release has spelt them; empty if unknown."""
    return _rules_text(msgspec.json.encode(options)) if options else ""


@lru_cache(maxsize=256)
def _rules_text(options: bytes) -> str:
    try:
        return format_rules(Rules.from_options(msgspec.json.decode(options)))
    except RulesError:
        return ""


def deal_number(deal: str | None) -> int:
    if not deal:
        return NO_DEAL
    return int.from_bytes(blake2b(deal.encode(), digest_size=8).digest(), signed=True)
