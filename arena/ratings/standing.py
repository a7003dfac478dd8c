"""One line of a leaderboard. The server reads these, so this module must not import numpy."""

from collections.abc import Iterable

from msgspec import Struct

ANCHOR_RATING = 1500
DEFAULT_WINDOW = 1000

_FEWEST_MATCHES = 30
_WIDEST_MARGIN = 50
_ALWAYS_SETTLED = 1000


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


def is_provisional(played: int, margin: float) -> bool:
    return played < _FEWEST_MATCHES or (margin > _WIDEST_MARGIN and played < _ALWAYS_SETTLED)


def ladder_order(standings: Iterable[Standing]) -> list[Standing]:
    """As people see them: pool by pool, provisional entries last, and each group together."""
    return sorted(standings, key=lambda row: (row.pool, row.provisional, row.group, -row.rating))
