"""A data folder: one writer at a time, and only its owner."""

import os
import sys
from pathlib import Path

from filelock import FileLock, Timeout

from arena.errors import ArenaError, UsageError
from arena.results.log.disk import inode
from arena.results.log.files import MATCHES
from arena.results.state.database import COPY, FILE

LOCK = "server.lock"


class Taken(ArenaError):
    """Another process holds the folder."""


class FolderLock:
    """The lock that keeps a second writer out of a data folder. It ends with its process."""

    def __init__(self, data: Path) -> None:
        self._data = data
        self._lock = FileLock(data / LOCK, mode=0o600)
        self._inode: int | None = None

    def is_firm(self) -> bool:
        """False once the lock's file has been removed or replaced, as it then keeps nobody out."""
        return self._lock.is_locked and inode(self._data / LOCK) == self._inode

    def take(self, patience: float) -> None:
        """Make the folder if need be. Raises Taken or another ArenaError."""
        self.release()
        try:
            self._data.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.acquire(timeout=patience)
        except Timeout:
            raise Taken(f"another server is using {self._data}; stop it, or choose another --data") from None
        except OSError as error:
            cause = "it is a file" if self._data.is_file() else error.strerror
            raise UsageError(f"cannot use {self._data} as the data folder: {cause}") from None
        self._inode = inode(self._data / LOCK)

    def release(self) -> None:
        self._lock.release()


def check_owner(data: Path) -> None:
    """Not even root may stand in: the files that it made would lock the server out."""
    if not data.is_dir():
        raise UsageError(f"there is no data folder {data}; name yours with --data")
    if sys.platform != "win32" and data.stat().st_uid != os.geteuid():
        raise ArenaError(f"only the owner of {data} may do this; try sudo -u '#{data.stat().st_uid}'")
    if not any((data / name).exists() for name in (FILE, COPY, MATCHES, LOCK)) and any(data.iterdir()):
        raise UsageError(f"{data} is not an arena's data folder; name yours with --data")
