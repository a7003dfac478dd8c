"""Reading a list of names to invite, as a teacher saves one."""

import csv
import io
from pathlib import Path

from arena.errors import UsageError
from arena.protocol.names import NAME_RULE, is_account
from arena.text import shortened

MAX_CLASS_LIST = 4 << 20
"""In characters."""

_HEADERS = ("account", "username", "user", "login", "name")


def read_class_list(path: Path) -> list[str]:
    """One name a line, or a table whose header says which column has them (by default the first)."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_CLASS_LIST + 1)
        if len(text) > MAX_CLASS_LIST:
            raise UsageError(f"{path} is larger than {MAX_CLASS_LIST >> 20} MiB; invite it in parts")
        delimiter = max(",;\t", key=text.count)
        table = ([cell.strip() for cell in row] for row in csv.reader(io.StringIO(text), delimiter=delimiter))
        rows = [(line, row) for line, row in enumerate(table, 1) if any(row) and not row[0].startswith("#")]
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except csv.Error as error:
        raise UsageError(f"{path} is not a list of names: {error}") from None
    header = [cell.lower() for cell in rows[0][1]] if rows else []
    column = next((header.index(title) for title in _HEADERS if title in header), None)
    if column is None and len(header) > 1:
        raise UsageError(f"{path} has several columns; head the one with the accounts `name`")
    names = []
    for line, row in rows if column is None else rows[1:]:
        name = "".join(row[column or 0 :][:1])
        if not is_account(name):
            raise UsageError(
                f"{path}:{line}: {shortened(name)!r} cannot be an account: use {NAME_RULE}, and save as UTF-8"
            )
        names.append(name)
    if not names:
        raise UsageError(f"{path} has no names")
    return names
