"""The 71 poker-dice claims of the common-hand game, and the best one that five dice make."""

from collections import Counter
from functools import cache
from itertools import permutations

from msgspec import Struct

from arena.core.game.dice import Dice
from arena.core.game.rules import FACES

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

    @property
    def dice(self) -> Dice:
        """The dice that make the hand, without any spare ones."""
        if self.hand == "straight":
            return tuple(range(self.faces[0] - 4, self.faces[0] + 1))
        return tuple(
            face for face, times in zip(self.faces, _SETS[self.hand], strict=True) for _ in range(times)
        )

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
_SETS = {"pair": (2,), "two-pairs": (2, 2), "three": (3,), "full-house": (3, 2), "four": (4,), "five": (5,)}
_NEEDS = [(claim, Counter(claim.dice)) for claim in reversed(CLAIMS)]


@cache
def best_claim(dice: Dice) -> Claim | None:
    """The highest claim that is true of five dice; None if they make nothing."""
    held = Counter(dice)
    return next((claim for claim, needed in _NEEDS if needed <= held), None)


def holds(claim: Claim, dice: Dice) -> bool:
    """Whether the dice are at least as good as the claim."""
    best = best_claim(dice)
    return best is not None and best >= claim
