"""Reading on in the log from where the index stopped."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from arena.core.record import Result
from arena.errors import UsageError
from arena.results.index.database import Stale
from arena.results.log.disk import stamp
from arena.results.log.files import open_log
from arena.results.log.lines import Lines
from arena.results.log.parse import Damage, Parser, clash, fingerprint
from arena.results.log.read import warning


class Progress(Struct):
    """A row of the table `files`."""

    id: int
    name: str
    """Relative to the index's folder if it is in there, so that a data folder can be moved."""
    stamp: str = ""
    """The file's size and time when it was last read to its end."""
    offset: int = 0
    """How much of its text has been read. Gzipping the file does not change that."""
    lines: int = 0
    checksum: int = 0
    """Of that text, to tell a file that has grown from one that was replaced."""
    verbatim: bool = True


class LogCursor:
    """The part of one file that the index lacks."""

    def __init__(self, db: sqlite3.Connection, path: Path, progress: Progress, earlier: set[int]) -> None:
        self.path = path
        self.progress = progress
        self.problems: list[tuple[int, str]] = []
        """By line number."""
        self.members: list[tuple[int, int]] = []
        self._db = db
        self._earlier = earlier
        self._line = progress.lines + 1

    def is_current(self) -> bool:
        return _stamp(self.path) == self.progress.stamp

    def read_on(self, unindexed: dict[str, int]) -> Iterator[tuple[Result, int, bytes]]:
        """Each new match with its line's offset and text. `progress` moves on once such a line is done.

        `unindexed` has the fingerprints of the matches read but not yet in the index, and is added to.
        """
        progress = self.progress
        query = "SELECT count(*) FROM problems WHERE file = ? AND line <= ?"
        (reported,) = self._db.execute(query, (progress.id, progress.lines)).fetchone()
        try:
            with open_log(self.path) as file:
                opened = _stamp(file.fileno()) or ""
                # Damage in the part that is skipped has been reported already.
                damaged: Damage | None = None
                lines = Lines(file, lambda cause: damaged(cause) if damaged else None)
                lines.skip(progress.offset)
                if lines.checksum != progress.checksum:
                    raise Stale(f"{self.path} has been changed")
                damaged = Damage(
                    lambda cause: self.problems.append((self._line, cause)),
                    reported,
                    is_log=progress.lines > 0,
                )
                parse = Parser(Result, damaged).parse
                progress.stamp, progress.verbatim = "", False
                offset = progress.offset
                for line in lines:
                    results = parse(line)
                    for result in results:
                        if self._is_new(result, unindexed, damaged):
                            yield result, offset, line
                    size, offset = lines.offset - offset, lines.offset
                    if results:  # Any other line may still be being written, so it is read again.
                        progress.offset, progress.lines, progress.checksum = (
                            offset,
                            self._line,
                            lines.checksum,
                        )
                    if damaged.ends_reading(size, has_match=bool(results)):
                        break
                    self._line += 1
        except OSError as error:
            raise UsageError(f"cannot read {self.path}: {error.strerror}") from None
        progress.stamp, progress.verbatim, self.members = opened, lines.verbatim, lines.members

    def known_warnings(self, *, to_end: bool) -> list[str]:
        """What the index has noted, up to the end of the file or to where `read_on` starts."""
        rows = self._db.execute(
            "SELECT line, cause FROM problems WHERE file = ? AND (? OR line <= ?) ORDER BY rowid",
            (self.progress.id, to_end, self.progress.lines),
        )
        return [warning(self.path, *row) for row in rows]

    def _is_new(self, result: Result, unindexed: dict[str, int], damaged: Damage) -> bool:
        if result.match is None:
            return True
        mark = fingerprint(result)
        first = unindexed.get(result.match)
        if first is None:
            query = "SELECT fingerprint, file FROM matches WHERE match = ?"
            row = self._db.execute(query, (result.match,)).fetchone()
            if row is None:
                unindexed[result.match] = mark
                return True
            first, file = row
            if first != mark and file != self.progress.id and file not in self._earlier:
                raise Stale(f"{self.path} overrules the match {result.match} of a later file")
        if first != mark:
            damaged(clash(result.match))
        return False


def cursors(db: sqlite3.Connection, index: Path, paths: list[Path]) -> Iterator[LogCursor]:
    """Yield a cursor for each file, in order. Raises Stale if a file in the index is not among them."""
    known = {row[1]: Progress(*row) for row in db.execute("SELECT * FROM files")}
    next_id = len(known)
    home = index.parent.absolute()
    names = [_name(path.absolute(), home) for path in paths]
    for gone in known.keys() - names:
        if f"{gone}.gz" in known or f"{gone}.gz" not in names:
            raise Stale(f"{gone} has been removed")
        known[f"{gone}.gz"] = known.pop(gone)
    earlier: set[int] = set()
    for path, name in zip(paths, names, strict=True):
        progress = known.get(name)
        if progress is None:
            progress = Progress(next_id, name)
            next_id += 1
        elif progress.name != name:
            progress.name, progress.stamp = name, ""
        yield LogCursor(db, path, progress, earlier)
        earlier.add(progress.id)


def _stamp(file: Path | int) -> str | None:
    """Without the inode, so that a data folder can be moved or copied with its index."""
    found = stamp(file)
    return f"{found.size}:{found.written_ns}" if found else None


def _name(path: Path, home: Path) -> str:
    return (path.relative_to(home) if path.is_relative_to(home) else path).as_posix()
