"""One match under a clock. Times are in seconds, on whatever clock the caller keeps."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from math import inf

from arena.core.game.dice import commitment
from arena.core.game.events import Event
from arena.core.game.moves import Move
from arena.core.game.rules import FAULTS_TO_FORFEIT
from arena.core.protocol.errors import BadReply
from arena.core.protocol.play import clock_text
from arena.core.protocol.usage import Usage
from arena.core.record import VERSION, Record, Step, TimeControl
from arena.core.referee.announcer import Announcer
from arena.core.referee.pool import MatchSpec
from arena.core.referee.recorder import Recorder

STRIKES_TO_FAULT = 3
GRACE_S = 0.01
"""A reply that arrives this soon after its deadline is still played."""
HOUSE_PATIENCE_S = 60.0
PERSON_MS = 600_000


@dataclass
class Timeout:
    """A turn that ran out of time. Its step's cause changes if the reply still comes."""

    step: Step
    allowed: float
    deadline: float
    terms: str

    def came(self, arrived: float) -> str:
        late = f"the reply came {round((arrived - self.deadline) * 1000)} ms after the deadline"
        self.explain(late)
        return late

    def account(self, usage: Usage, now: float) -> None:
        """A sandbox is stopped between its turns, so only its timer knows how late it is."""
        self.deadline = now - usage.charged + self.allowed

    def explain(self, what: str) -> None:
        step = self.step
        step.detail = f"{what}; {self.terms}"
        if step.cpu_ms is not None:
            step.detail += (
                f"; it used {step.cpu_ms} ms of CPU, and was not charged for {step.wait_ms} ms of waiting"
            )


class Match:
    """Seat the players through `announcer`, then `start`. Until `game.over`, one turn is always open."""

    turn_id: str
    deadline: float

    def __init__(
        self,
        spec: MatchSpec,
        turn_ids: Iterator[str],
        house: Collection[int] = (),
        public_name: Callable[[str], str] = str,
        people: Collection[int] = (),
    ) -> None:
        """The `house` seats are not on the clock. Their deadline is only how long the match can wait.

        The seats of `people` have a person's time for each move.
        """
        pool = spec.pool
        self.spec = spec
        self._recorder = Recorder(pool.rules, len(spec.players), spec.seed)
        self.game = self._recorder.game
        self.announcer = Announcer(spec, self.game, public_name)
        self._turn_ids = turn_ids
        self._move_ms = [PERSON_MS if seat in people else pool.move_ms for seat in range(len(spec.players))]
        self._bank_ms = [pool.bank_ms] * len(spec.players)
        self._house = house
        self._clocks = [self._fresh_clock(seat) for seat in range(len(spec.players))]
        """By seat, the seconds that a new turn allows, and how its `TURN` says so."""
        self._asked = self._told = 0.0
        """When the open turn's clock started, and when its latest `TURN` was sent."""
        self._strikes = 0
        self._forfeited: set[int] = set()
        self._absent: tuple[int, ...] = ()
        self.usages: dict[int, dict[str, Usage]] = {}
        """By seat and turn id. Whoever seats a bot that the arena times gives it an empty entry."""
        self._credit = "", 0.0
        """A turn's id, and how much of it has been left uncharged so far."""

    def start(self, now: float, absent: Iterable[int] = ()) -> None:
        """Deal the first round. Absent seats forfeit before anybody is asked to move."""
        events = self._recorder.start()
        self._absent = tuple(absent)
        for seat in self._absent:
            if not self.game.over:
                events += self._recorder.leave(Step(seat, "forfeit", 0, reason="absent"))
        self._proceed(events, now)

    def play(self, move: Move, arrived: float, now: float) -> None:
        """The seat on turn moves. Raises IllegalMove, and then nothing has changed."""
        seat = self.game.turn
        spent = int((arrived - self._asked) * 1000) if arrived > self._asked else 0
        events = self._recorder.play(move, spent)
        if (free := self._move_ms[seat]) is not None and spent > free:
            self._charge(seat, spent)
        self._proceed(events, now)

    def strike(self, cause: str, arrived: float, now: float) -> None:
        """The seat on turn sent something that is no legal move. Its clock stops while that waits here."""
        self._postpone(now - max(arrived, self._asked))
        self._strikes += 1
        if self._strikes < STRIKES_TO_FAULT:
            self.ask_again(now)
        else:
            self._fault("illegal", cause, now)

    def account(self, usage: Usage, now: float) -> None:
        """Charge the open turn only for what its bot's timer says, as of `now`."""
        self.usages.setdefault(self.game.turn, {})[usage.turn_id] = usage
        turn_id, earlier = self._credit
        credit = max(now - self._told - usage.charged, 0)
        self._postpone(credit - earlier if turn_id == usage.turn_id else credit)
        self._credit = usage.turn_id, credit

    def time_out(self, now: float, bad_reply: BadReply | None = None) -> Timeout:
        """Rule that the seat on turn is out of time."""
        seat, allowed, deadline = self.game.turn, self.deadline - self._asked, self.deadline
        usage, terms = self.usages.get(seat, {}).get(self.turn_id), self._terms(seat)
        timeout = Timeout(self._fault("timeout", "", now), allowed, deadline, terms)
        if usage:
            timeout.step.cpu_ms, timeout.step.wait_ms = round(usage.cpu * 1000), round(usage.wait * 1000)
        within = f"in {round(allowed * 1000)} ms"
        timeout.explain(f"{bad_reply}, so it made no move {within}" if bad_reply else f"no reply {within}")
        return timeout

    def leave(self, seat: int, action: str, reason: str | None, now: float) -> None:
        """A seat resigns or forfeits. Another seat's open turn stays as it is."""
        on_turn = seat == self.game.turn
        if action == "forfeit":
            self._forfeited.add(seat)
        events = self._recorder.leave(Step(seat, action, 0, reason=reason))
        if on_turn:
            self._proceed(events, now)
        else:
            self.announcer.tell(events)

    def ask_again(self, now: float) -> None:
        """Repeat the open turn under a new id, on the same running clock."""
        self.turn_id = next(self._turn_ids)
        self._told = now
        move_ms, bank_ms = self._move_ms[self.game.turn], self._bank_ms[self.game.turn]
        if move_ms is not None:
            free = move_ms - int((now - self._asked) * 1000)
            move_ms, bank_ms = max(free, 0), max(bank_ms + min(free, 0), 0)
        self.announcer.tell([], self.turn_id, clock_text(move_ms, bank_ms))

    def restart_clock(self, since: float, now: float) -> None:
        """If the open turn was asked at or after `since`, its `TURN` has gone out only now."""
        if self._told >= since:
            self._postpone(now - self._told)
            self._told = now

    def forfeited(self, seat: int) -> bool:
        return seat in self._forfeited or self._recorder.faults[seat] == FAULTS_TO_FORFEIT

    def record(self) -> Record:
        spec, game = self.spec, self.game
        pool = spec.pool
        return Record(
            v=VERSION,
            match=spec.match,
            pool=pool.name,
            rated=pool.rated,
            started=spec.started,
            players=list(spec.players),
            places=game.places,
            reason=game.reason,
            deal=spec.deal,
            fixture=spec.fixture,
            knockout=spec.knockout,
            round_robin=spec.round_robin,
            absent=self._absent,
            rules=pool.rules.options(),
            clock=TimeControl(pool.move_ms, pool.clock_bank_ms),
            commit=commitment(spec.seed),
            seed=spec.seed,
            favoured=game.favoured,
            cpu_ms=self._totals(lambda usage: usage.cpu),
            wait_ms=self._totals(lambda usage: usage.wait),
            rounds=self._recorder.rounds,
        )

    def _totals(self, part: Callable[[Usage], float]) -> tuple[int | None, ...] | None:
        totals = {seat: round(sum(map(part, turns.values())) * 1000) for seat, turns in self.usages.items()}
        return tuple(map(totals.get, range(len(self._bank_ms)))) if totals else None

    def _terms(self, seat: int) -> str:
        """Say what time a seat has for its turn, and where its bank has gone."""
        pool, left = self.spec.pool, self._bank_ms[seat]
        free = f"it had {self._move_ms[seat]} ms for the move"
        if left == pool.bank_ms:
            return f"{free}, and {f'a bank of {left} ms' if left else 'no bank'}"
        steps = (step for played in self._recorder.rounds for step in played.moves if step.seat == seat)
        spent = f"earlier turns of up to {max(step.ms for step in steps)} ms had spent"
        return f"{free}, and {spent} {f'all but {left} ms of ' if left else ''}its bank of {pool.bank_ms} ms"

    def _fault(self, reason: str, detail: str, now: float) -> Step:
        step = Step(self.game.turn, "fault", int((now - self._asked) * 1000), reason=reason, detail=detail)
        self._charge(step.seat, step.ms)
        self.announcer.fault(step.seat, reason)
        self._proceed(self._recorder.fault(step), now)
        return step

    def _charge(self, seat: int, spent: int) -> None:
        if (free := self._move_ms[seat]) is not None and seat not in self._house:
            self._bank_ms[seat] = max(self._bank_ms[seat] - max(spent - free, 0), 0)
            self._clocks[seat] = self._fresh_clock(seat)

    def _proceed(self, events: list[Event], now: float) -> None:
        game = self.game
        if game.over:
            self.announcer.tell(events)
            return
        self._asked = self._told = now
        self._strikes = 0
        allowed, clock = self._clocks[game.turn]
        self.deadline = now + allowed
        self.turn_id = turn_id = next(self._turn_ids)
        self.announcer.tell(events, turn_id, clock)

    def _postpone(self, lag: float) -> None:
        self._asked += lag
        self.deadline += lag

    def _fresh_clock(self, seat: int) -> tuple[float, str]:
        move_ms, bank_ms = self._move_ms[seat], self._bank_ms[seat]
        allowed = inf if move_ms is None else (move_ms + bank_ms) / 1000
        return HOUSE_PATIENCE_S if seat in self._house else allowed, clock_text(move_ms, bank_ms)
