"""One match under a clock. Times are in seconds, on whatever clock the caller keeps."""

from collections.abc import Iterable, Iterator
from math import inf

from arena.game.dice import commitment
from arena.game.events import Event
from arena.game.moves import Move
from arena.game.rules import FAULTS_TO_FORFEIT
from arena.protocol.play import clock_text
from arena.records.schema import VERSION, Clock, Record, Step
from arena.referee.announcer import Announcer
from arena.referee.pool import Billing
from arena.referee.recorder import Recorder

STRIKES_TO_FAULT = 3


class Match:
    """Seat the players through `announcer`, then `start`. Until `game.over`, one turn is always open."""

    turn_id: str
    deadline: float

    def __init__(self, billing: Billing, turn_ids: Iterator[int]) -> None:
        pool = billing.pool
        self.billing = billing
        self._recorder = Recorder(pool.rules, len(billing.players), billing.seed)
        self.game = self._recorder.game
        self.announcer = Announcer(billing, self.game)
        self._turn_ids = turn_ids
        self._move_ms = pool.move_ms
        self._bank_ms = [pool.bank_ms] * len(billing.players)
        self._clocks = [self._fresh_clock(pool.bank_ms)] * len(billing.players)
        """By seat, the seconds that a new turn allows, and how its `TURN` says so."""
        self._asked = 0.0
        self._strikes = 0
        self._forfeited: set[int] = set()

    def start(self, now: float, absent: Iterable[int] = ()) -> None:
        """Deal the first round. Absent seats forfeit before anybody is asked to move."""
        events = self._recorder.start()
        for seat in absent:
            if not self.game.over:
                events += self._recorder.leave(Step(seat, "forfeit", 0, reason="absent"))
        self._proceed(events, now)

    def play(self, move: Move, now: float) -> None:
        """The seat on turn moves. Raises IllegalMove, and then nothing has changed."""
        seat = self.game.turn
        spent = int((now - self._asked) * 1000)
        events = self._recorder.play(move, spent)
        if self._move_ms is not None and spent > self._move_ms:
            self._charge(seat, spent)
        self._proceed(events, now)

    def strike(self, cause: str, now: float) -> None:
        """The seat on turn sent something that is no legal move."""
        self._strikes += 1
        if self._strikes < STRIKES_TO_FAULT:
            self.ask_again(now)
        else:
            self._fault("illegal", cause, now)

    def time_out(self, now: float) -> Step:
        """Rule that the seat on turn is out of time. Returns the logged step, whose cause may yet change."""
        return self._fault("timeout", f"no reply in {round((self.deadline - self._asked) * 1000)} ms", now)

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
        self.turn_id = str(next(self._turn_ids))
        move_ms, bank_ms = self._move_ms, self._bank_ms[self.game.turn]
        if move_ms is not None:
            free = move_ms - int((now - self._asked) * 1000)
            move_ms, bank_ms = max(free, 0), max(bank_ms + min(free, 0), 0)
        self.announcer.ask(self.turn_id, clock_text(move_ms, bank_ms))

    def forfeited(self, seat: int) -> bool:
        return seat in self._forfeited or self._recorder.faults[seat] == FAULTS_TO_FORFEIT

    def record(self) -> Record:
        billing, game = self.billing, self.game
        pool = billing.pool
        return Record(
            v=VERSION,
            match=billing.match,
            pool=pool.name,
            rated=pool.rated,
            started=billing.started,
            players=list(billing.players),
            places=game.places,
            reason=game.reason,
            deal=billing.deal,
            fixture=billing.fixture,
            rules=pool.rules.options(),
            clock=Clock() if pool.move_ms is None else Clock(pool.move_ms, pool.bank_ms),
            commit=commitment(billing.seed),
            seed=billing.seed,
            favoured=game.favoured,
            rounds=self._recorder.rounds,
        )

    def _fault(self, reason: str, detail: str, now: float) -> Step:
        step = Step(self.game.turn, "fault", int((now - self._asked) * 1000), reason=reason, detail=detail)
        self._charge(step.seat, step.ms)
        self.announcer.fault(step.seat, reason)
        self._proceed(self._recorder.fault(step), now)
        return step

    def _charge(self, seat: int, spent: int) -> None:
        if self._move_ms is not None:
            self._bank_ms[seat] = max(self._bank_ms[seat] - max(spent - self._move_ms, 0), 0)
            self._clocks[seat] = self._fresh_clock(self._bank_ms[seat])

    def _proceed(self, events: list[Event], now: float) -> None:
        self.announcer.tell(events)
        if self.game.over:
            return
        self._asked = now
        self._strikes = 0
        allowed, clock = self._clocks[self.game.turn]
        self.deadline = now + allowed
        self.turn_id = turn_id = str(next(self._turn_ids))
        self.announcer.ask(turn_id, clock)

    def _fresh_clock(self, bank_ms: int) -> tuple[float, str]:
        allowed = inf if self._move_ms is None else (self._move_ms + bank_ms) / 1000
        return allowed, clock_text(self._move_ms, bank_ms)
