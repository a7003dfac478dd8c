"""Standings for a terminal."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from arena.ratings.standing import Standing, ladder_order
from arena.text import printable

_GAP = "  "


def standings_table(standings: Iterable[Standing]) -> RenderableType:
    """A table for each pool, to give to `rich.console.Console.print`."""
    parts: list[RenderableType] = []
    for pool, rows in groupby(ladder_order(standings), key=lambda row: row.pool):
        parts += [Text(), Text(printable(pool), style="bold"), *_pool(list(rows))]
    return Group(*parts[1:])


def _pool(rows: list[Standing]) -> Iterable[RenderableType]:
    split = len({row.group for row in rows}) > 1
    lines = [["#", "Entry", "Rating", "95% interval", "Matches", "Won", "Group"]]
    lines += (
        [
            str(place),
            printable(row.name),
            f"{row.rating:.0f}{'?' if row.provisional else ''}",
            f"{row.low:.0f} to {row.high:.0f}",
            f"{row.matches:,}",
            f"{row.wins / max(row.matches, 1):.1%}",
            str(row.group),
        ]
        for place, row in enumerate(rows, 1)
    )
    yield _Grid(lines if split else [line[:-1] for line in lines])
    if any(row.provisional for row in rows):
        yield Text("? provisional: too few matches so far, and listed after settled entries", style="dim")
    if split:
        yield Text("Ratings in different groups are not comparable: no chain of matches links them.")


@dataclass
class _Grid:
    """Headings and rows, whose second cell is a name. Rich's own table takes a second for each thousand."""

    lines: list[list[str]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        widths = [max(map(cell_len, column)) for column in zip(*self.lines, strict=True)]
        excess = sum(widths) + len(_GAP) * (len(widths) - 1) - options.max_width
        widths[1] = max(widths[1] - max(excess, 0), len("Entry"))
        for number, line in enumerate(self.lines):
            name, *rest = chop_cells(line[1], widths[1]) or [""]
            cells = [cell.rjust(width) for cell, width in zip(line, widths, strict=True)]
            cells[1] = set_cell_size(name, widths[1])
            text = _GAP.join(cells)
            wrapped = "\n".join(chop_cells(text, options.max_width)) if excess > 0 else text
            if number:
                yield Segment(wrapped)
            else:
                yield Segment(wrapped, Style(bold=True))
                yield Segment("\n" + ("-" if options.ascii_only else "─") * len(text))
            yield Segment("".join(f"\n{' ' * widths[0]}{_GAP}{part}" for part in rest) + "\n")
