"""The few file operations that differ between Windows and the rest."""

import os
import sys
from contextlib import suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl


def mark_in_use(descriptor: int) -> None:
    """Make `in_use` true of an open file until it is closed. Windows does that unasked."""
    if sys.platform != "win32":
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(descriptor, fcntl.LOCK_SH)


def in_use(path: Path) -> bool:
    """Whether a writer may still append to a file."""
    try:
        if sys.platform == "win32":
            path.rename(path)
        else:
            with path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError | PermissionError)
    return False


def sync_folder(folder: Path) -> None:
    """Make the names in a folder survive a power cut, where the system has a way to."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
