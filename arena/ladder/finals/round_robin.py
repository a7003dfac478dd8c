"""A final in which everybody meets everybody."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import combinations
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
_STANDINGS_LAG_S = 30
"""How long its ending waits for the standings to count every match, which after a void they never do."""


class RoundRobin(Final):
    """Every table that the roster can make plays `matches` times, with the seats rotating.

    A table at which everybody is absent is not played. The show is one match between the first two.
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
        tables = combinations(sorted(self._roster), pool.seats)
        self._numbers = {table: number for number, table in enumerate(tables)}
        self._total = len(self._numbers) * config.series
        self._left = Counter(dict.fromkeys(self._numbers, config.series))
        """By table, the matches still to start."""
        self._begun: defaultdict[Table, set[int]] = defaultdict(set)
        """By table, which of its games have started. The number of a game decides its seating."""
        self._owed: Counter[str] = Counter()
        """By entry, the matches still to be logged."""
        self._wins: Counter[str] = Counter()
        self._last_win: dict[tuple[str, str], Result] = {}
        """By its winner and a loser."""
        for result in played:
            keys = {n if n in self._roster else account_of(n): n for n in map(str.lower, result.players)}
            # A version that has begun the final goes on with it.
            self._roster |= {key: name for key, name in keys.items() if key != name and key in self._roster}
            table = tuple(sorted(keys))
            self._left[table] -= 1
            self._begun[table].add((result.fixture or 0) // len(self._numbers))
            self._note_win(list(keys), result)
            self._round = 1
        self._left = +self._left
        for table, matches in self._left.items():
            self._owed.update(dict.fromkeys(table, matches))
        self._play_ended: float | None = None
        self._ending = (
            earlier if earlier and (earlier.stage, earlier.total) == ("over", self._total) else None
        )
        self._announced = bool(self._ending)

    def state(self) -> FinalState:
        if self._ending and not self._standings:  # Its season has closed, or the ratings are not loaded yet.
            return self._ending
        played = self._ending.played if self._ending else self._wins.total()
        places = {key: place for place, key in enumerate(self._order(), 1)} if self._is_over() else {}
        entrants = [self._entrant(name, places.get(key)) for key, name in self._roster.items()]
        state = replace(self._state(entrants, played), total=self._total)
        if self._is_over():
            self._ending = state
        return state

    def is_over_for(self, entry: str) -> bool:
        return not self._owed[self._key(entry)] or self._is_closed()

    def _is_over(self) -> bool:
        return self._announced or self._is_closed()

    def _is_closed(self) -> bool:
        """After the ending, an absentee who comes can still play the tables that nobody attended."""
        return self._wall_time() >= self._start + OPEN_FOR_S

    def _is_between_rounds(self) -> bool:
        return not self._round

    def _tables(self, absent: set[str]) -> list[Table]:
        # Those with the most left go first, so that a final which is cut short is still even.
        tables = [table for table, _ in self._left.most_common() if not absent.issuperset(table)]
        # While everybody still has matches left, that all are away is no ending but a broken network.
        if not tables and not self._running and not all(self._owed[key] for key in self._roster):
            self._play_ended = self._play_ended or self._wall_time()
        return tables

    def _begin(self, table: Table, expected: list[str]) -> Pairing:
        self._begun[table].add(game := first_free(self._begun[table]))
        self._left[table] -= 1
        if not self._left[table]:
            del self._left[table]
        cycle, turn = divmod(game, len(table))
        order = Random(f"{table} {cycle}").sample(table, len(table))
        fixture = game * len(self._numbers) + self._numbers[table]
        return self._pairing((table, game), order[turn:] + order[:turn], expected, fixture)

    def _call_back(self, game: Game) -> None:
        table, number = game
        self._left[table] += 1
        self._begun[table].remove(number)

    def _count(self, game: Game, result: Result) -> None:
        self._owed.subtract(game[0])
        self._note_win(list(map(self._key, result.players)), result)

    def _note_win(self, keys: list[str], result: Result) -> None:
        self._wins[winner := keys[result.places.index(1)]] += 1
        brief = Result(match=result.match, players=result.players, places=result.places, reason=result.reason)
        self._last_win |= {(winner, key): brief for key in keys if key != winner}

    def _next_to_show(self) -> Result | None:
        if self._play_ended is None or self._is_over():
            return None
        counted = sum(row.played for row in self._standings) >= self._wins.total() * self._pool.seats
        if self._pool.rated and not counted and self._wall_time() < self._play_ended + _STANDINGS_LAG_S:
            return None
        first, *others = self._order()
        result = next(filter(None, (self._last_win.get((first, other)) for other in others)), None)
        self._announced = not result
        return result

    def _has_been_shown(self, showing: Showing) -> None:
        self._announced = True

    def _order(self) -> list[str]:
        """By the pool's standings, or by wins if it has none."""
        names = (row.name.lower() for row in self._standings)
        listed = [name if name in self._roster else account_of(name) for name in names]
        keys = listed or [key for key, _ in self._wins.most_common()]
        return [key for key in dict.fromkeys([*keys, *self._roster] if keys else ()) if key in self._roster]
