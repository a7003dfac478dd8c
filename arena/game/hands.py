"""The 71 poker-dice claims of the common-hand game, and the best one that five dice make."""

from collections import Counter
from functools import cache
from itertools import permutations

from msgspec import Struct

from arena.game.dice import Dice
from arena.game.rules import FACES

HAND_SIZE = 5


class Claim(Struct, frozen=True, order=True):
    """A hand with its defining faces, such as `full-house-3-2`. Higher claims compare greater."""

    rank: int
    """From 0 for `pair-1` to 70 for `five-6`."""

    def __str__(self) -> str:
        return _NAMES[self.rank]

    @property
    def hand(self) -> str:
        return _HANDS[self.rank][0]

    @property
    def faces(self) -> Dice:
        """The faces in the name. A straight is named for its highest."""
        return _HANDS[self.rank][1]

    @staticmethod
    def parse(name: str) -> "Claim":
        """Raises ValueError for a name that is no claim."""
        if name not in _BY_NAME:
            raise ValueError(f"{name!r} is not a claim")
        return _BY_NAME[name]


_HANDS: list[tuple[str, Dice]] = [
    *(("pair", (face,)) for face in FACES),
    *(("two-pairs", (high, low)) for high, low in permutations(FACES, 2) if high > low),
    *(("three", (face,)) for face in FACES),
    *(("straight", (high,)) for high in (5, 6)),
    *(("full-house", faces) for faces in permutations(FACES, 2)),
    *(("four", (face,)) for face in FACES),
    *(("five", (face,)) for face in FACES),
]
_NAMES = ["-".join([hand, *map(str, faces)]) for hand, faces in _HANDS]
CLAIMS = tuple(map(Claim, range(len(_HANDS))))
_BY_NAME = dict(zip(_NAMES, CLAIMS, strict=True))
_BY_SHAPE = {
    (2,): "pair",
    (2, 2): "two-pairs",
    (3,): "three",
    (3, 2): "full-house",
    (4,): "four",
    (5,): "five",
}


@cache
def best_claim(dice: Dice) -> Claim | None:
    """The highest claim that is true of five dice; None if they make nothing."""
    sets = sorted(((times, face) for face, times in Counter(dice).items() if times > 1), reverse=True)
    if sets:
        shape, faces = zip(*sets, strict=True)
        return CLAIMS[_HANDS.index((_BY_SHAPE[shape], faces))]
    if max(dice) - min(dice) == HAND_SIZE - 1:
        return CLAIMS[_HANDS.index(("straight", (max(dice),)))]
    return None


def holds(claim: Claim, dice: Dice) -> bool:
    """Whether the dice are at least as good as the claim."""
    best = best_claim(dice)
    return best is not None and best >= claim
