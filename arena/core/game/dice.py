"""Every random draw of a match, derived from its seed as protocol.md specifies."""

from bisect import bisect_right
from functools import lru_cache
from hashlib import sha256
from itertools import accumulate
from struct import Struct

Dice = tuple[int, ...]

_unpack = Struct(">8I").unpack
_WORD_RANGE = 1 << 32


def commitment(seed: str) -> str:
    """What is published before a match, to prove afterwards that its seed was already fixed."""
    return sha256(seed.encode()).hexdigest()


def derive_seed(*parts: object) -> str:
    """A repeatable seed for runs among trusted bots: whoever guesses the parts knows the dice."""
    return sha256(":".join(map(str, parts)).encode()).hexdigest()


class Draws:
    """The stream of draws for one purpose, round and seat."""

    def __init__(self, seed: str, purpose: str, round_number: int = 0, seat: int = 0) -> None:
        self._prefix = f"{seed}:{purpose}:{round_number}:{seat}:"
        self._block = 0
        self._words: tuple[int, ...] = ()
        """What is left of the latest block."""

    def below(self, bound: int) -> int:
        """A uniform whole number from 0 to `bound` - 1."""
        return self.roll(1, (1,) * bound)[0] - 1

    def roll(self, number: int, weights: tuple[int, ...]) -> list[int]:
        """`number` dice, each one a draw below the sum of the weights."""
        edges, total, limit = _scale(weights)
        dice: list[int] = []
        while needed := number - len(dice):
            words = self._words
            if not words:
                words = _unpack(sha256(f"{self._prefix}{self._block}".encode()).digest())
                self._block += 1
            self._words = words[needed:]
            for word in words[:needed]:
                if word < limit:
                    dice.append(bisect_right(edges, word % total) if edges else word % total + 1)
        return dice


@lru_cache(maxsize=256)
def _scale(weights: tuple[int, ...]) -> tuple[tuple[int, ...], int, int]:
    """Where each face starts, unless all weigh 1; the sum; and the first word that would bias a draw."""
    total = sum(weights)
    edges = () if set(weights) == {1} else (0, *accumulate(weights))
    return edges, total, _WORD_RANGE - _WORD_RANGE % total


def without(dice: Dice, taken: Dice) -> Dice | None:
    """What is left of `dice` after removing `taken`, or None if they are not all there."""
    left = list(dice)
    for die in taken:
        if die not in left:
            return None
        left.remove(die)
    return tuple(left)
