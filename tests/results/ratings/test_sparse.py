import tracemalloc

import numpy as np
import pytest

from arena.core.record import Result
from arena.results.ratings import fit
from arena.results.ratings.rank import rank
from arena.results.ratings.results import Results
from arena.results.ratings.selection import Selection
from tests.support.simulate import as_matchmaker, at_random, large_coverage, simulate


def duels(pairs, times):
    return [
        Result(players=[f"bot{one}", f"bot{other}"], places=[1, 2] if match % 3 else [2, 1])
        for one, other in pairs
        for match in range(times)
    ]


def field(seats, **options):
    rng = np.random.default_rng(0)
    return simulate(rng, rng.normal(0, 150, 60), seats, 3000, **options)


POOLS = {
    "duels": (lambda: field(2), 0, 0.02),
    "tables beyond the window": (lambda: field(4), 5, 0.02),
    "shared deals": (lambda: field(2, luck=0.8), 0, 0.02),
    "separate pairs": (lambda: duels([(n, n + 1) for n in range(0, 60, 2)], 9), 0, 0.02),
    "a star": (lambda: duels([(0, n) for n in range(1, 60)], 30), 0, 0.02),
    "a chain": (lambda: duels([(n, n + 1) for n in range(60)], 90), 0, 0.08),
    "two halves": (
        lambda: field(2) + duels([(0, 60)], 1) + duels([(60, n) for n in range(61, 99)], 90),
        0,
        0.1,
    ),
}


@pytest.mark.parametrize(("make", "window", "error"), POOLS.values(), ids=POOLS)
@pytest.mark.slow
def test_the_sparse_fit_agrees_with_the_exact_one(make, window, error, monkeypatch):
    def ratings_and_widths():
        rows = sorted(rank(results, Selection(window=window)), key=lambda row: row.name)
        return np.array([(row.rating, row.high - row.low) for row in rows]).T

    results = Results(make())
    ratings, widths = ratings_and_widths()
    monkeypatch.setattr(fit, "EXACT_UP_TO", 0)
    monkeypatch.setattr(fit, "_QUICKER_EXACT_UP_TO", 0)
    sparse_ratings, sparse_widths = ratings_and_widths()
    assert sparse_ratings == pytest.approx(ratings, abs=0.11)
    assert 0 <= np.abs(sparse_widths / widths - 1).mean() < error
    assert (ratings_and_widths()[1] == sparse_widths).all()


@pytest.mark.slow
def test_20000_entries_take_memory_by_their_pairings():
    rng = np.random.default_rng(0)
    results = Results(duels(at_random(rng, np.zeros(20_000), 2, 20_000), 1))
    results.add(Result(players=["bot0", "house-odds"], places=[1, 2]))
    tracemalloc.start()
    try:
        standings = rank(results, Selection())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(standings) == len(results.names) > 17_000
    assert peak < 100e6


@pytest.mark.slow
@pytest.mark.parametrize(("draw", "refits"), [(at_random, 1), (as_matchmaker, 4)])
def test_intervals_cover_the_truth_in_a_large_pool(draw, refits):
    assert 0.93 <= large_coverage(4000, 2, 200_000, draw, refits) <= 0.97
