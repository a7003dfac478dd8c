"""One line of a leaderboard. The server reads these, so this module must not import numpy."""

from collections import Counter
from collections.abc import Iterable
from math import inf
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Method = Literal["rating", "runoff"]

ANCHOR_RATING = 1500
DEFAULT_WINDOW = 1000

_FEWEST_MATCHES = 30
_WIDEST_MARGIN = 50
_ALWAYS_SETTLED = 1000


class Surprise(Struct, frozen=True):
    """A pairing that the ratings mispredict badly."""

    opponent: str
    matches: int
    score: float
    """The share of them in which the entry finished above the opponent."""
    predicted: float


class Standing(Struct, frozen=True):
    pool: str
    name: str
    rating: float
    low: float
    high: float
    """`low` to `high` is the 95% interval, relative to the mean of the group."""
    matches: int
    """Those that the rating rests on: all that were played, less those that have left the window."""
    wins: int
    provisional: bool = False
    group: int = 1
    """Ratings compare only within a group. Group 1 has the anchor, or else the most matches."""
    last_played: str | None = None
    played: int = 0
    """`matches`, and those that have left the window."""
    runoff: int | None = None
    """Its place in the instant run-off."""
    chance: float | None = None
    """That it would win the run-off if every pairing played for ever."""
    surprise: Surprise | None = None
    """Its worst."""
    method: Method = "rating"
    """Which of the two its pool is listed by."""
    first_played: str | None = None
    """When its first match of any kind started, which tells an account's newest entry."""
    knockout: int | None = None
    """Its place in a knockout, which comes before any method. Those who went out in one round share it."""


def is_provisional(played: int, margin: float) -> bool:
    return played < _FEWEST_MATCHES or (margin > _WIDEST_MARGIN and played < _ALWAYS_SETTLED)


def is_newcomer(row: Standing, most_played: int) -> bool:
    """Whether it is provisional for want of the matches that others have had. In a round robin nobody is."""
    return row.provisional and 2 * row.played < most_played


def ladder_order(standings: Iterable[Standing]) -> list[Standing]:
    """As people see them: pool by pool, each by its method.

    By rating, each group is together. A newcomer stands at the low end of its interval: above all that it
    clearly beats, but not on top after two lucky wins.
    """
    rows = list(standings)
    most = Counter[str]()
    for row in rows:
        most[row.pool] = max(most[row.pool], row.played)

    def position(row: Standing) -> tuple[str, float, int, float]:
        if row.knockout:
            return row.pool, row.knockout, 0, -row.rating
        if row.method == "runoff" and row.runoff:
            return row.pool, inf, 0, row.runoff
        rating = row.low if is_newcomer(row, most[row.pool]) else row.rating
        return row.pool, inf, row.group, -rating

    return sorted(rows, key=position)


def closed_up(standings: Iterable[Standing]) -> list[Standing]:
    """With the run-off's places counting only these rows."""
    rows, places = list(standings), Counter[str]()
    for n in sorted((n for n, row in enumerate(rows) if row.runoff), key=lambda n: rows[n].runoff or 0):
        places[rows[n].pool] += 1
        rows[n] = replace(rows[n], runoff=places[rows[n].pool])
    return rows


def best_first(standings: Iterable[Standing], method: Method | None) -> list[Standing]:
    """For programs: strictly by `method`, or else by each pool's own."""
    rows = [replace(row, method=method, knockout=None) if method else row for row in standings]

    def position(row: Standing) -> tuple[str, float, float | None]:
        return row.pool, row.knockout or inf, row.runoff if row.method == "runoff" else -row.rating

    return sorted(rows, key=position)
