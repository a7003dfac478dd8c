"""The plain counts of an analysis: where the dice went, moves against their odds, and tells."""

from collections.abc import Sequence

from arena.core.game.moves import Bid, tally
from arena.core.game.odds import chance, chance_exact
from arena.core.game.rules import FACES
from arena.core.game.view import View
from arena.core.record import Record
from arena.results.replay.analysis.report import Losses, Rate
from arena.results.replay.decisions import Decision, PlayedRound
from arena.text import plural

_MOST_OPPONENTS = 10
_BANDS = ("under 20%", "20 to 40%", "40 to 60%", "60 to 80%", "80% or more")


class LossTables:
    def __init__(self) -> None:
        self.total = Losses("All rounds")
        self.by_opening = [Losses("It opened"), Losses("Another opened")]
        self._by_dice: dict[int, Losses] = {}
        self._by_opponent: dict[str, Losses] = {}

    def add(self, record: Record, played: PlayedRound) -> None:
        """At a table, a showdown that it lost counts only against the opponent who won it."""
        if played.dice not in self._by_dice:
            self._by_dice[played.dice] = Losses(f"{plural(played.dice, 'die', 'dice')} left")
        how, winner = _loss(played)
        for row in (self.total, self.by_opening[not played.opened], self._by_dice[played.dice]):
            _count(row, how)
        for seat, name in enumerate(record.players):
            if seat != played.seat and played.counts[seat]:
                if name.lower() not in self._by_opponent:
                    self._by_opponent[name.lower()] = Losses(name)
                _count(self._by_opponent[name.lower()], how if winner in (None, seat) else None)

    def by_dice(self) -> list[Losses]:
        return [self._by_dice[dice] for dice in sorted(self._by_dice, reverse=True)]

    def by_opponent(self) -> list[Losses]:
        return sorted(self._by_opponent.values(), key=lambda row: (-row.lost, row.label))[:_MOST_OPPONENTS]


def _loss(played: PlayedRound) -> tuple[str | None, int | None]:
    """The column that the round counts in if it was lost, and the seat that won the showdown."""
    if not played.lost:
        return None, None
    last = played.steps[-1]
    if played.leaving or last.action == "fault":
        return "faults", None
    if last.seat != played.seat:
        return "caught_bids", last.seat
    return "wrong_calls", played.decisions[-1].view.history[-1][0]


def _count(row: Losses, how: str | None) -> None:
    row.rounds += 1
    if how:
        row.lost += 1
        setattr(row, how, getattr(row, how) + 1)


class OddsTables:
    def __init__(self) -> None:
        self.calls = [Rate(label) for label in _BANDS]
        self.bids = [Rate(label) for label in _BANDS]

    def add(self, played: PlayedRound) -> None:
        for decision in played.decisions:
            view, action = decision.view, decision.step.action
            if decision.wager_odds is not None:
                _file(self.bids, decision.wager_margin >= 0, decision.wager_odds)
            elif view.bid and action == "liar":
                _file(self.calls, not played.lost, 1 - chance(view, view.bid))
            elif view.bid and action == "exact":
                _file(self.calls, not played.lost, chance_exact(view, view.bid))


def _file(rows: Sequence[Rate], right: bool, odds: float) -> None:
    rows[min(int(odds * len(rows)), len(rows) - 1)].add(right, odds)


class Tells:
    """What a bid's face says of the cup, beside what it would say if the face were picked blind."""

    def __init__(self) -> None:
        self.rows = (
            Rate("Its first bid of a round names its best face"),
            Rate("Its first bid of a round names a face that it lacks"),
            Rate("It holds the face when it raises on another's"),
            Rate("It holds the face when it bids its own again"),
        )

    def add(self, played: PlayedRound) -> None:
        best, lacks, supports, repeats = self.rows
        named: set[int] = set()
        for decision in played.decisions:
            view, bid = decision.view, decision.wager
            if not isinstance(bid, Bid) or view.kind != "normal":
                continue
            held = _held(view)
            any_held = sum(map(bool, held.values())) / len(held)
            if not named:
                most = max(held.values())
                best.add(held[bid.face] == most, [*held.values()].count(most) / len(held))
                lacks.add(not held[bid.face], 1 - any_held)
            if bid.face in named:
                repeats.add(held[bid.face] > 0, any_held)
            elif _is_on_standing_face(decision, bid):
                supports.add(held[bid.face] > 0, any_held)
            named.add(bid.face)


def _held(view: View) -> dict[int, int]:
    """How many of its dice count for each face that can be bid."""
    faces = FACES[1:] if view.wild and not view.rules.bid_ones else FACES
    return {face: tally(Bid(1, face), view.dice, view.wild) for face in faces}


def _is_on_standing_face(decision: Decision, bid: Bid) -> bool:
    return isinstance(standing := decision.view.bid, Bid) and standing.face == bid.face
