"""Standings as a numbered list: of entries, or of accounts with one entry for each."""

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import Literal

from msgspec.structs import astuple

from arena.core.protocol.names import account_of, is_house
from arena.core.standing import Standing, closed_up

By = Literal["entry", "account", "best"]
"""A row for every entry, for each account's current version, or for each account's best."""

COLUMNS = (
    "pool", "place", "account", "entry", "rating", "low", "high", "matches", "wins", "played", "provisional",
    "runoff", "chance", "group", "last_played",
)  # fmt: skip


class Ranked(Standing, frozen=True):
    place: int = 0
    account: str = ""

    def cells(self) -> list[object]:
        """For `COLUMNS`."""
        return [getattr(self, "name" if column == "entry" else column) for column in COLUMNS]


def chosen(listed: Sequence[Standing], by: By, submitted: Collection[str] = ()) -> list[Standing]:
    """Those rows of a list that stand `by` this, in its order. House bots have no account.

    An account's current version in a pool is the one among `submitted`, or else its newest entry there.
    """
    if by == "entry":
        return list(listed)
    current = {name.lower() for name in submitted}

    def newness(row: Standing) -> tuple[bool, str, int, str]:
        # With no times to go by, `ann@10` is newer than `ann@9`.
        return row.name.lower() in current, row.first_played or "", len(row.name), row.name.lower()

    rows = [row for row in listed if not is_house(row.name)]
    last_wins = sorted(rows, key=newness) if by == "account" else rows[::-1]
    picked = {(row.pool, account_of(row.name)): row for row in last_wins}
    return closed_up(row for row in rows if picked[row.pool, account_of(row.name)] is row)


def ranked(row: Standing, place: int) -> Ranked:
    return Ranked(*astuple(row), place=row.knockout or place, account=account_of(row.name))  # type: ignore[misc]


def numbered(listed: Iterable[Standing]) -> list[Ranked]:
    """From 1 in each pool."""
    pools = groupby(listed, key=lambda row: row.pool)
    return [ranked(row, place) for _, rows in pools for place, row in enumerate(rows, 1)]
