"""A backup is a data folder: to restore it, serve it."""

import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path

from arena.errors import ArenaError, UsageError
from arena.ladder.store.database import FILE, Accounts
from arena.ladder.submissions.copies import back_up_versions
from arena.ladder.submissions.versions import FOLDER as SUBMISSIONS
from arena.ladder.submissions.versions import Store
from arena.results.index.finals import FINALS
from arena.results.index.manifest import MANIFEST
from arena.results.log.files import MATCHES, VOIDS, log_files, open_log
from arena.results.log.read import Warn


def back_up(data: Path, accounts: Accounts, target: Path, warn: Warn) -> int:
    """Copy all that cannot be rebuilt, even while a server runs. Returns the number of log files."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UsageError(f"{target} exists; back up to a new or empty folder")
    if target.resolve().is_relative_to(data.resolve()):
        raise UsageError(f"{target} is inside the data folder; back up to somewhere else")
    try:
        target.mkdir(mode=0o700, parents=True, exist_ok=True)
        (target / MATCHES).mkdir()
        accounts.copy_to(target)
        back_up_versions(Store(data, accounts), target, warn)  # After their list, so that none is missing.
        for name in (VOIDS, MANIFEST, FINALS):
            if (data / name).exists():
                shutil.copyfile(data / name, target / name)
        files = log_files(data)
        for file in files:
            _copy_log(file, target / MATCHES)
    except (OSError, sqlite3.Error, UsageError) as error:
        for name in (MATCHES, SUBMISSIONS):  # A part could be taken for the whole.
            shutil.rmtree(target / name, ignore_errors=True)
        for name in (FILE, VOIDS, MANIFEST, FINALS):
            with suppress(OSError):
                (target / name).unlink()
        raise ArenaError(f"no backup was made in {target}: {error}") from None
    return len(files)


def _copy_log(file: Path, folder: Path) -> None:
    with open_log(file) as source:
        copy = folder / Path(source.name).name  # It may have been gzipped since it was listed.
        with copy.open("wb") as out:
            if copy.suffix == ".gz":
                shutil.copyfileobj(source, out)
                return
            for line in source:
                if line.endswith((b"\n", b"}")):  # Not a record that is still being appended.
                    out.write(line)
