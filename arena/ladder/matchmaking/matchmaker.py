"""The ladder's schedule. There are no rounds: whoever has waited longest gets the next table."""

from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from random import Random
from weakref import WeakKeyDictionary

from arena.errors import suggest
from arena.ladder.config import Config
from arena.ladder.matchmaking.budget import Budget
from arena.ladder.matchmaking.final import Final
from arena.ladder.matchmaking.players import LONGEST_GAP, Account, Form, Seeker
from arena.ladder.matchmaking.queue import HOUSE_WAIT_S, Queue
from arena.lobby.client import Client, Request
from arena.lobby.schedule import Pairing, Schedule
from arena.protocol.errors import Refusal
from arena.protocol.names import ANCHOR, is_house
from arena.ratings.standing import Standing
from arena.referee.match import Match
from arena.server.fresh import new_billing

_HEAD_START_S = 2.0
"""What an unsettled entry gains in the queue. As it is bounded, it starves nobody."""
_GATHER_S = 0.02
_GATHER_S_PER_SEEKER = 2e-5
_FORGET_AFTER_S = 3600

_ADVICE = {
    "opponent": "nobody suitable is free; a match starts as soon as somebody is",
    "pace": "your rating has settled, so you play less often; a new entry, NAME@VERSION, plays flat out",
    "budget": "the host's log budget is running low, so everybody plays less often",
    "backoff": "you forfeited several matches in a row; each further one doubles this wait",
    "tables": "your account is playing all the matches that it may at once",
}


class Matchmaker(Schedule):
    def __init__(
        self,
        config: Config,
        house_names: Collection[str],
        finals: Mapping[str, Final],
        budget: Budget,
        rng: Random,
    ) -> None:
        self._house_names = house_names
        self._house: dict[str, Client] = {}
        self._finals = finals
        self._queues = {
            name: Queue(name, pool, self._house, rng)
            for name, pool in config.pools.items()
            if name not in finals
        }
        self._budget = budget
        self._rng = rng
        self._most_tables = config.limits.tables_per_account
        self._accounts: dict[str, Account] = {}
        self._habits: WeakKeyDictionary[Client, tuple[int, int]] = WeakKeyDictionary()
        self._next_sweep = 0.0

    def set_standings(self, standings: Mapping[str, Sequence[Standing]]) -> None:
        for name, queue in self._queues.items():
            queue.set_standings(standings.get(name, ()))

    def match_logged(self, pool: str, size: int) -> None:
        if pool in self._queues and self._queues[pool].config.pace:
            self._budget.match_logged(size)

    def join(self, client: Client, request: Request, now: float) -> None:
        pool = request.pool
        if is_house(client.name):
            self._house[client.name] = client
        elif pool.name in self._finals:
            self._finals[pool.name].join(client, request, now)
        else:
            self._check_opponents(client, request)
            account = self._accounts.setdefault(client.account, Account(now))
            form = account.forms.setdefault((client.name.lower(), pool.name, pool.rated), Form())
            seeker = Seeker(client, request, account, form)
            seeker.started, seeker.paced = self._habits.get(client, (0, 0))
            self._queues[pool.name].add(seeker)

    def leave(self, client: Client, request: Request) -> None:
        if is_house(client.name):
            del self._house[client.name]
        elif request.pool.name in self._finals:
            self._finals[request.pool.name].leave(client, request)
        else:
            queue = self._queues[request.pool.name]
            self._habits[client] = queue.seekers[client].started, queue.seekers[client].paced
            queue.remove(client)

    def seat_freed(self, client: Client, match: Match, seat: int, now: float) -> None:
        pool = match.billing.pool
        if pool.name in self._finals:
            self._finals[pool.name].seat_freed(client, match, seat, now)
        elif not is_house(client.name):
            account = self._accounts[client.account]
            account.tables -= 1
            account.touched = now
            account.forms[client.name.lower(), pool.name, pool.rated].finish(match.forfeited(seat), now)
            if seeker := self._queues[pool.name].seekers.get(client):
                seeker.last_length = now - seeker.last_start

    def spent(self) -> list[Client]:
        return [client for final in self._finals.values() for client in final.spent()]

    def pairings(self, now: float) -> Iterator[Pairing]:
        for final in self._finals.values():
            yield from final.pairings(now)
        if now >= self._next_sweep:
            self._sweep(now)
        ready = {queue.name: self._ready(queue, now) for queue in self._queues.values() if queue.seekers}
        leads = deque(sorted((seeker for group in ready.values() for seeker in group), key=self._priority))
        while leads:
            lead = leads.popleft()
            queue = self._queues[lead.request.pool.name]
            if lead.ready_since is None:
                continue
            waited = now - lead.ready_since
            hitch = "budget" if queue.config.pace and not self._budget.has_room() else "opponent"
            table = hitch != "budget" and queue.table_for(
                lead, ready[queue.name], waited, bool(self._house_names)
            )
            if not table:
                if waited > HOUSE_WAIT_S:
                    _explain(lead, hitch)
                continue
            yield self._seat(queue, *table, now)
            self._recheck(table[0], ready, now)
            if lead.ready_since is not None:
                leads.append(lead)

    def _ready(self, queue: Queue, now: float) -> list[Seeker]:
        """Where there is a choice, draws come at random moments, each among all who have gathered."""
        if now < queue.next_draw:
            return []
        if queue.crowded:
            queue.next_draw = (
                now + self._rng.uniform(0, _GATHER_S) + len(queue.seekers) * _GATHER_S_PER_SEEKER
            )
        return [seeker for seeker in queue.seekers.values() if self._is_ready(seeker, now)]

    def _is_ready(self, seeker: Seeker, now: float) -> bool:
        client, account = seeker.client, seeker.account
        if not client.has_room:
            pass
        elif now < seeker.form.backoff_until:
            _explain(seeker, "backoff")
        elif account.tables >= self._most_tables:
            _explain(seeker, "tables")
        elif seeker.settled and now < (until := account.rest_until.get(seeker.request.pool.name, 0)):
            if until - now > HOUSE_WAIT_S:
                _explain(seeker, "pace")
        else:
            if seeker.ready_since is None:
                seeker.ready_since = now
            return True
        seeker.ready_since = None
        return False

    def _recheck(self, party: Sequence[Seeker], ready: dict[str, list[Seeker]], now: float) -> None:
        """After a start, drop those who can no longer play: the party, and its accounts' other entries."""
        accounts = [seeker.account for seeker in party]
        for group in ready.values():
            for seeker in [seeker for seeker in group if seeker.account in accounts]:
                if not self._is_ready(seeker, now):
                    group.remove(seeker)

    def _priority(self, seeker: Seeker) -> tuple[float, float]:
        """An account goes to the back whenever it starts, so more entries or tables win it no more turns."""
        since = max(seeker.ready_since or 0, seeker.account.last_start)
        return since - (0 if seeker.settled else _HEAD_START_S), self._rng.random()

    def _seat(self, queue: Queue, party: list[Seeker], house: list[Client], now: float) -> Pairing:
        accounts = frozenset(seeker.client.account for seeker in party)
        anchored = any(bot.name == ANCHOR for bot in house)
        for seeker in party:
            account, form = seeker.account, seeker.form
            account.tables += 1
            account.last_start = seeker.last_start = now
            if rest := queue.rest(seeker):
                account.rest_until[queue.name] = now + rest
                seeker.paced += 1
            if not seeker.request.vs:
                account.met.setdefault(queue.name, deque(maxlen=LONGEST_GAP)).appendleft(accounts)
            form.played += 1
            form.since_anchor = 0 if anchored else form.since_anchor + 1
            seeker.started += 1
            seeker.house_run = seeker.house_run + 1 if len(party) == 1 else 0
            seeker.ready_since = None
            queue.appraise(seeker)
        if queue.config.pace:
            self._budget.match_started()
        clients = [*(seeker.client for seeker in party), *house]
        self._rng.shuffle(clients)
        return Pairing(new_billing(party[0].request.pool, (client.name for client in clients)), clients)

    def _check_opponents(self, client: Client, request: Request) -> None:
        names = [name.lower() for name in request.vs]
        if len(names) >= request.pool.seats:
            raise Refusal(
                "bad-opponent", f"{request.pool.name} has {request.pool.seats} seats; name fewer in vs"
            )
        if len({client.name.lower(), *names}) <= len(names):
            raise Refusal("bad-opponent", "name each opponent in vs once, and not yourself")
        for name in filter(is_house, names):
            if name not in self._house_names:
                hint = suggest(name, self._house_names) if self._house_names else "this server has none"
                raise Refusal("bad-opponent", f"there is no house bot {name}; {hint}")

    def _sweep(self, now: float) -> None:
        """Forget the accounts that have long gone, so that memory stays flat."""
        self._next_sweep = now + _FORGET_AFTER_S / 10
        for queue in self._queues.values():
            for seeker in queue.seekers.values():
                seeker.account.touched = now
        self._accounts = {
            key: account
            for key, account in self._accounts.items()
            if account.tables or now - account.touched < _FORGET_AFTER_S
        }


def _explain(seeker: Seeker, hitch: str) -> None:
    if not seeker.client.seats:
        seeker.client.explain_wait("pace" if hitch == "budget" else hitch, _ADVICE[hitch])
