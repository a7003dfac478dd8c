"""What an opponent's choice may depend on.

A feature is a small table of weights, all of them laid end to end in one vector. A choice's score is
the sum of the weights that it selects, so here features are arrays of positions in that vector.
"""

from functools import lru_cache
from math import prod

import numpy as np
from msgspec import Struct

from arena.bots.house.reader.grid import FACE_AXIS, Array, Board, fresh_spread, hands_of

_EDGES = np.array([0.001, 0.06, 0.13, 0.2, 0.27, 0.35, 0.42, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 0.99999])
_BINS = len(_EDGES) + 1
_MIDDLES = np.array([0, *(_EDGES[1:] + _EDGES[:-1]) / 2, 1])
_BANDS = (_BINS + 1) // 2


class _Feature:
    end = 0

    def __init__(self, *shape: int) -> None:
        self._shape, self._start = shape, _Feature.end
        _Feature.end += prod(shape)

    def __call__(self, *coordinates: Array | int) -> Array:
        """The positions of these entries. A coordinate beyond either end of its axis counts as that end."""
        positions: Array = np.ravel_multi_index(coordinates, self._shape, mode="clip")
        return positions + self._start

    def within(self, vector: Array) -> Array:
        return vector[self._start : self._start + prod(self._shape)].reshape(self._shape)


# Whether to call.
_CALL = _Feature(1)
_CALL_CHANCE = _Feature(_BINS)
_CALL_SHORTFALL = _Feature(2, 8, 11)
_CALL_HOLDING = _Feature(2, 5, 6)
_CALL_QUANTITY = _Feature(2, 9, 12)
_CALL_SUPPORT = _Feature(2, 3, _BANDS)
_CALL_LATENESS = _Feature(4, _BANDS)
_CALL_WAY_OUT = _Feature(_BINS, _BANDS)
# Which raise to make. A first axis of 2 or 3 keeps the habits of each stage of a round apart.
_CHANCE = _Feature(3, _BINS)
_HEADROOM = _Feature(2, _BINS, _BINS)
_HOLDING = _Feature(3, 2, 5, 6)
_SHORTFALL = _Feature(2, 2, 9, 7)
_QUANTITY = _Feature(2, 9, 12)
_JUMP = _Feature(2, 7, 6)
_STEP = _Feature(2, 6, 3)
_FACE = _Feature(2, 6)
_ECHO = _Feature(2, 2, 2, 4)
_FAVOURITE = _Feature(3, 2, 3, 2, 2)
_LIKELIEST = _Feature(3)

SIZE = _Feature.end


def first_guess() -> Array:
    """The weights for a stranger: fairly honest, fond of small raises, and calling on poor odds."""
    weights = np.zeros(SIZE, np.float32)
    _CALL_CHANCE.within(weights)[:] = 7 * (0.4 - _MIDDLES)
    _CHANCE.within(weights)[:] = 4 * _MIDDLES
    _JUMP.within(weights)[0] = -0.3 * np.arange(7)[:, None]
    _JUMP.within(weights)[1] = -1.2 * np.arange(7)[:, None]
    _FAVOURITE.within(weights)[:, :, 0] = 0.7
    return weights


class Story(Struct, frozen=True):
    """What the bids before the standing one say, as one seat sees them."""

    own: Array
    """[F]: how often this seat has bid each face."""
    others: Array
    length: int


class Seat:
    """The features of a seat with `size` dice. Those that no bid changes are worked out once."""

    def __init__(self, board: Board, size: int) -> None:
        self.board = board
        self.hands = hands_of(board.weights, board.wild, size)
        unseen = board.total - size
        held, quantity = np.arange(size + 1), board.quantities[:, None]
        spread = fresh_spread(board.weights, board.wild, unseen)
        # One more quantity, which is never true, stands for a face that cannot be bid.
        chance = np.zeros((len(FACE_AXIS), board.total + 1, size + 1))
        chance[:, :-1] = board.at_least(spread, np.tile(held, (len(FACE_AXIS), 1))).round(6)
        bins = np.searchsorted(_EDGES, chance, side="right")
        here, above = bins[:, :-1], bins[:, 1:]
        ones = (FACE_AXIS == 0)[:, None, None] * board.wild
        size_band = board.total - 2 if board.total <= 10 else 9 + (board.total > 15) + (board.total > 25)
        spare = quantity - max(board.total - 10, 0) // 3 - 1

        levels, ranks = np.unique(chance, return_inverse=True)
        self._rank = 8 * ranks.reshape(chance.shape).astype(np.float32) + 7
        self._rank[:, -1] = -1
        self._bin_of_rank = np.searchsorted(_EDGES, levels, side="right").repeat(8)
        self._band = here.reshape(-1, size + 1) // 2
        self._call = _stack(
            _CALL(0),
            _CALL_CHANCE(here),
            _CALL_SHORTFALL(ones, quantity - held, unseen - 1),
            _CALL_HOLDING(ones, size - 1, held),
            _CALL_QUANTITY(ones, spare, size_band),
        ).reshape(-1, len(board.bids), size + 1)
        self._private = [
            _stack(
                _CHANCE(stage, here),
                _HEADROOM(stage, here, above),
                _HOLDING(stage, ones, size - 1, held),
                _SHORTFALL(stage, ones, quantity - held + 3, unseen - 1),
                _QUANTITY(stage, spare, size_band),
                _FACE(stage, FACE_AXIS[:, None, None]),
            )
            for stage in range(3)
        ]

    def stage(self, standing: Array, story: Story) -> int:
        """0 for opening a round, 1 for the seat's first raise, and 2 for its later ones."""
        return 0 if standing[0] == self.board.opening else 1 + bool(story.own.any())

    def ways_out(self, standing: Array, has: Array) -> Array:
        """[F, S, H]: ranks the lowest raise on each face by its chance, and then the smaller one first."""
        board = self.board
        ranks = self._rank[FACE_AXIS[:, None], board.lowest[standing].T - 1]
        ways: Array = (ranks - board.order[standing].T[:, :, None].astype(np.float32)) @ has
        return ways

    def call(self, standing: Array, story: Story) -> Array:
        """[n, S, C]: the features of calling that depend on the count of the standing face."""
        face, band = self.board.face[standing][:, None], self._band[standing]
        told = [_CALL_SUPPORT(story.own[face], story.others[face], band), _CALL_LATENESS(story.length, band)]
        return np.concatenate([self._call[:, standing], told])

    def call_or_raise(self, standing: Array, counts: Array, best_way_out: Array) -> Array:
        """[S, H]: the feature of calling that weighs the standing bid against the likeliest raise."""
        way_out = self._bin_of_rank[np.maximum(best_way_out, 0).astype(np.intp)]
        return _CALL_WAY_OUT(way_out, self._band[standing[:, None], counts])

    def private(self, stage: int) -> Array:
        """[n, F, Q, C]: the features of a raise that depend on the count of its face."""
        return self._private[stage]

    def public(self, standing: Array, stage: int, jumps: Array) -> list[Array]:
        """[n, S, F, Q]: the features of a raise that depend on the standing bid."""
        board = self.board
        turn = np.sign(FACE_AXIS - board.face[standing][:, None])[:, :, None]
        step = board.quantities - board.quantity[standing][:, None, None]
        return [_JUMP(stage, jumps, board.order[standing][:, :, None]), _STEP(stage, step + 1, turn + 1)]

    def echo(self, standing: Array, story: Story) -> Array:
        """[F, S, C]: the feature of bidding a face that has been bid before."""
        same = (FACE_AXIS[:, None] == self.board.face[standing])[:, :, None]
        return _ECHO(
            same, story.own[:, None, None], story.others[:, None, None], np.arange(self.hands.size + 1)
        )

    def favourite(self, stage: int) -> Array:
        """[F, H]: the feature of bidding the face that a hand has most of, or one near it."""
        return _favourite(self.board.weights, self.board.wild, self.hands.size, stage)

    def likeliest(self, stage: int) -> Array:
        """The feature of bidding the face of the likeliest raise."""
        return _LIKELIEST(stage)


@lru_cache(maxsize=128)
def _favourite(weights: tuple[int, ...], wild: bool, size: int, stage: int) -> Array:
    counts = hands_of(weights, wild, size).counts
    gap = counts.max(axis=0) - counts
    tied = counts[:, None] == counts[None]
    higher = (FACE_AXIS[:, None] < FACE_AXIS)[:, :, None]
    ones = (FACE_AXIS == 0)[:, None] * wild
    return _FAVOURITE(
        stage, ones, gap, (tied & higher).any(axis=1), (tied & higher.swapaxes(0, 1)).any(axis=1)
    )


def _stack(*features: Array) -> Array:
    return np.stack(np.broadcast_arrays(*features)).astype(np.int16)


seat_of = lru_cache(maxsize=512)(Seat)
