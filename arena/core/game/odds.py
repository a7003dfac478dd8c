"""How likely a bid is from one seat's view, taking every unseen die as freshly rolled.

Counts are whole numbers until the last division, so equal odds are equal floats on every machine.
"""

from collections import Counter
from functools import lru_cache
from itertools import accumulate, product
from math import lcm, prod

from arena.core.game.dice import Dice
from arena.core.game.hands import CLAIMS, HAND_SIZE, Claim, best_claim, holds
from arena.core.game.moves import Bid, Wager, tally, target
from arena.core.game.rules import FACES, Rules
from arena.core.game.view import Sight, View


class Odds(dict[Wager, float]):
    """The chance of each wager, for whoever sees the same dice. Each is worked out when first needed."""

    def __init__(self, rules: Rules, wild: bool, seen: Dice, fair: int, loaded: int) -> None:
        """`fair` and `loaded` count the dice that are not seen."""
        self._rules, self._wild, self._seen, self._unseen = rules, wild, seen, (fair, loaded)

    def __missing__(self, wager: Wager) -> float:
        if not isinstance(wager, Claim):
            needed, at_least = self._shortfall(wager)
            odds = at_least[min(max(needed, 0), len(at_least) - 1)] / at_least[0]
        elif self._seen:
            odds = float(holds(wager, self._seen))
        else:
            odds = claim_chances(self._rules.weights, ())[wager.rank]
        self[wager] = odds
        return odds

    def exact(self, wager: Wager) -> float:
        """The chance that a bid or sum is exactly right."""
        needed, at_least = self._shortfall(wager)
        if not 0 <= needed < len(at_least) - 1:
            return 0.0
        return (at_least[needed] - at_least[needed + 1]) / at_least[0]

    def _shortfall(self, wager: Wager) -> tuple[int, tuple[int, ...]]:
        """What the unseen dice must add, and the ways in which they add at least 0, 1, 2..."""
        face = wager.face if isinstance(wager, Bid) else None
        at_least = _at_least(self._rules, face, self._wild, *self._unseen)
        return target(wager) - tally(wager, self._seen, self._wild), at_least


_odds = lru_cache(maxsize=4096)(Odds)


def odds_of(rules: Rules, seat: int, sight: Sight) -> Odds:
    """The odds as this seat sees them."""
    seen, counts = sight.dice, sight.counts
    if sight.shown:
        seen += tuple(die for other, dice in enumerate(sight.shown) if other != seat for die in dice)
    loaded = len(counts) - counts.count(0) - bool(counts[seat]) if rules.loaded else 0
    return _odds(rules, sight.wild, seen, sum(counts) - len(seen) - loaded, loaded)


def odds_in_hindsight(rules: Rules, wild: bool, cups: tuple[Dice, ...], seat: int) -> Odds:
    """The odds that a seat saw for bids and sums, from the cups of a round in which nobody rerolled."""
    loaded = len(cups) - cups.count(()) - 1 if rules.loaded else 0
    return _odds(rules, wild, cups[seat], sum(map(len, cups)) - len(cups[seat]) - loaded, loaded)


def chance(view: View, wager: Wager) -> float:
    """The chance that a bid, sum or claim is true."""
    return odds_of(view.rules, view.seat, view)[wager]


def chance_exact(view: View, wager: Wager) -> float:
    """The chance that a bid or sum is exactly right."""
    return odds_of(view.rules, view.seat, view).exact(wager)


def chance_in_hindsight(rules: Rules, wild: bool, cups: tuple[Dice, ...], seat: int, wager: Wager) -> float:
    """The chance that a seat saw for a bid or sum, from the cups of a round in which nobody rerolled."""
    return odds_in_hindsight(rules, wild, cups, seat)[wager]


@lru_cache(maxsize=2048)
def claim_chances(weights: tuple[int, ...], keep: Dice) -> tuple[float, ...]:
    """By rank, the chance that each claim is true after keeping these dice and rolling the rest."""
    ways: Counter[Claim | None] = Counter()
    for rolled in product(FACES, repeat=HAND_SIZE - len(keep)):
        ways[best_claim(tuple(sorted(keep + rolled)))] += prod(weights[die - 1] for die in rolled)
    at_least = list(accumulate(ways[claim] for claim in reversed(CLAIMS)))
    return tuple(count / ways.total() for count in reversed(at_least))


@lru_cache(maxsize=4096)
def _at_least(rules: Rules, face: int | None, wild: bool, fair: int, loaded: int) -> tuple[int, ...]:
    worth = [die if face is None else int(die == face or (wild and die == 1)) for die in FACES]
    ways = [1]
    for weights in [rules.weights] * fair + [_unknown_loaded_die(rules)] * loaded:
        rolled = [0] * (len(ways) + max(worth))
        for total, count in enumerate(ways):
            for value, weight in zip(worth, weights, strict=True):
                rolled[total + value] += count * weight
        ways = rolled
    return (*reversed(list(accumulate(reversed(ways)))), 0)


def _unknown_loaded_die(rules: Rules) -> tuple[int, ...]:
    """The face weights of another seat's loaded die: the mean over the faces that it might favour."""
    dice = [rules.loaded_weights(face) for face in FACES]
    scale = lcm(*map(sum, dice))
    return tuple(sum(die[face - 1] * scale // sum(die) for die in dice) for face in FACES)
