"""The most likely strengths, by Newton's method, and how far to trust them."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from arena.results.ratings.batch import Floats, Ints
from arena.results.ratings.curvature import Curvature, DealSlopes, ExactSolver, Field, Noise
from arena.results.ratings.likelihood import Orders
from arena.results.ratings.pairings import Pairings
from arena.results.ratings.results import NO_DEAL

ELO = 400 / math.log(10)
"""Elo points for each unit of strength."""
PRIOR = (ELO / 600) ** 2
"""The precision of a normal prior with a deviation of 600 Elo. It keeps 20-0 finite."""
EXACT_UP_TO = 2000
"""The most entries whose intervals are computed exactly."""

_QUICKER_EXACT_UP_TO = 800
"""With more entries, the sparse solver is so much quicker that it pays for importing scipy."""
_TOLERANCE = 1e-3  # Each step squares the error, so after one this small it is far below what is shown.
_LONGEST_STEP = 4.0
_FEW_DEALS = 4
_WELL_KNOWN = 5
"""The precision that twenty even duels give."""
_FIELD_SLACK = 1.2
"""How many times the least possible variance a field's mean may have, so as to take in more entries."""


@dataclass
class Fit:
    """By entry. Strengths are relative to the mean of the entry's group, and errors to that of its field."""

    strengths: Floats
    errors: Floats
    groups: Ints


class _Solver(Protocol):
    def solve(self, slope: Floats) -> Floats: ...
    def variances(self, noise: Noise, field: Field) -> Floats: ...


class _Posterior:
    def __init__(self, orders: list[Orders], entries: int) -> None:
        self._orders = orders
        self.pairings = Pairings((part.entries for part in orders), entries)
        self._positions = [self.pairings.find(part.entries) for part in orders]

    def evaluate(self, strengths: Floats) -> tuple[float, Floats]:
        """Its logarithm, and the slope of that."""
        value, slope = -PRIOR / 2 * float(strengths @ strengths), -PRIOR * strengths
        for part in self._orders:
            likelihood, slopes = part.evaluate(strengths)
            value += likelihood
            slope += np.bincount(part.entries.ravel(), slopes.ravel(), len(slope))
        return value, slope

    def curvature(self, strengths: Floats, weights: list[Floats] | None = None) -> Curvature:
        """`weights` stand in for those of the orders."""
        links = np.zeros(len(self.pairings.keys))
        weights = weights or [part.weight for part in self._orders]
        for part, positions, weight in zip(self._orders, self._positions, weights, strict=True):
            np.add.at(links, positions.ravel(), part.information(strengths, weight).ravel())
        return Curvature(self.pairings, links, PRIOR)


def fit(orders: list[Orders], entries: int, *, rough: bool = False) -> Fit:
    """With `rough`, a large pool's errors are estimated where exact ones would be slow."""
    posterior = _Posterior(orders, entries)
    groups = posterior.pairings.groups()
    strengths = _maximise(posterior)
    information = posterior.curvature(strengths)
    field = _field(information.diagonal(), groups)
    solver = _solver(information, rough)
    plain = all(np.array_equal(part.weight, part.spread) for part in orders)
    spread = information if plain else posterior.curvature(strengths, [part.spread for part in orders])
    variance = solver.variances(Noise(spread), field)
    if any(part.deals is not None for part in orders):
        alone = [p.spread if p.deals is None else p.spread * (p.deals == NO_DEAL) for p in orders]
        by_deal = _slopes_by_deal(orders, strengths)
        deals = np.bincount(by_deal.entry, minlength=entries)
        # Noise measured on few deals comes out too low: they can agree by chance, and the fit leans to them.
        allowance = (deals > 0) * variance * _FEW_DEALS / (deals + _FEW_DEALS)
        variance = solver.variances(Noise(posterior.curvature(strengths, alone), by_deal), field) + allowance
    return Fit(strengths, np.sqrt(np.maximum(variance, 0)), groups)


def _solver(information: Curvature, rough: bool) -> _Solver:
    if information.pairings.entries <= (_QUICKER_EXACT_UP_TO if rough else EXACT_UP_TO):
        return ExactSolver(information)
    from arena.results.ratings.sparse import (
        SparseSolver,  # scipy is slow to import, and most pools never need it.
    )

    return SparseSolver(information)


def _field(precisions: Floats, groups: Ints) -> Field:
    """In each group, the best known entries: as many as can be without blurring their mean.

    The error of those that are new, or that win or lose everything, would swamp everybody's interval.
    """
    shares = np.zeros(len(groups))
    precisions = precisions.astype(np.float32)  # Rounding must not part entries that are known equally well.
    order = np.lexsort((-precisions, groups))
    for members in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        known = precisions[members]
        sizes = np.flatnonzero(np.diff(known[1:], append=0)) + 2
        variances = np.cumsum(1 / known, dtype=float)[sizes - 1] / sizes**2
        size = sizes[variances <= _FIELD_SLACK * variances.min()][-1]
        if known[0] < _WELL_KNOWN:  # All are new, so none has an interval to protect.
            size = len(members)
        shares[members[:size]] = 1 / size
    return Field(groups, shares)


def _maximise(posterior: _Posterior) -> Floats:
    strengths: Floats = np.zeros(posterior.pairings.entries)
    value, slope = posterior.evaluate(strengths)
    while True:
        step = _solver(posterior.curvature(strengths), rough=True).solve(slope)
        step *= _LONGEST_STEP / max(np.abs(step).max(), _LONGEST_STEP)
        while np.abs(step).max() > _TOLERANCE:
            reached, slope = posterior.evaluate(strengths + step)
            if reached > value:
                break
            step /= 2
        else:
            return strengths + step
        strengths, value = strengths + step, reached


def _slopes_by_deal(orders: list[Orders], strengths: Floats) -> DealSlopes:
    dealt = [(part, part.deals) for part in orders if part.deals is not None]
    known = np.unique(np.concatenate([deals for _, deals in dealt]))
    keys, slopes = [], []
    for part, deals in dealt:
        shared = deals != NO_DEAL
        keys.append((np.searchsorted(known, deals) * len(strengths) + part.entries)[:, shared].ravel())
        slopes.append(part.evaluate(strengths)[1][:, shared].ravel())
    distinct, which = np.unique(np.concatenate(keys), return_inverse=True)
    deal, entry = np.divmod(distinct, len(strengths))
    return DealSlopes(deal, entry, np.bincount(which, np.concatenate(slopes)).astype(float))
