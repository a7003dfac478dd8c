"""The instant run-off: drop the entry that scores worst against those that remain, until one is left.

Records are noisy, so it is held on a forecast: a pairing's true rate is what two strengths predict, plus a
quirk of that pair's own. How large quirks are, and how far apart the leaders are, is not known either. Each
is weighed by the records, and the chances allow for that doubt.
"""

from dataclasses import dataclass

import numpy as np

from arena.results.ratings.batch import Flags, Floats, Ints
from arena.results.ratings.fit import ELO
from arena.results.ratings.head_to_head import HeadToHead

_TRUSTS = np.array([2.0, 6, 20, 60, 200, 1000, 10_000])
"""How many duels a prediction may be worth: from quirks of 250 Elo down to hardly any."""
_SPREADS = np.array([5.0, 10, 20, 40, 80, 160, 320]) / ELO
"""What the deviation of the contenders' strengths may be."""
_TRUST_PRIOR = np.array([0.2, 0.2, 0.3, 0.6, 2, 4, 4])
_SPREAD_PRIOR = np.array([1, 6, 6, 1.5, 0.4, 0.3, 0.2])
"""Rivals for a title are often nearly equal, so a few lucky matches must not make a clear favourite."""
_BEYOND_LUCK = 3
"""In standard errors."""
_LEAST_VARIANCE = 0.05
"""Of one duel. One upset in a hopeless pairing must not discredit every prediction."""
_LEVEL = 1e-5
"""Scores that differ by less are equal, but for rounding."""
_DRAWS, _DRAWS_AT_ONCE = 1000, 100
_SURVIVORS, _OUTSIDERS = 32, 8
"""In a larger pool each draw is among the run-off's last survivors, and the strongest others in it."""


class Forecast:
    """What a pool's records say of the true rates. A model is one trust with one spread."""

    def __init__(self, met: HeadToHead, fitted: Floats) -> None:
        """`fitted` has the strengths behind the ratings."""
        self._met, self._fitted = met, fitted
        predicted = met.predicted(fitted)
        variance = np.maximum(predicted * (1 - predicted), _LEAST_VARIANCE)
        strayed = (met.scores - predicted) ** 2 / variance
        # A pairing that defies its prediction is left to its record, however well the others are predicted.
        self._defiance = strayed * met.evidence - _BEYOND_LUCK**2
        # The fit leans to the records: with no more pairings than it has strengths, it matches them all.
        free = max(1 - (len(fitted) - 1) / len(predicted), 0)
        likelihoods, precisions = [], []
        for trust in _TRUSTS.tolist():
            worth = met.evidence * trust / (met.evidence + trust)
            likelihoods.append(((free * np.log(worth) - strayed * worth) / 2).sum(dtype=float))
            precisions.append(met.overlap * met.pairings.totals(worth * variance))
        self._trust_weights = _normalised(np.log(_TRUST_PRIOR) + likelihoods)
        self._luck = (1 - 1 / len(fitted)) / np.array(precisions)
        """By trust and entry, the variance of its fitted strength."""

    def runoff(self, among: Flags) -> tuple[Ints, Floats]:
        """Return by entry its place among these, and its chance of being first if all played for ever."""
        models = self._models(among)
        strengths = np.tensordot(models.weights, models.strengths, 1)
        trust_weights = models.weights.reshape(len(_TRUSTS), -1).sum(axis=1)
        everywhere = slice(None)
        reliance = sum(w * self._reliance(everywhere, t) for w, t in zip(trust_weights, _TRUSTS, strict=True))
        places = _places(
            self._met, strengths, reliance * (self._met.scores - self._met.predicted(strengths)), among
        )
        return places, self._chances(models, np.argsort(places, kind="stable")[: among.sum()])

    def _models(self, among: Flags) -> "_Models":
        """Those who could be the strongest are taken to be alike, as far as their records allow."""
        fitted, reach = self._fitted, _BEYOND_LUCK * np.sqrt(self._trust_weights @ self._luck)
        contends = among & (fitted + reach >= (fitted - reach)[among].max())
        luck, spread = self._luck[:, None, :], _SPREADS[None, :, None] ** 2
        known = contends / (luck + spread)
        total = known.sum(axis=2, keepdims=True)
        gaps = fitted - (known * fitted).sum(axis=2, keepdims=True) / total
        likelihoods = -(contends * np.log(luck + spread) + known * gaps**2).sum(axis=2) - np.log(
            total[..., 0]
        )
        prior = np.log(np.outer(self._trust_weights, _SPREAD_PRIOR).clip(min=1e-300))
        shrunk = known * luck
        return _Models(
            _normalised(prior + likelihoods / 2).ravel(),
            np.repeat(_TRUSTS, len(_SPREADS)),
            (fitted - shrunk * gaps).reshape(-1, len(fitted)),
            np.sqrt((1 - shrunk) * luck).reshape(-1, len(fitted)),
        )

    def _reliance(self, pairings: Ints | slice, trust: Floats) -> Floats:
        """The share of each pairing's forecast that comes from its own record."""
        odds = np.maximum(self._met.evidence[pairings] / trust, self._defiance[pairings])
        reliance: Floats = odds / (1 + odds)
        return reliance

    def _chances(self, models: "_Models", order: Ints) -> Floats:
        rng = np.random.default_rng(0)  # The same log always gives the same chances.
        size = min(len(order), _SURVIVORS + _OUTSIDERS)
        likeliest, errors = models.strengths[:, order], models.errors[:, order]
        wins = np.zeros(len(self._fitted))
        for model in rng.choice(
            len(models.weights), (_DRAWS // _DRAWS_AT_ONCE, _DRAWS_AT_ONCE), p=models.weights
        ):
            strengths = likeliest[model] + errors[model] * rng.standard_normal((len(model), len(order)))
            claims = np.where(np.arange(len(order)) < _SURVIVORS, np.inf, strengths)
            chosen = np.sort(np.argpartition(-claims, size - 1)[:, :size])
            strengths = np.take_along_axis(strengths, chosen, axis=1)
            leads = self._draw(rng, order[chosen], strengths, models.trusts[model, None])
            np.add.at(wins, order[chosen[np.arange(len(model)), _winners(leads)]], 1)
        return wins / _DRAWS

    def _draw(self, rng: np.random.Generator, entries: Ints, strengths: Floats, trust: Floats) -> Floats:
        """For each row of entries and their drawn strengths, one table of leads that might be the truth.

        A lead is how often the row finishes above the column, less a half.
        """
        met, pairings, size = self._met, self._met.pairings, entries.shape[1]
        rows, columns = np.triu_indices(size, 1)
        one, other = entries[:, rows], entries[:, columns]
        keys = np.minimum(one, other) * pairings.entries + np.maximum(one, other)
        where = np.searchsorted(pairings.keys, keys.astype(pairings.keys.dtype)).clip(max=len(met.scores) - 1)
        have_met = pairings.keys[where] == keys
        reliance, scores = self._reliance(where, trust) * have_met, met.scores[where]
        rates = (1 - reliance) / (1 + np.exp(strengths[:, columns] - strengths[:, rows]))
        rates += reliance * np.where(one < other, scores, 1 - scores)
        doubt = np.where(have_met, reliance / met.evidence[where], 1 / trust)
        rates += np.sqrt(np.abs(rates * (1 - rates)) * doubt) * rng.standard_normal(rates.shape)
        leads = np.zeros((len(entries), size, size), np.float32)
        leads[:, rows, columns] = rates - 0.5
        return leads - leads.transpose(0, 2, 1)


@dataclass
class _Models:
    """By model; `strengths` and their `errors` then by entry."""

    weights: Floats
    trusts: Floats
    strengths: Floats
    errors: Floats


def _normalised(logarithms: Floats) -> Floats:
    weights: Floats = np.exp(logarithms - logarithms.max())
    weights /= weights.sum()
    return weights


def _places(met: HeadToHead, strengths: Floats, corrections: Floats, among: Flags) -> Ints:
    """Entries that are level when they are the worst go out together, and share a place.

    `corrections` are what each pairing's record adds to the prediction for its `one`. No table of every two
    entries is held: a column is made when its entry is dropped.
    """
    pairings, worth = met.pairings, np.exp(strengths)
    corrections = corrections * (among[pairings.one] & among[pairings.other])
    scores = np.where(among, pairings.balances(corrections), np.inf)
    for own in worth[among]:
        scores += worth / (worth + own)
    as_one = np.searchsorted(pairings.one, np.arange(len(worth) + 1))
    by_other = np.argsort(pairings.other, kind="stable").astype(np.int32)
    as_other = np.searchsorted(pairings.other[by_other], np.arange(len(worth) + 1))
    left = int(among.sum())
    places = np.full(len(worth), left + 1)
    while left:
        dropped = np.flatnonzero(scores <= scores.min() + _LEVEL)
        left -= len(dropped)
        places[dropped], scores[dropped] = left + 1, np.inf
        for worst in dropped:
            scores -= worth / (worth + worth[worst])
            first, second = slice(*as_one[worst : worst + 2]), by_other[slice(*as_other[worst : worst + 2])]
            scores[pairings.other[first]] += corrections[first]
            scores[pairings.one[second]] -= corrections[second]
    return places


def _winners(leads: Floats) -> Ints:
    """Of the run-off on each table of leads."""
    tables, scores = np.arange(len(leads)), leads.sum(axis=2)
    for _ in range(leads.shape[1] - 1):
        worst = scores.argmin(axis=1)
        scores += leads[tables, worst]
        scores[tables, worst] = np.inf
    winners: Ints = scores.argmin(axis=1)
    return winners
