"""How much each meeting of two entries counts, so that no opponent weighs more than `size` matches.

A pairing keeps its latest `size` meetings. Meetings that started at the same moment share what room is
left, so the order of the log never matters. If an entry then still has more than `size` meetings with the
entries of one account, they are all scaled down to that sum.
"""

import numpy as np

from arena.ratings.batch import Batch, Floats, Ints


class Window:
    def __init__(self, size: int, batches: list[Batch], accounts: Ints) -> None:
        """`accounts` gives the account number of each entry. A `size` of 0 keeps everything."""
        self._entries = len(accounts)
        self._slots: Ints | None = None
        if not size:
            return
        met = np.zeros(self._entries**2, np.int32)
        for batch in batches:
            np.add.at(met, self._pairings(batch), np.int32(1))
        pairings = np.flatnonzero(met)
        meetings = met[pairings]
        scale = self._account_scale(pairings, np.minimum(meetings, size), size, accounts)
        capped = (meetings > size) | (scale < 1)
        if not capped.any():
            return
        # Each capped pairing gets a slot in the arrays below. All the others share slot 0.
        self._slots = met
        met[:] = 0
        met[pairings[capped]] = np.arange(1, capped.sum() + 1)
        self._scale = np.append(1.0, scale[capped])
        self._oldest, self._share = self._cut(batches, self._slots, meetings[capped], size)

    def weights(self, batch: Batch) -> Floats:
        """A row for each of `batch.pairs()`."""
        pairings = self._pairings(batch)
        if self._slots is None:
            return np.ones(pairings.shape)
        slots = self._slots[pairings]
        oldest = self._oldest[slots]
        kept = np.where(batch.started == oldest, self._share[slots], batch.started > oldest)
        weights: Floats = kept * self._scale[slots]
        return weights

    def _pairings(self, batch: Batch) -> Ints:
        one, other = (batch.entries[rows].astype(np.int64) for rows in batch.pairs())
        pairings: Ints = np.minimum(one, other) * self._entries + np.maximum(one, other)
        return pairings

    def _account_scale(self, pairings: Ints, kept: Ints, size: int, accounts: Ints) -> Floats:
        one, other = np.divmod(pairings.astype(np.min_scalar_type(self._entries**2)), self._entries)
        faced = np.zeros((self._entries, accounts.max() + 1), np.int32)
        np.add.at(faced, (one, accounts[other]), kept)
        np.add.at(faced, (other, accounts[one]), kept)
        most = np.maximum(faced[one, accounts[other]], faced[other, accounts[one]])
        scale: Floats = size / np.maximum(most, size)
        return scale

    def _cut(self, batches: list[Batch], slots: Ints, meetings: Ints, size: int) -> tuple[Ints, Floats]:
        """By slot: when the oldest meeting that counts started, and the weight of those that started then."""
        times = np.sort(np.concatenate([batch.started for batch in batches]))
        # One number for each meeting, which sorts by slot and then by time.
        keys = np.empty(meetings.sum(), np.int64)
        filled = 0
        for batch in batches:
            slot = slots[self._pairings(batch)].astype(np.int64)
            found = (slot * len(times) + np.searchsorted(times, batch.started))[slot > 0]
            keys[filled : filled + len(found)] = found
            filled += len(found)
        keys.sort()
        ends, kept = np.cumsum(meetings), np.minimum(meetings, size)
        oldest = keys[ends - kept]
        first, after = np.searchsorted(keys, oldest), np.searchsorted(keys, oldest, side="right")
        share = (kept - (ends - after)) / (after - first)
        return np.append(times[0], times[oldest % len(times)]), np.append(1.0, share)
