"""Reading logs as people really save them, one match at a time.

Each damaged line goes to `warn` as `FILE:LINE: cause`, fit to print, and the rest still loads.
A source that does not exist or cannot be read raises UsageError.
"""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

from arena.core.record import Record, Result
from arena.errors import ArenaError, UsageError
from arena.results.log.files import STDIN, Source, all_log_files, open_log
from arena.results.log.lines import Lines
from arena.results.log.parse import Damage, Parser, R, clash, fingerprint
from arena.text import printable

Warn = Callable[[str], None]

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
        is_match = Parser(Result, file.damaged).parse
        for line in deque(filter(is_match, file.lines()), maxlen=1):
            for record in reversed(Parser(Record, file.damaged).parse(line)):
                return record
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
        self.damaged = Damage(self._report)
        self.has_match = False
        """Of the line in hand: a guess, which a reader that parses the line corrects."""

    def lines(self) -> Iterator[bytes]:
        try:
            with nullcontext(sys.stdin.buffer) if self._is_stdin else open_log(self._path) as file:
                lines = Lines(file, self.damaged)
                self.number, offset = 1, 0
                for line in lines:
                    self.has_match = b'"players"' in line
                    yield line
                    if self.damaged.ends_reading(lines.offset - offset, has_match=self.has_match):
                        return
                    self.number, offset = self.number + 1, lines.offset
        except OSError as error:
            raise UsageError(f"cannot read {self._path}: {error.strerror}") from None

    def _report(self, cause: str) -> None:
        self._warn(warning("<stdin>" if self._is_stdin else self._path, self.number, cause))


def _files(sources: Iterable[Source], warn: Warn) -> list[_File]:
    return [_File(path, warn) for path in all_log_files(sources)]


def _read(kind: type[R], sources: Iterable[Source], warn: Warn) -> Iterator[R]:
    seen: dict[str, int] = {}
    for file in _files(sources, warn):
        parse = Parser(kind, file.damaged).parse
        for line in file.lines():
            records = parse(line)
            file.has_match = bool(records)
            for record in records:
                if record.match is None:
                    yield record
                elif record.match not in seen:
                    seen[record.match] = fingerprint(record)
                    yield record
                elif seen[record.match] != fingerprint(record):
                    file.damaged(clash(record.match))
