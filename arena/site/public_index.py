"""The index as visitors may see it. The site has no other, so all that it reads has passed the gate."""

from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path

from msgspec.structs import replace

from arena.core.gate import Gate, Viewer
from arena.core.record import Record
from arena.core.standing import Standing
from arena.ladder.finals.state import Showing, finals_in, gate_of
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
from arena.results.state.decisions import Decisions, decisions_in, edition_of
from arena.results.state.manifest import manifest_in
from arena.results.state.reading import Follower

VIEWER = ContextVar("viewer", default=Viewer())  # noqa: B039 - it is frozen
"""Whose request is being answered."""


class PublicIndex:
    """It answers as `Index` does, with what the gate lets pass. A hidden entry is asked for by its alias."""

    def __init__(self, index: Index, state: Follower | None, *, is_live: bool) -> None:
        """Where no server runs, no projector does and nobody can sign in: only names are hidden."""
        self._is_live = is_live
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

    def gate(self) -> Gate:
        if not (self._state and self._is_live):
            return Gate(self.decisions().hidden)
        gate = gate_of(self._state.get(manifest_in), self.decisions(), self._state.get(finals_in))
        return replace(gate, viewer=VIEWER.get())

    def shows_play_of(self, entry: str) -> bool:
        return self.gate().shows_play_of(self._real(entry))

    def is_void(self, names: Sequence[str], match: str | None = None) -> bool:
        """Whether the host has voided the match, or any of the entries."""
        decisions = self.decisions()
        return match in decisions.voided["match"] or any(map(decisions.is_void, map(self._real, names)))

    def pools(self) -> list[PoolStats]:
        return self._index.pools()

    def log_files(self) -> list[Path]:
        """Only while the gate lets everything pass may these be sent as they are."""
        return [] if self.gate().is_restricted else self._index.log_files()

    def standings(self, pool: str | None = None) -> list[Standing]:
        return self.gate().standings(self._index.standings(pool))

    def head_to_head(self, pool: str, names: Sequence[str]) -> list[Meeting]:
        return self._meetings(pool, self._index.head_to_head(pool, list(map(self._real, names))))

    def opponents(self, pool: str, entry: str) -> list[Meeting]:
        return self._meetings(pool, self._index.opponents(pool, self._real(entry)))

    def known(self, names: Sequence[str]) -> set[str]:
        gate = self.gate()
        return set(map(gate.name, self._index.known([gate.real(name, self._index.names) for name in names])))

    def entries_of(self, player: str) -> list[str]:
        return list(map(self.gate().name, self._index.entries_of(self._real(player))))

    def entry(self, entry: str) -> list[EntryStats]:
        gate, rows = self.gate(), self._index.entry(self._real(entry))
        if not self.shows_play_of(entry):
            rows = [
                EntryStats(row.name, row.pool, row.matches, row.wins, last_played=row.last_played)
                for row in rows
            ]
        return [replace(row, name=gate.name(row.name)) for row in rows if gate.shows_results(row.pool)]

    def tallies(self, pool: str, entry: str) -> Tallies:
        return self._index.tallies(pool, self._real(entry)) if self.gate().shows_results(pool) else Tallies()

    def history(self, pool: str, entry: str) -> list[RatingPoint]:
        return self._index.history(pool, self._real(entry)) if self.gate().shows_results(pool) else []

    def faults(self, pool: str, entry: str) -> list[FaultRow]:
        gate, real = self.gate(), self._real(entry)
        rows = (row for row in self._index.faults(pool, real) if gate.shows_match(pool, row.match, [real]))
        return [replace(row, detail=row.detail and gate.text(row.detail)) for row in rows]

    def matches(self, wanted: MatchFilter, *, before: int | None = None, limit: int = 50) -> list[MatchRow]:
        gate, rows = self.gate(), self._index.matches(self._allowed(wanted), before=before, limit=limit)
        public = (row for row in rows if gate.shows_match(row.pool, row.match, row.players))
        return [replace(row, players=list(map(gate.name, row.players))) for row in public]

    def count(self, wanted: MatchFilter, *, before: int | None, limit: int) -> MatchCount:
        return self._index.count(self._allowed(wanted), before=before, limit=limit)

    def record(self, match: str) -> Record | None:
        record = self._index.record(match)
        return record and self.gate().record(record)

    def record_on_show(self, showing: Showing) -> Record | None:
        """Return a match that is not public yet, to be told no faster than the projector plays it."""
        record = self._index.record(showing.match)
        return record and self.gate().renamed(record)

    def records(self, numbers: Sequence[int]) -> list[Record]:
        return list(filter(None, map(self.gate().record, self._index.records(numbers))))

    def excerpt(self, wanted: Excerpt) -> Iterator[Record]:
        entries, opponents = (
            names and [*map(self._real, names)] for names in (wanted.entries, wanted.opponents)
        )
        records = self._index.excerpt(replace(wanted, entries=entries, opponents=opponents))
        return filter(None, map(self.gate().record, records))

    def _allowed(self, wanted: MatchFilter) -> MatchFilter:
        entry, opponent = (name and self._real(name) for name in (wanted.entry, wanted.opponent))
        gate = self.gate()
        account = gate.viewer.account if gate.is_restricted else None
        return replace(wanted, without=tuple(gate.withheld), account=account, entry=entry, opponent=opponent)

    def _real(self, name: str) -> str:
        return self.gate().real(name, self._index.names)

    def _meetings(self, pool: str, rows: list[Meeting]) -> list[Meeting]:
        gate = self.gate()
        rows = rows if gate.shows_results(pool) else []
        return [replace(row, name=gate.name(row.name), opponent=gate.name(row.opponent)) for row in rows]
