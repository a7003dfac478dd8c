"""File operations that take care: over crashes, over other processes, or over Windows."""

import atexit
import errno
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from arena.errors import ArenaError, UsageError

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


def write_all(path: Path, content: bytes | Iterable[bytes], *, sync: bool = False) -> None:
    """Write a file in place. With `sync`, wait until the content is on the disk."""
    with path.open("wb") as file:
        file.writelines([content] if isinstance(content, bytes) else content)
        if sync:
            file.flush()
            os.fsync(file.fileno())


def write_whole(
    path: Path, content: bytes | Iterable[bytes], mode: int = 0o666, *, sync: bool = False
) -> None:
    """Replace a file in one step, so that readers see the old one or the new, never a part. Raises OSError.

    A file that exists keeps its permissions; a new one gets `mode`, less the umask.
    With `sync`, the new file will survive a power cut.
    """
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    old = path.stat() if path.is_file() else None
    try:
        draft.touch(0o600 if old else mode)
        write_all(draft, content, sync=sync)
        if old:
            if sys.platform != "win32":
                with suppress(OSError):  # Only root may give a file away.
                    os.chown(draft, -1, old.st_gid)
                    os.chown(draft, old.st_uid, -1)
            with suppress(OSError):  # Some file systems have no permissions.
                draft.chmod(stat.S_IMODE(old.st_mode))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if sync:
        sync_folder(path.parent)


def remove_journal(database: Path) -> None:
    """Remove a lost SQLite database's journal, which must not be applied to the next."""
    for suffix in ("-wal", "-shm"):
        Path(f"{database}{suffix}").unlink(missing_ok=True)


def temporary_folder() -> Path:
    """A private one, which is removed when this program ends."""
    try:
        folder = TemporaryDirectory(prefix="arena-", ignore_cleanup_errors=True)
    except OSError as error:
        raise ArenaError(f"cannot make a temporary folder: {error.strerror}") from None
    atexit.register(folder.cleanup)
    return Path(folder.name)


def set_aside(path: Path) -> None:
    """Rename whatever has taken a file's place, so that putting the file back destroys nothing."""
    if path.exists():
        names = (path.with_name(f"{path.name}.damaged-{number}") for number in count(1))
        path.rename(next(name for name in names if not name.exists()))


class Stamp(NamedTuple):
    """Changes whenever a file does."""

    inode: int
    size: int
    written_ns: int


def stamp(file: Path | int) -> Stamp | None:
    """Return the stamp of a path or a descriptor, or None if it is not there."""
    try:
        status = os.stat(file)  # noqa: PTH116 - it takes a descriptor too
    except OSError:
        return None
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns)


def inode(path: Path) -> int | None:
    found = stamp(path)
    return found.inode if found else None


def check_writable(path: Path) -> None:
    """Raise UsageError before long work, so that a mistyped path costs none of it. It leaves no file."""
    with writing(path, UsageError):
        if not os.path.lexists(path):
            path.touch(exist_ok=False)
            path.unlink()
        elif path.is_file() or path.is_dir():  # Opening a pipe would wait for its reader, and then end it.
            path.open("ab").close()


def save(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Write a user's file whole or not at all, keeping its permissions and links. Raises ArenaError."""
    with writing(path):
        file = Path(os.path.realpath(path))
        if not path.exists():
            write_whole(file, content)
        elif path.is_file() and not path.is_relative_to("/dev") and os.access(file.parent, os.W_OK):
            if not os.access(file, os.W_OK):
                raise OSError(errno.EACCES, os.strerror(errno.EACCES))
            write_whole(file, content)
        else:  # It cannot be replaced, only written to.
            write_all(path, content)


@contextmanager
def writing(path: Path | None, kind: type[ArenaError] = ArenaError) -> Iterator[None]:
    """Turn an OSError in the block into an error of this kind that names the file."""
    try:
        yield
    except OSError as error:
        raise kind(cannot_write(path, error)) from None


def cannot_write(path: Path | None, error: OSError) -> str:
    return f"cannot write {path}: {error.strerror}"
