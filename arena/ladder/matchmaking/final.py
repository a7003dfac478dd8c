"""A final: a fixed round robin among a roster of bots, connected or handed in."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations
from random import Random

from arena.ladder.config import PoolConfig
from arena.ladder.matchmaking.sleepers import Sleepers
from arena.lobby.client import Client, Request
from arena.lobby.schedule import Pairing, Schedule
from arena.protocol.errors import Refusal
from arena.protocol.names import account_of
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
        self.sleepers = Sleepers()
        self._roster = {name.lower(): name for name in config.roster}
        """By its name in the config, in lower case, the entry that plays."""
        self._submitted: dict[str, str] = {}
        """The reverse, for those that were handed in."""
        tables = combinations(sorted(self._roster), pool.seats)
        self._numbers = {table: number for number, table in enumerate(tables)}
        self._left = Counter(dict.fromkeys(self._numbers, config.matches))
        """By table, the matches still to start."""
        self._begun: defaultdict[_Table, set[int]] = defaultdict(set)
        """By table, which of its games have started. The number of a game decides its seating."""
        for players, fixture in played:
            keys = {n if n in self._roster else account_of(n): n for n in map(str.lower, players)}
            # A version that has begun the final goes on with it.
            self._roster |= {key: name for key, name in keys.items() if key != name and key in self._roster}
            table = tuple(sorted(keys))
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
        self._next_look = self._next_need = 0.0

    def join(self, client: Client, request: Request, now: float) -> None:
        key = self._key(client.name)
        if key not in self._roster:
            raise Refusal("not-on-roster", f"{self._pool.name} is a final, and you are not on its roster")
        if self._is_replaced(client):
            raise Refusal(
                "not-on-roster", f"{self._roster[key]}, which you handed in, plays this final for you"
            )
        if request.vs:
            raise Refusal("bad-opponent", "a final has a fixed schedule; leave out vs")
        if self.is_over_for(key):
            raise Refusal(
                "final-over", f"you have no matches left in {self._pool.name}; RANK gives the result"
            )
        self._present[client.name.lower()] = client
        self._next_look = now

    def leave(self, client: Client, request: Request) -> None:
        del self._present[client.name.lower()]
        if client.has_room:
            self._see(self._key(client.name))

    def seat_freed(self, client: Client, match: Match, seat: int, now: float) -> None:
        self._seated[key := self._key(client.name)] -= 1
        self._see(key)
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
        return not self._owed[self._key(entry)] or self._closed()

    def spent(self) -> list[Client]:
        return [c for c in self._present.values() if self.is_over_for(c.name) or self._is_replaced(c)]

    def pairings(self, now: float) -> Iterator[Pairing]:
        if now < self._next_look:
            return
        self._next_look = now + _LOOK_AGAIN_S
        if self._closed():
            self.sleepers.need(self._pool.name, ())
            return
        if self._wall_time() < self._start:
            self._explain("start", f"the final starts at {self._config.start}")
            return
        if self.sleepers.awaits_verdicts(self._start):
            self._explain("start", "the final starts once the last uploads have been built")
            return
        self._enter_submissions()
        if not self._present and not self._submitted:
            return
        absent = self._call_roll()
        # Those with the most left go first, so that a final which is cut short is still even.
        tables = [table for table, _ in self._left.most_common()]
        tables = [table for table in tables if absent.isdisjoint(table)] or tables
        if self._submitted and now >= self._next_need:
            self._next_need = now + _LOOK_AGAIN_S
            self._wake_for(tables, absent)
        for table in tables:
            expected = [key for key in table if key not in absent]
            if expected and all(map(self._is_ready, expected)):
                self._next_look = now
                yield self._pairing(table, expected)
        if not self._running and self._next_look > now:
            self._explain("opponent", f"an entrant is missing, and has {self._config.grace_s:g} s to come")

    def _key(self, entry: str) -> str:
        return self._submitted.get(entry.lower(), entry.lower())

    def _is_replaced(self, client: Client) -> bool:
        """Or else to connect would be a way round the deadline."""
        return self._roster[self._key(client.name)].lower() != client.name.lower()

    def _enter_submissions(self) -> None:
        for key, name in self._roster.items():
            if name not in self._submitted and (
                entry := self.sleepers.version_for(name.lower(), self._start)
            ):
                self._roster[key], self._submitted[entry] = entry, key

    def _wake_for(self, tables: list[_Table], absent: set[str]) -> None:
        """No bot is kept awake for an opponent that has yet to connect."""
        coming = {*self._submitted.values(), *self._present, *absent}
        playable = filter(coming.issuperset, tables)
        entries = [[self._roster[key] for key in table if key not in absent] for table in playable]
        self.sleepers.need(self._pool.name, entries)

    def _call_roll(self) -> set[str]:
        """The absent. To queue with every table taken by other pools is not to attend."""
        too_long_ago = self._wall_time() - self._config.grace_s
        absent = set()
        for key in self._roster:
            if self._seated[key] or self._is_ready(key) or self.sleepers.will_come(self._roster[key]):
                self._see(key)
            elif self._last_seen[key] <= too_long_ago:
                absent.add(key)
        return absent

    def _is_ready(self, key: str) -> bool:
        client = self._present.get(self._roster[key].lower())
        return bool(client and client.has_room)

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
        clients = [self._present[self._roster[key].lower()] if key in expected else None for key in order]
        names = [
            client.name if client else self._roster[key] for key, client in zip(order, clients, strict=True)
        ]
        fixture = game * len(self._numbers) + self._numbers[table]
        spec = new_spec(self._pool, names, fixture=fixture)
        self._running[spec.match] = table, game
        return Pairing(spec, clients)

    def _closed(self) -> bool:
        return self._wall_time() >= self._start + OPEN_FOR_S
