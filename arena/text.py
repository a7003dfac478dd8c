"""Text for people: users' own decoded and made safe to show, counts in words, and warnings."""

import csv
import io
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from textwrap import fill

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
"""Unicode and one code page. A few accented names are too little to tell one code page from another."""


def decoded(data: bytes) -> tuple[str, str]:
    """The text of a file that an editor or a spreadsheet saved, and the encoding that it was read in."""
    import chardet  # Slow to import, and seldom needed.

    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    if not encoding:
        raise UnicodeError("it is not plain text")
    return data.decode(encoding, "replace"), encoding


def printable(text: str) -> str:
    """Escape control characters, so that a terminal shows them and does not obey them."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def printable_lines(text: str) -> str:
    """As `printable`, for another program's output, which keeps its lines."""
    return "\n".join(map(printable, text.expandtabs().splitlines()))


def plural(count: int, one: str, many: str = "") -> str:
    """A count with its noun: `1 die`, `2 dice`."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def first_few(names: Sequence[str]) -> str:
    """`ann, bob, cy and 2 more`."""
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if names[3:] else "")


def paragraph(text: str, start: str = "") -> str:
    """For a report in a terminal. The lines after the first are indented as far as its `start`."""
    indent = " " * len(start)
    return fill(printable(text), 100, initial_indent=start, subsequent_indent=indent, break_on_hyphens=False)


def shortened(text: str, longest: int = 500) -> str:
    """For a message that quotes a file, in which a value can be of any length."""
    return text if len(text) <= longest else f"{text[:longest]}..."


def warn(message: str) -> None:
    with suppress(OSError):  # Stderr may be a file on a disk that is full.
        print(f"arena: {printable(message)}", file=sys.stderr, flush=True)


def as_cell(text: str) -> str:
    """Never a formula, even in a spreadsheet that splits cells at semicolons."""
    text = printable(text).replace(";", ",")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def csv_file(rows: Iterable[Iterable[object]]) -> bytes:
    """Rows of text, numbers, truths and None, as any spreadsheet opens them."""
    table = io.StringIO()
    cells = ([as_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(table, lineterminator="\n").writerows(cells)
    text = table.getvalue()
    # Excel reads UTF-8 only after a byte order mark. ASCII needs none, and scripts are simpler without.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")
