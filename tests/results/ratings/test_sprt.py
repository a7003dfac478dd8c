import math
from random import Random

import pytest

from arena.results.ratings.sprt import Evidence, Hypotheses, expected_score
from tests.benchmarks.sprt_errors import paired_scores, run_test


def evidence_of(scores, **options):
    evidence = Evidence(**options)
    for score in scores:
        evidence.add(score)
    return evidence


def test_wins_and_losses_give_walds_own_ratio():
    win = expected_score(20)
    expected = 60 * math.log(win / 0.5) + 40 * math.log((1 - win) / 0.5)
    assert evidence_of([1] * 60 + [0] * 40).llr(Hypotheses()) == pytest.approx(expected)


def test_identical_bots_are_not_better_after_some_fifty_deals():
    assert run_test(iter(lambda: 0.5, None), Hypotheses()) == ("not better", 56)


def test_a_few_lucky_deals_decide_nothing():
    assert Hypotheses().verdict(evidence_of([1] * 20).llr(Hypotheses())) == "inconclusive"


@pytest.mark.parametrize("score", [0, 0.5, 1])
@pytest.mark.parametrize("against_field", [False, True])
def test_estimates_are_finite_and_never_certain(score, against_field):
    elo, low, high = evidence_of([score] * 3, against_field=against_field).elo()
    assert -1300 < low <= elo <= high < 1300
    assert high - low > 100


def test_the_interval_of_many_deals_is_the_normal_one():
    _, low, high = evidence_of([0, 0.5, 0.5, 1] * 2500).elo()
    margin = 1.96 * math.sqrt(0.125 / 10_000)
    assert (expected_score(low), expected_score(high)) == pytest.approx(
        (0.5 - margin, 0.5 + margin), abs=1e-5
    )


@pytest.mark.slow
@pytest.mark.parametrize(("elo", "wrong"), [(0, "better"), (100, "not better")])
def test_simulated_errors_are_within_the_stated_rates(elo, wrong):
    rng, hypotheses = Random(1), Hypotheses(elo1=100)
    verdicts = [run_test(paired_scores(rng, elo, 0.5), hypotheses)[0] for _ in range(4000)]
    assert 0.02 < verdicts.count(wrong) / len(verdicts) <= 0.05
