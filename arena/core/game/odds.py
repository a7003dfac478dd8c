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
from arena.core.game.view import View


def chance(view: View, wager: Wager) -> float:
    """The chance that a bid, sum or claim is true."""
    if isinstance(wager, Claim):
        if view.dice:
            return float(holds(wager, view.dice))
        return claim_chances(view.rules.weights, ())[wager.rank]
    return _chance(*_shortfall(view, wager))


def chance_in_hindsight(rules: Rules, wild: bool, cups: tuple[Dice, ...], seat: int, wager: Wager) -> float:
    """The chance that a seat saw for a bid or sum, from the cups of a round in which nobody rerolled."""
    unseen = sum(map(len, cups)) - len(cups[seat])
    loaded = len(cups) - cups.count(()) - 1 if rules.loaded else 0
    at_least = _at_least(rules, wager.face if isinstance(wager, Bid) else None, wild, unseen - loaded, loaded)
    return _chance(target(wager) - tally(wager, cups[seat], wild), at_least)


def chance_exact(view: View, wager: Wager) -> float:
    """The chance that a bid or sum is exactly right."""
    needed, at_least = _shortfall(view, wager)
    if not 0 <= needed < len(at_least) - 1:
        return 0.0
    return (at_least[needed] - at_least[needed + 1]) / at_least[0]


@lru_cache(maxsize=2048)
def claim_chances(weights: tuple[int, ...], keep: Dice) -> tuple[float, ...]:
    """By rank, the chance that each claim is true after keeping these dice and rolling the rest."""
    ways: Counter[Claim | None] = Counter()
    for rolled in product(FACES, repeat=HAND_SIZE - len(keep)):
        ways[best_claim(tuple(sorted(keep + rolled)))] += prod(weights[die - 1] for die in rolled)
    at_least = list(accumulate(ways[claim] for claim in reversed(CLAIMS)))
    return tuple(count / ways.total() for count in reversed(at_least))


def _chance(needed: int, at_least: tuple[int, ...]) -> float:
    return at_least[min(max(needed, 0), len(at_least) - 1)] / at_least[0]


def _shortfall(view: View, wager: Wager) -> tuple[int, tuple[int, ...]]:
    """What the unseen dice must add, and the ways in which they add at least 0, 1, 2..."""
    seen = view.dice
    if view.shown:
        seen += tuple(die for seat, dice in enumerate(view.shown) if seat != view.seat for die in dice)
    unseen = sum(view.counts) - len(seen)
    loaded = 0
    if view.rules.loaded:
        loaded = sum(count > 0 for seat, count in enumerate(view.counts) if seat != view.seat)
    face = wager.face if isinstance(wager, Bid) else None
    at_least = _at_least(view.rules, face, view.wild, unseen - loaded, loaded)
    return target(wager) - tally(wager, seen, view.wild), at_least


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
