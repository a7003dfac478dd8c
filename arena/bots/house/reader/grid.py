"""A round's bids and one seat's possible hands, as arrays.

Axes are named by letter here and in the neighbouring modules: F is the face (from 0), Q the quantity
(from 1), C how many dice of a hand count towards a face, H the hand, and S the standing bid.
A bid's number is its place in a flat [F, Q] array.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.bots.house.poker import rolls
from arena.core.game.bidding import minimums
from arena.core.game.dice import Dice
from arena.core.game.moves import Bid, tally
from arena.core.game.rules import FACES, Rules

Array = NDArray[Any]

FACE_AXIS = np.arange(len(FACES))


class Board:
    """The bids of a round with `total` dice in play."""

    def __init__(self, rules: Rules, kind: str, wild: bool, total: int) -> None:
        self.weights, self.wild, self.total = rules.weights, wild, total
        self.bids = [Bid(quantity, face) for face in FACES for quantity in range(1, total + 1)]
        self.opening = len(self.bids)
        """The number that stands for no bid yet."""
        self.quantities = np.arange(1, total + 1)
        self.face = np.array([*(bid.face - 1 for bid in self.bids), -1])
        self.quantity = np.array([*(bid.quantity for bid in self.bids), 0])
        rows = [minimums(rules, kind, wild, last, total) for last in (*self.bids, None)]
        self.lowest = np.array([[quantity or total + 1 for quantity in row] for row in rows])
        """[S, F]: the lowest legal quantity, or one too many where there is none."""
        self.order = self.lowest.argsort(axis=1, kind="stable").argsort(axis=1)
        """[S, F]: the place of that bid among the six, from the smallest."""
        self.top = self.lowest.min(axis=1) > total
        """[S]: whether the bid cannot be raised."""

    def number(self, bid: Bid | None) -> int:
        return (bid.face - 1) * self.total + bid.quantity - 1 if bid else self.opening

    def jumps(self, standing: Array) -> Array:
        """[S, F, Q]: how far each bid is above the lowest on its face; negative if it is illegal."""
        jumps: Array = self.quantities - self.lowest[standing][:, :, None]
        return jumps

    def at_least(self, spread: Array, known: Array) -> Array:
        """[F, Q, C]: the chance of each bid, given `known` [F, C] dice and a `spread` [F, n] of more."""
        tail = np.zeros((len(FACES), spread.shape[1] + 1))
        tail[:, :-1] = spread[:, ::-1].cumsum(axis=1)[:, ::-1]
        needed = self.quantities[:, None] - known[:, None, :]
        chances: Array = tail[FACE_AXIS[:, None, None], np.minimum(np.maximum(needed, 0), spread.shape[1])]
        return chances


class Hands:
    """Every hand of `size` dice."""

    def __init__(self, weights: tuple[int, ...], wild: bool, size: int) -> None:
        ways = rolls(weights, size)
        self.size = size
        self.number = {hand: number for number, hand in enumerate(ways)}
        self.prior = np.array([count / ways.total() for count in ways.values()], np.float32)
        self.counts = np.array([face_counts(wild, hand) for hand in ways]).T.copy()
        """[F, H]"""
        self.has = (self.counts[:, None, :] == np.arange(size + 1)[:, None]).astype(np.float32)
        """[F, C, H]: 1 where the hand has that count. Multiplying by it spreads a table over hands."""


def add_spreads(first: Array, second: Array) -> Array:
    """[F, n]: the chance of each count from two independent sets of dice."""
    both = np.zeros((len(FACES), first.shape[1] + second.shape[1] - 1))
    for count in range(second.shape[1]):
        both[:, count : count + first.shape[1]] += first * second[:, count, None]
    return both


@lru_cache(maxsize=256)
def fresh_spread(weights: tuple[int, ...], wild: bool, dice: int) -> Array:
    """[F, n]: the chance of each count among freshly rolled dice."""
    if not dice:
        return np.ones((len(FACES), 1))
    one = hands_of(weights, wild, 1)
    return add_spreads(fresh_spread(weights, wild, dice - 1), one.has @ one.prior)


@lru_cache(maxsize=2048)
def face_counts(wild: bool, dice: Dice) -> Array:
    """[F]: how many of these dice count towards each face."""
    return np.array([tally(Bid(1, face), dice, wild) for face in FACES])


board_of = lru_cache(maxsize=256)(Board)
hands_of = lru_cache(maxsize=64)(Hands)
