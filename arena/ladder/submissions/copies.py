"""Copying submissions out of the data folder: for a backup, or for a tournament."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.errors import ArenaError, UsageError
from arena.ladder.store.database import Upload
from arena.ladder.submissions.versions import FOLDER, Store
from arena.results.log.read import Warn
from arena.runtime.programs.submissions import read_submission


def back_up_versions(store: Store, target: Path, warn: Warn) -> None:
    """To the same places in another data folder. Raises OSError."""
    for version in store.versions():
        if not store.is_whole(version):
            warn(f"{version.entry} is not in the backup, as its file has been removed or changed")
            continue
        copy = target / store.path(version).relative_to(store.data)
        (target / FOLDER).mkdir(mode=0o700, exist_ok=True)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(store.path(version), copy)


def export(store: Store, versions: Iterable[Upload], target: Path) -> None:
    """A folder for each, named as its account. All are exported, or none."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UsageError(f"{target} exists; export to a new or empty folder")
    target.mkdir(mode=0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target, prefix=".") as draft:
        for version in versions:
            if not store.is_whole(version):
                advice = "put a backup's copy back, or retire it"
                raise ArenaError(f"the stored file of {version.entry} has been removed or changed; {advice}")
            source = store.source_of(version)
            read_submission(source.file, Path(draft, version.account), source.limits)
        for folder in list(Path(draft).iterdir()):
            folder.rename(target / folder.name)
