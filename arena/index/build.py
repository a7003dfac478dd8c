"""Keeping an index and its standings in step with some logs."""

import shutil
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from arena.errors import ArenaError, UsageError
from arena.index.database import INDEX, Stale, reading, remove, writing
from arena.index.decisions import decisions_of
from arena.index.history import has_history, restore_history, store_standings
from arena.index.load import load_results, selection_for
from arena.index.update import update
from arena.ratings.rank import rank
from arena.records.files import MATCHES, STDIN, Source, all_log_files
from arena.records.read import Warn


def build_index(index: Path, sources: Sequence[Source], warn: Warn) -> int:
    """Make or update an index at any path, standings included. Returns how many matches it has.

    Standard input is saved beside the index, as records are read from their files when asked for.
    """
    if STDIN in map(str, sources):
        saved = index.with_name("stdin.jsonl")
        with saved.open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
        sources = [saved if str(source) == STDIN else source for source in sources]
    with _explained(index), writer_lock(index):
        return _build(index, sources, warn)


def copy_index(data: Path, index: Path) -> None:
    """Spare a new index the reading that a data folder's own has done. `build_index` checks the copy."""
    with suppress(sqlite3.DatabaseError), reading(data / INDEX) as original:
        if files := original.execute("SELECT name, id FROM files").fetchall():
            moved = [((data.absolute() / name).as_posix(), number) for name, number in files]
            with closing(sqlite3.connect(index)) as db, db:
                original.backup(db)
                db.executemany("UPDATE files SET name = ? WHERE id = ?", moved)


def reindex(data: Path, warn: Warn) -> int:
    """Build a data folder's index from nothing, and return how many matches it has.

    A running server plays on meanwhile, and its indexer waits.
    """
    if not (data / MATCHES).is_dir():
        raise UsageError(f"{data} is not a data folder: it has no folder {MATCHES}")
    index = data / INDEX
    with _explained(index), writer_lock(index):
        remove(index)
        return _build(index, [data], warn)


def writer_lock(index: Path) -> FileLock:
    """Whoever changes an index holds this."""
    return FileLock(index.with_suffix(".lock"))


def catch_up(index: Path, sources: Sequence[Source], warn: Warn, *, check: bool = False) -> Iterator[int]:
    """As `update`, but starts afresh if need be. With `check`, looks through the whole index for damage."""
    decisions = decisions_of(sources, lambda _: None)  # Whoever rates the matches tells of bad lines.
    try:
        with writing(index) as db:
            if check and db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise Stale("it is damaged")
            yield from update(db, index, all_log_files(sources), decisions)
    except Stale as reason:
        warn(f"building {index} anew from the log: {reason}")
        remove(index)
        with writing(index) as db:
            yield from update(db, index, all_log_files(sources), decisions)


def _build(index: Path, sources: Sequence[Source], warn: Warn) -> int:
    list(catch_up(index, sources, warn, check=True))
    decisions = decisions_of(sources, warn)
    results, selection = load_results(index, sources, warn, decisions), selection_for(sources, decisions)
    with writing(index) as db:
        if not has_history(db):
            list(restore_history(db, results, selection))
        store_standings(db, rank(results, selection))
        return int(db.execute("SELECT total(matches) FROM pools").fetchone()[0])


@contextmanager
def _explained(index: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.DatabaseError, Stale) as error:
        raise ArenaError(f"cannot build {index}: {error}") from None
