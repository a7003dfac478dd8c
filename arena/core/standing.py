"""One line of a leaderboard, and the one function that makes a numbered list of such lines.

The server reads these, so this module must not import numpy.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from math import inf
from typing import Literal

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from arena.core.protocol.names import is_house

Method = Literal["rating", "runoff"]
By = Literal["entry", "account", "best"]
"""A row for every entry, for each account's current version, or for each account's best."""
Apart = Literal["few matches", "absent", "unfinished", "retired", "idle"]
"""Why an entry has no place. `unfinished` is a knockout that has no champion yet."""

ANCHOR_RATING = 1500
DEFAULT_WINDOW = 1000
MEDALS = 3
COLUMNS = (
    "pool", "place", "account", "entry", "rating", "low", "high", "matches", "wins", "played", "provisional",
    "runoff", "chance", "group", "last_played",
)  # fmt: skip

FEWEST_MATCHES = 30
_WIDEST_MARGIN = 50
_ALWAYS_SETTLED = 1000


class Surprise(Struct, frozen=True):
    """A pairing that the ratings mispredict badly."""

    opponent: str
    matches: int
    score: float
    """The share of them in which the entry finished above the opponent."""
    predicted: float


class TieBreak(Struct, frozen=True):
    """What parted an entry of a round robin from those that it was level with, and its score against them."""

    by: Literal["own matches", "play-off"]
    won: int
    lost: int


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
    """Its place in the instant run-off among the rows of its list."""
    chance: float | None = None
    """That it would win that run-off if every pairing played for ever."""
    surprise: Surprise | None = None
    """Its worst."""
    method: Method = "rating"
    """Which of the two its pool is listed by, unless that is a knockout."""
    first_played: str | None = None
    """When its first match of any kind started, which tells an account's newest entry."""
    knockout: int | None = None
    """Its place in a knockout."""
    place: int = 0
    """In its list. Equal results share one, and it is 0 for an entry that is `apart`."""
    account: str = ""
    apart: Apart | None = None
    current: bool = False
    """Whether its account stands on it in this pool."""
    submitted: bool = False
    """Whether it was handed in."""
    final: Literal["knockout", "round robin"] | None = None
    """The kind of final that gave it its place."""
    tie_break: TieBreak | None = None
    left_out: int = 0
    """How many of its pool's matches do not count, as they had other rules or seats."""
    runoffs: dict[By, tuple[int, float]] | UnsetType = UNSET
    """Its `runoff` and `chance` in each list that places it. `listed` picks one, and drops the rest."""

    @property
    def medal(self) -> bool:
        return 0 < self.place <= MEDALS and not is_house(self.name)

    @property
    def on_show(self) -> bool:
        """Whether a ladder lists it."""
        return self.apart not in ("retired", "idle")

    def cells(self) -> list[object]:
        """For `COLUMNS`."""
        special = {"entry": self.name, "place": self.place or None}
        return [special[column] if column in special else getattr(self, column) for column in COLUMNS]


def is_provisional(played: int, margin: float) -> bool:
    return played < FEWEST_MATCHES or (margin > _WIDEST_MARGIN and played < _ALWAYS_SETTLED)


def listed(standings: Iterable[Standing], by: By = "entry", method: Method | None = None) -> list[Standing]:
    """Return the numbered list that people and programs are given, from standings as `rank` makes them.

    It goes pool by pool, each by `method` or else by its own, and those who have no place come last.
    """
    pools = groupby(sorted(standings, key=lambda row: row.pool), key=lambda row: row.pool)
    return [row for _, rows in pools for row in _numbered(members(list(rows), by), by, method)]


def leaderboard(
    standings: Iterable[Standing], by: By = "entry", method: Method | None = None
) -> list[Standing]:
    """Return the list as a ladder shows it, which is without the retired and the idle."""
    return [row for row in listed(standings, by, method) if row.on_show]


def members(rows: list[Standing], by: By) -> list[Standing]:
    """Return those of one pool's rows that are in its list `by` this. House bots have no account."""
    if by == "entry":
        return rows
    if by == "account":
        return [row for row in rows if row.current]
    worst_first = reversed(list(_numbered(rows, "entry", None)))
    best = {row.account: row.name for row in worst_first if row.apart != "retired" and not is_house(row.name)}
    return [row for row in rows if best.get(row.account) == row.name]


def _numbered(rows: list[Standing], by: By, method: Method | None) -> Iterator[Standing]:
    runoffs = {row.name: row.runoffs[by] for row in rows if row.runoffs and by in row.runoffs}
    # If a caller has taken rows out, the chances of the rest no longer make a whole, and none is stated.
    has_chances = sum(chance for _, chance in runoffs.values()) > 0.999
    runoff_places = shared_places({name: place for name, (place, _) in runoffs.items()})
    by_runoff = bool(runoffs) and (method or rows[0].method) == "runoff"
    by_final = any(row.final and method in (None, _own_method(row)) for row in rows)
    placed = [row for row in rows if not row.apart]
    if by_final:
        places = {row.name: row.place for row in placed}
    elif by_runoff:
        places = runoff_places
    else:
        places = shared_places({row.name: -round(row.rating) for row in placed})
    for row in sorted(
        rows, key=lambda row: (places.get(row.name, inf), row.apart or "", -row.rating, row.name)
    ):
        yield replace(
            row,
            place=places.get(row.name, 0),
            method="runoff" if by_runoff else "rating",
            runoff=runoff_places.get(row.name),
            chance=runoffs[row.name][1] if has_chances and row.name in runoffs else None,
            runoffs=UNSET,
            final=row.final if by_final else None,
            knockout=row.knockout if by_final else None,
            tie_break=row.tie_break if by_final else None,
        )


def _own_method(row: Standing) -> Method:
    """The `method` that leaves a final's order as it is. A knockout has no run-off to list it by."""
    return "runoff" if row.final == "knockout" else row.method


def shared_places(keys: dict[str, int]) -> dict[str, int]:
    """Number names by their keys, lowest first. Equals share a place, as in 1, 2, 2, 4."""
    first: dict[int, int] = {}
    for place, key in enumerate(sorted(keys.values()), 1):
        first.setdefault(key, place)
    return {name: first[key] for name, key in keys.items()}
