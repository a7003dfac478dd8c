"""Does the run-off find the best bot, are its chances calibrated, and how long does it take?

python -m tests.benchmarks.runoff [champion] [calibration] [copies] [speed]
"""

import sys
import time
from itertools import pairwise, product

import numpy as np

from tests.support.copies import luck_of_copies
from tests.support.simulate import at_random, play
from tests.support.win_rates import champion_wins, round_robin, standings, stated_and_true

TRIALS, CALIBRATION_TRIALS = 200, 400
BANDS = (0, 0.05, 0.2, 0.5, 0.8, 0.95, 1.01)


def champion():
    for equals, weak in [(0, 0), (4, 0), (0, 1), (4, 1), (4, 2), (12, 2), (4, 5), (4, 10), (0, 20)]:
        by_runoff, by_rating = champion_wins(TRIALS, equals, weak)
        print(f"{equals:2} equals, {weak:2} weak: run-off {by_runoff:.1%}, rating {by_rating:.1%}")


def calibration():
    """Near-equal entries first, on which it is easiest to be too sure."""
    for spread, quirks in [(10, 0), (20, 20), (40, 0), (100, 50), (50, 150)]:
        everything = []
        for entries, matches in product((3, 8), (20, 100, 1000)):
            seating = lambda _, entries=entries, matches=matches: round_robin(entries, matches)  # noqa: E731
            everything.append(stated_and_true(CALIBRATION_TRIALS, entries, spread, quirks, seating))
            print(f"  {entries} entries, {matches:4} a pairing: {bands(*everything[-1])}")
        print(f"spread {spread}, quirks {quirks}: {bands(*np.hstack(everything))}", flush=True)


def bands(stated, true):
    chosen = [(low <= stated) & (stated < high) for low, high in pairwise(BANDS)]
    return ", ".join(
        f"{stated[c].mean():.1%} was {true[c].mean():.1%} of {c.sum()}" for c in chosen if c.any()
    )


def copies():
    for choice in (30, 1):
        print(f"the best of {choice}: {luck_of_copies(600, choice)}")


def speed():
    for entries, seats in [(2000, 2), (2000, 4), (20_000, 2), (20_000, 4)]:
        rng = np.random.default_rng(0)
        elos = rng.normal(0, 150, entries)
        tables = at_random(rng, elos, seats, 1_000_000)
        places, began = play(rng, elos, tables), time.process_time()
        standings(tables, places)
        print(f"{entries} entries, {seats} seats: {time.process_time() - began:.1f} s with the rating's fit")


if __name__ == "__main__":
    for part in (champion, calibration, copies, speed):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()
