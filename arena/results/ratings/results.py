"""Results in columns, at some 30 bytes a match, so that a million fit in little memory."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from hashlib import blake2b

from arena.core.record import Result
from arena.core.times import to_ms

DEFAULT_POOL = "default"
"""The pool of results that name none."""
NO_DEAL = 0


class Columns:
    """`entries` and `places` have an item for each seat, the others one for each match."""

    def __init__(self) -> None:
        self.entries = array("i")
        self.places = bytearray()
        self.started = array("q")
        self.deals = array("q")


class Results:
    def __init__(self, results: Iterable[Result] = ()) -> None:
        self.names: list[str] = []
        """By entry number."""
        self.columns: dict[tuple[str, bool, int], Columns] = defaultdict(Columns)
        """By pool, whether rated, and number of seats."""
        self.knockouts: dict[str, list[Result]] = defaultdict(list)
        """By pool, the matches that were part of one."""
        self._numbers: dict[str, int] = {}
        for result in results:
            self.add(result)

    def add(self, result: Result) -> None:
        columns = self.columns[result.pool or DEFAULT_POOL, result.rated is not False, len(result.players)]
        columns.entries.extend(map(self.number, result.players))
        columns.places.extend(result.places)
        columns.started.append(to_ms(result.started))
        columns.deals.append(deal_number(result.deal))
        if result.knockout:
            self.knockouts[result.pool or DEFAULT_POOL].append(result)

    def number(self, name: str) -> int:
        """An entry's number, in any letter case. Which spelling is shown does not depend on their order."""
        number = self._numbers.get(name)
        if number is None:
            number = self._numbers[name] = self._numbers.setdefault(name.lower(), len(self.names))
            if number == len(self.names):
                self.names.append(name)
            self.names[number] = min(self.names[number], name)
        return number

    def unrated(self, pool: str | None) -> int:
        """How many unrated matches there are in one pool, or in all."""
        return sum(
            len(columns.started)
            for (name, rated, _), columns in self.columns.items()
            if not rated and pool in (None, name)
        )

    def pools(self) -> list[str]:
        return sorted({pool for pool, _, _ in self.columns})


def deal_number(deal: str | None) -> int:
    if not deal:
        return NO_DEAL
    return int.from_bytes(blake2b(deal.encode(), digest_size=8).digest(), signed=True)
