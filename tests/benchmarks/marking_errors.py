"""How often a goal is misjudged, and after how many matches, in simulation. Takes the number of trials."""

import sys
from random import Random

from arena.results.marks import MOST_MATCHES, Goal, judge


def trial(rng, threshold, rate):
    """A deal's two matches are independent here. Real ones cancel a little luck."""
    return judge(Goal("any", threshold, 1), [rng.random() < rate for _ in range(MOST_MATCHES)], 2)


def measure(threshold, gap, trials):
    """The share of the verdicts that are wrong, the mean of the matches, and the share that is flagged."""
    rng = Random(f"{threshold} {gap}")
    results = [trial(rng, threshold, threshold + gap) for _ in range(trials)]
    counts = ((result.met != (gap > 0), result.matches, result.close) for result in results)
    return [sum(column) / trials for column in zip(*counts, strict=True)]


if __name__ == "__main__":
    for threshold in (0.3, 0.5, 0.6, 0.8):
        for gap in (-0.2, -0.05, 0.05, 0.2):
            wrong, matches, close = measure(threshold, gap, int(sys.argv[1]) if sys.argv[1:] else 10_000)
            print(
                f"{threshold:.0%} {gap:+4.0%}: {wrong:.1%} wrong, {matches:.1f} matches, {close:.1%} flagged"
            )
