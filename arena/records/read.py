"""Reading logs as people really save them, one match at a time.

Each damaged line goes to `warn` as `FILE:LINE: cause`, fit to print, and the rest still loads.
A source that does not exist or cannot be read raises UsageError.
"""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

from arena.errors import ArenaError, UsageError
from arena.records.files import STDIN, Source, all_log_files, open_log
from arena.records.lines import Lines
from arena.records.parse import Parser, R, clash, fingerprint
from arena.records.schema import Record, Result
from arena.text import printable

Warn = Callable[[str], None]

_LAST_LINES = 1000
_MOST_CANDIDATES = 5


def read_records(sources: Iterable[Source], warn: Warn) -> Iterator[Record]:
    """Every match in the order logged, and each match id once."""
    return _read(Record, sources, warn)


def read_results(sources: Iterable[Source], warn: Warn) -> Iterator[Result]:
    """As `read_records`, but several times faster, as the rounds are skipped."""
    return _read(Result, sources, warn)


def last_record(sources: Iterable[Source], warn: Warn) -> Record:
    """The match logged last. Raises ArenaError if there is none."""
    for file in reversed(_files(sources, warn)):
        parser = Parser(Record, file.damaged)
        filled = ((file.number, line) for line in file.lines() if line.strip())
        for file.number, line in reversed(deque(filled, _LAST_LINES)):
            if records := parser.parse(line):
                return records[-1]
    raise ArenaError("the log holds no match")


def find_record(sources: Iterable[Source], match: str, warn: Warn) -> Record:
    """The match with this id, or the only one whose id starts so. Raises ArenaError."""
    needle = match.encode(errors="replace") if match.isascii() and match.isalnum() else b""
    found: dict[str, Record] = {}
    for file in _files(sources, warn):
        parser = Parser(Record, file.damaged)
        for line in file.lines():
            for record in parser.parse(line) if b'"' + needle in line else ():
                if record.match == match:
                    return record
                if record.match and record.match.startswith(match) and len(found) < _MOST_CANDIDATES:
                    found.setdefault(record.match, record)
    if not found:
        raise ArenaError(f"the log holds no match whose id starts with {match}")
    if len(found) > 1:
        raise ArenaError(f"several match ids start with {match}, such as {', '.join(found)}")
    return found.popitem()[1]


def warning(file: object, line: int, cause: str) -> str:
    return printable(f"{file}:{line}: {cause}")


class _File:
    """Knows which line it is at, so that it can say where the damage is."""

    def __init__(self, path: Path, warn: Warn) -> None:
        self._path = path
        self._warn = warn
        self._is_stdin = str(path) == STDIN
        self.number = 0

    def lines(self) -> Iterator[bytes]:
        try:
            with nullcontext(sys.stdin.buffer) if self._is_stdin else open_log(self._path) as file:
                for line in Lines(file, lambda cause: self.damaged(cause, ahead=1)):
                    self.number += 1
                    yield line
        except OSError as error:
            raise UsageError(f"cannot read {self._path}: {error.strerror}") from None

    def damaged(self, cause: str, ahead: int = 0) -> None:
        self._warn(warning("<stdin>" if self._is_stdin else self._path, self.number + ahead, cause))


def _files(sources: Iterable[Source], warn: Warn) -> list[_File]:
    return [_File(path, warn) for path in all_log_files(sources)]


def _read(kind: type[R], sources: Iterable[Source], warn: Warn) -> Iterator[R]:
    seen: dict[str, int] = {}
    for file in _files(sources, warn):
        parse = Parser(kind, file.damaged).parse
        for line in file.lines():
            for record in parse(line):
                if record.match is None:
                    yield record
                elif record.match not in seen:
                    seen[record.match] = fingerprint(record)
                    yield record
                elif seen[record.match] != fingerprint(record):
                    file.damaged(clash(record.match))
