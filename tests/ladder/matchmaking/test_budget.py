import gzip

import pytest

from arena.core.game.presets import PRESETS
from arena.ladder.matchmaking.budget import Budget, gzipped_size
from arena.results.log.write import encode
from tests.support.games import random_record


def test_a_day_of_greedy_play_spends_the_budget_and_no_more():
    now = 0
    budget = Budget(1_000_000, lambda: now)
    by_day = [0, 0]
    for now in range(0, 2 * 86_400, 60):
        while budget.has_room():
            budget.spend(4000)
            by_day[now // 86_400] += gzipped_size(4000)
    assert by_day == pytest.approx([1_000_000] * 2, rel=0.002)


def test_running_matches_count_before_they_are_logged():
    budget = Budget(10_000, lambda: 0)
    for match in "abcdefghij":
        budget.reserve(match)
    assert not budget.has_room()


def test_a_restart_does_not_renew_the_budget():
    assert not Budget(10_000, lambda: 43_200, spent=7000).has_room()


@pytest.mark.parametrize("preset", PRESETS)
def test_the_estimate_is_not_below_the_real_gzipped_size(preset):
    lines = [encode(random_record(PRESETS[preset], number=number)) for number in range(100)]
    real = len(gzip.compress(b"".join(lines), 6))
    assert real <= sum(gzipped_size(len(line)) for line in lines) <= 2 * real
