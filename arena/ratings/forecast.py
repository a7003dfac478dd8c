"""How often any entry would finish above any other: their record, filled out with what strengths predict."""

from dataclasses import dataclass

import numpy as np

from arena.ratings.batch import Floats, Ints
from arena.ratings.head_to_head import HeadToHead

_LEAST_TRUST, _USUAL_TRUST, _MOST_TRUST = 2, 30, 200
_BEYOND_LUCK = 3
"""In standard errors."""
_LEAST_VARIANCE = 0.05
"""Of one duel. One upset in a hopeless pairing must not discredit every prediction."""
_STEPS = 8
_DAMPING = 0.6


@dataclass
class Forecast:
    met: HeadToHead
    strengths: Floats
    errors: Floats
    """By entry."""
    trust: float
    """How many duels a prediction is worth in this pool."""
    reliance: Floats
    """By pairing: the share of its forecast that comes from its own record."""

    def corrections(self) -> Floats:
        """By pairing: what its record adds to the prediction for `one`."""
        return self.reliance * (self.met.scores - self.met.predicted(self.strengths))

    def draw(self, rng: np.random.Generator, entries: Ints, strengths: Floats) -> Floats:
        """For each row of entries and their drawn strengths, one table of leads that might be the truth.

        A lead is how often the row finishes above the column, less a half.
        """
        pairings, size = self.met.pairings, entries.shape[1]
        rows, columns = np.triu_indices(size, 1)
        one, other = entries[:, rows], entries[:, columns]
        keys = (np.minimum(one, other) * pairings.entries + np.maximum(one, other)).astype(
            pairings.keys.dtype
        )
        where = np.searchsorted(pairings.keys, keys).clip(max=len(pairings.keys) - 1)
        have_met = pairings.keys[where] == keys
        reliance, scores = self.reliance[where] * have_met, self.met.scores[where]
        rates = (1 - reliance) / (1 + np.exp(strengths[:, columns] - strengths[:, rows]))
        rates += reliance * np.where(one < other, scores, 1 - scores)
        doubt = np.where(have_met, reliance / self.met.evidence[where], 1 / self.trust)
        rates += np.sqrt(np.abs(rates * (1 - rates)) * doubt) * rng.standard_normal(rates.shape)
        leads = np.zeros((len(entries), size, size), np.float32)
        leads[:, rows, columns] = rates - 0.5
        return leads - leads.transpose(0, 2, 1)


def forecast(met: HeadToHead, fitted: Floats) -> Forecast:
    """`fitted` has the strengths behind the ratings."""
    trust = _trust(met, fitted)
    strengths, errors = _strengths(met, fitted, trust)
    # A pairing that defies its prediction is left to its record, however well the others are predicted.
    predicted = met.predicted(strengths)
    luck = np.maximum(predicted * (1 - predicted), _LEAST_VARIANCE) / met.evidence
    defiance = (met.scores - predicted) ** 2 / luck - _BEYOND_LUCK**2
    odds = np.maximum(met.evidence / trust, defiance)
    return Forecast(met, strengths, errors, trust, odds / (1 + odds))


def _trust(met: HeadToHead, fitted: Floats) -> float:
    """From how much further the records stray from their predictions than luck would take them."""
    predicted = met.predicted(fitted)
    variance = predicted * (1 - predicted)
    # The fit leans to the records: with no more pairings than it has strengths, it matches them all.
    free = max(1 - (len(fitted) - 1) / len(predicted), 0)
    excess = (met.scores - predicted) ** 2 - free * variance / met.evidence
    weights = (met.evidence / (met.evidence + _USUAL_TRUST)) ** 2 * (met.counted > 1)
    strayed = float(weights @ (excess / np.maximum(variance, _LEAST_VARIANCE))) + 1 / _USUAL_TRUST
    return 1 / float(np.clip(strayed / (free * weights.sum() + 1), 1 / _MOST_TRUST, 1 / _LEAST_TRUST))


def _strengths(met: HeadToHead, fitted: Floats, trust: float) -> tuple[Floats, Floats]:
    """The ratings made fit to predict, and their errors.

    No pairing tells more than `trust` duels would. And an entry is taken to be like the rest of the pool
    until it shows otherwise, or a newcomer that had won twice would be the favourite.
    """
    pairings, entries = met.pairings, len(fitted)
    weights = met.overlap * met.evidence * trust / (met.evidence + trust)
    predicted = met.predicted(fitted)
    known = 1 / (1 + 3 / pairings.totals(weights * predicted * (1 - predicted)).clip(min=1e-9))
    strengths = fitted - np.average(fitted, weights=known)
    prior = 1 / (np.average(strengths**2, weights=known) + 0.1 / entries)
    for _ in range(_STEPS):  # Each entry takes its own Newton step, damped as its opponents move too.
        predicted = met.predicted(strengths)
        precision = prior + pairings.totals(weights * predicted * (1 - predicted))
        slope = pairings.balances(weights * (met.scores - predicted)) - prior * strengths
        strengths = strengths + _DAMPING * np.clip(slope / precision, -2, 2)
    return strengths, np.sqrt((1 - 1 / entries) / precision)
