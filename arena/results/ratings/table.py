"""Standings for a terminal."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress, groupby

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from arena.core.standing import Standing
from arena.results.ratings import words
from arena.text import printable

_GAP = "  "


def standings_table(listed: Iterable[Standing]) -> RenderableType:
    """Return a table for each pool of a list, to give to `rich.console.Console.print`."""
    parts: list[RenderableType] = []
    for pool, rows in groupby(listed, key=lambda row: row.pool):
        parts += [Text(), Text(printable(pool), style="bold"), *_pool(list(rows))]
    return Group(*parts[1:])


def _pool(rows: list[Standing]) -> Iterable[RenderableType]:
    rated, by_runoff = rows[0].final != "knockout", rows[0].method == "runoff"
    split = rated and len({row.group for row in rows}) > 1
    columns = ["#", "Entry", "Chance", "Rating", "95% interval", "Matches", "Won", "Group"]
    optional = {"Chance": by_runoff, "Rating": rated, "95% interval": rated, "Group": split}
    wanted = [optional.get(heading, True) for heading in columns]
    lines: list[list[str] | str] = [list(compress(columns, wanted))]
    for apart, part in groupby(rows, key=lambda row: row.apart):
        lines += [f"{words.APART[apart]}:"] if apart else []
        lines += (list(compress(_cells(row), wanted)) for row in part)
    yield _Grid(lines)
    if by_runoff or rows[0].final:
        yield Text(words.order_text(rows[0]), style="dim")
    yield from (Text(printable(text)) for text in words.tie_break_texts(rows))
    if any(row.provisional for row in rows):
        yield Text("? provisional: the rating is still uncertain", style="dim")
    if split:
        yield Text("Ratings in different groups are not comparable: no chain of matches links them.")
    if surprises := words.surprise_texts(rows):
        yield Text(words.MISPREDICTED)
        yield from (Text(f"  {printable(text)}") for text in surprises)
        if not by_runoff and (winners := " and ".join(row.name for row in rows if row.runoff == 1)):
            yield Text(
                printable(f"--method runoff goes by the results of each pairing, and puts {winners} first.")
            )


def _cells(row: Standing) -> list[str]:
    return [
        str(row.place or "-"),
        printable(row.name),
        words.chance_text(row.chance),
        f"{row.rating:.0f}{'?' if row.provisional else ''}",
        f"{row.low:.0f} to {row.high:.0f}",
        f"{row.matches:,}",
        f"{row.wins / max(row.matches, 1):.1%}",
        str(row.group),
    ]


@dataclass
class _Grid:
    """Headings and rows, whose second cell is a name. Rich's own table takes a second for each thousand."""

    lines: list[list[str] | str]
    """Each is cells, or a caption for those that follow."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        rows = (line for line in self.lines if isinstance(line, list))
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        excess = sum(widths) + len(_GAP) * (len(widths) - 1) - options.max_width
        widths[1] = max(widths[1] - max(excess, 0), len("Entry"))
        for number, line in enumerate(self.lines):
            if isinstance(line, str):
                yield Text(line, style="dim")
                continue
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
