"""Which of the submitted bots are awake. Only so many run at once, each for a run of matches."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from arena.core.lobby.client import Client, Request
from arena.core.protocol.names import account_of
from arena.core.referee.match import Match
from arena.core.referee.pool import Pool
from arena.ladder.matchmaking.players import AccountState, ConnectionState, Seeker
from arena.ladder.matchmaking.queue import HOUSE_WAIT_S, Queue
from arena.ladder.submissions.bot_run import BotRun

RUN_MATCHES = 30
_SETTLED_RUN_MATCHES = 90
"""Longer, as starting a bot costs more than its matches do."""
_RUN_S = 120
_EXPECTED_S = 10
"""For how long others wait for a bot that is starting."""
_LONGEST_PAUSE_S = 60
_LONGEST_CALM_S = 20
_REMATCH_WAIT_S = 2
_APPRAISE_EVERY_S = 1
_TRIES_FOR_A_FINAL = 3
_BY_NEED_EVERY = 8
"""Every so many wakings go by need alone, or one pool's calls for company could keep all the places."""


@dataclass(eq=False)
class _Entry:
    """A version that may be woken."""

    name: str
    slept: float
    pool: str | None = None
    habits: ConnectionState = field(default_factory=ConnectionState)
    seeker: Seeker | None = None
    """Stands for it in its pool, awake or not. None if only a final wants it."""
    run: BotRun | None = None
    runs: int = 0
    false_starts: int = 0
    """Runs in a row that it ended by its own fault before any match."""
    arena_failures: int = 0
    """Runs in a row that the arena failed."""
    not_before: float = 0.0


class _Call(NamedTuple):
    """A table that is short of players."""

    party: Sequence[Seeker]
    missing: int
    fits: Callable[[Seeker], bool]


_Choice = tuple[_Entry, str, list[BotRun]]
"""Whom to wake, for which pool, and the runs that may be ended to make room."""


class Rotation:
    def __init__(self, account: Callable[[str, float], AccountState], rng: Random) -> None:
        self.places = 0
        self._queues: Mapping[str, Queue] = {}
        self._pools: dict[str, Pool] = {}
        self._account = account
        self._rng = rng
        self._entries: dict[str, _Entry] = {}
        self._awake: dict[str, BotRun] = {}
        self._finalists: dict[str, str] = {}
        """The pool of each entry that a final is to have awake now."""
        self._calls: dict[Seeker, _Call] = {}
        self._stuck: list[BotRun] = []
        self._wakings = 0
        self._now = self._enrolled = 0.0

    def set_queues(self, queues: Mapping[str, Queue]) -> None:
        self._queues = queues
        self._pools = {name: queue.config.pool(name) for name, queue in queues.items()}
        self._finalists, self._calls = {}, {}
        self._enrol()

    def set_entries(self, pools: Mapping[str, str | None], now: float) -> None:
        """All that may play, each with its pool on the ladder, if any. Others stop after their matches."""
        self._now = now
        self._entries = {name: self._entries.get(name) or _Entry(name, now) for name in pools}
        self._finalists = {name: pool for name, pool in self._finalists.items() if name in pools}
        for name, entry in self._entries.items():
            entry.pool, entry.run = pools[name], self._awake.get(name)
        self._enrol()
        self._end_runs()

    def need(self, pool: str, tables: Sequence[Sequence[str]]) -> None:
        """Choose whole tables of a final, and first those that take the fewest starts."""
        chosen = {name: other for name, other in self._finalists.items() if other != pool}
        here = {name for name, run in self._awake.items() if run.pool == pool}
        barred = {*chosen, *(name for name, entry in self._entries.items() if self._now < entry.not_before)}
        ours = (self._entries.keys() & table for table in tables)
        for table in sorted(filter(barred.isdisjoint, ours), key=lambda table: len(table - here)):
            # One table is seated however large it is, or the final could never end.
            if len(chosen.keys() | table) <= self.places or (self.places and not chosen):
                chosen |= dict.fromkeys(table, pool)
        self._finalists = chosen

    def has(self, name: str) -> bool:
        return name in self._entries

    def has_given_up(self, name: str) -> bool:
        """Return whether it has failed to start so often that a final should not wait for it."""
        return name in self._entries and self._entries[name].false_starts >= _TRIES_FOR_A_FINAL

    def joined(self, client: Client) -> ConnectionState | None:
        """A client has asked for matches. If that is a run, returns what it keeps from its earlier ones."""
        if not (run := self._run_of(client)):
            return None
        run.queued = True
        entry = self._entries.get(client.name)
        return entry.habits if entry else None

    def seat_freed(self, client: Client, match: Match, seat: int, now: float) -> None:
        if run := self._run_of(client):
            run.seat_freed(match, seat)
            if self._has_had_its_turn(run, now):
                run.end()

    def call(self, party: Sequence[Seeker], missing: int, fits: Callable[[Seeker], bool]) -> bool:
        """A table is short of players. Returns whether it should wait for one who is asleep or starting."""
        lead = party[0]
        if self.places - len(self._finalists) <= sum(seeker.client.name in self._awake for seeker in party):
            return False
        coming = [entry for entry in self._entries.values() if not entry.run or self._is_starting(entry.run)]
        if any(self._fitting(coming, lead, fits)):
            self._calls[lead] = _Call(party, missing, fits)
            return True
        if not any(self._fitting(coming, lead, lambda other: other.account is not lead.account)):
            return False
        # They have all just met, and sleepers cannot play elsewhere until some are given a place.
        run = self._run_of(lead.client)
        if run and run.matches and self._waited(lead) > HOUSE_WAIT_S / 2 and not self._can_wait(lead):
            self._stuck.append(run)
        return self._waited(lead) < _REMATCH_WAIT_S

    def look(self, now: float, wake: Callable[[str, str], BotRun]) -> None:
        """End the runs that are over, and `wake` one entry at most, so that starts are spread out."""
        self._now = now
        if now - self._enrolled >= _APPRAISE_EVERY_S:
            self._enrol()
        self._end_runs()
        for entry, pool, displaceable in self._choices():
            if len(self._awake) < max(self.places, len(self._finalists)):
                entry.runs += 1
                self._wakings += 1
                entry.run = self._awake[entry.name] = wake(entry.name, pool)
                break
            if self._make_room(displaceable):
                break
        self._calls.clear()

    def ended(self, run: BotRun, now: float, *, its_fault: bool = False, our_fault: bool = False) -> None:
        """Its process has gone."""
        del self._awake[run.entry]
        if not (entry := self._entries.get(run.entry)):
            return
        entry.run, entry.slept = None, now
        entry.arena_failures = entry.arena_failures + 1 if our_fault else 0
        if our_fault:
            entry.not_before = now + min(2 ** min(entry.arena_failures - 1, 10), _LONGEST_PAUSE_S)
        elif run.matches:
            entry.false_starts = 0
        elif its_fault:
            entry.false_starts += 1
            entry.not_before = now + 1
            if entry.seeker:
                entry.seeker.form.forfeit(now)  # It is backed off as if it had got as far as a match.

    def _enrol(self) -> None:
        self._enrolled = self._now
        for entry in self._entries.values():
            pool = self._pools.get(entry.pool or "")
            entry.seeker = self._stand_in(entry, pool) if pool else None
        for name, queue in self._queues.items():
            queue.set_submitted(account_of(e.name) for e in self._entries.values() if e.pool == name)

    def _stand_in(self, entry: _Entry, pool: Pool) -> Seeker:
        seeker, now = entry.seeker, self._now
        if not seeker or seeker.request.pool is not pool:
            client = Client("asleep", now, set(), trusted=False)
            client.name, client.account = entry.name, account_of(entry.name)
            account = self._account(client.account, now)
            form = account.form(entry.name, pool, now)
            seeker = Seeker(client, Request(pool, None, ()), account, form, entry.habits)
        seeker.account.touched = seeker.form.touched = now
        self._queues[pool.name].appraise(seeker)
        return seeker

    def _run_of(self, client: Client) -> BotRun | None:
        run = self._awake.get(client.name)
        return run if run and run.client is client else None

    def _end_runs(self) -> None:
        while self._stuck:
            self._stuck.pop().end()
        for name, run in self._awake.items():
            seeker = entry.seeker if (entry := self._entries.get(name)) else None
            pool = self._finalists.get(name) or (seeker and seeker.request.pool.name)
            if not run.ending and (run.pool != pool or self._has_had_its_turn(run, self._now)):
                run.end()

    def _has_had_its_turn(self, run: BotRun, now: float) -> bool:
        """While nobody else wants its place, a run goes on."""
        if run.entry in self._finalists:
            return False
        enough = _SETTLED_RUN_MATCHES if self._is_settled(run.entry) else RUN_MATCHES
        return (run.matches >= enough or now - run.began >= _RUN_S) and any(self._ready())

    def _choices(self) -> Iterator[_Choice]:
        """The most pressing first."""
        ladder = [run for name, run in self._awake.items() if name not in self._finalists]
        for name, pool in self._finalists.items():
            if name not in self._awake:
                yield self._entries[name], pool, ladder
        if not (ready := list(self._ready())):
            return
        served = [run for run in ladder if run.matches]
        for entry, seeker in ready:
            if not entry.runs and not self._played(seeker):
                yield entry, seeker.request.pool.name, [s for s in served if not self._is_new(s.entry)]
                break
        if self._wakings % _BY_NEED_EVERY == 0 and len(self._awake) < self.places:
            yield *self._neediest(ready), []
        for call in sorted(self._calls.values(), key=lambda call: call.party[0].account.last_start)[:1]:
            yield from self._answer(call, ladder)
        # Until its rating settles an entry plays flat out, so those have first claim on half of the places.
        unsettled = [(entry, seeker) for entry, seeker in ready if not seeker.settled]
        if unsettled and 2 * sum(not self._is_settled(run.entry) for run in ladder) < self.places:
            yield *self._neediest(unsettled), [run for run in served if self._is_settled(run.entry)]
        elif len(self._awake) < self.places:
            yield *self._neediest(ready), []

    def _answer(self, call: _Call, ladder: Sequence[BotRun]) -> Iterator[_Choice]:
        """Wake somebody for a table, unless enough of those who are awake will soon be free for it."""
        lead = call.party[0]
        if lead.ready_since is None or self._can_wait(lead):
            return
        others = [s for s in ladder if not s.ending and all(s.client is not p.client for p in call.party)]
        awake = (self._entries[run.entry] for run in others)
        useful = [entry.run for entry, _ in self._fitting(awake, lead, call.fits) if entry.run]
        if sum(self._is_starting(run) or self._waited(lead) < HOUSE_WAIT_S for run in useful) >= call.missing:
            return
        asleep = (entry for entry in self._entries.values() if not entry.run)
        if fitting := list(self._fitting(asleep, lead, call.fits)):
            spare = [s for s in others if s not in useful and (s.matches or self._waits_behind(s, lead))]
            yield *self._neediest(fitting), spare

    def _can_wait(self, seeker: Seeker) -> bool:
        """A match of a submitted bot that has settled is not worth another's start, for a while."""
        rest = self._queues[seeker.request.pool.name].rest(seeker)
        return seeker.client.name in self._awake and self._waited(seeker) < min(2 * rest, _LONGEST_CALM_S)

    def _waited(self, seeker: Seeker) -> float:
        return 0 if seeker.ready_since is None else self._now - seeker.ready_since

    def _waits_behind(self, run: BotRun, lead: Seeker) -> bool:
        seeker = self._entries[run.entry].seeker
        return bool(run.queued and seeker and seeker.account.last_start >= lead.account.last_start)

    def _make_room(self, displaceable: Iterable[BotRun]) -> bool:
        """Returns whether a place is about to be free."""
        leaving = [run for run in self._awake.values() if run.ending]
        if any(not run.playing for run in leaving):
            return True
        runs = [run for run in displaceable if not run.ending and not (leaving and run.playing)]
        if runs:
            min(runs, key=lambda run: (run.playing, -run.matches)).end()
        return bool(runs)

    def _neediest(self, entries: Iterable[tuple[_Entry, Seeker]]) -> tuple[_Entry, str]:
        """Need grows with sleep, so nobody starves; chance keeps the same few from always waking together."""

        # The leaders must meet each other, so one that is awake draws the others.
        leaders = (queue.leaders for queue in self._queues.values())
        rivals = {name for names in leaders if not self._awake.keys().isdisjoint(names) for name in names}

        def need(choice: tuple[_Entry, Seeker]) -> float:
            entry, seeker = choice
            weight = 1 if seeker.settled else 4 if self._played(seeker) >= RUN_MATCHES else 16
            weight *= 4 if entry.name in rivals else 1
            return (self._now - entry.slept + 1) * weight * self._rng.random()

        entry, seeker = max(entries, key=need)
        return entry, seeker.request.pool.name

    def _ready(self) -> Iterator[tuple[_Entry, Seeker]]:
        """The sleepers that could play on the ladder now."""
        return self._rested(entry for entry in self._entries.values() if not entry.run)

    def _rested(self, entries: Iterable[_Entry]) -> Iterator[tuple[_Entry, Seeker]]:
        for entry in entries:
            if (seeker := entry.seeker) and entry.name not in self._finalists:
                rest = seeker.account.rest_until.get(seeker.request.pool.name, 0) if seeker.settled else 0
                if self._now >= max(entry.not_before, seeker.form.backoff_until, rest):
                    yield entry, seeker

    def _fitting(
        self, entries: Iterable[_Entry], lead: Seeker, fits: Callable[[Seeker], bool]
    ) -> Iterator[tuple[_Entry, Seeker]]:
        pool = lead.request.pool.name
        return ((e, s) for e, s in self._rested(entries) if s.request.pool.name == pool and fits(s))

    def _is_starting(self, run: BotRun) -> bool:
        return not run.queued and not run.ending and self._now - run.began < _EXPECTED_S

    def _is_settled(self, name: str) -> bool:
        entry = self._entries.get(name)
        return bool(entry and entry.seeker and entry.seeker.settled)

    def _is_new(self, name: str) -> bool:
        entry = self._entries.get(name)
        return bool(entry and entry.seeker and self._played(entry.seeker) < RUN_MATCHES)

    def _played(self, seeker: Seeker) -> int:
        return self._queues[seeker.request.pool.name].played(seeker)
