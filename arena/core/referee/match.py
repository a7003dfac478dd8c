"""One match under a clock. Times are in seconds, on whatever clock the caller keeps."""

from collections.abc import Callable, Collection, Iterable, Iterator
from math import inf

from arena.core.game.dice import commitment
from arena.core.game.events import Event
from arena.core.game.moves import Move
from arena.core.game.rules import FAULTS_TO_FORFEIT
from arena.core.protocol.errors import BadReply
from arena.core.protocol.play import clock_text
from arena.core.record import VERSION, Record, Step, TimeControl
from arena.core.referee.announcer import Announcer
from arena.core.referee.pool import MatchSpec
from arena.core.referee.recorder import Recorder

STRIKES_TO_FAULT = 3
GRACE_S = 0.01
"""A reply that arrives this soon after its deadline is still played."""
HOUSE_PATIENCE_S = 60.0
PERSON_MS = 600_000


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

    def time_out(self, now: float, bad_reply: BadReply | None = None) -> Step:
        """Rule that the seat on turn is out of time. Returns the logged step, whose cause may yet change."""
        allowed = f"in {round((self.deadline - self._asked) * 1000)} ms"
        detail = f"{bad_reply}, so it made no move {allowed}" if bad_reply else f"no reply {allowed}"
        return self._fault("timeout", detail, now)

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
            rounds=self._recorder.rounds,
        )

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
