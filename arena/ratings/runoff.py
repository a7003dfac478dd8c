"""The instant run-off: drop the entry that scores worst against those that remain, until one is left."""

from dataclasses import dataclass, replace

import numpy as np

from arena.ratings.batch import Flags, Floats, Ints
from arena.ratings.forecast import Forecast

_CAUTION = 2
"""In standard errors."""
_DRAWS, _DRAWS_AT_ONCE = 1000, 100
_SURVIVORS, _OUTSIDERS = 32, 8
"""In a larger pool each draw is among the run-off's last survivors, and the strongest others in it."""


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
