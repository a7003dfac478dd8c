"""A pool's matches as numpy arrays, in batches small enough that working on one takes little memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.results.ratings.results import Columns

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

_PAIRS_IN_A_BATCH = 1 << 17


@dataclass
class MatchBatch:
    """Matches with the same number of seats. `entries` and `places` have a row for each, winner first."""

    entries: Ints
    places: Ints
    started: Ints
    deals: Ints

    def pairs(self) -> tuple[Ints, Ints]:
        """The rows of every two seats: the better placed, and the other."""
        better, worse = np.triu_indices(len(self.entries), 1)
        return better, worse


def batches(columns: Columns, seats: int, since: int, until: int, voided: Flags) -> Iterator[MatchBatch]:
    """The matches that started in the period and had no voided entry."""
    entries = np.frombuffer(columns.entries, np.intc).reshape(-1, seats)
    places = np.frombuffer(columns.places, np.uint8).reshape(-1, seats)
    started, deals = np.frombuffer(columns.started, np.int64), np.frombuffer(columns.deals, np.int64)
    size = _PAIRS_IN_A_BATCH // (seats * (seats - 1) // 2)
    for first in range(0, len(started), size):
        part = slice(first, first + size)
        wanted = (started[part] >= since) & (started[part] < until) & ~voided[entries[part]].any(axis=1)
        if wanted.any():
            order = np.argsort(places[part][wanted], axis=1, kind="stable")
            yield MatchBatch(
                np.take_along_axis(entries[part][wanted], order, axis=1).T.copy(),
                np.take_along_axis(places[part][wanted], order, axis=1).T.copy(),
                started[part][wanted],
                deals[part][wanted],
            )
