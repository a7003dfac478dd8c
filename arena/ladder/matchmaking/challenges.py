"""Unrated matches against named bots of the ladder's, for a visitor or for an entry that asks.

They stay out of the pools' queues. A submitted rival plays in a process of its own, so that its place on
the ladder or in a final never waits for a person. Tables, processes and log space each have a limit here.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from arena.core.lobby.client import Client, Request
from arena.core.lobby.schedule import Pairing, Schedule
from arena.core.protocol.errors import Refusal
from arena.core.protocol.messages import Error
from arena.core.protocol.names import HOUSE_BOTS, SOLVER, is_house
from arena.core.referee.match import Match
from arena.core.referee.pool import Pool
from arena.ladder.matchmaking.budget import Budget
from arena.ladder.submissions.bot_run import BotRun
from arena.runtime.server.new_match import new_spec

_LOOKED_AT = 200
"""Of those who wait, the longest first. So a crowd costs a tick no more than this many do."""
_BUSY = "all the tables for such matches are in use; yours is next in turn"


class Rival(NamedTuple):
    """A submitted version, and the pool that it plays in."""

    entry: str
    pool: Pool


FindRival = Callable[[str, Client], Rival | None]
"""None for a name that is no submitted version. Raises Refusal for one that this client may not play."""


@dataclass(eq=False)
class _Challenge:
    client: Client
    pool: Pool
    house: list[str]
    rivals: list[Rival]
    runs: list[BotRun] = field(default_factory=list)
    """None of its rivals' or all of them."""


class Challenges(Schedule):
    def __init__(self, house: Mapping[str, Client], budget: Budget, rng: Random) -> None:
        self.find_rival: FindRival = lambda name, client: None
        self.budget = budget
        self.most_tables = 0
        self.house_names: Collection[str] = ()
        self.places = 0
        """How many submitted bots may run for challenges at once."""
        self.matches: dict[str, int] = {}
        """The running ones, each with how many of its seats are still taken."""
        self._house = house
        self._rng = rng
        self._queue: dict[Client, _Challenge] = {}
        """Whoever starts a match goes to the back."""
        self._runs: set[BotRun] = set()
        self._failed: list[Client] = []
        self._short_of_places = False

    def takes(self, client: Client, request: Request) -> bool:
        """Whether a request belongs here, and not in its pool's queue. Raises Refusal."""
        return client.extra or request.friendly or any(self.find_rival(name, client) for name in request.vs)

    def has(self, client: Client) -> bool:
        return client.extra or client in self._queue or client in self._failed

    def join(self, client: Client, request: Request, now: float) -> None:
        if client.extra:
            for run in self._runs:
                run.queued |= run.client is client
            return
        if not self.most_tables:
            raise Refusal("bad-opponent", "the host allows no such matches here")
        pool, house = request.pool, [name.lower() for name in request.vs if is_house(name)]
        rivals = [self._rival(name, client) for name in request.vs if not is_house(name)]
        if pool.seats - 1 - len(rivals) > len(self.house_names):
            raise Refusal("bad-opponent", f"this server has too few house bots to fill {pool.seats} seats")
        if rivals and request.asked.pool is None:  # A bot is written for the clock of its own pool.
            slowest = max((rival.pool for rival in rivals), key=lambda its: its.move_ms or 0)
            pool = replace(pool, move_ms=slowest.move_ms, bank_ms=slowest.bank_ms)
        self._queue[client] = _Challenge(client, pool, house, rivals)

    def leave(self, client: Client, request: Request) -> None:
        if challenge := self._queue.pop(client, None):
            _end_runs(challenge)
        elif client in self._failed:
            self._failed.remove(client)

    def pairings(self, now: float) -> Iterator[Pairing]:
        if len(self._queue) > _LOOKED_AT:
            next(reversed(self._queue)).explain_wait("busy", _BUSY)
        for challenge in list(islice(self._queue.values(), _LOOKED_AT)):
            client = challenge.client
            if not client.has_room or any(run.playing for run in challenge.runs):
                continue
            if len(self.matches) >= self.most_tables or not self.budget.has_room():
                client.explain_wait("busy", _BUSY)
            elif others := self._others(challenge):
                self._rng.shuffle(clients := [client, *others])
                spec = new_spec(challenge.pool, (each.name for each in clients))
                self.matches[spec.match] = len(clients)
                self._queue[client] = self._queue.pop(client)
                yield Pairing(spec, clients)
                if self._short_of_places:
                    _end_runs(challenge)

    def seat_freed(self, client: Client, match: Match, seat: int, now: float) -> None:
        for run in self._runs:
            if run.client is client:
                run.seat_freed(match, seat)
        self.matches[match.spec.match] -= 1
        if not self.matches[match.spec.match]:
            del self.matches[match.spec.match]

    def spent(self) -> list[Client]:
        return self._failed

    def in_the_way(self) -> Collection[str]:
        if self._queue and len(self.matches) >= self.most_tables:
            return list(self.matches)
        held = (run.client.seats for run in self._runs if run.client and self._short_of_places)
        return [match for seats in held for match in seats]

    def look(self, wake: Callable[[Rival], BotRun]) -> None:
        """`wake` the rivals of whoever has waited longest, if there are places for them."""
        self._short_of_places = False
        for challenge in islice(self._queue.values(), _LOOKED_AT):
            client = challenge.client
            if challenge.runs or not challenge.rivals or not client.has_room:
                continue
            # A table of more rivals than there are places is seated alone.
            self._short_of_places |= len(self._runs) + min(len(challenge.rivals), self.places) > self.places
            if self._short_of_places or not self.places:
                client.explain_wait("busy", _BUSY)
            else:
                challenge.runs = list(map(wake, challenge.rivals))
                self._runs.update(challenge.runs)

    def ended(self, run: BotRun) -> None:
        """Its process has gone. If it never played, its challenger is told so, and asks no more."""
        self._runs.remove(run)
        for challenge in [each for each in self._queue.values() if run in each.runs]:
            _end_runs(challenge)
            if not run.matches:
                self._fail(challenge, f"{run.entry} did not start; its owner's logs say why")

    def check_rivals(self) -> None:
        """Call off the challenges to versions that may no longer be played."""
        for challenge in list(self._queue.values()):
            try:
                for rival in challenge.rivals:
                    self._rival(rival.entry, challenge.client)
            except Refusal as refusal:
                self._fail(challenge, refusal.advice)

    def _fail(self, challenge: _Challenge, advice: str) -> None:
        challenge.client.say(Error("bad-opponent", comment=advice))
        _end_runs(self._queue.pop(challenge.client))
        self._failed.append(challenge.client)

    def _rival(self, name: str, client: Client) -> Rival:
        if rival := self.find_rival(name, client):
            return rival
        raise Refusal(
            "bad-opponent", f"{name} is no house bot or submitted bot, and this table takes no other"
        )

    def _others(self, challenge: _Challenge) -> list[Client] | None:
        """Return the rest of its table, if all are ready. Half of a house bot's tables are kept back."""
        rivals = [run.client for run in challenge.runs if run.client and run.client.has_room]
        free = {name: bot for name, bot in self._house.items() if len(bot.seats) < bot.tables // 2}
        others = sorted(free.keys() - challenge.house, key=lambda name: self._rng.random())
        others.sort(key=lambda name: (name == SOLVER, name not in HOUSE_BOTS))  # Second copies come late.
        house = [*challenge.house, *others][: challenge.pool.seats - 1 - len(challenge.rivals)]
        table = [*rivals, *(free[name] for name in house if name in free)]
        return table if len(table) == challenge.pool.seats - 1 else None


def _end_runs(challenge: _Challenge) -> None:
    """Each still plays its match to the end."""
    runs, challenge.runs = challenge.runs, []
    for run in runs:
        run.end()
