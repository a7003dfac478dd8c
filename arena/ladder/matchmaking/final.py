"""A final: a fixed round robin among a roster of connected bots."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations
from random import Random

from arena.ladder.config import PoolConfig
from arena.lobby.client import Client, Request
from arena.lobby.schedule import Pairing, Schedule
from arena.protocol.errors import Refusal
from arena.records.times import DAY_S
from arena.referee.match import Match
from arena.referee.pool import Pool
from arena.server.new_match import new_spec

OPEN_FOR_S = DAY_S
"""A final closes this long after its start, whatever is left unplayed."""
_LOOK_AGAIN_S = 0.25

_Table = tuple[str, ...]


class Final(Schedule):
    """Every table that the roster can make plays `matches` times, with the seats rotating.

    An entry that has for `grace_s` been neither ready to play here nor playing here is absent. Its matches
    are left to the last, in case it comes, and are then forfeited. A table at which everybody is absent is
    not played.
    """

    def __init__(
        self,
        pool: Pool,
        config: PoolConfig,
        wall_time: Callable[[], float],
        played: Iterable[tuple[Iterable[str], int]] = (),
    ) -> None:
        """`played` gives the players and the fixture of each match that the log already holds."""
        assert config.start is not None
        self._pool = pool
        self._config = config
        self._wall_time = wall_time
        self._start = config.start.timestamp()
        self._roster = {name.lower(): name for name in config.roster}
        tables = combinations(sorted(self._roster), pool.seats)
        self._numbers = {table: number for number, table in enumerate(tables)}
        self._left = Counter(dict.fromkeys(self._numbers, config.matches))
        """By table, the matches still to start."""
        self._begun: defaultdict[_Table, set[int]] = defaultdict(set)
        """By table, which of its games have started. The number of a game decides its seating."""
        for players, fixture in played:
            table = tuple(sorted(map(str.lower, players)))
            self._left[table] -= 1
            self._begun[table].add(fixture // len(self._numbers))
        self._left = +self._left
        self._owed: Counter[str] = Counter()
        """By entry, the matches still to be logged."""
        for table, matches in self._left.items():
            self._owed.update(dict.fromkeys(table, matches))
        self._running: dict[str, tuple[_Table, int]] = {}
        """By match id, its table and game."""
        self._seated: Counter[str] = Counter()
        self._present: dict[str, Client] = {}
        self._last_seen = dict.fromkeys(self._roster, max(self._start, wall_time()))
        self._next_look = 0.0

    def join(self, client: Client, request: Request, now: float) -> None:
        key = client.name.lower()
        if key not in self._roster:
            raise Refusal("not-on-roster", f"{self._pool.name} is a final, and you are not on its roster")
        if request.vs:
            raise Refusal("bad-opponent", "a final has a fixed schedule; leave out vs")
        if self.is_over_for(key):
            raise Refusal(
                "final-over", f"you have no matches left in {self._pool.name}; RANK gives the result"
            )
        self._present[key] = client
        self._next_look = now

    def leave(self, client: Client, request: Request) -> None:
        del self._present[client.name.lower()]
        if client.has_room:
            self._see(client.name.lower())

    def seat_freed(self, client: Client, match: Match, seat: int, now: float) -> None:
        self._seated[client.name.lower()] -= 1
        self._see(client.name.lower())
        self._next_look = now
        merely_out = match.game.places[seat] and not match.game.over
        if not merely_out and (void := self._running.pop(match.spec.match, None)):
            table, game = void  # It ended with no record, so it is played again.
            self._left[table] += 1
            self._begun[table].remove(game)

    def match_logged(self, match: str) -> None:
        table, _ = self._running.pop(match)
        self._owed.subtract(table)

    def is_over_for(self, entry: str) -> bool:
        return not self._owed[entry.lower()] or self._closed()

    def spent(self) -> list[Client]:
        closed = self._closed()
        return [client for key, client in self._present.items() if closed or not self._owed[key]]

    def pairings(self, now: float) -> Iterator[Pairing]:
        if now < self._next_look or not self._present or self._closed():
            return
        self._next_look = now + _LOOK_AGAIN_S
        if self._wall_time() < self._start:
            self._explain("start", f"the final starts at {self._config.start}")
            return
        absent = self._call_roll()
        # Those with the most left go first, so that a final which is cut short is still even.
        tables = [table for table, _ in self._left.most_common()]
        for table in [table for table in tables if absent.isdisjoint(table)] or tables:
            expected = [key for key in table if key not in absent]
            if expected and all(map(self._is_ready, expected)):
                self._next_look = now
                yield self._pairing(table, expected)
        if not self._running and self._next_look > now:
            self._explain("opponent", f"an entrant is missing, and has {self._config.grace_s:g} s to come")

    def _call_roll(self) -> set[str]:
        """The absent. To queue with every table taken by other pools is not to attend."""
        too_long_ago = self._wall_time() - self._config.grace_s
        absent = set()
        for key in self._roster:
            if self._seated[key] or self._is_ready(key):
                self._see(key)
            elif self._last_seen[key] <= too_long_ago:
                absent.add(key)
        return absent

    def _is_ready(self, key: str) -> bool:
        return key in self._present and self._present[key].has_room

    def _see(self, key: str) -> None:
        self._last_seen[key] = max(self._start, self._wall_time())

    def _explain(self, reason: str, advice: str) -> None:
        for client in self._present.values():
            client.explain_wait(reason, advice)

    def _pairing(self, table: _Table, expected: list[str]) -> Pairing:
        begun = self._begun[table]
        game = len(begun)
        if game in begun:  # An earlier one was void, or lost to a restart.
            game = min(set(range(game)) - begun)
        begun.add(game)
        self._left[table] -= 1
        if not self._left[table]:
            del self._left[table]
        self._seated.update(expected)
        cycle, turn = divmod(game, len(table))
        order = Random(f"{table} {cycle}").sample(table, len(table))
        order = order[turn:] + order[:turn]
        clients = [self._present[key] if key in expected else None for key in order]
        names = [
            client.name if client else self._roster[key] for key, client in zip(order, clients, strict=True)
        ]
        fixture = game * len(self._numbers) + self._numbers[table]
        spec = new_spec(self._pool, names, fixture=fixture)
        self._running[spec.match] = table, game
        return Pairing(spec, clients)

    def _closed(self) -> bool:
        return self._wall_time() >= self._start + OPEN_FOR_S
