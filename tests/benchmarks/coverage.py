"""How often 95% intervals hold the known strengths: python -m tests.benchmarks.coverage"""

import sys

from tests.support.simulate import as_matchmaker, at_random, coverage, large_coverage, neighbours

CASES = [
    # Trials, entries, seats, matches, options.
    (1000, 2, 2, 200, {}),
    (500, 10, 2, 200, {}),
    (200, 20, 2, 5000, {}),
    (500, 10, 4, 100, {}),
    (200, 20, 4, 2500, {}),
    (300, 8, 2, 2000, {"window": 40}),
    (300, 8, 4, 1000, {"window": 40}),
    (1000, 2, 2, 200, {"luck": 0.8}),
    (300, 8, 2, 2000, {"luck": 0.8}),
    (300, 8, 4, 1000, {"luck": 0.8}),
]
LARGE_CASES = [
    # Entries, seats, matches, who meets whom, refits.
    (2000, 2, 100_000, as_matchmaker, 4),
    (20_000, 2, 1_000_000, at_random, 4),
    (20_000, 2, 1_000_000, as_matchmaker, 4),
    (20_000, 4, 200_000, as_matchmaker, 4),
]
KNOWN_MISSES = [(20_000, 2, 1_000_000, neighbours, refits) for refits in (1, 4)]
"""Pairing only the very nearest biases the ratings themselves; see docs/reference/ratings.md."""


def main():
    print("entries  seats  matches  covered")
    shares = []
    for trials, entries, seats, matches, options in CASES:
        shares.append(coverage(trials, entries, seats, matches, **options))
        print(f"{entries:7}  {seats:5}  {matches:7}  {shares[-1]:7.1%}  {options or ''}", flush=True)
    for entries, seats, matches, draw, refits in LARGE_CASES:
        shares.append(large_coverage(entries, seats, matches, draw, refits))
        print(f"{entries:7}  {seats:5}  {matches:7}  {shares[-1]:7.1%}  {draw.__name__}", flush=True)
    for case in KNOWN_MISSES:
        print(f"a known miss, neighbours with {case[-1]} refits: {large_coverage(*case):.1%}", flush=True)
    if not all(0.93 <= share <= 0.97 for share in shares):
        sys.exit("the target is 93% to 97%")


if __name__ == "__main__":
    main()
