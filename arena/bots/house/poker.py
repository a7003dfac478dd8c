"""The odds of the common-hand game: what a cup holds after rerolls, and which dice to keep."""

from collections import Counter
from functools import lru_cache
from itertools import combinations, product
from math import prod

from arena.core.game.dice import Dice
from arena.core.game.hands import HAND_SIZE, Claim, holds
from arena.core.game.moves import Reroll
from arena.core.game.odds import claim_chances
from arena.core.game.rules import FACES
from arena.core.game.view import View

_MOST_REROLLS = 8
"""Further rerolls are not counted, which bounds the work and the size of the numbers."""


def chance_unseen(view: View) -> float:
    """The chance that the standing claim is true, if each reroll so far kept the cup's sets."""
    assert isinstance(view.bid, Claim)
    rerolls = min(sum(map(bool, view.rerolled or ())), _MOST_REROLLS)
    return _chance_after(view.rules.weights, rerolls, view.bid)


def best_reroll(view: View) -> Reroll | None:
    """The reroll likeliest to make the lowest claim true, then to go highest; None if none helps."""
    if "reroll" not in view.can:
        return None
    assert isinstance(view.offer.min, Claim)
    keep = _best_keep(view.rules.weights, view.dice, view.offer.min)
    return Reroll(keep) if len(keep) < HAND_SIZE else None


@lru_cache(maxsize=4096)
def _best_keep(weights: tuple[int, ...], dice: Dice, needed: Claim) -> Dice:
    def promise(keep: Dice) -> tuple[float, int]:
        chances = claim_chances(weights, keep)
        # Whole numbers, because versions of Python differ in how they round a sum of floats.
        return chances[needed.rank], sum(int(chance * 1e9) for chance in chances)

    return max((keep for size in range(HAND_SIZE, -1, -1) for keep in combinations(dice, size)), key=promise)


@lru_cache(maxsize=2048)
def _chance_after(weights: tuple[int, ...], rerolls: int, claim: Claim) -> float:
    cups = _cups_after(weights, rerolls)
    return sum(ways for cup, ways in cups.items() if holds(claim, cup)) / cups.total()


@lru_cache(maxsize=64)
def _cups_after(weights: tuple[int, ...], rerolls: int) -> Counter[Dice]:
    """The ways to reach each cup."""
    kept: Counter[Dice] = Counter()
    for cup, ways in _cups_after(weights, rerolls - 1).items() if rerolls else [((), 1)]:
        keep = tuple(die for die in cup if cup.count(die) > 1)
        kept[keep] += ways * sum(weights) ** len(keep)
    cups: Counter[Dice] = Counter()
    for keep, ways in kept.items():
        for rolled, more in rolls(weights, HAND_SIZE - len(keep)).items():
            cups[tuple(sorted(keep + rolled))] += ways * more
    return cups


@lru_cache(maxsize=64)
def rolls(weights: tuple[int, ...], number: int) -> Counter[Dice]:
    """The ways to roll each sorted set of so many dice."""
    ways: Counter[Dice] = Counter()
    for rolled in product(FACES, repeat=number):
        ways[tuple(sorted(rolled))] += prod(weights[die - 1] for die in rolled)
    return ways
