"""How much each meeting of two entries counts, so that no opponent weighs more than `size` matches.

A pairing keeps its latest `size` meetings. Meetings that started at the same moment share what room is
left, so the order of the log never matters. If an entry then still has more than `size` meetings with the
entries of one account, they are all scaled down to that sum.

An account that tries many entries keeps the one with the luckiest start. So the first matches of its entries
fade, once those have played enough others.
"""

import numpy as np

from arena.core.times import NO_TIME
from arena.results.ratings.batch import Floats, Ints, MatchBatch
from arena.results.ratings.pairings import Pairings, pair_keys

_FEW_ENTRIES = 3
_TRIAL_MATCHES = 1000
_TRIAL_WEIGHT = 0.05
"""Not 0, as they may be all that an opponent has played."""


class Window:
    def __init__(self, size: int, batches: list[MatchBatch], accounts: Ints) -> None:
        """`accounts` gives the account number of each entry. A `size` of 0 keeps everything."""
        self._entries = len(accounts)
        self._capped: Ints | None = None
        self._trial_ends = _trial_ends(batches, accounts) if size else None
        if not 0 < size < sum(batch.entries.size for batch in batches):
            return
        pairings = Pairings((batch.entries for batch in batches), self._entries)
        scale = size / np.maximum(_most_faced(pairings, size, accounts), size)
        capped = (pairings.meetings > size) | (scale < 1)
        if not capped.any():
            return
        # Each capped pairing gets a slot in the arrays below. All the others share slot 0.
        self._capped = pairings.keys[capped]
        self._scale = np.append(1.0, scale[capped])
        self._oldest, self._share = self._cut(batches, self._capped, pairings.meetings[capped], size)

    def weights(self, batch: MatchBatch) -> Floats:
        """A row for each of `batch.pairs()`."""
        weights = self._within_cap(batch)
        if self._trial_ends is not None:
            weights[:, (batch.started < self._trial_ends[batch.entries]).any(axis=0)] *= _TRIAL_WEIGHT
        return weights

    def _within_cap(self, batch: MatchBatch) -> Floats:
        if self._capped is None:
            return np.ones((len(batch.pairs()[0]), len(batch.started)))
        slots = self._slots(batch, self._capped)
        oldest = self._oldest[slots]
        kept = np.where(batch.started == oldest, self._share[slots], batch.started > oldest)
        weights: Floats = kept * self._scale[slots]
        return weights

    def _slots(self, batch: MatchBatch, capped: Ints) -> Ints:
        keys = pair_keys(batch.entries, self._entries)
        after = np.searchsorted(capped, keys, side="right")
        return np.where(capped[after - 1] == keys, after, 0)

    def _cut(self, batches: list[MatchBatch], capped: Ints, meetings: Ints, size: int) -> tuple[Ints, Floats]:
        """By slot: when the oldest meeting that counts started, and the weight of those that started then."""
        times = np.sort(np.concatenate([batch.started for batch in batches]))
        # One number for each meeting, which sorts by slot and then by time.
        keys = np.empty(meetings.sum(), np.int64)
        filled = 0
        for batch in batches:
            slot = self._slots(batch, capped)
            found = (slot * len(times) + np.searchsorted(times, batch.started))[slot > 0]
            keys[filled : filled + len(found)] = found
            filled += len(found)
        keys.sort()
        ends, kept = np.cumsum(meetings), np.minimum(meetings, size)
        oldest = keys[ends - kept]
        first, after = np.searchsorted(keys, oldest), np.searchsorted(keys, oldest, side="right")
        share = (kept - (ends - after)) / (after - first)
        return np.append(times[0], times[oldest % len(times)]), np.append(1.0, share)


def _trial_ends(batches: list[MatchBatch], accounts: Ints) -> Ints | None:
    """By entry, when its first match of full weight started. Its latest `_TRIAL_MATCHES` always have that."""
    played = sum(np.bincount(batch.entries.ravel(), minlength=len(accounts)) for batch in batches)
    fading = np.clip(played - _TRIAL_MATCHES, 0, _TRIAL_MATCHES) * (
        np.bincount(accounts)[accounts] > _FEW_ENTRIES
    )
    if not len(tried := np.flatnonzero(fading)):
        return None
    who = np.concatenate([batch.entries[fading[batch.entries] > 0] for batch in batches])
    when = np.concatenate([batch.started[np.nonzero(fading[batch.entries])[1]] for batch in batches])
    order = np.lexsort((when, who))
    ends = np.full(len(accounts), NO_TIME)
    ends[tried] = when[order[np.searchsorted(who[order], tried) + fading[tried]]]
    return ends


def _most_faced(pairings: Pairings, size: int, accounts: Ints) -> Ints:
    """By pairing: the counted meetings of either entry with the other's account, whichever are more."""
    kept = np.minimum(pairings.meetings, size)
    has_siblings = np.bincount(accounts)[accounts] > 1
    is_busy = pairings.totals(kept.astype(float)) > size
    sides = (pairings.one, pairings.other), (pairings.other, pairings.one)
    rows, keys = [], []
    for entry, opponent in sides:
        rows.append(np.flatnonzero(is_busy[entry] & has_siblings[opponent]).astype(np.int32))
        keys.append(entry[rows[-1]].astype(pairings.keys.dtype) * len(accounts))
        keys[-1] += accounts[opponent[rows[-1]]].astype(pairings.keys.dtype)
    row, key = np.concatenate(rows), np.concatenate(keys)
    order = np.argsort(key)
    row, key = row[order], key[order]
    del rows, keys, order
    if len(row):
        starts = np.flatnonzero(np.append(True, key[1:] != key[:-1]))
        faced = np.add.reduceat(kept[row], starts, dtype=np.int32)
        np.maximum.at(kept, row, np.repeat(faced, np.diff(starts, append=len(row))))
    return kept
