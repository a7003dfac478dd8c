"""What a marking keeps so that the next is a recount: its log, and beside it a note of the secret."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import msgspec

from arena.core.record import Record
from arena.errors import ArenaError, UsageError
from arena.ladder.marking.markings import NOTE_SUFFIX
from arena.results.log.disk import cannot_write, in_use, write_whole
from arena.results.log.read import read_records
from arena.results.log.write import LogFile
from arena.runtime.server.new_match import new_seed
from arena.tools.contest.report import Cause


class _Note(msgspec.Struct):
    secret: str
    causes: dict[str, list[Cause]] = {}


def note_path(log: Path) -> Path:
    return log.with_name(f"{log.name}{NOTE_SUFFIX}")


def _read_note(log: Path) -> _Note | None:
    with suppress(OSError, ValueError, RecursionError, msgspec.DecodeError):
        return msgspec.json.decode(note_path(log).read_bytes(), type=_Note)
    return None


class Book(AbstractContextManager["Book"]):
    """With no log, it keeps nothing."""

    def __init__(self, log: Path | None, seed: str | None) -> None:
        """Raises UsageError if the log cannot be gone on with."""
        self.log = log
        self._file: LogFile | None = None
        note = _read_note(log) if log else None
        self._note = note or _Note(new_seed() if seed is None else seed)
        self.secret = self._note.secret
        """The deals and the opponents' luck follow from it."""
        self.causes = self._note.causes
        """By work, what went wrong with its processes, which no record tells."""
        if not log:
            return
        if log.exists() and not log.is_file():
            raise UsageError(f"--log needs an ordinary file, and {log} is not one")
        if in_use(log):
            raise UsageError(f"another run is writing to {log}")
        if not note and seed is None and log.exists() and log.stat().st_size:
            raise UsageError(
                f"{log} has no readable {note_path(log).name} beside it: put that back, or use a new log"
            )
        if seed not in (None, self.secret):
            raise UsageError(f"{log} was marked on other deals: leave out --seed, or use a new log")
        try:
            self._file = LogFile(log)
            self._write_note()
        except OSError as error:
            raise UsageError(cannot_write(log, error)) from None

    def __exit__(self, *_: object) -> None:
        try:
            if self._file:
                self._file.close()
                self._write_note()
        except OSError as error:
            raise ArenaError(cannot_write(self.log, error)) from None

    def earlier_records(self, say: Callable[[str], None]) -> Iterator[Record]:
        return read_records([self.log] if self.log and self.log.stat().st_size else [], say)

    def append(self, record: Record) -> None:
        try:
            if self._file:
                self._file.append(record)
        except OSError as error:
            raise ArenaError(cannot_write(self.log, error)) from None

    def _write_note(self) -> None:
        assert self.log
        write_whole(note_path(self.log), msgspec.json.encode(self._note), 0o600, sync=True)
