"""The instant run-off: drop the entry that scores worst against those that remain, until one is left."""

from dataclasses import dataclass, replace

import numpy as np

from arena.results.ratings.batch import Flags, Floats, Ints
from arena.results.ratings.head_to_head import HeadToHead

_LEAST_TRUST, _USUAL_TRUST, _MOST_TRUST = 2, 30, 200
_BEYOND_LUCK = 3
"""In standard errors."""
_LEAST_VARIANCE = 0.05
"""Of one duel. One upset in a hopeless pairing must not discredit every prediction."""
_STEPS = 8
_DAMPING = 0.6
_CAUTION = 2
"""In standard errors."""
_DRAWS, _DRAWS_AT_ONCE = 1000, 100
_SURVIVORS, _OUTSIDERS = 32, 8
"""In a larger pool each draw is among the run-off's last survivors, and the strongest others in it."""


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


@dataclass
class Runoff:
    """By entry."""

    places: Ints
    chances: Floats
    """Of winning the run-off if every pairing played for ever."""


def runoff(forecast: Forecast, newcomers: Flags) -> Runoff:
    """A newcomer's place goes by the low end of its strength, and its chance by the whole range.

    The best entry may be only average by strength, so any newcomer with a lucky start would displace it.
    """
    order = _order(replace(forecast, strengths=forecast.strengths - _CAUTION * forecast.errors * newcomers))
    return Runoff(np.argsort(order) + 1, _chances(forecast, order))


def _order(forecast: Forecast) -> Ints:
    """The winner first. No table of every two entries is held: a column is made when its entry is dropped."""
    pairings, corrections = forecast.met.pairings, forecast.corrections()
    worth = np.exp(forecast.strengths)
    scores = pairings.balances(corrections)
    for own in worth:
        scores += worth / (worth + own)
    as_one = np.searchsorted(pairings.one, np.arange(len(worth) + 1))
    by_other = np.argsort(pairings.other, kind="stable").astype(np.int32)
    as_other = np.searchsorted(pairings.other[by_other], np.arange(len(worth) + 1))
    order = np.empty(len(worth), np.intp)
    for place in reversed(range(len(worth))):
        order[place] = worst = len(worth) - 1 - scores[::-1].argmin()  # Of equals, the last by name.
        scores -= worth / (worth + worth[worst])
        first, second = slice(*as_one[worst : worst + 2]), by_other[slice(*as_other[worst : worst + 2])]
        scores[pairings.other[first]] += corrections[first]
        scores[pairings.one[second]] -= corrections[second]
        scores[worst] = np.inf
    return order


def _chances(forecast: Forecast, order: Ints) -> Floats:
    rng = np.random.default_rng(0)  # The same log always gives the same chances.
    likeliest, errors = forecast.strengths[order], forecast.errors[order]
    size = min(len(order), _SURVIVORS + _OUTSIDERS)
    wins = np.zeros(len(order))
    for _ in range(_DRAWS // _DRAWS_AT_ONCE):
        strengths = likeliest + errors * rng.standard_normal((_DRAWS_AT_ONCE, len(order)))
        claims = np.where(np.arange(len(order)) < _SURVIVORS, np.inf, strengths)
        chosen = np.sort(np.argpartition(-claims, size - 1)[:, :size])
        leads = forecast.draw(rng, order[chosen], np.take_along_axis(strengths, chosen, axis=1))
        np.add.at(wins, order[chosen[np.arange(_DRAWS_AT_ONCE), _winners(leads)]], 1)
    return wins / _DRAWS


def _winners(leads: Floats) -> Ints:
    """Of the run-off on each table of leads."""
    tables, scores = np.arange(len(leads)), leads.sum(axis=2)
    for _ in range(leads.shape[1] - 1):
        worst = scores.argmin(axis=1)
        scores += leads[tables, worst]
        scores[tables, worst] = np.inf
    winners: Ints = scores.argmin(axis=1)
    return winners
