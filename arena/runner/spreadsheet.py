"""A report as CSV: a row for each bot, with its standing, its faults and its row of the crosstable."""

import csv
import sys
from pathlib import Path
from typing import TextIO

from arena.errors import ArenaError
from arena.runner.outputs import cannot_write, output
from arena.runner.report import FAULT_KINDS, Faults, Report
from arena.text import printable

_STANDING = ("name", "rating", "low", "high", "matches", "wins")


def save_csv(report: Report, path: Path) -> None:
    with output(path, sys.stdout) as file:
        try:
            write_csv(report, file)
            file.flush()
        except OSError as error:
            raise ArenaError(cannot_write(path, error)) from None


def write_csv(report: Report, file: TextIO) -> None:
    above = {row.name: f"above {row.name}" for row in report.standings}
    writer = csv.DictWriter(
        file,
        ["place", *_STANDING, *FAULT_KINDS, "problem", "submission", *above.values()],
        lineterminator="\n",
    )
    writer.writeheader()
    faults = {row.name: row for row in report.faults}
    for place, row in enumerate(report.standings, 1):
        own = faults.get(row.name, Faults(row.name))
        writer.writerow(
            {
                "place": place,
                **{key: getattr(row, key) for key in _STANDING},
                **{kind: getattr(own, kind) for kind in FAULT_KINDS},
                "problem": _text(own.causes[0].text) if own.causes else "",
                "submission": _text(report.submissions.get(row.name, "")),
                **{above[other]: count for other, count in report.crosstable[row.name].items()},
            }
        )
    for bot in report.left_out:
        cells = {"name": bot.name, "problem": bot.reason, "submission": report.submissions.get(bot.name, "")}
        writer.writerow({key: _text(cell) for key, cell in cells.items()})


def _text(cell: str) -> str:
    """Never a formula, even in a spreadsheet that splits cells at semicolons."""
    cell = printable(cell).replace(";", ",")
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
