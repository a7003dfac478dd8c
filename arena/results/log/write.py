"""Appending to the log. One thread appends; another may call `sync` at any time."""

import os
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from datetime import UTC, date, datetime
from pathlib import Path

import msgspec

from arena.core.times import DAY_S
from arena.errors import UsageError
from arena.results.log.disk import in_use, mark_in_use, stamp, sync_folder
from arena.results.log.files import DAILY_NAME, MATCHES, gzipped, log_files, open_log
from arena.results.log.lines import Lines

MAX_FILE_BYTES = 32 << 20

_GZIP_PAUSE_S = 10
_encode = msgspec.json.Encoder().encode


def encode(record: msgspec.Struct) -> bytes:
    """One line of a log, with its newline."""
    return _encode(record) + b"\n"


class LogFile(AbstractContextManager["LogFile"]):
    """Appends to one file, which is created if need be. Raises OSError if it cannot be opened."""

    def __init__(self, path: Path) -> None:
        if path.suffix == ".gz":
            raise UsageError(f"cannot append to {path}: write a plain .jsonl file, and gzip it afterwards")
        self.path = path
        self._file = path.open("a+b", buffering=0)
        self._lock = threading.Lock()
        self._dirty = False
        self._cut_at: int | None = None
        self.size = os.fstat(self._file.fileno()).st_size
        self._is_new = not self.size
        self._on_disk = path.is_file()
        self._torn = False
        if self.size and self._on_disk:
            self._file.seek(-1, os.SEEK_END)
            self._torn = self._file.read(1) != b"\n"
        mark_in_use(self._file.fileno())

    def __exit__(self, *_: object) -> None:
        self.close()

    def append(self, record: msgspec.Struct) -> int:
        """Hand a record to the system, and return its size. After an OSError it is safe to try again."""
        return self.write(b"\n" + encode(record) if self._torn else encode(record))

    def write(self, line: bytes) -> int:
        """Write all of some lines or, after an OSError, none."""
        self.mend()
        written = 0
        try:
            while written < len(line):  # A short write is followed by the one that names the error.
                written += self._file.write(line[written:])
        except OSError:
            if written:
                self._cut_at = self._file.tell() - written
                self.mend()
            raise
        self._torn = False
        self._dirty = self._on_disk
        self.size += written
        return written

    def mend(self) -> None:
        """Cut off what a failed append left behind."""
        if self._cut_at is not None:
            self._file.truncate(self._cut_at)
            self._cut_at = None

    def is_in_place(self) -> bool:
        """Whether the name still leads to this file, and nobody else has cut it or added to it."""
        found, own = stamp(self.path), stamp(self._file.fileno())
        return found is not None and own is not None and (found.inode, found.size) == (own.inode, self.size)

    def was_resized(self) -> bool:
        """Whether somebody else has cut it or added to it."""
        return os.fstat(self._file.fileno()).st_size != self.size

    def lines(self) -> Iterator[bytes]:
        """Read it again, whatever has become of its name."""
        self._file.seek(0)
        return iter(Lines(self._file, lambda _: None))

    def sync(self) -> None:
        """Put what has been appended on the disk. Raises OSError."""
        with self._lock:
            if not self._dirty or self._file.closed:
                return
            self._dirty = False  # First, so that an append during the fsync is not forgotten.
            try:
                os.fsync(self._file.fileno())
            except OSError:
                self._dirty = True
                raise
            if self._is_new:
                sync_folder(self.path.parent)
                self._is_new = False

    def close(self) -> None:
        try:
            self.sync()
        finally:
            with self._lock:
                self._file.close()


class LogFolder(AbstractContextManager["LogFolder"]):
    """Appends to DATA/matches/YYYY-MM-DD-NNN.jsonl, with a new file for each UTC day and each `max_bytes`.

    If the open file is removed, moved or gzipped, the records that the folder then lacks go into a new one.
    `rescued` is told of that in words, and of a file that was cut.
    """

    def __init__(
        self,
        data: Path,
        *,
        rescued: Callable[[str], None] = lambda _: None,
        max_bytes: int = MAX_FILE_BYTES,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.folder = data / MATCHES
        self.rescued = rescued
        with suppress(OSError):  # On a full disk, it is `append` that fails.
            self.folder.mkdir(parents=True, exist_ok=True)
        self._max_bytes = max_bytes
        self._clock = clock
        self._file: LogFile | None = None
        self._day_number = 0.0
        self._finished: deque[LogFile] = deque()
        """Closed by `sync`, so that `append` never waits for the disk."""
        self._lock = threading.Lock()

    def __exit__(self, *_: object) -> None:
        self.close()

    def append(self, record: msgspec.Struct) -> int:
        """As `LogFile.append`."""
        file, now = self._file, self._clock()
        if (
            file is None
            or file.size >= self._max_bytes
            or now // DAY_S != self._day_number
            or not file.is_in_place()
        ):
            file = self._rotate(now)
        return file.append(record)

    def check(self) -> None:
        """Rescue the open file's records if need be, without waiting for an append. Raises OSError."""
        if self._file and not self._file.is_in_place():
            self._rotate(self._clock())

    def sync(self) -> None:
        with self._lock:
            current = self._file
            while self._finished:
                self._finished.popleft().close()
            if current:
                current.sync()

    def close(self) -> None:
        try:
            self.check()
        finally:
            if self._file:
                self._finished.append(self._file)
                self._file = None
            self.sync()

    def files_of(self, day: date, until: date | None = None) -> list[Path]:
        """A UTC day's files, gzipped or not, and with `until` those of each day up to that one."""
        files = log_files(self.folder) if self.folder.is_dir() else []
        return [path for path in files if str(day) <= path.name[:10] <= str(until or day)]

    def _rotate(self, now: float) -> LogFile:
        old = self._file
        if old:
            old.mend()
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(exist_ok=True)
        missing = self._missing(old) if old and not old.is_in_place() else None
        new = LogFile(self._next_path(datetime.fromtimestamp(now, UTC).date().isoformat()))
        if old and missing is not None:
            try:
                new.write(b"".join(line + b"\n" for line in missing))
            except OSError:
                new.close()
                raise
            outcome = f"the {len(missing):,} of its lines that went missing are in {new.path.name}"
            if old.was_resized():
                outcome = "some of its matches may be lost"
            elif not missing:
                outcome = "none of its matches went missing"
            self.rescued(f"{MATCHES}/{old.path.name} was removed or changed while in use; {outcome}")
        self._file, self._day_number = new, now // DAY_S
        if old:
            self._finished.append(old)
        return new

    def _missing(self, file: LogFile) -> list[bytes]:
        """Those of its lines that are not in what has become of it, nor in an earlier try at this."""
        missing = dict.fromkeys(line.rstrip() for line in file.lines())
        for path in log_files(self.folder):
            if path.name >= file.path.name or not DAILY_NAME.fullmatch(path.name):
                with suppress(OSError), open_log(path) as other:
                    for line in Lines(other, lambda _: None):
                        missing.pop(line.rstrip(), None)
        return list(missing)

    def _next_path(self, day: str) -> Path:
        """The newest file, if it is fit to go on with. A name once used is not given to another file."""
        names = _daily_names(self.folder)
        if names and names[-1]["day"] == day:
            newest = self.folder / names[-1].string
            size = newest.stat().st_size if newest.suffix == ".jsonl" and newest.is_file() else None
            if size is not None and size < self._max_bytes:
                if self._file is None and (not size or _starts_as_a_log(newest)):
                    return newest
                if self._file and not size and newest.name > self._file.path.name:
                    return newest
        if self._file and (last := DAILY_NAME.fullmatch(self._file.path.name)):
            names.append(last)
        number = max((int(name["number"]) for name in names if name["day"] == day), default=0) + 1
        return self.folder / f"{day}-{number:03}.jsonl"


def _starts_as_a_log(path: Path) -> bool:
    """Records added to a file that was gzipped or recoded under its own name could never be read."""
    with path.open("rb") as file:
        return file.read(2) == b'{"'


def finished_files(data: Path) -> list[Path]:
    """The plain files to which no `LogFolder` will append again."""
    older = (data / MATCHES / name.string for name in _daily_names(data / MATCHES)[:-1])
    # A file copied in under a later name, or a clock set back, makes the open file look old.
    plain = [path for path in older if path.suffix == ".jsonl" and path.stat().st_size and not in_use(path)]
    return [path for path in plain if not _is_being_gzipped(path)]


def _is_being_gzipped(path: Path) -> bool:
    """By the host, whose copy would stay beside ours."""
    packed = stamp(gzipped(path))
    return packed is not None and 0 <= time.time() - packed.written_ns / 1e9 < _GZIP_PAUSE_S


def _daily_names(folder: Path) -> list[re.Match[str]]:
    names = filter(None, (DAILY_NAME.fullmatch(path.name) for path in folder.iterdir()))
    return sorted(names, key=lambda name: (name["day"], int(name["number"]), name.string))
