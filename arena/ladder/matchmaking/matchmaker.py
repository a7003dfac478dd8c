"""The ladder's schedule. There are no rounds: whoever has waited longest gets the next table."""

from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from random import Random
from weakref import WeakKeyDictionary

from arena.core.lobby.client import Client, Request
from arena.core.lobby.schedule import Pairing, Schedule
from arena.core.protocol.errors import Refusal
from arena.core.protocol.names import is_house
from arena.core.record import Record
from arena.core.referee.match import Match
from arena.core.referee.pool import Pool
from arena.core.standing import Standing
from arena.errors import suggest
from arena.ladder.config import Config
from arena.ladder.finals.final import Final
from arena.ladder.matchmaking.budget import Budget
from arena.ladder.matchmaking.challenges import Challenges
from arena.ladder.matchmaking.house_play import HousePlay
from arena.ladder.matchmaking.players import LONGEST_GAP, AccountState, ConnectionState, Seeker
from arena.ladder.matchmaking.queue import HOUSE_WAIT_S, Draw, Queue, Seating
from arena.ladder.matchmaking.rotation import Rotation
from arena.runtime.server.new_match import new_spec

_HEAD_START_S = 2.0
"""What an unsettled entry gains in the queue. As it is bounded, it starves nobody."""
_GATHER_S = 0.02
_GATHER_S_PER_SEEKER = 2e-5
_GATHER_S_PER_SEEKER_OVER_BUDGET = 5e-4
_LONGEST_ALARM_S = 5
"""So that the alarms of those who have left do not pile up."""
_FORGET_AFTER_S = 3600
_CHALLENGES_SHARE = 0.1
"""Of the log's budget, what challenges may take besides."""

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
        self._house: dict[str, Client] = {}
        self._budget = budget
        self._over_budget = False
        self._rng = rng
        self._accounts: dict[str, AccountState] = {}
        self._habits: WeakKeyDictionary[Client, ConnectionState] = WeakKeyDictionary()
        self._alarms: list[tuple[float, int, Seeker]] = []
        """A heap of those who are resting."""
        self._next_sweep = 0.0
        self.rotation = Rotation(self._account, rng)
        self.challenges = Challenges(self._house, budget.empty_copy(), rng)
        self.configure(config, house_names, finals)

    def configure(self, config: Config, house_names: Collection[str], finals: Mapping[str, Final]) -> None:
        """While nobody is queued. The queues are made anew, and need their standings again."""
        self._house_names = house_names
        self._finals = finals
        self._queues = {
            name: Queue(name, pool, self._house, self._rng, self.rotation.call)
            for name, pool in config.pools.items()
            if name not in finals
        }
        self.rotation.set_queues(self._queues)
        self._house_play = self._new_house_play()
        self._most_tables = config.limits.tables_per_account
        self._budget.per_day = config.log_mb_per_day * 1e6
        self.challenges.budget.per_day = self._budget.per_day * _CHALLENGES_SHARE
        self.challenges.house_names, self.challenges.most_tables = house_names, config.limits.challenges

    def set_standings(self, standings: Mapping[str, Sequence[Standing]]) -> None:
        for name, queue in self._queues.items():
            queue.set_standings(standings.get(name, ()))

    def start_afresh(self) -> None:
        """A season has begun, so every entry is a newcomer again, and the house bots have yet to meet."""
        for account in self._accounts.values():
            account.rest_until.clear()
            for form in account.forms.values():
                form.played, form.met_house = 0, {}
        for habits in self._habits.values():
            habits.paced = 0
        self._house_play = self._new_house_play()

    def match_logged(self, record: Record, size: int) -> None:
        pool = record.pool or ""
        if record.match in self.challenges.matches:
            self.challenges.budget.spend(size)
        elif pool in self._finals:
            self._finals[pool].match_logged(record)
        elif pool in self._queues and self._queues[pool].config.pace:
            self._budget.spend(size)

    def join(self, client: Client, request: Request, now: float) -> None:
        pool, kept = request.pool, self.rotation.joined(client)
        if client.house:
            self._house[client.name] = client
        elif self.challenges.takes(client, request):
            if pool.name in self._finals and not client.extra:
                raise Refusal("bad-opponent", f"{pool.name} is a final, so name another pool")
            self._check_opponents(client, request)
            self.challenges.join(client, request, now)
        elif pool.name in self._finals:
            self._finals[pool.name].join(client, request, now)
        else:
            self._check_opponents(client, request)
            account = self._account(client.account, now)
            form = account.form(client.name, pool, now)
            habits = self._habits.setdefault(client, kept or ConnectionState())
            self._queues[pool.name].add(Seeker(client, request, account, form, habits))

    def leave(self, client: Client, request: Request) -> None:
        if client.house:
            del self._house[client.name]
        elif self.challenges.has(client):
            self.challenges.leave(client, request)
        elif request.pool.name in self._finals:
            self._finals[request.pool.name].leave(client, request)
        else:
            self._queues[request.pool.name].remove(client)

    def seat_freed(self, client: Client, match: Match, seat: int, now: float) -> None:
        pool = match.spec.pool
        self._wake(client)
        if match.spec.match in self.challenges.matches:
            self.challenges.seat_freed(client, match, seat, now)
        elif pool.name in self._finals:
            self._finals[pool.name].seat_freed(client, match, seat, now)
        elif client.house:
            self._budget.release(match.spec.match)
            if pool.name in self._house_play:
                self._house_play[pool.name].seat_freed(match.spec.match)
        elif match.spec.fixture is None:  # Or else its final has been called off.
            account = self._accounts[client.account]
            account.tables -= 1
            while account.waiting:
                self._wake(account.waiting.popitem()[0].client)
            self._budget.release(match.spec.match)  # Not when it is logged: a void match never is.
            form = account.form(client.name, pool, now)
            if match.forfeited(seat):
                form.forfeit(now)
            elif match.game.reason == "played":
                form.forfeits = 0
            if (habits := self._habits.get(client)) and habits.started:
                habits.last_length = now - habits.last_start
        self.rotation.seat_freed(client, match, seat, now)

    def spent(self) -> list[Client]:
        return [
            client for schedule in (self.challenges, *self._finals.values()) for client in schedule.spent()
        ]

    def in_the_way(self) -> Collection[str]:
        return self.challenges.in_the_way()

    def pairings(self, now: float) -> Iterator[Pairing]:
        for final in self._finals.values():
            yield from final.pairings(now)
        yield from self.challenges.pairings(now)
        for name, play in self._house_play.items():
            affordable = play.is_due and (self._budget.has_room() or not self._queues[name].config.pace)
            if affordable and (bots := play.next_table(self._house)):
                pairing = self._pairing(play.pool, bots)
                play.started(pairing.spec.match)
                yield pairing
        if now >= self._next_sweep:
            self._sweep(now)
        while self._alarms and self._alarms[0][0] <= now:
            self._wake(heappop(self._alarms)[2].client)
        ready = [
            seeker
            for queue in self._due_to_draw(now)
            for seeker in list(queue.awake)
            if self._is_ready(seeker, now)
        ]
        if not ready:
            return
        draw = Draw(ready)
        leads = deque(sorted(ready, key=self._priority))
        while leads:
            lead = leads.popleft()
            if party_and_house := self._table_for(lead, draw, now):
                party, house = party_and_house
                yield self._seat(party, house, now)
                for seeker in draw.of_accounts(party):
                    if not self._is_ready(seeker, now):
                        draw.remove(seeker)
                leads.append(lead)

    def _new_house_play(self) -> dict[str, HousePlay]:
        return {
            name: HousePlay(queue.invited(self._house_names), queue.config.pool(name))
            for name, queue in self._queues.items()
        }

    def _account(self, name: str, now: float) -> AccountState:
        return self._accounts.setdefault(name, AccountState(now))

    def _due_to_draw(self, now: float) -> list[Queue]:
        """Where there is a choice, draws come at random moments, each among all who have gathered."""
        # When the budget has room again every pool draws, or the quietest would always get there first.
        relieved = self._over_budget and self._budget.has_room()
        if relieved:
            self._over_budget = False
        due = [q for q in self._queues.values() if q.seekers and (relieved or now >= q.next_draw)]
        for queue in due:
            if queue.crowded:
                stopped = self._over_budget and queue.config.pace
                each = _GATHER_S_PER_SEEKER_OVER_BUDGET if stopped else _GATHER_S_PER_SEEKER
                queue.next_draw = now + self._rng.uniform(0, _GATHER_S) + len(queue.awake) * each
        return due

    def _table_for(self, lead: Seeker, draw: Draw, now: float) -> Seating | None:
        if lead.ready_since is None:
            return None
        queue, waited = self._queues[lead.request.pool.name], now - lead.ready_since
        if queue.config.pace and not self._budget.has_room():
            self._over_budget = True
            hitch = "budget"
        elif seating := queue.table_for(lead, draw.open_in(queue.name), waited, bool(self._house_names)):
            return seating
        else:
            hitch = "opponent"
        if waited > HOUSE_WAIT_S:
            _explain(lead, hitch)
        return None

    def _is_ready(self, seeker: Seeker, now: float) -> bool:
        client, account = seeker.client, seeker.account
        if not client.has_room:
            pass
        elif now < seeker.form.backoff_until:
            _explain(seeker, "backoff")
            self._set_alarm(seeker, seeker.form.backoff_until, now)
        elif account.tables >= self._most_tables:
            _explain(seeker, "tables")
            account.waiting[seeker] = None
        elif seeker.settled and now < (until := account.rest_until.get(seeker.request.pool.name, 0)):
            if until - now > HOUSE_WAIT_S:
                _explain(seeker, "pace")
            self._set_alarm(seeker, until, now)
        else:
            if seeker.ready_since is None:
                seeker.ready_since = now
            return True
        seeker.ready_since = None
        self._queues[seeker.request.pool.name].awake.pop(seeker, None)
        return False

    def _set_alarm(self, seeker: Seeker, until: float, now: float) -> None:
        if not now < seeker.alarm <= until:
            seeker.alarm = min(until, now + _LONGEST_ALARM_S)
            heappush(self._alarms, (seeker.alarm, id(seeker), seeker))

    def _wake(self, client: Client) -> None:
        queue = self._queues.get(client.request.pool.name) if client.request else None
        if queue and (seeker := queue.seekers.get(client.name.lower())):
            queue.awake[seeker] = None

    def _priority(self, seeker: Seeker) -> tuple[float, float]:
        """An account goes to the back whenever it starts, so more entries or tables win it no more turns."""
        since = max(seeker.ready_since or 0, seeker.account.last_start)
        return since - (0 if seeker.settled else _HEAD_START_S), self._rng.random()

    def _seat(self, party: list[Seeker], house: list[Client], now: float) -> Pairing:
        pool = party[0].request.pool
        queue = self._queues[pool.name]
        accounts = frozenset(seeker.client.account for seeker in party)
        if pool.rated:
            self._house_play[pool.name].earn()
        for seeker in party:
            account, form, habits = seeker.account, seeker.form, seeker.habits
            account.tables += 1
            account.last_start = habits.last_start = now
            if rest := queue.rest(seeker):
                account.rest_until[queue.name] = now + rest
                habits.paced += 1
            if not seeker.request.vs:
                account.met.setdefault(queue.name, deque(maxlen=LONGEST_GAP)).appendleft(accounts)
            form.played += 1
            form.met_house.update((bot.name, form.played) for bot in house)
            habits.started += 1
            habits.house_run = habits.house_run + 1 if len(party) == 1 else 0
            seeker.ready_since = None
            queue.appraise(seeker)
        return self._pairing(pool, [*(seeker.client for seeker in party), *house])

    def _pairing(self, pool: Pool, clients: list[Client]) -> Pairing:
        self._rng.shuffle(clients)
        spec = new_spec(pool, (client.name for client in clients))
        if self._queues[pool.name].config.pace:
            self._budget.reserve(spec.match)
        return Pairing(spec, clients)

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
        """Forget the accounts and entries that have long gone, so that memory stays flat."""
        self._next_sweep = now + _FORGET_AFTER_S / 10
        for queue in self._queues.values():
            for seeker in queue.seekers.values():
                seeker.account.touched = seeker.form.touched = now
        long_ago = now - _FORGET_AFTER_S
        for name, account in list(self._accounts.items()):
            if not account.tables and max([account.touched, *account.rest_until.values()]) < long_ago:
                del self._accounts[name]
            account.forms = {key: form for key, form in account.forms.items() if form.touched >= long_ago}


def _explain(seeker: Seeker, hitch: str) -> None:
    if not seeker.client.seats:
        seeker.client.explain_wait("pace" if hitch == "budget" else hitch, _ADVICE[hitch])
