"""The most likely strengths, by Newton's method, and how far to trust them."""

import math
from dataclasses import dataclass
from itertools import count

import numpy as np

from arena.ratings.batch import Floats, Ints
from arena.ratings.inverse import invert_in_place
from arena.ratings.likelihood import Orders
from arena.ratings.results import NO_DEAL

ELO = 400 / math.log(10)
"""Elo points for each unit of strength."""
PRIOR = (ELO / 600) ** 2
"""The precision of a normal prior with a deviation of 600 Elo. It keeps 20-0 finite."""

_TOLERANCE = 1e-3  # Each step squares the error, so after one this small it is far below what is shown.
_LONGEST_STEP = 4.0
_FEW_DEALS = 4
_BARELY_KNOWN = 25
"""Times less precise than the median: an interval five times as wide."""


@dataclass
class Fit:
    """By entry. Strengths are relative to the mean of the entry's group, and errors to that of its field."""

    strengths: Floats
    errors: Floats
    groups: Ints


def fit(orders: list[Orders], entries: int) -> Fit:
    strengths = _maximise(orders, entries)
    information = _information(orders, strengths, [part.weight for part in orders])
    groups = _groups(information)
    field = _field(information.diagonal(), groups)
    inverse = invert_in_place(information)

    def variance_given(noise: Floats | None) -> Floats:
        """Of each strength less its field's mean. `noise` is the slopes' covariance, if not the model's."""
        own, shared = inverse.diagonal(), inverse @ field
        if noise is not None:
            own, shared = np.einsum("ij,ij->i", inverse @ noise, inverse), inverse @ (noise @ shared)
        variance: Floats = own - 2 * shared + np.bincount(groups, field * shared)[groups]
        return variance

    plain = all(np.array_equal(part.weight, part.spread) for part in orders)
    spreads = [part.spread for part in orders]
    variance = variance_given(None if plain else _information(orders, strengths, spreads))
    if any(part.deals is not None for part in orders):
        noise, deals = _noise_by_deal(orders, strengths)
        # Noise measured on few deals comes out too low: they can agree by chance, and the fit leans to them.
        allowance = (deals > 0) * variance * _FEW_DEALS / (deals + _FEW_DEALS)
        variance = variance_given(noise) + allowance
    return Fit(strengths, np.sqrt(np.maximum(variance, 0)), groups)


def _field(precisions: Floats, groups: Ints) -> Floats:
    """Each entry's share in its group's mean.

    One that is barely known, as it is new or wins or loses everything, has none: its error would
    swamp everybody's interval.
    """
    shares = np.zeros(len(groups))
    for group in np.unique(groups):
        members = groups == group
        known = members & (precisions * _BARELY_KNOWN >= np.median(precisions[members]))
        shares[known] = 1 / known.sum()
    return shares


def _maximise(orders: list[Orders], entries: int) -> Floats:
    strengths: Floats = np.zeros(entries)
    weights = [part.weight for part in orders]
    value, slope = _posterior(orders, strengths)
    while True:
        step = np.linalg.solve(_information(orders, strengths, weights), slope)
        step *= _LONGEST_STEP / max(np.abs(step).max(), _LONGEST_STEP)
        while np.abs(step).max() > _TOLERANCE:
            reached, slope = _posterior(orders, strengths + step)
            if reached > value:
                break
            step /= 2
        else:
            return strengths + step
        strengths, value = strengths + step, reached


def _posterior(orders: list[Orders], strengths: Floats) -> tuple[float, Floats]:
    value, slope = -PRIOR / 2 * float(strengths @ strengths), -PRIOR * strengths
    for part in orders:
        likelihood, slopes = part.evaluate(strengths)
        value += likelihood
        slope += np.bincount(part.entries.ravel(), slopes.ravel(), len(slope))
    return value, slope


def _information(orders: list[Orders], strengths: Floats, weights: list[Floats]) -> Floats:
    """The curvature of the posterior."""
    links = np.zeros((len(strengths), len(strengths)))
    for part, weight in zip(orders, weights, strict=True):
        part.add_information(links, strengths, weight)
    links += links.T
    links *= -1
    np.fill_diagonal(links, PRIOR - links.sum(axis=1))
    return links


def _noise_by_deal(orders: list[Orders], strengths: Floats) -> tuple[Floats, Ints]:
    """The covariance of the slopes with each deal as one observation, and how many deals each entry had."""
    alone = [part.spread if part.deals is None else part.spread * (part.deals == NO_DEAL) for part in orders]
    noise = _information(orders, strengths, alone)
    dealt = [(part, part.deals) for part in orders if part.deals is not None]
    known = np.unique(np.concatenate([deals for _, deals in dealt]))
    keys, slopes = [], []
    for part, deals in dealt:
        shared = deals != NO_DEAL
        keys.append((np.searchsorted(known, deals) * len(noise) + part.entries)[:, shared].ravel())
        slopes.append(part.evaluate(strengths)[1][:, shared].ravel())
    distinct, which = np.unique(np.concatenate(keys), return_inverse=True)
    slope = np.bincount(which, np.concatenate(slopes))
    deal, entry = np.divmod(distinct, len(noise))
    np.add.at(noise, (entry, entry), slope**2)
    for gap in count(1):  # Sorted by deal, so each two entries of a deal are some gap apart.
        one = np.flatnonzero(deal[gap:] == deal[:-gap])
        if not len(one):
            break
        for rows, columns in ((one, one + gap), (one + gap, one)):
            np.add.at(noise, (entry[rows], entry[columns]), slope[rows] * slope[columns])
    return noise, np.bincount(entry, minlength=len(noise))


def _groups(information: Floats) -> Ints:
    """A number for each set of entries that a chain of matches links."""
    linked = information != 0
    groups = np.full(len(linked), -1)
    for first in range(len(linked)):
        reached = np.array([first])
        while len(reached := reached[groups[reached] < 0]):
            groups[reached] = first
            reached = np.flatnonzero(linked[reached].any(axis=0))
    return groups
