"""What every final has: a roster of bots, connected or handed in, a start, absentees, and a show."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from arena.core.lobby.client import Client, Request
from arena.core.lobby.schedule import Pairing, Schedule
from arena.core.protocol.errors import Refusal
from arena.core.protocol.names import account_of
from arena.core.record import InKnockout, Result
from arena.core.referee.match import Match
from arena.core.referee.pool import Pool
from arena.core.standing import Standing
from arena.errors import UsageError
from arena.ladder.config import PoolConfig
from arena.ladder.finals.state import Entrant, FinalState, Showing, Stage
from arena.runtime.server.new_match import new_spec

_LOOK_AGAIN_S = 0.25
_INTERLUDE_S = 8
"""Between two matches of the show, for the last result to sink in."""
_PROJECTOR_RETURNS_S = 10

Table = tuple[str, ...]
"""Names on the roster, in lower case."""
Game = tuple[Table, int]
"""With its number among that table's matches."""


class SubmittedEntries:
    """Entries are named in lower case. This base is a ladder that takes no submissions."""

    def version_for(self, name: str, start: float) -> str | None:
        """The submitted bot that plays for a name on a roster, in a final that starts at this Unix time.

        For an account, that is its version at the deadline, or at the start if that is earlier.
        """
        return None

    def awaits_verdicts(self, start: float) -> bool:
        """Whether `version_for` may yet change, as uploads that met the deadline are still being built."""
        return False

    def need(self, pool: str, tables: Sequence[Sequence[str]]) -> None:
        """These tables are still to be played, the most urgent first. Each call replaces the last.

        Those of their entries that `version_for` gave are woken, a few tables at a time, and join the pool
        as any connection does. Call it again every second or so.
        """

    def release(self, pool: str) -> None:
        """No round of this final is on, so it needs nobody."""

    def will_come(self, entry: str) -> bool:
        """Whether it is a submitted bot that comes when it is needed, and so is not absent."""
        return False


class Final(Schedule):
    """An entry that has for `grace_s` been neither ready to play here nor playing here is absent.

    Its matches are left to the last, in case it comes, and are then forfeited.
    """

    def __init__(
        self,
        pool: Pool,
        config: PoolConfig,
        wall_time: Callable[[], float],
        earlier: FinalState | None,
        entries: SubmittedEntries | None,
    ) -> None:
        """`earlier` is how far it had got, before a restart or on other terms."""
        assert config.start is not None
        self._pool = pool
        self._config = config
        self._wall_time = wall_time
        self._start = config.start.timestamp()
        self._entries = entries or SubmittedEntries()
        self._roster = {name.lower(): name for name in config.roster}
        """By its name on the roster, in lower case, the entry that plays."""
        self._submitted: dict[str, str] = {}
        """The reverse, for those that were handed in."""
        self._round = earlier.round if earlier else 0
        self._round_began = earlier.round_began if earlier else self._start
        self._seeds_from: Sequence[str] = ()
        self._is_barred: Callable[[str], bool] = lambda entry: False
        self._standings: Sequence[Standing] = ()
        self.count_wanted: float | None = None
        """Since when it has waited for standings that count all of its matches."""
        self._counted = 0.0
        self._showing: Showing | None = None
        self._show_resumes = wall_time() + _PROJECTOR_RETURNS_S if self._round and config.show_s else 0
        self._running: dict[str, Game] = {}
        """By match id."""
        self._seated: Counter[str] = Counter()
        self._present: dict[str, Client] = {}
        self._last_seen: dict[str, float] = {}
        self._grace_began = wall_time()
        self._next_look = self._next_need = 0.0

    @abstractmethod
    def state(self) -> FinalState: ...

    @abstractmethod
    def is_over_for(self, entry: str) -> bool: ...

    @abstractmethod
    def _is_over(self) -> bool:
        """Return whether every match has been played, and shown to the audience."""

    @abstractmethod
    def _is_between_rounds(self) -> bool:
        """Return whether the last round has been shown, or none has begun."""

    @abstractmethod
    def _tables(self, absent: set[str]) -> list[Table]:
        """Those with more to play, the most urgent first."""

    @abstractmethod
    def _begin(self, table: Table, expected: list[str]) -> Pairing:
        """The table's next match, by way of `_pairing`."""

    @abstractmethod
    def _call_back(self, game: Game) -> None:
        """It ended with no record, so it is to be played again."""

    @abstractmethod
    def _count(self, game: Game, result: Result) -> None: ...

    @abstractmethod
    def _next_to_show(self) -> Result | None: ...

    @abstractmethod
    def _has_been_shown(self, showing: Showing) -> None: ...

    def _prepare(self) -> None:
        """Called from the start on, for as long as no round is under way."""

    def _has_a_match_to_start(self, table: Table) -> bool:
        return True

    def set_field(self, seeds: Sequence[str], is_barred: Callable[[str], bool]) -> None:
        """`seeds` has an entry of each account that has qualified, best first."""
        self._seeds_from, self._is_barred = seeds, is_barred

    def set_standings(self, standings: Sequence[Standing], counted: float) -> None:
        """Take its own list. `counted` is the latest `count_wanted` that it answers."""
        self._standings, self._counted = standings, max(counted, self._counted)

    def _is_counted(self) -> bool:
        """Return whether its standings count all of its matches. They give its podium, so its end waits."""
        self.count_wanted = self.count_wanted or max(self._wall_time(), self._counted + 0.001)
        return self._counted >= self.count_wanted

    def trouble(self) -> str | None:
        """What keeps it from starting, though it is time."""
        return None

    def start_round(self) -> None:
        """Raises UsageError."""
        name = self._pool.name
        if self._is_over():
            raise UsageError(f"{name} is over")
        if early := self._why_too_early():
            raise UsageError(early)
        if not self._is_between_rounds():
            raise UsageError(f"round {self._round} of {name} is still being played or shown")
        self._prepare()
        if trouble := self.trouble():
            raise UsageError(trouble)
        self._round += 1
        self._round_began = self._grace_began = self._wall_time()

    def join(self, client: Client, request: Request, now: float) -> None:
        self._check_entry(client)
        if request.vs:
            raise Refusal("bad-opponent", "a final has a fixed schedule; leave out vs")
        if self.is_over_for(client.name):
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
            self._call_back(void)

    def match_logged(self, result: Result) -> None:
        self.count_wanted = None
        self._count(self._running.pop(result.match or ""), result)

    def spent(self) -> list[Client]:
        return [c for c in self._present.values() if self.is_over_for(c.name) or self._is_replaced(c)]

    def pairings(self, now: float) -> Iterator[Pairing]:
        if now < self._next_look:
            return
        self._next_look = now + _LOOK_AGAIN_S
        self._run_show()
        if not self._has_a_round_on():
            self._entries.release(self._pool.name)
            return
        self._enter_submissions()
        absent = self._call_roll()
        tables = self._tables(absent)
        tables = [table for table in tables if absent.isdisjoint(table)] or tables
        if self._submitted and now >= self._next_need:
            self._next_need = now + _LOOK_AGAIN_S
            self._wake_for(tables, absent)
        for table in tables:
            expected = [key for key in table if key not in absent]
            if all(map(self._is_ready, expected)) and self._has_a_match_to_start(table):
                self._next_look = now
                yield self._begin(table, expected)
        if tables and not self._running and self._next_look > now:
            self._explain("opponent", f"an entrant is missing, and has {self._config.grace_s:g} s to come")

    def _has_a_round_on(self) -> bool:
        """It starts one that is due."""
        if self._is_over():
            return False
        if early := self._why_too_early():
            self._explain("start", early)
            return False
        if self._is_between_rounds():
            self._prepare()
        if self._is_between_rounds():
            if self._config.host_starts or self.trouble():
                self._explain("start", self.trouble() or "the host starts the next round")
                return False
            self.start_round()
        return not self.trouble()

    def _why_too_early(self) -> str | None:
        if self._wall_time() < self._start:
            return f"the final starts at {self._config.start}"
        if not self._round and self._entries.awaits_verdicts(self._start):
            return "the final starts once the last uploads have been built"
        return None

    def _run_show(self) -> None:
        now, show_s = self._wall_time(), self._config.show_s
        if self._showing and now >= self._showing.ends:
            self._has_been_shown(self._showing)
            self._showing = None
        if not self._showing and (result := self._next_to_show()):
            brief = min(show_s, _INTERLUDE_S)
            begins = max(now + brief, self._show_resumes)
            tie = result.knockout.tie if result.knockout else None
            forfeit = result.reason == "forfeit"
            ends = begins + (brief if forfeit else show_s)
            self._showing = Showing(result.match or "", tuple(result.players), tie, forfeit, begins, ends)

    def _state(self, entrants: Sequence[Entrant], played: int) -> FinalState:
        stage: Stage = "playing"
        if self._is_over():
            stage = "over"
        elif self._why_too_early() or self.trouble():
            stage = "before"
        elif self._config.host_starts and self._is_between_rounds():
            stage = "waiting"
        return FinalState(
            pool=self._pool.name,
            knockout=self._config.knockout,
            start=self._start,
            matches=self._config.series,
            stage=stage,
            round=self._round,
            round_began=self._round_began,
            played=played,
            entrants=tuple(entrants),
            showing=None if stage == "over" else self._showing,
        )

    def _entrant(self, name: str) -> Entrant:
        name = self._entries.version_for(name.lower(), self._start) or name
        here = name.lower() in self._present or self._seated[self._key(name)] or self._entries.will_come(name)
        return Entrant(name, bool(here))

    def _check_entry(self, client: Client) -> None:
        key = self._key(client.name)
        if key not in self._roster:
            own = next((name for name in self._roster.values() if account_of(name) == client.account), None)
            hint = f"; {own} is" if own else ""
            raise Refusal(
                "not-on-roster", f"{self._pool.name} is a final, and you are not on its roster{hint}"
            )
        if self._is_replaced(client):
            raise Refusal(
                "not-on-roster", f"{self._roster[key]}, which you handed in, plays this final for you"
            )

    def _key(self, entry: str) -> str:
        return self._submitted.get(entry.lower(), entry.lower())

    def _is_replaced(self, client: Client) -> bool:
        """Or else to connect would be a way round the deadline."""
        return self._roster.get(self._key(client.name), client.name).lower() != client.name.lower()

    def _enter_submissions(self) -> None:
        for key, name in self._roster.items():
            if name not in self._submitted and (
                entry := self._entries.version_for(name.lower(), self._start)
            ):
                self._roster[key], self._submitted[entry] = entry, key

    def _wake_for(self, tables: list[Table], absent: set[str]) -> None:
        """No bot is kept awake for an opponent that has yet to connect."""
        coming = {*self._submitted.values(), *self._present, *absent}
        playable = filter(coming.issuperset, tables)
        entries = [[self._roster[key] for key in table if key not in absent] for table in playable]
        self._entries.need(self._pool.name, entries)

    def _call_roll(self) -> set[str]:
        """The absent. To queue with every table taken by other pools is not to attend."""
        too_long_ago = self._wall_time() - self._config.grace_s
        absent = set()
        for key in self._roster:
            if self._seated[key] or self._is_ready(key) or self._entries.will_come(self._roster[key]):
                self._see(key)
            elif max(self._last_seen.get(key, 0), self._grace_began) <= too_long_ago:
                absent.add(key)
        return absent

    def _is_ready(self, key: str) -> bool:
        client = self._present.get(self._roster[key].lower())
        return bool(client and client.has_room)

    def _see(self, key: str) -> None:
        if key in self._roster:
            self._last_seen[key] = self._wall_time()

    def _explain(self, reason: str, advice: str) -> None:
        for client in self._present.values():
            client.explain_wait(reason, advice)

    def _pairing(
        self,
        game: Game,
        order: Sequence[str],
        expected: list[str],
        fixture: int,
        tie: InKnockout | None = None,
        stage: int | None = None,
    ) -> Pairing:
        self._seated.update(expected)
        clients = [self._present[self._roster[key].lower()] if key in expected else None for key in order]
        names = [
            client.name if client else self._roster[key] for key, client in zip(order, clients, strict=True)
        ]
        pool = replace(self._pool, seats=len(names), rated=False) if stage else self._pool
        spec = new_spec(pool, names, fixture=fixture, knockout=tie, round_robin=stage)
        self._running[spec.match] = game
        return Pairing(spec, clients)


def first_free(begun: set[int]) -> int:
    """The number of a table's next match. An earlier one may have been void, or lost to a restart."""
    return min(set(range(len(begun))) - begun) if len(begun) in begun else len(begun)
