"""A knockout's bracket. The server uses this, so it has no numpy.

The final is tie 1. Tie N is between the winners of ties 2N and 2N + 1, and tie 0 is for third place.
"""

from collections.abc import Mapping

THIRD_PLACE, FINAL = 0, 1

Sides = tuple[int | None, int | None]
"""A tie's two seeds. None is a side that is not known yet, or that has nobody: a bye."""


class Bracket:
    """Seeds count from 1. The best get the byes, and meet each other as late as can be."""

    def __init__(self, entrants: int) -> None:
        self.entrants = entrants
        self.rounds = (entrants - 1).bit_length()
        seeds = [1]
        for _ in range(self.rounds):
            seeds = [each for seed in seeds for each in (seed, 2 * len(seeds) + 1 - seed)]
        self._draw = [seed if seed <= entrants else None for seed in seeds]

    def ties(self, round_number: int) -> list[int]:
        """In the order in which they are shown."""
        first = 1 << (self.rounds - round_number)
        third = [THIRD_PLACE] if first == FINAL and self.entrants > 3 else []
        return [*third, *range(first, 2 * first)]

    def round_of(self, tie: int) -> int:
        return self.rounds + 1 - max(tie, FINAL).bit_length()

    def is_bye(self, tie: int) -> bool:
        return self.round_of(tie) == 1 and None in self.sides(tie, {})

    def sides(self, tie: int, results: Mapping[int, tuple[int, int]]) -> Sides:
        """`results` has the winner and the loser of each tie that is decided."""

        def through(earlier: int) -> int | None:
            if earlier >= len(self._draw):
                return self._draw[earlier - len(self._draw)]
            if earlier in results:
                return results[earlier][tie == THIRD_PLACE]
            return self.sides(earlier, {})[0] if self.is_bye(earlier) else None

        upper = 2 * max(tie, FINAL)
        return through(upper), through(upper + 1)


def round_name(tie: int) -> str:
    """Of the round that a tie is in."""
    left = 1 << tie.bit_length()
    return {1: "Third place", 2: "Final", 4: "Semi-finals", 8: "Quarter-finals"}.get(left, f"Round of {left}")


def losers_place(tie: int) -> int:
    """Those who go out in one round share it."""
    return 4 if tie == THIRD_PLACE else (1 << (tie.bit_length() - 1)) + 1
