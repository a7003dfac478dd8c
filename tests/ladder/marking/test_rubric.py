import pytest

from arena.errors import UsageError
from arena.ladder.marking.rubric import parse_rubric
from arena.results.marks import Goal

RUBRIC = '[[goal]]\nagainst = "house-odds"\nwin = 0.6\npoints = 7\n'


def test_the_goals_are_read_in_order():
    second = RUBRIC.replace("0.6", "1").replace("7", "0.5")
    assert parse_rubric((RUBRIC + second).encode("utf-8-sig")) == (
        Goal("house-odds", 0.6, 7),
        Goal("house-odds", 1, 0.5),
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (RUBRIC, "", r"needs from 1 to 50 of \[\[goal\]\]"),
        ("[[goal]]", "[[goals]]", "did you mean goal"),
        ("[[goal]]", "[goal]", "goal: expected array"),
        ("0.6", "60", "such as 0.6 for 60%"),
        ("0.6", "nan", "win must be above 0"),
        ("0.6", '"60%"', r"goal\[0\].win: expected float"),
        ("7", "-1", "points must be from 0"),
        ("points = 7", "", "missing required field points"),
        ("house-odds", " ", "must name a bot"),
    ],
)
def test_a_mistake_is_named(old, new, cause):
    with pytest.raises(UsageError, match=cause):
        parse_rubric(RUBRIC.replace(old, new).encode())
