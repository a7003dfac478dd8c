"""Appending to the log. One thread appends; another may call `sync` at any time."""

import os
import re
import threading
import time
from collections import deque
from collections.abc import Callable
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Self

import msgspec

from arena.errors import UsageError
from arena.records.disk import in_use, mark_in_use, sync_folder
from arena.records.files import DAILY_NAME, MATCHES, log_files
from arena.records.times import DAY_S

MAX_FILE_BYTES = 32 << 20

_encode = msgspec.json.Encoder().encode


def encode(record: msgspec.Struct) -> bytes:
    """One line of a log, with its newline."""
    return _encode(record) + b"\n"


class LogFile:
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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def append(self, record: msgspec.Struct) -> int:
        """Hand a record to the system, and return its size. After an OSError it is safe to try again."""
        self.mend()
        line = b"\n" + encode(record) if self._torn else encode(record)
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


class LogFolder:
    """Appends to DATA/matches/YYYY-MM-DD-NNN.jsonl, with a new file for each UTC day and each `max_bytes`."""

    def __init__(
        self, data: Path, *, max_bytes: int = MAX_FILE_BYTES, clock: Callable[[], float] = time.time
    ) -> None:
        self.folder = data / MATCHES
        self.folder.mkdir(parents=True, exist_ok=True)
        self._max_bytes = max_bytes
        self._clock = clock
        self._file: LogFile | None = None
        self._day_number = 0.0
        self._finished: deque[LogFile] = deque()
        """Closed by `sync`, so that `append` never waits for the disk."""
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def append(self, record: msgspec.Struct) -> int:
        """As `LogFile.append`."""
        file, now = self._file, self._clock()
        if file is None or file.size >= self._max_bytes or now // DAY_S != self._day_number:
            file = self._rotate(now)
        return file.append(record)

    def sync(self) -> None:
        with self._lock:
            current = self._file
            while self._finished:
                self._finished.popleft().close()
            if current:
                current.sync()

    def close(self) -> None:
        if self._file:
            self._finished.append(self._file)
            self._file = None
        self.sync()

    def files_of(self, day: date) -> list[Path]:
        """A UTC day's files, gzipped or not."""
        return [path for path in log_files(self.folder) if path.name.startswith(day.isoformat())]

    def _rotate(self, now: float) -> LogFile:
        old = self._file
        if old:
            old.mend()
        new = self._file = LogFile(self._next_path(datetime.fromtimestamp(now, UTC).date().isoformat()))
        self._day_number = now // DAY_S
        if old:
            self._finished.append(old)
        return new

    def _next_path(self, day: str) -> Path:
        names = _daily_names(self.folder)
        if names and names[-1]["day"] == day:
            newest = self.folder / names[-1].string
            if newest.suffix == ".jsonl" and newest.stat().st_size < self._max_bytes:
                return newest
        number = max((int(name["number"]) for name in names if name["day"] == day), default=0) + 1
        return self.folder / f"{day}-{number:03}.jsonl"


def finished_files(data: Path) -> list[Path]:
    """The plain files to which no `LogFolder` will append again."""
    older = (data / MATCHES / name.string for name in _daily_names(data / MATCHES)[:-1])
    # A file copied in under a later name, or a clock set back, makes the open file look old.
    return [path for path in older if path.suffix == ".jsonl" and path.stat().st_size and not in_use(path)]


def _daily_names(folder: Path) -> list[re.Match[str]]:
    names = filter(None, (DAILY_NAME.fullmatch(path.name) for path in folder.iterdir()))
    return sorted(names, key=lambda name: (name["day"], int(name["number"]), name.string))
