"""The files that a run writes for the user."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from arena.errors import UsageError


@contextmanager
def output(path: Path, dash: TextIO, *, append: bool = False) -> Iterator[TextIO]:
    """`dash` is where `-` leads. The caller flushes, and reports what goes wrong then."""
    if str(path) == "-":
        yield dash
        return
    try:
        file = path.open("a" if append else "w", encoding="utf-8", newline="")
    except OSError as error:
        raise UsageError(cannot_write(path, error)) from None
    try:
        yield file
    finally:
        with suppress(OSError):
            file.close()


def cannot_write(path: Path | None, error: OSError) -> str:
    return f"cannot write {error.filename or path}: {error.strerror}"
