"""A data folder: one server at a time, and only its owner."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from arena.errors import ArenaError, UsageError
from arena.ladder import accounts
from arena.records.files import MATCHES

_LOCK = "server.lock"


@contextmanager
def held(data: Path) -> Iterator[None]:
    """Make the folder if need be, and keep other servers out of it. The lock dies with its process."""
    lock = FileLock(data / _LOCK, mode=0o600)
    try:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        (data / MATCHES).mkdir(exist_ok=True)
        lock.acquire(timeout=0.5)  # `is_served` takes it for an instant.
    except Timeout:
        raise ArenaError(f"another server is using {data}; stop it, or choose another --data") from None
    except OSError as error:
        cause = "it is a file" if data.is_file() else error.strerror
        raise UsageError(f"cannot use {data} as the data folder: {cause}") from None
    try:
        yield
    finally:
        lock.release()


def is_served(data: Path) -> bool:
    try:
        with FileLock(data / _LOCK, mode=0o600, timeout=0):
            return False
    except Timeout:
        return True


def check_owner(data: Path) -> None:
    """Not even root may stand in: the files that it made would lock the server out."""
    if not data.is_dir():
        raise UsageError(f"there is no data folder {data}; name yours with --data")
    if sys.platform != "win32" and data.stat().st_uid != os.geteuid():
        raise ArenaError(f"only the owner of {data} may do this; try sudo -u '#{data.stat().st_uid}'")
    if not (data / accounts.FILE).exists() and not (data / MATCHES).is_dir() and any(data.iterdir()):
        raise UsageError(f"{data} is not an arena's data folder; name yours with --data")
