"""The index as visitors may see it. The site has no other, so no page can show a hidden name."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from arena.core.record import Record
from arena.core.standing import Standing
from arena.results.index.excerpt import Excerpt
from arena.results.index.query import (
    EntryStats,
    FaultRow,
    Index,
    MatchCount,
    MatchFilter,
    MatchRow,
    Meeting,
    PoolStats,
    RatingPoint,
    Tallies,
)
from arena.results.state.decisions import Aliases, Decisions, decisions_in, edition_of
from arena.results.state.reading import Follower


class PublicIndex:
    """It answers as `Index` does, but with aliases. An entry is asked for by its alias or by its name."""

    def __init__(self, index: Index, state: Follower | None, withheld: Callable[[], set[str]]) -> None:
        """`withheld` gives the pools whose results are to be left out."""
        self._withheld = withheld
        self._index, self._state = index, state
        self._read: tuple[object, Decisions] = None, Decisions()

    def decisions(self) -> Decisions:
        """With the real names."""
        if self._state and (edition := self._state.get(edition_of)) != self._read[0]:
            self._read = edition, self._state.get(decisions_in)
        return self._read[1]

    def edition(self) -> object:
        """It changes whenever the decisions do."""
        self.decisions()
        return self._read[0]

    def aliases(self) -> Aliases:
        return self.decisions().aliases

    def is_void(self, names: Sequence[str], match: str | None = None) -> bool:
        """Whether the host has voided the match, or any of the entries."""
        decisions = self.decisions()
        return match in decisions.voided["match"] or any(map(decisions.is_void, map(self._real, names)))

    def pools(self) -> list[PoolStats]:
        return self._index.pools()

    def log_files(self) -> list[Path]:
        return self._index.log_files()

    def standings(self, pool: str | None = None) -> list[Standing]:
        shown, withheld = self.aliases().standing, self._withheld()
        return [shown(row) for row in self._index.standings(pool) if row.pool not in withheld]

    def head_to_head(self, pool: str, names: Sequence[str]) -> list[Meeting]:
        return self._meetings(self._index.head_to_head(pool, list(map(self._real, names))))

    def opponents(self, pool: str, entry: str) -> list[Meeting]:
        return self._meetings(self._index.opponents(pool, self._real(entry)))

    def known(self, names: Sequence[str]) -> set[str]:
        return set(map(self.aliases().name, self._index.known(list(map(self._real, names)))))

    def entries_of(self, player: str) -> list[str]:
        return list(map(self.aliases().name, self._index.entries_of(self._real(player))))

    def entry(self, entry: str) -> list[EntryStats]:
        shown, withheld = self.aliases().name, self._withheld()
        rows = self._index.entry(self._real(entry))
        return [replace(row, name=shown(row.name)) for row in rows if row.pool not in withheld]

    def tallies(self, pool: str, entry: str) -> Tallies:
        return self._index.tallies(pool, self._real(entry))

    def history(self, pool: str, entry: str) -> list[RatingPoint]:
        return self._index.history(pool, self._real(entry))

    def faults(self, pool: str, entry: str) -> list[FaultRow]:
        shown, rows = self.aliases().text, self._index.faults(pool, self._real(entry))
        return [replace(row, detail=row.detail and shown(row.detail)) for row in rows]

    def matches(self, wanted: MatchFilter, *, before: int | None = None, limit: int = 50) -> list[MatchRow]:
        rows = self._index.matches(self._allowed(wanted), before=before, limit=limit)
        shown = self.aliases().name
        return [replace(row, players=list(map(shown, row.players))) for row in rows]

    def count(self, wanted: MatchFilter, *, before: int | None, limit: int) -> MatchCount:
        return self._index.count(self._allowed(wanted), before=before, limit=limit)

    def record(self, match: str) -> Record | None:
        record = self._index.record(match)
        return record and self.aliases().record(record)

    def records(self, numbers: Sequence[int]) -> list[Record]:
        return list(map(self.aliases().record, self._index.records(numbers)))

    def excerpt(self, wanted: Excerpt) -> Iterator[Record]:
        entries, opponents = (
            names and [*map(self._real, names)] for names in (wanted.entries, wanted.opponents)
        )
        records = self._index.excerpt(replace(wanted, entries=entries, opponents=opponents))
        return map(self.aliases().record, records)

    def _allowed(self, wanted: MatchFilter) -> MatchFilter:
        entry, opponent = (name and self._real(name) for name in (wanted.entry, wanted.opponent))
        return replace(wanted, without=tuple(self._withheld()), entry=entry, opponent=opponent)

    def _real(self, name: str) -> str:
        return self.aliases().real(name, self._index.names)

    def _meetings(self, rows: list[Meeting]) -> list[Meeting]:
        shown = self.aliases().name
        return [replace(row, name=shown(row.name), opponent=shown(row.opponent)) for row in rows]
