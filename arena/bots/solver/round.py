"""One round of a duel as arrays. Hands and moves go by their numbers."""

from collections import Counter
from functools import cache, cached_property
from itertools import combinations_with_replacement
from math import factorial, prod

import numpy as np
from numpy.typing import NDArray

from arena.core.game.bidding import offers
from arena.core.game.dice import Dice
from arena.core.game.moves import EXACT, LIAR, Move, Wager, tally, target
from arena.core.game.rules import FACES, Rules

Floats = NDArray[np.float32]
Ints = NDArray[np.intp]
History = tuple[int, ...]
"""The numbers of a round's bids so far."""
ENDINGS = 3
"""The moves that are numbered after the bids: `LIAR`, `EXACT`, and a fault, which gives the round away."""


@cache
def hands_of(dice: int) -> dict[Dice, int]:
    """Every sorted hand of so many dice, with its number."""
    return {hand: number for number, hand in enumerate(combinations_with_replacement(FACES, dice))}


def standing(history: History) -> int:
    """The bid to beat, or -1 for the opener."""
    return history[-1] if history else -1


class Round:
    """A win gains 1 and a loss -1: a round is won or lost whole, so the score never changes the best play."""

    def __init__(
        self,
        rules: Rules,
        counts: tuple[int, ...],
        kind: str = "normal",
        wild: bool = True,
        exact: bool = False,
    ) -> None:
        self.rules, self.counts, self.wild = rules, counts, wild
        self.hands = [hands_of(count) for count in counts]
        self._offers = offers(rules, kind, wild, sum(counts), exact, False)
        openings = self._offers[None].raises()
        later = self._offers[openings[0]].raises()  # Under `raise=perudo`, ones can follow but not open.
        self.bids: tuple[Wager, ...] = tuple(dict.fromkeys([*openings, *later]))
        self.moves: tuple[Move, ...] = (*self.bids, LIAR, EXACT)
        self.numbers: dict[Move, int] = {move: number for number, move in enumerate(self.moves)}
        self.call, self.fault = len(self.bids), len(self.moves)

    @cached_property
    def priors(self) -> list[Floats]:
        """By seat, the chance of each hand."""

        def ways(hand: Dice) -> float:
            return prod(self.rules.weights[face - 1] ** n / factorial(n) for face, n in Counter(hand).items())

        weights = [np.array([*map(ways, hands)]) for hands in self.hands]
        return [(each / each.sum()).astype(np.float32) for each in weights]

    @cached_property
    def legal(self) -> NDArray[np.bool_]:
        """[standing bid, move]. A fault is never legal."""
        legal = np.zeros((self.call + 1, self.call + ENDINGS), bool)
        for row, bid in zip(legal, (*self.bids, None), strict=True):
            offer = self._offers[bid]
            calls = [call for call in (LIAR, EXACT) if call.value in offer.can]
            row[[self.numbers[move] for move in (*offer.raises(), *calls)]] = True
        return legal

    @cached_property
    def tallies(self) -> list[Ints]:
        """By seat, [bid, hand]: how far the hand goes towards the bid."""
        return [
            np.array([[tally(bid, hand, self.wild) for hand in hands] for bid in self.bids])
            for hands in self.hands
        ]

    @cached_property
    def endings(self) -> Floats:
        """[bid, ending, seat 1's tally, seat 0's hand]: the gain of whichever seat ends the round."""
        first, second = self.tallies
        targets = np.array([*map(target, self.bids)])
        spare = (first - targets[:, None])[:, None] + np.arange(second.max() + 1)[:, None]
        gains = np.where(spare < 0, 1, -1), np.where(spare == 0, 0, -1), np.full_like(spare, -1)
        return np.stack(gains, axis=1).astype(np.float32)

    def ending_gains(self, bid: int) -> Floats:
        """[ending, seat 1's hand, seat 0's hand]."""
        gains: Floats = self.endings[bid].take(self.tallies[1][bid], axis=1)
        return gains
