"""The games that the shipped strategy covers. This needs no numpy, so a server can ask."""

from functools import lru_cache
from itertools import product

from msgspec.structs import replace

from arena.core.game.rules import Rules

CLASSIC = Rules()
ROUNDS = tuple(product(range(1, CLASSIC.start_dice + 1), repeat=2))
"""Each round of a duel, as the dice of the opener and of the other seat."""


def is_solved(rules: Rules, seats: int) -> bool:
    """Whether the tables cover every round of such a match."""
    return seats == 2 and rules.start_dice <= CLASSIC.start_dice and plays_like_classic(rules)


@lru_cache(maxsize=64)
def plays_like_classic(rules: Rules) -> bool:
    fair = len(set(rules.weights)) == 1
    same = {name: getattr(CLASSIC, name) for name in ("start_dice", "reveal", "weights")}
    return fair and rules.game == CLASSIC.game and replace(rules, **same) == CLASSIC
