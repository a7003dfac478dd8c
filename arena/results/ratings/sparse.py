"""The algebra of the fit for a large pool, at a cost that follows the pairings played.

Exact variances need the inverse of the curvature, which is dense however few entries have met. So they are
measured instead: draw the luck that the results might have had, and see how far it moves each strength.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csc_array, csr_array

from arena.results.ratings.batch import Floats
from arena.results.ratings.curvature import Curvature, Field, Noise

_DRAWS = 128
_DRAWS_AT_ONCE = 32
_SOURCES_AT_ONCE = 1 << 15
_STEP_ERROR, _DRAW_ERROR = 1e-3, 0.25
"""The most that a solution may be off in any direction, in standard errors."""


class SparseSolver:
    def __init__(self, information: Curvature) -> None:
        pairings = information.pairings
        starts = np.searchsorted(pairings.one, np.arange(pairings.entries + 1, dtype=np.int32))
        self._links = csr_array(
            (information.links, pairings.other, starts.astype(np.int32)), shape=(pairings.entries,) * 2
        )
        self._diagonal = information.diagonal()[:, None]
        self._prior = information.prior

    def solve(self, slope: Floats) -> Floats:
        return self._solve(slope[:, None], _STEP_ERROR)[:, 0]

    def variances(self, noise: Noise, field: Field) -> Floats:
        """Of each strength less its field's mean."""
        luck, expected = _draw(noise)
        parts = np.hsplit(luck, _DRAWS // _DRAWS_AT_ONCE)
        moves = np.hstack([self._solve(part, _DRAW_ERROR) for part in parts])
        for move in moves.T:
            move -= field.means(move)
        # Most of an entry's move follows its own luck, whose variance is known: correct for what was drawn.
        drawn = (luck**2).mean(axis=1)
        response = (moves * luck).mean(axis=1) / drawn
        variances: Floats = (moves**2).mean(axis=1) + response**2 * (expected - drawn)
        return variances

    def _solve(self, slopes: Floats, error: float) -> Floats:
        """Conjugate gradients, scaled by the diagonal, on all columns at once. scipy's take only one."""
        links, diagonal = self._links.astype(slopes.dtype, copy=False), self._diagonal.astype(slopes.dtype)
        solution, left = np.zeros(slopes.shape, slopes.dtype), slopes.copy()
        direction = left / diagonal
        size = _dots(left, direction)
        # No direction is less curved than the prior, so what is left bounds the error.
        while (unsolved := _dots(left, left) > self._prior * error**2).any():
            pushed = diagonal * direction - links @ direction - links.T @ direction
            length = np.divide(size, _dots(direction, pushed), out=np.zeros_like(size), where=unsolved)
            solution += length * direction
            left -= length * pushed
            scaled = left / diagonal
            before, size = size, _dots(left, scaled)
            direction *= np.divide(size, before, out=np.zeros_like(size), where=unsolved)
            direction += scaled
        return solution


def _dots(one: Floats, other: Floats) -> Floats:
    dots: Floats = np.einsum("ij,ij->j", one, other)
    return dots


def _draw(noise: Noise) -> tuple[Floats, Floats]:
    """Slopes with this covariance, a column for each draw; and its diagonal."""
    rng = np.random.default_rng(0)  # The same log always gives the same intervals.
    entries = noise.alone.pairings.entries
    luck, expected = np.zeros((entries, _DRAWS), np.float32), np.zeros(entries)
    for sources in _sources(noise):
        bits = np.unpackbits(rng.integers(256, size=(sources.shape[1], _DRAWS // 8), dtype=np.uint8), axis=1)
        luck += sources.astype(np.float32) @ (2 * bits.view(np.int8) - 1)
        expected += sources.power(2).sum(axis=1)
    return luck, expected


def _sources(noise: Noise) -> Iterator[csc_array]:
    """A column for each independent source of luck: the prior of an entry, a pairing, or a deal."""
    pairings, links = noise.alone.pairings, noise.alone.links
    everybody = np.arange(pairings.entries)
    yield csc_array((np.full(pairings.entries, np.sqrt(noise.alone.prior)), (everybody, everybody)))
    for first in range(0, len(links), _SOURCES_AT_ONCE):
        part = slice(first, first + _SOURCES_AT_ONCE)
        slopes = np.outer(np.sqrt(links[part]), (1, -1))
        rows = np.column_stack([pairings.one[part], pairings.other[part]])
        starts = np.arange(0, rows.size + 1, 2)
        yield csc_array((slopes.ravel(), rows.ravel(), starts), shape=(pairings.entries, len(rows)))
    if deals := noise.deals:
        shape = pairings.entries, deals.deal[-1] + 1
        by_deal = csc_array((deals.slope, (deals.entry, deals.deal)), shape=shape)
        for first in range(0, shape[1], _SOURCES_AT_ONCE):
            yield by_deal[:, first : first + _SOURCES_AT_ONCE]
