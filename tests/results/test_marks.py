import pytest

from arena.results.marks import Goal, judge
from tests.benchmarks.marking_errors import measure

WON, LOST = True, False


def verdict(win, wins, seats=2):
    result = judge(Goal("any", win, 1), wins, seats)
    return result and (result.met, result.wins, result.matches, result.close)


def test_a_goal_stops_at_the_first_whole_deal_that_makes_it_clear():
    assert verdict(0.6, [WON] * 25) is None
    assert verdict(0.6, [WON] * 26 + [LOST] * 100) == (True, 26, 26, False)
    assert verdict(0.6, [LOST] * 100) == (False, 0, 18, False)
    assert verdict(0.6, [LOST] * 100, seats=4) == (False, 0, 20, False)


def test_a_close_goal_goes_by_the_exact_win_rate_and_is_flagged():
    on_the_line = ([WON, LOST] * 9 + [WON, WON]) * 20
    assert verdict(0.55, on_the_line[:-1]) is None
    assert verdict(0.55, on_the_line) == (True, 220, 400, True)
    assert verdict(0.55, [*on_the_line[:-1], LOST]) == (False, 219, 400, True)


@pytest.mark.slow
@pytest.mark.parametrize("side", [1, -1])
def test_few_are_misjudged_and_a_clear_case_is_quick(side):
    assert measure(0.5, side * 0.05, 3000)[0] < 0.05
    assert measure(0.5, side * 0.2, 1000)[1] < 60
