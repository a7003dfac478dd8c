import pytest

from arena.site.templating import short_names


@pytest.mark.parametrize(
    "pattern",
    [
        "cs101-student-team-{:02}",
        "{:02}-student-team-of-cs101",
        "cs101-student-{:02}-of-the-autumn-term@final-version",
        "cs101-student-team-{0}@the-version-of-week-{1}-as-handed-in",
    ],
)
def test_long_names_are_shortened_and_stay_apart(pattern):
    names = [
        pattern.format(*divmod(number, 3)) if "{1}" in pattern else pattern.format(number)
        for number in range(12)
    ]
    short = short_names(names)
    assert len(set(short)) == 12
    assert max(map(len, short)) <= 18


def test_short_names_stay_whole():
    assert short_names(["ann", "house-solver", "x" * 16]) == ["ann", "house-solver", "x" * 16]
