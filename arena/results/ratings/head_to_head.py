"""What each two entries did against each other, at tables of any size."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from arena.core.standing import Surprise
from arena.results.ratings.batch import Floats, Ints, MatchBatch
from arena.results.ratings.pairings import Pairings
from arena.results.ratings.results import NO_DEAL
from arena.results.ratings.window import Window

_FEW_DEALS = 2.0
"""The noise of eight even duels. It keeps a few deals that agree by chance from seeming to cancel luck."""
_BAD_MISS = 0.1
_FEWEST_TO_SURPRISE = 20
_FALSE_ALARMS = 0.01
"""At most, the chance that luck alone gives a pool any surprise."""


@dataclass
class HeadToHead:
    """The arrays are by pairing."""

    pairings: Pairings
    scores: Floats
    """How often `one` finished above `other`, with a tie as half."""
    counted: Ints
    """The meetings in the window."""
    evidence: Floats
    """How many independent duels would tell as much."""
    overlap: float
    """What a pairing's evidence is worth beside the entry's others, which at a table share its luck."""

    def predicted(self, strengths: Floats) -> Floats:
        worth = np.exp(strengths).astype(np.float32)
        own = worth[self.pairings.one]
        chances: Floats = own / (own + worth[self.pairings.other])
        return chances


def head_to_head(matches: Callable[[], Iterable[MatchBatch]], window: Window, entries: int) -> HeadToHead:
    """`matches` is read twice, so that they need not all be held."""
    pairings = Pairings((batch.entries for batch in matches()), entries)
    won, total, squares = np.zeros((3, len(pairings.keys)), np.float32)
    counted = np.zeros(len(pairings.keys), np.int32)
    dealt, seats = [], 2
    for batch in matches():
        better, worse = batch.pairs()
        tied = batch.places[better] == batch.places[worse]
        score = np.where(tied, 0.5, batch.entries[better] < batch.entries[worse]).astype(np.float32)
        where, weight = pairings.find(batch.entries), window.weights(batch).astype(np.float32)
        for sums, values in ((won, weight * score), (total, weight), (squares, weight**2)):
            np.add.at(sums, where.ravel(), values.ravel())
        np.add.at(counted, where.ravel(), (weight > 0).astype(np.int32).ravel())
        if (shared := batch.deals != NO_DEAL).any():
            deals = np.broadcast_to(batch.deals, where.shape)
            dealt.append([column[:, shared].ravel() for column in (where, deals, weight, score)])
        seats = max(seats, len(batch.entries))
    scores, evidence = won / total, total**2 / squares
    if dealt:
        shared_luck = _shared_luck(scores, *map(np.concatenate, zip(*dealt, strict=True)))
        evidence /= np.maximum(1 + shared_luck / (squares * scores * (1 - scores) + _FEW_DEALS), 0.1)
    return HeadToHead(pairings, scores, counted, evidence, 3 / (seats + 1))


def _shared_luck(scores: Floats, where: Ints, deals: Ints, weight: Floats, score: Floats) -> Floats:
    """By pairing, what its deals add to the variance of its wins. It is negative where they cancel luck."""
    luck = weight * (score - scores[where])
    order = np.lexsort((deals, where))
    where, deals, luck = where[order], deals[order], luck[order]
    starts = np.flatnonzero(np.append(True, (where[1:] != where[:-1]) | (deals[1:] != deals[:-1])))
    extra = np.add.reduceat(luck, starts) ** 2 - np.add.reduceat(luck**2, starts)
    return np.bincount(where[starts].astype(np.intp), extra, len(scores)).astype(np.float32)


def surprises(met: HeadToHead, strengths: Floats, names: list[str]) -> dict[int, Surprise]:
    """By entry, the worst of the pairings that the rating mispredicts by much, and beyond luck.

    To name the wrong winner is worse than any other miss.
    """
    predicted = met.predicted(strengths)
    missed = np.abs(met.scores - predicted)
    suspects = np.flatnonzero((missed >= _BAD_MISS) & (met.counted >= _FEWEST_TO_SURPRISE))
    seen, due = (np.clip(rates[suspects], 1e-6, 1 - 1e-6) for rates in (met.scores, predicted))
    # Chernoff's bound: luck strays so far to one side with a chance of at most exp(-rarity).
    rarity = met.evidence[suspects] * (
        seen * np.log(seen / due) + (1 - seen) * np.log((1 - seen) / (1 - due))
    )
    sure = suspects[rarity > np.log(len(predicted) / _FALSE_ALARMS)]
    wrong_winner = (met.scores[sure] - 0.5) * (predicted[sure] - 0.5) < 0
    worst = {}
    for pairing in sure[np.lexsort((missed[sure], wrong_winner))].tolist():
        worst[int(met.pairings.one[pairing])] = worst[int(met.pairings.other[pairing])] = pairing
    found = {}
    for entry, pairing in worst.items():
        opponent = int(met.pairings.other[pairing])
        rates = float(met.scores[pairing]), float(predicted[pairing])
        if opponent == entry:
            opponent, rates = int(met.pairings.one[pairing]), (1 - rates[0], 1 - rates[1])
        found[entry] = Surprise(names[opponent], int(met.counted[pairing]), *(round(r, 3) for r in rates))
    return found
