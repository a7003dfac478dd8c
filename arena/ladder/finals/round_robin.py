"""A final in which everybody meets everybody."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import chain, combinations, groupby
from math import comb
from random import Random

from msgspec.structs import replace

from arena.core.lobby.schedule import Pairing
from arena.core.protocol.names import account_of
from arena.core.record import Result
from arena.core.referee.pool import Pool
from arena.core.times import DAY_S
from arena.ladder.config import PoolConfig
from arena.ladder.finals.final import Final, Game, SubmittedEntries, Table, first_free
from arena.ladder.finals.state import FinalState, Showing

OPEN_FOR_S = DAY_S
"""A round robin closes this long after its start, whatever is left unplayed."""
_MOST_PLAY_OFFS = 10
"""Those who are still level after so many share their place."""


class _Stage:
    """The round robin itself, or a play-off: each table that some entrants can make plays so many matches."""

    def __init__(self, number: int, keys: Iterable[str], seats: int, matches: int) -> None:
        self.number, self.keys = number, tuple(sorted(keys))
        tables = combinations(self.keys, min(seats, len(self.keys)))
        self.tables = {table: position for position, table in enumerate(tables)}
        self.left = Counter(dict.fromkeys(self.tables, matches))
        """By table, the matches still to start."""
        self.begun: defaultdict[Table, set[int]] = defaultdict(set)
        """By table, which of its games have started. The number of a game decides its seating."""

    def begin(self, table: Table, game: int) -> None:
        self.begun[table].add(game)
        self.left[table] -= 1
        if self.left[table] <= 0:
            del self.left[table]


class RoundRobin(Final):
    """Every table that the roster can make plays `matches` times, with the seats rotating.

    A table at which everybody is absent is not played. Those who share a medal then play off.
    The show is one match between the first two.
    """

    def __init__(
        self,
        pool: Pool,
        config: PoolConfig,
        wall_time: Callable[[], float],
        played: Iterable[Result] = (),
        earlier: FinalState | None = None,
        entries: SubmittedEntries | None = None,
    ) -> None:
        """`played` are its matches in the log."""
        super().__init__(pool, config, wall_time, earlier, entries)
        self._ending = earlier if earlier and earlier.stage == "over" else None
        self._stage = _Stage(0, self._roster, pool.seats, config.series)
        self._seen: set[str] = set()
        """Those who have had a match."""
        self._played = 0
        self._last_win: dict[tuple[str, str], Result] = {}
        """By its winner and a loser."""
        self._is_played_out = self._is_decided = self._announced = False
        stages = defaultdict(list)
        for result in played:
            keys = {n if n in self._roster else account_of(n): n for n in map(str.lower, result.players)}
            # A version that has begun the final goes on with it.
            self._roster |= {key: name for key, name in keys.items() if key != name and key in self._roster}
            stages[result.round_robin or 0].append((tuple(sorted(keys)), result.fixture or 0))
            self._note_win(list(keys), result)
            self._round = 1
        if earlier and earlier.play_offs >= max([1, *stages]):
            self._play_off(earlier.play_offs, earlier.level)
        elif number := max(stages, default=0):
            self._play_off(number, {key for table, _ in stages[number] for key in table})
        for table, fixture in stages[self._stage.number]:
            self._stage.begin(table, fixture // len(self._stage.tables))

    def state(self) -> FinalState:
        if self._ending:
            return self._ending
        field = self._field()
        state = replace(
            self._state([self._entrant(self._roster[key]) for key in field], self._played),
            total=comb(len(field), self._pool.seats) * self._config.series,
            play_offs=self._stage.number,
            level=self._stage.keys if self._stage.number else (),
        )
        self._ending = state if self._is_over() else None
        return state

    def trouble(self) -> str | None:
        if self._is_over() or self._why_too_early() or len(self._field()) >= self._pool.seats:
            return None
        return f"{self._pool.name} cannot be drawn: too few on its roster may play"

    def is_over_for(self, entry: str) -> bool:
        return self._is_decided or self._is_over()

    def _is_over(self) -> bool:
        return bool(self._ending) or self._announced or self._wall_time() >= self._start + OPEN_FOR_S

    def _is_between_rounds(self) -> bool:
        return not self._round

    def _field(self) -> list[str]:
        """The roster without the barred. One that is barred once it has played stays, as an absentee."""
        return [
            key
            for key, name in self._roster.items()
            if key in self._seen
            or not self._is_barred(self._entries.version_for(name.lower(), self._start) or name)
        ]

    def _tables(self, absent: set[str]) -> list[Table]:
        if self._is_decided:
            return []
        field = set(self._field())
        # Those with the most left go first, so that a final which is cut short is still even.
        left = [table for table, _ in self._stage.left.most_common() if field.issuperset(table)]
        tables = [table for table in left if not absent.issuperset(table)]
        # While everybody still has matches left, that all are away is no ending but a broken network.
        is_cut_off = not self._stage.number and field.issubset(chain(*left))
        self._is_played_out = not (tables or self._running or is_cut_off)
        return tables

    def _begin(self, table: Table, expected: list[str]) -> Pairing:
        stage = self._stage
        stage.begin(table, game := first_free(stage.begun[table]))
        self._seen.update(table)
        cycle, turn = divmod(game, len(table))
        order = Random(f"{table} {cycle}").sample(table, len(table))
        fixture = game * len(stage.tables) + stage.tables[table]
        return self._pairing(
            (table, game), order[turn:] + order[:turn], expected, fixture, stage=stage.number
        )

    def _call_back(self, game: Game) -> None:
        table, number = game
        self._stage.left[table] += 1
        self._stage.begun[table].remove(number)

    def _count(self, game: Game, result: Result) -> None:
        self._note_win(list(map(self._key, result.players)), result)

    def _note_win(self, keys: list[str], result: Result) -> None:
        self._played += not result.round_robin
        self._seen.update(keys)
        winner = keys[result.places.index(1)]
        brief = Result(match=result.match, players=result.players, places=result.places, reason=result.reason)
        self._last_win |= {(winner, key): brief for key in keys if key != winner}

    def _play_off(self, number: int, keys: Iterable[str]) -> None:
        """An odd number of matches always parts two."""
        self._stage = _Stage(number, keys, self._pool.seats, self._config.series | 1)
        self._is_played_out, self.count_wanted = False, None

    def _next_to_show(self) -> Result | None:
        if not self._is_played_out or self._is_over() or not self._is_counted():
            return None
        placed = [
            (row, key)
            for row in self._standings
            if row.place and (key := self._key(row.name)) in self._roster
        ]
        for _, equals in groupby((each for each in placed if each[0].medal), key=lambda each: each[0].place):
            if len(level := [key for _, key in equals]) > 1 and self._stage.number < _MOST_PLAY_OFFS:
                self._play_off(self._stage.number + 1, level)
                return None
        wins = (self._last_win.get((placed[0][1], other)) for _, other in placed[1:])
        result = next(filter(None, wins), None)
        self._is_decided, self._announced = True, not result
        return result

    def _has_been_shown(self, showing: Showing) -> None:
        self._announced = True
