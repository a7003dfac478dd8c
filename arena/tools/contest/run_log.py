"""What a run keeps on disk so that it can be resumed: its log, and beside it a note of what was asked for."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from arena.core.game.dice import derive_seed
from arena.core.record import Record
from arena.core.times import DAY_S
from arena.errors import UsageError
from arena.results.log.disk import cannot_write, in_use, write_whole, writing
from arena.results.log.read import read_records
from arena.results.log.write import LogFile
from arena.tools.contest.batch import Unfit
from arena.tools.contest.plan import match_id

_N = TypeVar("_N")
_KEPT_S = 14 * DAY_S


class RunNote(msgspec.Struct, kw_only=True):
    """What a run was asked for.

    It holds no seed: a deal that was begun has its seed in the log, and the others can have new ones.
    """

    run: str
    shuffle: str
    terms: dict[str, str]
    bots: dict[str, str]
    """Each one's fingerprint, in order."""
    left_out: list[Unfit] = []
    finished: bool = False

    def change(self, now: "RunNote") -> str | None:
        """The first thing that is no longer as it was."""
        if added := [name for name in now.bots if name not in self.bots]:
            return f"{added[0]} was not one of the bots"
        if gone := [name for name in self.bots if name not in now.bots]:
            return f"{gone[0]} is no longer one of the bots"
        if list(now.bots) != list(self.bots):
            return f"the bots were in the order {', '.join(self.bots)}"
        if changed := [name for name in self.bots if self.bots[name] != now.bots[name]]:
            return f"the files or command of {', '.join(changed)} have changed"
        for term, value in now.terms.items():
            if self.terms.get(term) != value:
                return f"{term} was {self.terms.get(term)}, and is now {value}"
        return None


def note_path(log: Path) -> Path:
    return log.with_name(f"{log.name}.run")


class RunLog:
    """Keeps a run's matches and its note: in the user's log, or else in the cache until it is finished."""

    def __init__(self, log: Path | None, note: RunNote, *, resume: bool, say: Callable[[str], None]) -> None:
        self._temporary = log is None
        self._resumed = resume
        self._say = say
        self._file: LogFile | None = None
        self.path = log or _cached_log(note, resume, say)
        if in_use(self.path) and self.path.is_file():
            raise UsageError(f"another run is writing to {self.path}")
        earlier = _read_note(self.path)
        if resume:
            if earlier is None:
                raise UsageError(f"cannot resume: there is no readable {note_path(self.path)}")
            if change := earlier.change(note):
                raise UsageError(f"cannot resume: {change}")
            note = earlier
        elif earlier and not earlier.finished and not earlier.change(note) and _size(self.path):
            raise UsageError(f"{self.path} holds an unfinished run of this: add --resume, or delete the file")
        self.note = note

    @property
    def resumable(self) -> bool:
        return self._file is not None and self.path.is_file()

    def earlier_records(self) -> Iterator[Record]:
        for record in read_records([self.path], self._say) if self._resumed else ():
            if record.fixture is not None and record.match == match_id(self.note.run, record.fixture):
                yield record

    def open(self) -> None:
        try:
            if self._temporary:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._file = LogFile(self.path)
            self._write_note()
        except OSError as error:
            if not self._temporary:
                raise UsageError(cannot_write(self.path, error)) from None
            self._say(f"{cannot_write(self.path, error)}; only a run with --log FILE can be resumed here")
            self._file = None

    def append(self, record: Record) -> None:
        with writing(self.path):
            if self._file:
                self._file.append(record)

    def sync(self) -> None:
        with suppress(OSError):  # The next append meets the same error, and reports it.
            if self._file:
                self._file.sync()

    def close(self) -> None:
        try:
            if self._file:
                self._file.close()
        except OSError as error:
            self._say(cannot_write(self.path, error))

    def finish(self) -> None:
        """There is nothing left to resume."""
        self.note.finished = True
        try:
            if self._file and self._temporary:
                _discard(self.path)
            elif self._file:
                self._write_note()
        except OSError as error:
            self._say(cannot_write(self.path, error))

    def _write_note(self) -> None:
        if self.path.is_file():  # Not for a pipe or a device.
            text = msgspec.json.format(msgspec.json.encode(self.note)) + b"\n"
            write_whole(note_path(self.path), text, sync=True)


def _cached_log(note: RunNote, resume: bool, say: Callable[[str], None]) -> Path:
    """A new file; or to resume, this folder's longest interrupted run that fits, or else its latest."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache"
    folder, place = Path(cache, "arena", "runs"), derive_seed(ascii(Path.cwd()))[:12]
    unfinished: list[tuple[float, Path]] = []
    for log in folder.glob("*.jsonl"):
        with suppress(OSError):  # Another run may be tidying up too.
            if (written := log.stat().st_mtime) < time.time() - _KEPT_S:
                _discard(log)
            elif log.name.startswith(place) and not in_use(log):
                unfinished.append((written, log))
    fitting = [log for _, log in unfinished if (earlier := _read_note(log)) and not earlier.change(note)]
    if not resume:
        if any(map(_size, fitting)):
            say("starting afresh; --resume would go on with the interrupted run of this")
        return folder / f"{place}-{note.run}.jsonl"
    if not unfinished:
        raise UsageError("cannot resume: no run was interrupted in this folder; if it had a --log, give that")
    return max(fitting, key=_size) if fitting else max(unfinished)[1]


def read_note(path: Path, kind: type[_N]) -> _N | None:
    """Return the note that lies beside a log, or None if it is missing or damaged."""
    with suppress(OSError, ValueError, RecursionError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=kind)
    return None


def _read_note(log: Path) -> RunNote | None:
    return read_note(note_path(log), RunNote)


def _size(log: Path) -> int:
    return log.stat().st_size if log.is_file() else 0


def _discard(log: Path) -> None:
    note_path(log).unlink(missing_ok=True)
    log.unlink()
