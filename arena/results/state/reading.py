"""Reading a data folder's database beside its writer, or with none. Nothing here changes the folder."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from arena.errors import ArenaError
from arena.results.log.disk import inode, stamp
from arena.results.log.files import Source
from arena.results.log.read import Warn
from arena.results.ratings.selection import Selection
from arena.results.state.database import (
    COPY,
    FILE,
    VERSION,
    Damaged,
    Database,
    Loss,
    NoRoom,
    connect,
    explained,
)
from arena.results.state.decisions import Decisions, ruling
from arena.results.state.manifest import Manifest, manifest_in, versions_in
from arena.results.state.upgrade import upgrade

_T = TypeVar("_T")


def open_file(path: Path) -> Database:
    """Open one file to read it."""

    def opened(mode: str) -> Database:
        with explained(path):
            return Database(connect(f"{path.absolute().as_uri()}?{mode}"), path)

    # With no journal nobody is writing, so SQLite need make no file, as in a read-only folder it could not.
    db = opened("mode=ro" if Path(f"{path}-wal").exists() else "mode=ro&immutable=1")
    try:
        db.version()
    except NoRoom:  # Even to read a journal SQLite makes a file for sharing it, unless told not to share.
        db.connection.close()
        (db := opened("mode=rw")).run("PRAGMA locking_mode = EXCLUSIVE")
        db = db.copy()
    if (version := db.version()) > VERSION:
        raise ArenaError(f"{path} has format version {version}; upgrade the arena to use it")
    return db


def open_newest(data: Path, *, in_memory: bool = False) -> Database:
    """Open the database or, if that has been lost, its copy. With neither, return an empty one."""
    found, damage = [], None
    for path in filter(Path.is_file, (data / FILE, data / COPY)):
        try:
            db = open_file(path).copy() if in_memory else open_file(path)
            found.append((db.revision().number, db))
        except Damaged as error:
            damage = damage or error
    if damage and not found:
        advice = "put a backup's in its place, or remove it and give every account a new secret"
        raise Damaged(f"{damage}, and has no whole copy; {advice}")
    return max(found, key=lambda each: each[0])[1] if found else Database(connect(":memory:"), data / FILE)


def read(data: Path, *, in_memory: bool = False) -> Database:
    """Open a data folder's database in today's format. One `in_memory` is checked, and never changes."""
    if (db := open_newest(data, in_memory=in_memory)).version() < VERSION:
        upgrade(db := db.copy())
    return db


def decisions_of(sources: Sequence[Source], warn: Warn) -> Decisions:
    """Return the decisions of all data folders among the sources, with the seasons of the first alone."""
    lines = []
    for number, db in enumerate(map(read, filter(Path.is_dir, map(Path, sources)))):
        for notice in db.fact(Loss).notices:
            warn(f"{db.path.parent}: {notice}")
        lines += [line for line in ruling(db) if not number or not line.action.endswith("season")]
    return Decisions(lines)


def selection_for(sources: Sequence[Source], decisions: Decisions) -> Selection:
    """Return the terms of the open season, as the first data folder among the sources has them."""
    db = next(map(read, filter(Path.is_dir, map(Path, sources))), None)
    return selection_of(manifest_in(db) if db else Manifest(), versions_in(db) if db else {}, decisions)


def selection_of(manifest: Manifest, versions: dict[str, str], decisions: Decisions) -> Selection:
    return Selection(
        window=manifest.window,
        pools=manifest.judging(),
        since=decisions.since,
        voided=frozenset(decisions.voided["account"]),
        voided_entries=frozenset(decisions.voided["entry"]),
        voided_matches=frozenset(decisions.voided["match"]),
        retired=frozenset(map(str.lower, manifest.retired)),
        versions=versions,
    )


class Follower:
    """Caches what is read from a database until that changes. While it is lost, its last state holds."""

    def __init__(self, data: Path) -> None:
        self._path = data / FILE
        self._files: object = None
        self._db = Database(connect(":memory:"), self._path)
        self._seen: object = None
        self._values: dict[object, Any] = {}
        self._last: dict[object, Any] = {}
        self._lock = threading.Lock()

    def get(self, value_in: Callable[[Database], _T]) -> _T:
        """Return what the function gives, which is kept until the database changes."""
        with self._lock:
            with suppress(ArenaError if value_in in self._last else ()):  # type: ignore[arg-type]
                self._look()
                if value_in not in self._values:
                    self._last[value_in] = self._values[value_in] = value_in(self._db)
            value: _T = self._last[value_in]
            return value

    def _look(self) -> None:
        files = stamp(self._path), inode(Path(f"{self._path}-wal")), inode(Path(f"{self._path}-shm"))
        if files != self._files:
            db = read(self._path.parent)
            if self._files and db.revision().number <= 1 < self._db.revision().number:
                return  # Both files have gone, and their server is about to put them back.
            self._db, self._files, self._values = db, files, {}
        if (seen := self._db.run("PRAGMA data_version")) != self._seen:
            self._seen, self._values = seen, {}
