"""The sequential test's error rates at its default settings, in simulation. Takes the number of trials."""

import math
import sys
from random import Random

from arena.results.ratings.sprt import Evidence, Hypotheses, expected_score


def paired_scores(rng, elo, split):
    """Deals played from both seats, of which a share `split` ends one match each."""
    sweep = expected_score(elo) - split / 2
    while True:
        draw = rng.random()
        yield 1 if draw < sweep else 0.5 if draw < sweep + split else 0


def field_scores(rng, elo, same):
    """Two bots against a third. In a share `same` of the matches, the dice alone decide for both."""
    win = 0.5 + (expected_score(elo) - 0.5) / (1 - same)
    while True:
        gaps = [0 if rng.random() < same else (rng.random() < win) - (rng.random() < 0.5) for _ in range(2)]
        yield 0.5 + sum(gaps) / 4


def run_test(scores, hypotheses, **options):
    """The verdict, and the deals that it took."""
    evidence = Evidence(**options)
    while (verdict := hypotheses.verdict(evidence.llr(hypotheses))) == "inconclusive":
        evidence.add(next(scores))
    return verdict, evidence.deals


def main(trials):
    rng = Random(1)
    models = [
        ("bluffers, 50% of deals split", paired_scores, 0.5),
        ("near twins, 90% split", paired_scores, 0.9),
        ("against a field", field_scores, 0.7),
    ]
    for name, scores, share in models:
        for elo, wrong in ((0, "better"), (20, "not better")):
            options = {"against_field": scores is field_scores}
            runs = [run_test(scores(rng, elo, share), Hypotheses(), **options) for _ in range(trials)]
            rate = sum(verdict == wrong for verdict, _ in runs) / trials
            margin = 1.96 * math.sqrt(rate * (1 - rate) / trials)
            deals = sum(deals for _, deals in runs) / trials
            print(
                f"{name}, {elo:2} Elo: {rate:.2%} ± {margin:.2%} '{wrong}', after {deals:,.0f} deals",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
