"""A final: a fixed round robin among a roster of connected bots."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations
from random import Random

from arena.ladder.config import PoolConfig
from arena.lobby.client import Client, Request
from arena.lobby.schedule import Pairing, Schedule
from arena.protocol.errors import Refusal
from arena.referee.match import Match
from arena.referee.pool import Pool
from arena.server.fresh import new_billing

OPEN_FOR_S = 86_400
"""A final closes this long after its start, whatever is left unplayed."""
_LOOK_AGAIN_S = 0.25

_Table = tuple[str, ...]


class Final(Schedule):
    """Every table that the roster can make plays `matches` times, with the seats rotating.

    An entry that has been out of the queue for `grace_s` is absent. Its matches are left to the last, in
    case it comes, and are then forfeited. A table at which everybody is absent is not played.
    """

    def __init__(
        self,
        pool: Pool,
        config: PoolConfig,
        wall_time: Callable[[], float],
        played: Iterable[Iterable[str]] = (),
    ) -> None:
        """`played` gives the players of each match that the log already holds."""
        assert config.start is not None
        self._pool = pool
        self._config = config
        self._wall_time = wall_time
        self._start = config.start.timestamp()
        self._roster = {name.lower(): name for name in config.roster}
        tables = combinations(sorted(self._roster), pool.seats)
        self._numbers = {table: number for number, table in enumerate(tables)}
        done = Counter(tuple(sorted(map(str.lower, players))) for players in played)
        self._left = Counter(dict.fromkeys(self._numbers, config.matches)) - done
        self._owed: Counter[str] = Counter()
        for table, matches in self._left.items():
            self._owed.update(dict.fromkeys(table, matches))
        self._present: dict[str, Client] = {}
        self._last_seen = dict.fromkeys(self._roster, max(self._start, wall_time()))
        self._next_look = 0.0

    def join(self, client: Client, request: Request, now: float) -> None:
        key = client.name.lower()
        if key not in self._roster:
            raise Refusal("not-on-roster", f"{self._pool.name} is a final, and you are not on its roster")
        if request.vs:
            raise Refusal("bad-opponent", "a final has a fixed schedule; leave out vs")
        if not self._owed[key] or self._closed():
            raise Refusal(
                "final-over", f"you have no matches left in {self._pool.name}; RANK gives the result"
            )
        self._present[key] = client
        self._next_look = now

    def leave(self, client: Client, request: Request) -> None:
        del self._present[client.name.lower()]
        self._last_seen[client.name.lower()] = max(self._start, self._wall_time())

    def seat_freed(self, client: Client, match: Match, seat: int, now: float) -> None:
        self._next_look = now

    def spent(self) -> list[Client]:
        closed = self._closed()
        return [client for key, client in self._present.items() if closed or not self._owed[key]]

    def pairings(self, now: float) -> Iterator[Pairing]:
        if now < self._next_look or not self._present or self._closed():
            return
        self._next_look = now + _LOOK_AGAIN_S
        wall = self._wall_time()
        if wall < self._start:
            for client in self._present.values():
                client.explain_wait("start", f"the final starts at {self._config.start}")
            return
        absent = {
            key
            for key, seen in self._last_seen.items()
            if key not in self._present and wall >= seen + self._config.grace_s
        }
        # Those with the most left go first, so that a final which is cut short is still even.
        tables = [table for table, _ in self._left.most_common()]
        for table in [table for table in tables if absent.isdisjoint(table)] or tables:
            expected = [key for key in table if key not in absent]
            if expected and all(key in self._present and self._present[key].has_room for key in expected):
                self._next_look = now
                yield self._pairing(table)

    def _pairing(self, table: _Table) -> Pairing:
        game = self._config.matches - self._left[table]
        self._left[table] -= 1
        if not self._left[table]:
            del self._left[table]
        self._owed.subtract(table)
        cycle, turn = divmod(game, len(table))
        order = Random(f"{table} {cycle}").sample(table, len(table))
        order = order[turn:] + order[:turn]
        clients = [self._present.get(key) for key in order]
        names = [
            client.name if client else self._roster[key] for key, client in zip(order, clients, strict=True)
        ]
        fixture = game * len(self._numbers) + self._numbers[table]
        return Pairing(new_billing(self._pool, names, fixture=fixture), clients)

    def _closed(self) -> bool:
        return self._wall_time() >= self._start + OPEN_FOR_S
