"""Standings for a terminal."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress, groupby

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from arena.core.standing import Standing, ladder_order
from arena.results.ratings.words import MISPREDICTED, chance_text, surprise_texts
from arena.text import printable

_GAP = "  "


def standings_table(standings: Iterable[Standing]) -> RenderableType:
    """A table for each pool, to give to `rich.console.Console.print`."""
    return list_table(ladder_order(standings))


def list_table(listed: Iterable[Standing]) -> RenderableType:
    """The same, for rows that are in order already."""
    parts: list[RenderableType] = []
    for pool, rows in groupby(listed, key=lambda row: row.pool):
        parts += [Text(), Text(printable(pool), style="bold"), *_pool(list(rows))]
    return Group(*parts[1:])


def _pool(rows: list[Standing]) -> Iterable[RenderableType]:
    split, by_runoff = len({row.group for row in rows}) > 1, rows[0].method == "runoff"
    lines = [["#", "Entry", "Chance", "Rating", "95% interval", "Matches", "Won", "Group"]]
    lines += (
        [
            str(row.knockout or place),
            printable(row.name),
            chance_text(row.chance),
            f"{row.rating:.0f}{'?' if row.provisional and not row.knockout else ''}",
            f"{row.low:.0f} to {row.high:.0f}",
            f"{row.matches:,}",
            f"{row.wins / max(row.matches, 1):.1%}",
            str(row.group),
        ]
        for place, row in enumerate(rows, 1)
    )
    wanted = [{"Chance": by_runoff, "Group": split}.get(heading, True) for heading in lines[0]]
    yield _Grid([list(compress(line, wanted)) for line in lines])
    if rows[0].knockout:
        yield Text("In order of the knockout; those who went out in one round share a place.", style="dim")
    elif by_runoff:
        yield Text("In order of the instant run-off, with each entry's chance of being first.", style="dim")
    if any(row.provisional for row in rows) and not rows[0].knockout:
        caution = "" if by_runoff else "; a newcomer is placed by the low end of its interval"
        yield Text(f"? provisional: the rating is still uncertain{caution}", style="dim")
    if split:
        yield Text("Ratings in different groups are not comparable: no chain of matches links them.")
    if surprises := surprise_texts(rows):
        yield Text(MISPREDICTED)
        yield from (Text(f"  {printable(text)}") for text in surprises)
        if not by_runoff:
            winner = printable(min(rows, key=lambda row: row.runoff or 0).name)
            yield Text(f"--method runoff goes by the results of each pairing, and puts {winner} first.")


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
