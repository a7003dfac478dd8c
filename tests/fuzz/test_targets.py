import pytest

from arena.referee.match import Match
from tests.fuzz import targets


@pytest.mark.parametrize("target", targets.SEEDS, ids=lambda target: target.__name__)
def test_the_fuzzers_seeds_and_their_prefixes_find_nothing(target):
    for seed in targets.SEEDS[target]:
        for end in range(len(seed), 0, -len(seed) // 10):
            assert target(seed[:end]) is None


def test_a_bug_that_the_server_contains_is_still_a_finding(monkeypatch):
    monkeypatch.setattr(Match, "play", lambda *_: 1 / 0)
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        targets.lines(targets.SEEDS[targets.lines][0])
