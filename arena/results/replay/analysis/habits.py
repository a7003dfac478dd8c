"""Adding up the cases of each habit, and naming those that cost the most."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple, get_args

from arena.core.game.explain import say_dice
from arena.core.game.odds import chance
from arena.core.record import Record
from arena.results.replay.analysis.cases import Case, CaseKind, Kind, cases_of, likeliest_raise
from arena.results.replay.analysis.costs import BANDS, BidResults, Cost, Other, band, class_of, cost_of
from arena.results.replay.analysis.report import FEWEST, Example, Habit
from arena.results.replay.analysis.wording import describe_habit
from arena.results.replay.decisions import Decision, PlayedRound

_MOST_HABITS = 3
_HARDLY_EVER, _SELDOM = 0.002, 0.1
_FEWEST_BIDS = 100
_ONE_DIE_FACTOR = 3
"""How many times as common and as costly a habit must be at one die, to be told as one of those rounds."""
_NEARLY_ALL = 0.9

_ONE_DIE, _MORE_DICE, _ANY_DICE = (True,), (False,), (True, False)


class _Key(NamedTuple):
    kind: CaseKind
    one_die: bool
    thresholds: range


class Habits:
    """It keeps counts and a few examples, so its size does not grow with the matches."""

    def __init__(self) -> None:
        self._bids = BidResults()
        self._cases = defaultdict[_Key, Counter[tuple[int, Other]]](Counter)
        self._examples: dict[_Key, tuple[float, Example]] = {}
        self._rounds = Counter[bool]()
        self._bid_odds = Counter[int]()
        """How many of its bids were in each band of odds."""
        self._declined = Counter[int]()
        """The same for the likeliest raise, where it called a bid that was likelier true than not."""

    def add(self, record: Record, played: PlayedRound) -> None:
        one_die = played.dice == 1
        self._rounds[one_die] += 1
        for case in cases_of(played):
            key = _Key(case.kind, one_die, case.thresholds)
            self._cases[key][case.lost, case.other] += 1
            if case.lost > 0 and (key not in self._examples or case.clarity > self._examples[key][0]):
                self._examples[key] = case.clarity, _example(record, played, case)
        for decision in played.decisions:
            if decision.wager:
                self._bids.add(
                    class_of(decision.wager, decision.wager_margin, decision.next_view), played.lost
                )
                self._bid_odds[band(decision.wager_odds or 0)] += 1
            elif decision.step.action == "liar":
                self._note_call(decision)

    def costliest(self) -> list[Habit]:
        """By what they cost in each round in which they can arise."""
        found = [habit for kind in get_args(Kind) for habit in self._habits(kind)]
        return sorted(found, key=lambda habit: -habit.cost_per_round)[:_MOST_HABITS]

    def _note_call(self, decision: Decision) -> None:
        view = decision.view
        if view.bid and chance(view, view.bid) >= 0.5 and (best := likeliest_raise(decision.view)):
            self._declined[int(chance(view, best) * BANDS)] += 1  # A sure raise is above every band.

    def _habits(self, kind: Kind) -> Iterator[Habit]:
        if kind == "readable" and not self._cost("read-on-purpose", _ANY_DICE, 0).is_sure:
            return
        scopes = [_ONE_DIE, _MORE_DICE] if self._is_worse_at_one_die(kind) else [_ANY_DICE]
        for scope in scopes:
            costs = {at: cost for at in range(BANDS) if (cost := self._cost(kind, scope, at)).is_sure}
            if not costs:
                continue
            # Advice that hardly gains by going further is the safer against other opponents.
            enough = _NEARLY_ALL * max(cost.saved for cost in costs.values())
            at = (max if kind == "calls-early" else min)(at for at in costs if costs[at].saved >= enough)
            examples = [self._examples[key] for key in self._keys(kind, scope, at) if key in self._examples]
            yield describe_habit(
                kind,
                costs[at],
                max(examples, key=lambda example: example[0])[1],
                one_die=None if scope == _ANY_DICE else scope == _ONE_DIE,
                rounds=sum(self._rounds[one_die] for one_die in scope),
                odds=at / BANDS if at else None,
                never_bluffs=self._never_bluffs(kind),
            )

    def _is_worse_at_one_die(self, kind: Kind) -> bool:
        if self._rounds[False] < FEWEST or kind == "readable":  # That is the opponent's doing.
            return False
        scale = self._rounds[True] / self._rounds[False]
        costs = ((self._cost(kind, _ONE_DIE, at), self._cost(kind, _MORE_DICE, at)) for at in range(BANDS))
        return any(
            one.is_sure
            and one.rounds > _ONE_DIE_FACTOR * scale * more.rounds
            and one.saved > _ONE_DIE_FACTOR * scale * more.saved
            for one, more in costs
        )

    def _never_bluffs(self, kind: Kind) -> bool:
        """One that calls though it has a raise as safe as its others may not bluff, but that is not why."""
        bids = self._bid_odds
        if bids.total() < _FEWEST_BIDS:
            return False
        totals = accumulate(bids[at] for at in range(BANDS))
        riskiest = next(at for at, count in enumerate(totals) if count > _HARDLY_EVER * bids.total())
        safe = sum(count for at, count in self._declined.items() if at > riskiest)
        return riskiest >= band(0.5) and (kind != "calls-early" or safe <= _SELDOM * self._declined.total())

    def _keys(self, kind: CaseKind, scope: tuple[bool, ...], threshold: int) -> list[_Key]:
        return [
            key
            for key in self._cases
            if key.kind == kind and key.one_die in scope and threshold in key.thresholds
        ]

    def _cost(self, kind: CaseKind, scope: tuple[bool, ...], threshold: int) -> Cost:
        keys = self._keys(kind, scope, threshold)
        return cost_of((case for key in keys for case in self._cases[key].items()), self._bids)


def _example(record: Record, played: PlayedRound, case: Case) -> Example:
    who, turn = "It", None
    if decision := case.decision:
        view, turn = decision.view, decision.turn
        table = "" if view.kind == "common" else f" with {sum(view.counts)} dice in play"
        who = f"Holding [{say_dice(view.dice)}]{table}, it" if view.dice else "Without looking, it"
    entry = record.players[played.seat]
    return Example(record.match, entry, played.seat, played.number, turn, f"{who} {case.tell()}")
