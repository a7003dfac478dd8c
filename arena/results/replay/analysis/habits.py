"""Adding up the cases of each habit, and naming those that cost the most."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from math import inf, sqrt
from typing import Self, get_args

from msgspec import Struct, field

from arena.core.game.explain import say_dice
from arena.core.record import Record
from arena.results.replay.analysis.cases import Case, Kind, cases_of, likeliest_raise
from arena.results.replay.analysis.costs import BANDS, BidResults, Cost, Other, band, class_of, cost_of
from arena.results.replay.analysis.report import FEWEST, Example, Habit, Tells, counts
from arena.results.replay.analysis.wording import describe_habit
from arena.results.replay.decisions import Decision, PlayedRound

_MOST_HABITS = 3
_HARDLY_EVER, _SELDOM = 0.002, 0.1
_FEWEST_BIDS = 100
_ONE_DIE_FACTOR = 3
"""How many times as common and as costly a habit must be at one die, to be told as one of those rounds."""
_NEARLY_ALL = 0.9
_COST_OF_SOUND_PLAY = {"overbids": 0.1, "exact-calls": 0, "faults": 0}
_USUAL_COST_OF_SOUND_PLAY = 0.05
"""In dice a round: about the most that the solver's habits lose to simple bots, which it still beats."""

_ONE_DIE, _MORE_DICE, _ANY_DICE = (True,), (False,), (True, False)


class _Cases(Struct):
    """Those of one kind, as counts and the clearest example."""

    outcomes: dict[tuple[int, Other], int] = field(default_factory=counts)
    """By the dice lost, and the other move."""
    clarity: float = -inf
    example: Example | None = None

    def __iadd__(self, later: Self) -> Self:
        for outcome, count in later.outcomes.items():
            self.outcomes[outcome] += count
        if later.clarity > self.clarity:
            self.clarity, self.example = later.clarity, later.example
        return self


class Habits(Struct):
    bids: BidResults = field(default_factory=BidResults)
    cases: dict[tuple[Kind, bool, tuple[int, int]], _Cases] = field(
        default_factory=lambda: defaultdict(_Cases)
    )
    """By kind, by whether the player had one die, and by thresholds."""
    rounds: dict[bool, int] = field(default_factory=counts)
    """By whether it had one die."""
    overlost: float = 0
    """The rounds that it lost, less an even share of them."""
    bid_odds: dict[int, int] = field(default_factory=counts)
    """How many of its bids were in each band of odds."""
    declined: dict[int, int] = field(default_factory=counts)
    """The same for the likeliest raise, where it called a bid that was likelier true than not."""

    def add(self, record: Record, played: PlayedRound) -> None:
        one_die = played.dice == 1
        self.rounds[one_die] += 1
        self.overlost += played.lost - 1 / played.seats
        for case in cases_of(played):
            cases = self.cases[case.kind, one_die, case.thresholds]
            cases.outcomes[int(case.lost), case.other] += 1
            if case.clarity > cases.clarity and case.lost > 0:
                cases.clarity, cases.example = float(case.clarity), _example(record, played, case)
        for decision in played.decisions:
            if wager := decision.wager:
                self.bids.add(class_of(played, decision.wager_margin, decision.next_odds[wager]), played.lost)
                self.bid_odds[band(decision.wager_odds)] += 1
            elif decision.step.action == "liar":
                self._note_call(decision)

    def costliest(self, tells: Tells) -> list[Habit]:
        """By what they cost in each round in which they can arise."""
        found = [(habit, kind) for kind in get_args(Kind) for habit in self._habits(kind, tells)]
        habits, is_read = [], False
        for habit, kind in sorted(found, key=lambda each: -each[0].cost_per_round):
            # An opponent that knows its cup bids to suit whatever line it draws between a call and a raise.
            if not (is_read and habit.odds):
                habits.append(habit)
            is_read |= kind == "readable"
        return habits[:_MOST_HABITS]

    def _note_call(self, decision: Decision) -> None:
        if (bid := decision.bid) and decision.odds[bid] >= 0.5 and (best := likeliest_raise(decision)):
            self.declined[int(decision.odds[best] * BANDS)] += 1  # A sure raise is above every band.

    def _habits(self, kind: Kind, tells: Tells) -> Iterator[Habit]:
        for scope in [_ONE_DIE, _MORE_DICE] if self._is_worse_at_one_die(kind) else [_ANY_DICE]:
            rounds = sum(self.rounds[one_die] for one_die in scope)
            costs = {at: cost for at in range(BANDS) if (cost := self._cost(kind, scope, at)).is_sure}
            least = self._allowance(kind) * (_ONE_DIE_FACTOR if scope == _ONE_DIE else 1) * rounds
            if not any(cost.saved - cost.error > least for cost in costs.values()):
                continue
            most = max(cost.saved for cost in costs.values())
            # Advice that hardly gains by going further is the safer against other opponents.
            enough = [at for at in costs if costs[at].saved >= _NEARLY_ALL * most]
            at = max(enough) if kind == "calls-early" else min(enough)
            if example := max(self._chosen(kind, scope, at), key=lambda cases: cases.clarity).example:
                yield describe_habit(
                    kind,
                    costs[at],
                    example,
                    one_die=None if scope == _ANY_DICE else scope == _ONE_DIE,
                    rounds=rounds,
                    odds=at / BANDS if at else None,
                    never_bluffs=self._never_bluffs(kind),
                    tells=tells,
                )

    def _allowance(self, kind: Kind) -> float:
        """What a habit may cost in a round and be no flaw. Sound play bluffs, and is never surely behind."""
        is_losing = self.overlost > sqrt(sum(self.rounds.values()))  # That is two standard errors in duels.
        if is_losing or self._never_bluffs(kind):
            return 0
        return _COST_OF_SOUND_PLAY.get(kind, _USUAL_COST_OF_SOUND_PLAY)

    def _is_worse_at_one_die(self, kind: Kind) -> bool:
        if self.rounds[False] < FEWEST or kind == "readable":  # That is the opponent's doing.
            return False
        scale = self.rounds[True] / self.rounds[False]
        costs = ((self._cost(kind, _ONE_DIE, at), self._cost(kind, _MORE_DICE, at)) for at in range(BANDS))
        return any(
            one.is_sure
            and one.rounds > _ONE_DIE_FACTOR * scale * more.rounds
            and one.saved > _ONE_DIE_FACTOR * scale * more.saved
            for one, more in costs
        )

    def _never_bluffs(self, kind: Kind) -> bool:
        """One that calls though it has a raise as safe as its others may not bluff, but that is not why."""
        if (bids := sum(self.bid_odds.values())) < _FEWEST_BIDS:
            return False
        totals = enumerate(accumulate(self.bid_odds[at] for at in range(BANDS)))
        riskiest = next(at for at, count in totals if count > _HARDLY_EVER * bids)
        safe = sum(count for at, count in self.declined.items() if at > riskiest)
        return riskiest >= band(0.5) and (
            kind != "calls-early" or safe <= _SELDOM * sum(self.declined.values())
        )

    def _chosen(self, kind: Kind, scope: tuple[bool, ...], threshold: int) -> list[_Cases]:
        return [
            cases
            for (its_kind, one_die, (first, last)), cases in self.cases.items()
            if its_kind == kind and one_die in scope and first <= threshold <= last
        ]

    def _cost(self, kind: Kind, scope: tuple[bool, ...], threshold: int) -> Cost:
        chosen = self._chosen(kind, scope, threshold)
        return cost_of((outcome for cases in chosen for outcome in cases.outcomes.items()), self.bids)


def _example(record: Record, played: PlayedRound, case: Case) -> Example:
    who, turn = "It", None
    if decision := case.decision:
        dice, turn = decision.sight.dice, decision.turn
        table = "" if played.kind == "common" else f" with {sum(played.counts)} dice in play"
        who = f"Holding [{say_dice(dice)}]{table}, it" if dice else "Without looking, it"
    entry = record.players[played.seat]
    return Example(record.match, entry, played.seat, played.number, turn, f"{who} {case.tell()}")
