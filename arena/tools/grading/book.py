"""What a marking keeps so that the next is a recount: its log, and beside it a note of the secret."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

import msgspec

from arena.core.record import Record
from arena.errors import UsageError
from arena.ladder.marking.markings import NOTE_SUFFIX
from arena.results.log.disk import in_use, write_whole, writing
from arena.results.log.read import read_records
from arena.results.log.write import LogFile
from arena.runtime.server.new_match import new_seed
from arena.tools.contest.report import Cause
from arena.tools.contest.run_log import read_note


class _Note(msgspec.Struct):
    secret: str
    causes: dict[str, list[Cause]] = {}


def note_path(log: Path) -> Path:
    return log.with_name(f"{log.name}{NOTE_SUFFIX}")


class Book(AbstractContextManager["Book"]):
    """Keeps a marking's matches and its secret. With no log, it keeps nothing."""

    def __init__(self, log: Path | None, seed: str | None) -> None:
        """Raises UsageError if the log cannot be gone on with."""
        self.log = log
        self._file: LogFile | None = None
        note = read_note(note_path(log), _Note) if log else None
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
        with writing(log, UsageError):
            self._file = LogFile(log)
            self._write_note()

    def __exit__(self, *_: object) -> None:
        with writing(self.log):
            if self._file:
                self._file.close()
                self._write_note()

    def earlier_records(self, say: Callable[[str], None]) -> Iterator[Record]:
        return read_records([self.log] if self.log and self.log.stat().st_size else [], say)

    def append(self, record: Record) -> None:
        with writing(self.log):
            if self._file:
                self._file.append(record)

    def _write_note(self) -> None:
        assert self.log
        write_whole(note_path(self.log), msgspec.json.encode(self._note), 0o600, sync=True)
