"""What a kind of move cost, beside another move that was open at the same moments.

The log has every cup, so what a call would have won is known. What a raise would have won is not. It is
taken from the player's real bids that were as near to the truth, and looked as likely to the next seat.
"""

from collections import Counter
from collections.abc import Iterable
from math import sqrt

from msgspec import Struct, field

from arena.results.replay.analysis.report import counts
from arena.results.replay.decisions import PlayedRound

BANDS = 10

_SURE = 3.5
"""In standard errors. Dozens of habits and thresholds are tried, and luck must pass none of them."""
_FEWEST_ROUNDS = 10
_MODEL_ERROR = 0.015
"""In dice a round. A raise is not quite like the bids that stand in for it, however many there are."""


class BidClass(Struct, frozen=True, gc=False):
    margin: int
    odds: int
    is_duel: bool
    is_claim: bool


class Raise(Struct, frozen=True, gc=False):
    """One that was not made. It would have fared as the real bids of its class did."""

    like: BidClass
    most_risk: float = 1


Other = float | Raise
"""What another move would have lost: so many dice, or what a raise would."""


def band(odds: float) -> int:
    return int(odds * BANDS) if odds < 1 else BANDS - 1


def class_of(played: PlayedRound, margin: int, next_odds: float) -> BidClass:
    """The class of a bid that the dice exceed by `margin`, and that had these odds for the next seat."""
    return BidClass(min(max(margin, -1), 2), band(next_odds), played.seats == 2, played.kind == "common")


class BidResults(Struct):
    """How often the player went on to lose the round, after each class of bid."""

    made: dict[BidClass, int] = field(default_factory=counts)
    lost: dict[BidClass, int] = field(default_factory=counts)

    def add(self, bid: BidClass, lost: bool) -> None:
        self.made[bid] += 1
        if lost:
            self.lost[bid] += 1

    def risk(self, bid: BidClass) -> float:
        """A class that it never bid counts as a sure loss, so that no advice rests on a guess."""
        return (self.lost[bid] + 1) / (self.made[bid] + 1)

    def variance(self, bid: BidClass) -> float:
        risk = self.risk(bid)
        return risk * (1 - risk) / (self.made[bid] + 1)


class Cost(Struct, frozen=True):
    rounds: int
    lost: int
    saved: float
    """The dice that the other move would have kept."""
    error: float
    """The standard error of `saved`."""

    @property
    def is_sure(self) -> bool:
        return self.rounds >= _FEWEST_ROUNDS and self.saved > _SURE * self.error


def cost_of(cases: Iterable[tuple[tuple[int, Other], int]], bids: BidResults) -> Cost:
    """Each case is the dice lost and the other move, with the number of rounds that were so."""
    rounds = lost = 0
    saved = squares = 0.0
    raises = Counter[BidClass]()
    for (dice, other), count in cases:
        if not isinstance(other, Raise):
            gain = dice - other
        elif (risk := bids.risk(other.like)) > other.most_risk:
            gain = dice - other.most_risk
        else:
            gain = dice - risk
            raises[other.like] += count
        rounds += count
        lost += count * dice
        saved += count * gain
        squares += count * gain**2
    luck = squares - saved**2 / max(rounds, 1) + 1  # The 1 keeps a few like cases from seeming certain.
    doubt = sum(count**2 * bids.variance(bid) for bid, count in raises.items())
    return Cost(rounds, lost, saved, sqrt(luck + doubt + (_MODEL_ERROR * raises.total()) ** 2))
