"""A backup is a data folder with its config inside: to restore it, serve it."""

import shutil
from pathlib import Path

from arena.errors import ArenaError, UsageError
from arena.ladder.marking.markings import FOLDER as MARKING
from arena.ladder.submissions.private_logs import FOLDER as PRIVATE_LOGS
from arena.ladder.submissions.source import has_hash
from arena.ladder.submissions.versions import Versions
from arena.results.log.disk import write_whole
from arena.results.log.files import MATCHES, log_files, open_log
from arena.results.log.read import Warn
from arena.results.state.database import COPY, FILE, Database, Fact
from arena.results.state.manifest import Manifest

CONFIG = Path("config", "arena.toml")
"""In a backup. `arena serve` reads it unless it is given another."""


class ServedConfig(Fact, tag="config", frozen=True):
    """The config that was last in force, whatever has become of its file."""

    text: bytes | None = None
    """Empty if the server had none, and None if only an older arena has served here."""
    folder: str = ""
    files: tuple[str, ...] = ()
    """Those that it names, such as a certificate and the hosted bots."""


def back_up(db: Database, target: Path, warn: Warn) -> int:
    """Copy all that cannot be rebuilt, even while a server runs. Returns the number of log files.

    `db` is a copy in memory. It was taken first, so none of the files that it lists is yet to come.
    """
    data = db.path.parent
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UsageError(f"{target} exists; back up to a new or empty folder")
    if target.resolve().is_relative_to(data.resolve()):
        raise UsageError(f"{target} is inside the data folder; back up to somewhere else")
    try:
        target.mkdir(mode=0o700, parents=True, exist_ok=True)
        _copy_uploads(Versions(db), target, warn)
        _copy_config(db, target, warn)
        for name in (PRIVATE_LOGS, MARKING):
            if (data / name).is_dir():
                shutil.copytree(data / name, target / name, ignore=shutil.ignore_patterns(".*"))
        (target / MATCHES).mkdir()
        for file in (files := log_files(data)):
            _copy_log(file, target / MATCHES)
        for name in (FILE, COPY):
            write_whole(target / name, db.connection.serialize(), 0o600, sync=True)
    except (OSError, UsageError) as error:
        for part in target.iterdir() if target.is_dir() else ():  # A part could be taken for the whole.
            shutil.rmtree(part) if part.is_dir() else part.unlink()
        raise ArenaError(f"no backup was made in {target}: {error}") from None
    return len(files)


def _copy_uploads(versions: Versions, target: Path, warn: Warn) -> None:
    for upload in (*(upload for upload, _ in versions.queue()), *versions.versions()):
        # One that was queued may have become a version since.
        places = [versions.path(upload), versions.stored_path(upload)]
        if found := next((path for path in places if has_hash(path, upload.sha256)), None):
            copy = target / places[0].relative_to(versions.data)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(found, copy)
        else:
            name = upload.entry or f"{upload.file} of {upload.account}"
            warn(f"{name} is not in the backup, as its file has been removed or changed")


def _copy_config(db: Database, target: Path, warn: Warn) -> None:
    if (config := db.fact(ServedConfig)).text is None and db.fact(Manifest).pools:
        warn("the config is not in the backup, as this arena has yet to be started with it")
    if not config.text:
        return
    data, folder = db.path.parent.resolve(), Path(config.folder)
    (target / CONFIG).parent.mkdir(mode=0o700)

    def apart(parent: str, names: list[str]) -> list[str]:
        return [name for name in names if Path(parent, name).resolve() in (data, target.resolve())]

    for path in map(Path, config.files):
        if not (path.is_relative_to(folder) and path.exists()):
            warn(f"{path} is not in the backup, as it is not in the config's folder; keep a copy of it")
            continue
        (copy := target / CONFIG.parent / path.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            shutil.copytree(path, copy, symlinks=True, ignore=apart, dirs_exist_ok=True)
        else:
            shutil.copy(path, copy)
    (target / CONFIG).write_bytes(config.text)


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
