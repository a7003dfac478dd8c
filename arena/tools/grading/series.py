"""The matches of one bot against one opponent, which are the same for every bot but for its own moves."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import msgspec

from arena.core.game.dice import derive_seed
from arena.core.record import Record, Step
from arena.core.referee.pool import Pool
from arena.results.marks import Goal, GoalResult, judge
from arena.runtime.programs.program import Program, name_from, unique
from arena.tools.contest.batch import Batch, Fixture, Until
from arena.tools.contest.plan import match_id
from arena.tools.contest.report import FAULT_ACTIONS

_DEALS_IN_A_SITTING = 50
_LOST_KEPT = 3


class Outcome(NamedTuple):
    """A match without its bulk."""

    won: bool
    moves: int | None
    """A hash of the bot's own; None if it made none."""
    faults: tuple[Step, ...]


@dataclass(eq=False)
class Work:
    """One set of files on one set of terms. Accounts that handed in the same files share its matches."""

    key: str
    """A hash of the files and the terms."""
    account: str
    """The first that has it, under whose name the log has its matches."""
    bot: Program
    pool: Pool
    series: dict[str, "Series"] = field(default_factory=dict)
    """By opponent, as the rubric gives it."""
    unfit: tuple[str, str] | None = None
    """Why it cannot be built or started, and what it printed."""
    has_hung: bool = False

    @property
    def name(self) -> str:
        """While it plays, followed by its seat."""
        return f"bot-{self.key[:12]}"

    @property
    def is_silent(self) -> bool:
        """Whether it has run a whole series' clocks down with no move, so that another would be a waste."""
        every = self.series.values()
        moves = (outcome.moves for series in every for outcome in series.outcomes)
        return self.has_hung and not any(moves) and any(series.results() for series in every)

    def in_seat(self, seat: int) -> Program:
        """Return the bot for a seat. Each has a process of its own, so none is dealt the same dice twice."""
        return replace(self.bot, name=f"{self.name}.{seat}")


class Series:
    """One bot's matches against one opponent. Match N is deal N // seats, with the bot in seat N % seats.

    It is played in sittings, each of a fixed range of deals, by new processes, one match at a time. So a bot
    or an opponent that learns does so from the same matches, wherever and whenever they are played.
    """

    def __init__(self, work: Work, opponent: Program, key: str, secret: str) -> None:
        """`key` is a hash of the opponent's files."""
        self.work, self.opponent = work, opponent
        self.goals: list[Goal] = []
        self.outcomes: list[Outcome] = []
        self.lost: list[Record] = []
        """The first few, so that the whole class's feedback gives away few of the deals."""
        self.prefix = match_id(derive_seed(secret, work.key, key), 0)[:9]
        """Of the ids of its matches in the log."""
        self._secret = secret
        self._seats = work.pool.seats

    def results(self) -> list[GoalResult] | None:
        """Return the results of its goals, or None until all are decided."""
        wins = [outcome.won for outcome in self.outcomes]
        results = [result for goal in self.goals if (result := judge(goal, wins, self._seats))]
        return results if len(results) == len(self.goals) else None

    def next_sitting(self) -> Batch:
        """Return the next batch. One that was begun is played again, to bring the bots to where they were."""
        sitting = len(self.outcomes) // self._seats // _DEALS_IN_A_SITTING
        lanes = [self._seeded(self.work.in_seat(seat), "bot", sitting) for seat in range(self._seats)]
        names = unique([self.opponent.name] * (self._seats - 1))
        rivals = [
            self._seeded(replace(self.opponent, name=name), at, sitting) for at, name in enumerate(names)
        ]
        fixtures = []
        for deal in range(sitting * _DEALS_IN_A_SITTING, (sitting + 1) * _DEALS_IN_A_SITTING):
            seed = derive_seed("deal", self._secret, deal)
            for seat, lane in enumerate(lanes):
                number, players = deal * self._seats + seat, (*names[:seat], lane.name, *names[seat:])
                match = match_id(self._secret, number)
                fixtures.append(Fixture(number, match, players, seed, derive_seed("id", seed)[:12]))
        return Batch(
            number=sitting + 1,
            pool=self.work.pool,
            transcript=False,
            programs={program.name: program for program in (*lanes, *rivals)},
            fixtures=tuple(fixtures),
            absent=frozenset(lane.name for lane in lanes if self.work.is_silent),
            until=Until(tuple(self.goals), [outcome.won for outcome in self.outcomes]),
        )

    def add(self, record: Record) -> Record | None:
        """Count a match if it is the next, and return it as the log has it."""
        if record.fixture != (number := len(self.outcomes)) or len(record.places) != self._seats:
            return None
        seat = number % self._seats
        record = msgspec.structs.replace(
            self.as_played_by(self.work.account, record), match=self.match(number)
        )
        steps = [step for step in record.steps() if step.seat == seat]
        moves = tuple(
            (step.action, step.bid, step.keep) for step in steps if step.action not in FAULT_ACTIONS
        )
        faults = tuple(step for step in steps if step.action in FAULT_ACTIONS)
        self.outcomes.append(Outcome(won := record.places[seat] == 1, hash(moves) if moves else None, faults))
        if not won and moves and len(self.lost) < _LOST_KEPT:
            self.lost.append(record)
        return record

    def match(self, number: int) -> str:
        return f"{self.prefix}{number:03}"

    def as_played_by(self, account: str, record: Record) -> Record:
        seat = (record.fixture or 0) % self._seats
        own, *others = unique([name_from(account), *[self.opponent.name] * (self._seats - 1)])
        return msgspec.structs.replace(record, players=[*others[:seat], own, *others[seat:]])

    def _seeded(self, program: Program, role: object, sitting: int) -> Program:
        return replace(program, seed=derive_seed("luck", self._secret, role, sitting))
