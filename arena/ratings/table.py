"""Standings for a terminal."""

from collections.abc import Iterable
from itertools import groupby

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from arena.ratings.standing import Standing, ladder_order
from arena.text import printable


def standings_table(standings: Iterable[Standing]) -> RenderableType:
    """A table for each pool, to give to `rich.console.Console.print`."""
    parts: list[RenderableType] = []
    for pool, rows in groupby(ladder_order(standings), key=lambda row: row.pool):
        parts += [Text(), Text(printable(pool), style="bold"), *_pool(list(rows))]
    return Group(*parts[1:])


def _pool(rows: list[Standing]) -> Iterable[RenderableType]:
    split = len({row.group for row in rows}) > 1
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("#", justify="right", no_wrap=True)
    table.add_column("Entry", overflow="fold")
    for heading in ("Rating", "95% interval", "Matches", "Won", *(["Group"] if split else [])):
        table.add_column(heading, justify="right", no_wrap=True)
    for place, row in enumerate(rows, 1):
        table.add_row(
            str(place),
            Text(printable(row.name)),
            f"{row.rating:.0f}{'?' if row.provisional else ''}",
            f"{row.low:.0f} to {row.high:.0f}",
            f"{row.matches:,}",
            f"{row.wins / max(row.matches, 1):.1%}",
            *([str(row.group)] if split else []),
        )
    yield table
    if any(row.provisional for row in rows):
        yield Text("? provisional: too few matches so far, and listed after settled entries", style="dim")
    if split:
        yield Text("Ratings in different groups are not comparable: no chain of matches links them.")
