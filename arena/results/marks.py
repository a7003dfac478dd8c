"""Marks by a rubric: its goals, the rule that says when one is decided, and what a student is told."""

import zlib
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from msgspec import Struct, msgpack

from arena.core.record import Record
from arena.text import csv_file

CLEAR_LEAD = 10
"""A goal is clear once a bot is this many wins above or below its win rate. That is Wald's sequential test
between rates 5 points to either side; docs/internals/benchmarks.md has its errors and its cost."""
MOST_MATCHES = 400

Facts = tuple[tuple[str, str], ...]
"""What is known of one person: values, each with the heading that a gradebook would give it."""


class Goal(Struct, frozen=True):
    against: str
    """A BOT."""
    win: float
    """The share of its matches that a bot must win."""
    points: float


class GoalResult(Goal, frozen=True):
    wins: int = 0
    matches: int = 0
    met: bool = False
    close: bool = False
    """It was not clear within the most matches, and so went by the win rate."""


class Mark(Struct, kw_only=True):
    """One account's, for the staff. `arena grade --json` prints a list of these."""

    account: str
    points: float
    note: str
    goals: list[GoalResult]
    submission: str
    """The version or the files that were marked."""


class Feedback(Struct):
    """What a student is told. It names no other student."""

    text: str
    lost: list[Record]


People = Mapping[str, tuple[Facts, ...]]
"""By account, those who get its mark."""


class Filled(NamedTuple):
    """A gradebook that has taken the marks."""

    data: bytes
    entered: int
    """How many people's marks it took."""
    remarks: list[str]
    """They name whoever could not be matched, on either side."""


def packed(feedback: Feedback) -> bytes:
    """Small, as the database is copied whole, and opaque, so that the server need not decode it."""
    return zlib.compress(msgpack.encode(feedback))


def unpacked(feedback: bytes) -> Feedback:
    return msgpack.decode(zlib.decompress(feedback), type=Feedback)


def judge(goal: Goal, wins: Sequence[bool], seats: int) -> GoalResult | None:
    """Decide a goal by the fewest whole deals that will do. None if it needs more matches than these.

    `wins` says whether each match was won, in order. Each deal is played from all its `seats` in turn.
    """
    share, whole = Fraction(str(goal.win)).as_integer_ratio()  # In floats, 0.55 * 400 is more than 220.
    won = 0
    for matches in range(seats, len(wins) + 1, seats):
        won += sum(wins[matches - seats : matches])
        lead = won * whole - share * matches
        if (clear := abs(lead) >= CLEAR_LEAD * whole) or matches >= MOST_MATCHES:
            return GoalResult(goal.against, goal.win, goal.points, won, matches, lead >= 0, not clear)
    return None


def as_number(points: float) -> str:
    """`7` or `7.25`."""
    return f"{points:.4f}".rstrip("0").removesuffix(".")


def marks_csv(marks: Sequence[Mark], people: People) -> bytes:
    """A row for each person, with what is known of them, their points, and how each goal went."""
    headings = list(dict.fromkeys(name for each in people.values() for facts in each for name, _ in facts))
    goals = [f"{goal.against} {goal.win * 100:g}%" for goal in marks[0].goals]
    columns = [f"{goal} {figure}" for goal in goals for figure in ("points", "wins", "matches")]
    rows: list[list[object]] = [["account", *headings, "points", *columns, "submission", "note"]]
    for mark in marks:
        figures = [
            n for goal in mark.goals for n in (as_number(goal.points * goal.met), goal.wins, goal.matches)
        ]
        for facts in people.get(mark.account) or [()]:
            known = [" or ".join(value for name, value in facts if name == heading) for heading in headings]
            rows.append([mark.account, *known, as_number(mark.points), *figures, mark.submission, mark.note])
    return csv_file(rows)
