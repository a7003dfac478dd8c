"""What the fit knows about the strengths, and the exact algebra on it, which suits a few thousand entries."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from arena.results.ratings.batch import Floats, Ints
from arena.results.ratings.pairings import Pairings

_BLOCK = 256


@dataclass
class Curvature:
    """A matrix by entry: each pairing's link ties two strengths together, and the prior ties each to 0."""

    pairings: Pairings
    links: Floats
    prior: float

    def diagonal(self) -> Floats:
        return self.prior + self.pairings.totals(self.links)

    def dense(self) -> Floats:
        matrix, one, other = np.diag(self.diagonal()), self.pairings.one, self.pairings.other
        matrix[one, other] = matrix[other, one] = -self.links
        return matrix


@dataclass
class DealSlopes:
    """What each deal adds to the slope of each entry that played it, in order of deal."""

    deal: Ints
    entry: Ints
    slope: Floats


@dataclass
class Noise:
    """The covariance of the slopes: of the matches that stand alone, and of each deal as one observation."""

    alone: Curvature
    deals: DealSlopes | None = None

    def dense(self) -> Floats:
        matrix = self.alone.dense()
        if self.deals:
            deal, entry, slope = self.deals.deal, self.deals.entry, self.deals.slope
            np.add.at(matrix, (entry, entry), slope**2)
            for gap in count(1):  # Sorted by deal, so each two entries of a deal are some gap apart.
                one = np.flatnonzero(deal[gap:] == deal[:-gap])
                if not len(one):
                    break
                for rows, columns in ((one, one + gap), (one + gap, one)):
                    np.add.at(matrix, (entry[rows], entry[columns]), slope[rows] * slope[columns])
        return matrix


@dataclass
class Field:
    """By entry: its group, and its share in the mean that the group's intervals are relative to."""

    groups: Ints
    shares: Floats

    def means(self, values: Floats) -> Floats:
        return np.bincount(self.groups, self.shares * values).astype(float)[self.groups]


class ExactSolver:
    def __init__(self, information: Curvature) -> None:
        self._information = information

    def solve(self, slope: Floats) -> Floats:
        return np.linalg.solve(self._information.dense(), slope)

    def variances(self, noise: Noise, field: Field) -> Floats:
        """Of each strength less its field's mean."""
        inverse = invert_in_place(self._information.dense())
        own, shared = inverse.diagonal(), inverse @ field.shares
        if noise.alone is not self._information:
            matrix = noise.dense()
            own, shared = np.einsum("ij,ij->i", inverse @ matrix, inverse), inverse @ (matrix @ shared)
        variances: Floats = own - 2 * shared + field.means(shared)
        return variances


def invert_in_place(matrix: Floats) -> Floats:
    """Gauss-Jordan by blocks, which needs no pivoting for such a matrix.

    `np.linalg.inv` holds four copies at once, which for a large pool is most of a ladder's memory.
    """
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(matrix), _BLOCK)]
    for pivot in blocks:
        inverse = np.linalg.inv(matrix[pivot, pivot])
        matrix[pivot] = inverse @ matrix[pivot]
        matrix[pivot, pivot] = inverse
        for rows in blocks:
            if rows != pivot:
                factors = matrix[rows, pivot].copy()
                matrix[rows, pivot] = 0
                matrix[rows] -= factors @ matrix[pivot]
    return matrix
