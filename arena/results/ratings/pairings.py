"""The pairs of entries that have met. Work on a pool follows these, never the square of its entries."""

from collections.abc import Iterable

import numpy as np

from arena.results.ratings.batch import Floats, Ints


def pair_keys(tables: Ints, entries: int) -> Ints:
    """A number for each two rows of `tables`, the same whichever of the two entries comes first."""
    kind = np.min_scalar_type(entries**2)
    one, other = (tables[rows].astype(kind) for rows in np.triu_indices(len(tables), 1))
    keys: Ints = np.minimum(one, other) * entries + np.maximum(one, other)
    return keys


class Pairings:
    """In order of `keys`. Of the two entries, `one` has the lower number."""

    def __init__(self, tables: Iterable[Ints], entries: int) -> None:
        keys = np.concatenate([pair_keys(part, entries).ravel() for part in tables])
        self.entries = entries
        self.keys, meetings = np.unique(keys, return_counts=True)
        self.meetings = meetings.astype(np.int32)
        self.one, self.other = (side.astype(np.int32) for side in np.divmod(self.keys, entries))

    def find(self, tables: Ints) -> Ints:
        """The position of each of `pair_keys`."""
        keys, which = np.unique(pair_keys(tables, self.entries).ravel(), return_inverse=True)
        positions = np.searchsorted(self.keys, keys).astype(np.min_scalar_type(len(self.keys)))
        return positions[which].reshape(-1, tables.shape[1])

    def totals(self, values: Floats) -> Floats:
        """For each entry, the sum over its pairings."""
        return _sums(self.one, values, self.entries) + _sums(self.other, values, self.entries)

    def balances(self, values: Floats) -> Floats:
        """For each entry, the sum over its pairings of what `one` gains and `other` loses."""
        return _sums(self.one, values, self.entries) - _sums(self.other, values, self.entries)

    def groups(self) -> Ints:
        """For each entry, the lowest that a chain of pairings links it to."""
        groups = np.arange(self.entries, dtype=np.int32)
        while not np.array_equal(one := groups[self.one], other := groups[self.other]):
            np.minimum.at(groups, np.maximum(one, other), np.minimum(one, other))
            while not np.array_equal(groups, further := groups[groups]):
                groups = further
        return groups


def _sums(owners: Ints, values: Floats, entries: int) -> Floats:
    """`np.bincount` would copy both arrays, and `np.add.at` is slow unless the types agree."""
    sums = np.zeros(entries, values.dtype)
    np.add.at(sums, owners, values)
    return sums.astype(float)
