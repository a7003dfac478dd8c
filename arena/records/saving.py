"""Saving a result in the file that the user named."""

import errno
import os
import stat
from collections.abc import Iterable
from pathlib import Path

from arena.errors import ArenaError, UsageError
from arena.records.disk import write_all, write_whole


def check_writable(path: Path) -> None:
    """For before long work, so that a mistyped path costs none of it. It leaves no file behind."""
    try:
        if not os.path.lexists(path):
            path.touch(exist_ok=False)
            path.unlink()
        elif path.is_file() or path.is_dir():  # Opening a pipe would wait for its reader, and then end it.
            path.open("ab").close()
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def save(path: Path, content: bytes | Iterable[bytes]) -> None:
    """The file is whole or as it was, and keeps its permissions and the links to it. Raises ArenaError."""
    try:
        file = Path(os.path.realpath(path))
        if not path.exists():
            write_whole(file, content)
        elif path.is_file() and not path.is_relative_to("/dev") and os.access(file.parent, os.W_OK):
            if not os.access(file, os.W_OK):
                raise OSError(errno.EACCES, os.strerror(errno.EACCES))
            write_whole(file, content, stat.S_IMODE(file.stat().st_mode))
        else:  # It cannot be replaced, only written to.
            write_all(path, content)
    except OSError as error:
        raise ArenaError(f"cannot write {path}: {error.strerror}") from None


def cannot_write(path: Path | None, error: OSError) -> str:
    return f"cannot write {error.filename or path}: {error.strerror}"
