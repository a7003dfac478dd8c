"""Does the run-off find the best bot, are its chances calibrated, and how long does it take?

python -m tests.benchmarks.runoff [champion] [calibration] [speed]
"""

import sys
import time
from itertools import pairwise

import numpy as np

from tests.support.simulate import at_random, play
from tests.support.win_rates import champion_wins, round_robin, standings, stated_and_true

TRIALS = 200
BANDS = (0, 0.05, 0.2, 0.5, 0.8, 0.95, 1.01)


def champion():
    for equals, weak in [(0, 0), (4, 0), (0, 1), (4, 1), (4, 2), (12, 2), (4, 5), (4, 10), (0, 20)]:
        by_runoff, by_rating = champion_wins(TRIALS, equals, weak)
        print(f"{equals:2} equals, {weak:2} weak: run-off {by_runoff:.1%}, rating {by_rating:.1%}")


def calibration():
    everything = []
    for label, entries, seating in [
        ("3 entries, 20 a pairing", 3, lambda _: round_robin(3, 20)),
        ("8 entries, 30 a pairing", 8, lambda _: round_robin(8, 30)),
        ("8 entries, 500 a pairing", 8, lambda _: round_robin(8, 500)),
        ("60 entries, 100 each", 60, lambda rng: at_random(rng, range(60), 2, 3000)),
    ]:
        for spread, quirks in [(100, 0), (100, 50), (20, 20), (50, 150)]:
            everything.append(stated_and_true(TRIALS, entries, spread, quirks, seating))
            print(f"{label:25} spread {spread:3} quirks {quirks:3}: {bands(*everything[-1])}")
    print(f"all: {bands(*np.hstack(everything))}")


def bands(stated, true):
    chosen = [(low <= stated) & (stated < high) for low, high in pairwise(BANDS)]
    return ", ".join(
        f"{stated[c].mean():.1%} was {true[c].mean():.1%} of {c.sum()}" for c in chosen if c.any()
    )


def speed():
    for entries, seats in [(2000, 2), (2000, 4), (20_000, 2), (20_000, 4)]:
        rng = np.random.default_rng(0)
        elos = rng.normal(0, 150, entries)
        tables = at_random(rng, elos, seats, 1_000_000)
        places, began = play(rng, elos, tables), time.process_time()
        standings(tables, places)
        print(f"{entries} entries, {seats} seats: {time.process_time() - began:.1f} s with the rating's fit")


if __name__ == "__main__":
    for part in (champion, calibration, speed):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()
