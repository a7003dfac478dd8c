"""Every account's uploads, and which of its versions plays.

The database lists them. An upload's file is on the disk before its row joins the queue, and is copied under
its hash before the one transaction that makes it a version. So a kill leaves it queued, or settled.
"""

import hashlib
import json
import shutil
import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from arena.errors import ArenaError, Denied
from arena.ladder.accounts.accounts import Accounts
from arena.ladder.submissions.config import EXPANSION, MOST_SIZE_MB, SubmissionsConfig
from arena.ladder.submissions.source import Source, has_hash
from arena.results.log.disk import sync_folder, write_whole
from arena.results.state.database import Database
from arena.results.state.upgrade import INCOMING
from arena.runtime.programs.archives import UnpackLimits
from arena.runtime.sandbox.bubblewrap import Sandbox
from arena.text import first_few, plural

FOLDER = "submissions"
_BUILDS = Path("builds", "submitted")
_UPLOAD = "uploads.account, uploads.time, file, size, sha256, uploads.entry, refusal, how, sender"
_QUEUED = "account, time, file, size, sha256, '', '', '', sender"
_KEPT = "file != ''"
"""A forgotten version leaves a row with no file, by which its results are still those of a version."""


class Upload(NamedTuple):
    """A bot that was handed in."""

    account: str
    time: float
    file: str
    size: int
    sha256: str
    entry: str = ""
    """Such as `ann@3`, if it was accepted as a version."""
    refusal: str = ""
    """Why it was not."""
    how: str = ""
    """How it was built, and what runs. Empty if it never got so far."""
    sender: str = ""
    """The member who handed it in, or whoever did so for the account. Empty if its own secret was used."""

    @property
    def key(self) -> str:
        """The name of its files. Unlike a number, it is not given out again once a backup is restored."""
        return f"{self.account}-{self.time * 1e6:.0f}"


class InPool(NamedTuple):
    """An upload, and where it plays or is to play."""

    version: Upload
    pool: str


class Versions:
    """A version is an upload that was accepted. Accounts are named in lower case. Failures are ArenaError."""

    def __init__(self, db: Database) -> None:
        self.data = db.path.parent
        self._db = db

    def uploads(self, account: str) -> list[Upload]:
        """Return an account's uploads, oldest first, with those refused and without one that is queued.

        A version that was handed in again is listed once, in the place of the last time.
        """
        found: dict[object, Upload] = {}
        for upload in self._uploads("account = ?", account):
            key = upload.entry or upload
            found[key] = found.pop(key, upload)
        return list(found.values())

    def upload_times(self, account: str) -> list[float]:
        """Return when each of its uploads arrived, oldest first, without one that is queued."""
        return [upload.time for upload in self._uploads("account = ?", account)]

    def versions(self) -> list[Upload]:
        """Return every version of every account."""
        return self._uploads("id IN (SELECT min(id) FROM uploads WHERE entry != '' GROUP BY entry)")

    def version(self, entry: str) -> Upload | None:
        return next(iter(self._uploads("entry = ? AND entry != ''", entry)), None)

    def current(self, account: str, at: float = float("inf")) -> InPool | None:
        """Return an account's version, now or `at` a Unix time. None if it had none on the ladder."""
        sql = "SELECT entry, pool FROM choices WHERE account = ? AND time <= ? ORDER BY id DESC LIMIT 1"
        for entry, pool in self._db.run(sql, account, at):
            if version := self.version(entry):
                return InPool(version, pool)
        return None

    def everybody(self) -> dict[str, InPool]:
        """Return each account's current version. It takes no notice of bans and retirements."""
        rows = self._db.run(
            f"SELECT {_UPLOAD}, pool FROM current JOIN uploads ON uploads.id ="
            f" (SELECT min(id) FROM uploads WHERE entry = current.entry) AND {_KEPT} ORDER BY uploads.account"
        )
        return {row[0]: InPool(Upload(*row[:-1]), row[-1]) for row in rows}

    def with_current(self) -> set[str]:
        """Return the accounts that have a current version."""
        kept = f"EXISTS (SELECT 1 FROM uploads WHERE entry = current.entry AND {_KEPT})"
        return {account for (account,) in self._db.run(f"SELECT account FROM current WHERE {kept}")}

    def pool_of(self, version: Upload) -> str:
        """Return where a version last played."""
        sql = "SELECT pool FROM choices WHERE account = ? AND entry = ? ORDER BY id DESC LIMIT 1"
        return "".join(pool for (pool,) in self._db.run(sql, version.account, version.entry))

    def choices_since(self, account: str, since: float) -> int:
        return len(self._db.run("SELECT 1 FROM choices WHERE account = ? AND time > ?", account, since))

    def last_pool(self, account: str) -> str:
        """Return the pool in which an account last played, or an empty string."""
        sql = "SELECT pool FROM choices WHERE account = ? AND pool != '' ORDER BY id DESC LIMIT 1"
        return "".join(pool for (pool,) in self._db.run(sql, account))

    def choose(self, version: Upload, pool: str, at: float | None = None) -> None:
        """Put a version on the ladder, in place of its account's current one."""
        if not self.path(version).exists():
            raise ArenaError(f"the stored file of {version.entry} has been removed")
        row = version.account, at or time.time(), version.entry, pool
        self._db.write("INSERT INTO choices VALUES (NULL, ?, ?, ?, ?)", *row)

    def check_current(self, account: str, seen: str | None, wanted: str) -> None:
        """Raise Denied unless the current version is the one that a page has `seen`, or is `wanted` already.

        An empty name stands for no version, and None for a request that came from no page.
        """
        name = current.version.entry if (current := self.current(account)) else ""
        if seen is not None and name not in (seen, wanted):
            now = f"the current version is now {name}" if name else "there is now no current version"
            raise Denied(409, f"that page was out of date, as {now}")

    def withdraw(self, account: str) -> None:
        self._db.write("INSERT INTO choices VALUES (NULL, ?, ?, '', '')", account, time.time())

    def queue(self) -> list[InPool]:
        """Return the uploads that await their verdicts, oldest first."""
        rows = self._db.run(f"SELECT {_QUEUED}, pool FROM queue ORDER BY time")
        return [InPool(Upload(*row[:-1]), row[-1]) for row in rows]

    def queued(self, account: str) -> Upload | None:
        rows = self._db.run(f"SELECT {_QUEUED} FROM queue WHERE account = ?", account)
        return Upload(*rows[0]) if rows else None

    def receive(self, account: str, arrived: float, file: str, content: bytes) -> Upload:
        """Put a file on the disk, for `enqueue`. Call this in a thread."""
        upload = Upload(account, arrived, file, len(content), hashlib.sha256(content).hexdigest())
        self._write(self.path(upload), content)
        return upload

    def enqueue(self, upload: Upload, pool: str) -> None:
        self._db.write("INSERT INTO queue VALUES (?, ?, ?, ?, ?, ?, ?)", *upload[:5], upload.sender, pool)

    def store(self, upload: Upload, same: Upload | None = None) -> None:
        """Copy a queued upload to where versions lie, for `accept`. Call this in a thread."""
        self._write(self.stored_path(same or upload), self.source_of(upload).content())

    def accept(self, upload: Upload, pool: str, at: float) -> Upload:
        """Make it the current version, under the next number that no entry of the account has.

        The same bytes as an earlier version are that version, so they bring no new draw of luck.
        """
        accounts = Accounts(self._db)
        with self._db.transaction():
            last = max((_number(each) for each in self.uploads(upload.account) if each.entry), default=0)
            names = (f"{upload.account}@{number}" for number in count(last + 1))
            version = self.same_as(upload) or upload._replace(
                entry=next(n for n in names if not accounts.entry(n))
            )
            self._settle(upload._replace(entry=version.entry))
            accounts.add_entry(version.entry)
            self.choose(version, pool, at)
        return version

    def same_as(self, upload: Upload) -> Upload | None:
        """Return the version of its account that has the same bytes."""
        same = self._uploads("account = ? AND sha256 = ? AND entry != ''", upload.account, upload.sha256)
        return next(iter(same), None)

    def refuse(self, upload: Upload, reason: str) -> None:
        self._settle(upload._replace(refusal=reason))

    def total_bytes(self) -> int:
        """Return the size of every version and queued upload."""
        versions = "SELECT DISTINCT entry, size FROM uploads WHERE entry != ''"
        return int(
            self._db.run(f"SELECT total(size) FROM ({versions} UNION ALL SELECT '', size FROM queue)")[0][0]
        )

    def forget(self, accounts: Iterable[str], senders: Collection[str]) -> None:
        """Erase the rows of these accounts' uploads, and these people's names from others' uploads."""
        blank = "file = '', size = 0, sha256 = '', how = '', sender = ''"
        with self._db.transaction():
            for account in accounts:
                self._db.write("DELETE FROM queue WHERE account = ?", account)
                self._db.write("DELETE FROM uploads WHERE account = ? AND entry = ''", account)
                self._db.write(f"UPDATE uploads SET {blank} WHERE account = ?", account)
            for table in ("uploads", "queue"):
                sql = f"UPDATE {table} SET sender = '' WHERE sender IN (SELECT value FROM json_each(?))"
                self._db.write(sql, json.dumps(list(senders)))

    def files_of(self, accounts: Collection[str]) -> list[Path]:
        """Return the folders with these accounts' code, and all that was built from it."""
        by_upload = (path for parent in (INCOMING, _BUILDS) for path in (self.data / parent).glob("*-*"))
        own = [path for path in by_upload if path.name.rpartition("-")[0] in accounts]
        return own + [self.data / FOLDER / account for account in accounts]

    def tidy_after(self, upload: Upload, *, accepted: bool) -> None:
        """Remove what only a queued upload needs. Call this in a thread."""
        for folder in [INCOMING] if accepted else [INCOMING, _BUILDS]:
            shutil.rmtree(self.data / folder / upload.key, ignore_errors=True)

    def tidy(self) -> None:
        """At the start: remove what a kill has left, and the builds of versions that do not play."""
        for parent, wanted in (INCOMING, self.queue()), (_BUILDS, self.everybody().values()):
            keys = {each.version.key for each in wanted}
            with suppress(OSError):
                for folder in (self.data / parent).iterdir():
                    if folder.name not in keys:
                        shutil.rmtree(folder, ignore_errors=True)

    def path(self, upload: Upload) -> Path:
        """The file as it was handed in."""
        return self.stored_path(upload) if upload.entry else self.data / INCOMING / upload.key / upload.file

    def stored_path(self, upload: Upload) -> Path:
        return self.data / FOLDER / upload.account / upload.sha256[:16] / upload.file

    def is_whole(self, upload: Upload) -> bool:
        return has_hash(self.path(upload), upload.sha256)

    def source_of(
        self, upload: Upload, config: SubmissionsConfig | None = None, sandbox: Sandbox | None = None
    ) -> Source:
        config = config or SubmissionsConfig()
        # A version stays good however the host lowers the limit afterwards.
        size_mb = MOST_SIZE_MB if upload.entry else config.size_mb
        return Source(
            name=upload.entry or upload.file,
            file=self.path(upload),
            sha256=upload.sha256,
            builds=self.data / _BUILDS / upload.key,
            limits=UnpackLimits(size=round(EXPANSION * size_mb * 1e6)),
            sandbox=sandbox or Sandbox((self.data,)),
            build_s=config.build_s,
        )

    def _uploads(self, where: str, *values: object) -> list[Upload]:
        rows = self._db.run(f"SELECT {_UPLOAD} FROM uploads WHERE {where} AND {_KEPT} ORDER BY id", *values)
        return [Upload(*row) for row in rows]

    def _settle(self, upload: Upload) -> None:
        with self._db.transaction():
            self._db.write("DELETE FROM queue WHERE account = ?", upload.account)
            self._db.write(f"INSERT INTO uploads VALUES (NULL{', ?' * len(upload)})", *upload)

    def _write(self, path: Path, content: bytes) -> None:
        try:
            (self.data / FOLDER).mkdir(mode=0o700, exist_ok=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, content, sync=True)
        except OSError as error:
            raise ArenaError(f"the server cannot store {path.name}: {error.strerror}") from None
        for folder in path.relative_to(self.data).parents:
            sync_folder(self.data / folder)


def loss_trouble(lost: Iterable[Upload], retired: Sequence[str]) -> str | None:
    """To retire a version is to go on without it."""
    if not (names := [version.entry for version in lost if version.entry not in retired]):
        return None
    return (
        f"{FOLDER}/ has lost {plural(len(names), 'version')} ({first_few(names)}), removed or changed; "
        "put a backup's copy back, or give each up with `arena admin retire`"
    )


def _number(version: Upload) -> int:
    return int(version.entry.partition("@")[2])
