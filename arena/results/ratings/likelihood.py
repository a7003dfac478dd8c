"""The Plackett-Luce likelihood of finishing orders, which for two seats is Bradley-Terry's.

The winner is drawn from all seats in proportion to exp(strength), the runner-up from the rest, and so on.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from arena.results.ratings.batch import Flags, Floats, Ints, MatchBatch


@dataclass
class Orders:
    """Finishing orders with the same number of seats: a column for each, winner first."""

    entries: Ints
    weight: Floats
    spread: Floats
    """The weight in the variance: an order that counts half adds a quarter."""
    deals: Ints | None
    credit: Floats
    """How often each position was drawn: once, but never for the last."""
    draws: Floats
    """How many draws were made among each position and those below it."""

    def evaluate(self, strengths: Floats) -> tuple[float, Floats]:
        """The log-likelihood, and its slope for each item of `entries`."""
        own = strengths[self.entries]
        worth = np.exp(own)
        left = _running_sum(worth[::-1])[::-1]
        value = ((self.credit * own - self.draws * np.log(left)) * self.weight).sum()
        return float(value), (self.credit - worth * _running_sum(self.draws / left)) * self.weight

    def information(self, strengths: Floats, weight: Floats) -> Floats:
        """What each order tells of the gap between two of its entries: a row for each two positions."""
        worth = np.exp(strengths[self.entries])
        left = _running_sum(worth[::-1])[::-1]
        pull = worth * weight * _running_sum(self.draws / left**2)
        better, worse = np.triu_indices(len(worth), 1)
        information: Floats = pull[better] * worth[worse]
        return information


def orders_of(batch: MatchBatch, weights: Floats) -> Iterator[Orders]:
    """A match counts as one order if its pairs of seats all weigh the same, or else pair by pair."""
    whole = (weights == weights[0]).all(axis=0) & (weights[0] > 0) & (len(batch.entries) > 2)
    tied = (batch.places[1:] == batch.places[:-1]).any(axis=0)
    for chosen, with_ties in ((whole & ~tied, False), (whole & tied, True)):
        if chosen.any():
            weight, deals = weights[0, chosen].astype(np.float32), batch.deals[chosen]
            credit, draws = _tied_draws(batch.places[:, chosen]) if with_ties else _draws(len(batch.entries))
            entries = np.ascontiguousarray(batch.entries[:, chosen])
            yield Orders(entries, weight, weight**2, deals if deals.any() else None, credit, draws)
    if (pairs := (weights > 0) & ~whole).any():
        yield _duels(batch, weights, pairs)


def _duels(batch: MatchBatch, weights: Floats, chosen: Flags) -> Orders:
    better, worse = batch.pairs()
    entries = np.stack([batch.entries[better][chosen], batch.entries[worse][chosen]])
    tied = (batch.places[better] == batch.places[worse])[chosen]
    deals = np.broadcast_to(batch.deals, chosen.shape)[chosen]
    # The pairs of one match are not independent. Among equals, this factor makes up for that exactly.
    share = 3 / (len(batch.entries) + 1) * np.where(tied, 0.5, 1)
    weight, spread = share * weights[chosen], share * weights[chosen] ** 2
    # A tie is half a win for each.
    entries = np.hstack([entries, entries[::-1, tied]])
    weight, spread, deals = (np.append(column, column[tied]) for column in (weight, spread, deals))
    if deals.any():
        return Orders(entries, weight, spread, deals, *_draws(2))
    base = int(entries.max()) + 1
    distinct, which = np.unique(entries[0].astype(np.int64) * base + entries[1], return_inverse=True)
    entries = np.stack(np.divmod(distinct, base)).astype(entries.dtype)
    weight_sums, spread_sums = (np.bincount(which, column).astype(np.float32) for column in (weight, spread))
    return Orders(entries, weight_sums, spread_sums, None, *_draws(2))


def _draws(seats: int) -> tuple[Floats, Floats]:
    once = np.append(np.ones(seats - 1), 0.0)[:, None]
    return once, once


def _tied_draws(places: Ints) -> tuple[Floats, Floats]:
    """Breslow's rule: seats that tie are each drawn from the same field."""
    last = places == places[-1]
    credit = 1 - last / last.sum(axis=0)
    draws = np.stack([(credit * (places == place)).sum(axis=0) for place in places])
    draws[1:][places[1:] == places[:-1]] = 0
    return credit, draws


def _running_sum(rows: Floats) -> Floats:
    """Several times faster than cumsum, for a few long rows."""
    sums = rows.copy()
    for row in range(1, len(sums)):
        sums[row] += sums[row - 1]
    return sums
