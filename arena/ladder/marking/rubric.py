"""Reading a rubric: the goals for which a bot gets points. docs/host/marking.md explains it."""

from msgspec import Struct

from arena.errors import UsageError
from arena.results.marks import Goal
from arena.toml_files import parse_toml

_MOST_GOALS = 50
_MOST_POINTS = 10_000


class _Rubric(Struct):
    goal: tuple[Goal, ...] = ()


def parse_rubric(data: bytes) -> tuple[Goal, ...]:
    """Return the goals, in order. Raises UsageError, with the goal and the cause."""
    goals = parse_toml(data, _Rubric).goal
    if not 0 < len(goals) <= _MOST_GOALS:
        raise UsageError(
            f"a rubric needs from 1 to {_MOST_GOALS} of [[goal]], each with against, win and points"
        )
    for number, goal in enumerate(goals):
        if not goal.against.strip():
            raise UsageError(f"goal[{number}].against must name a bot, such as house-odds")
        if not 0 < goal.win <= 1:
            raise UsageError(f"goal[{number}].win must be above 0 and at most 1, such as 0.6 for 60%")
        if not 0 <= goal.points <= _MOST_POINTS:
            raise UsageError(f"goal[{number}].points must be from 0 to {_MOST_POINTS}")
    return goals
