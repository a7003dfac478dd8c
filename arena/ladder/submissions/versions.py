"""Every account's uploads, and which of its versions plays.

The accounts database lists them, and each file lies under its hash. The file is on disk before the one
transaction that makes it a version, so a kill at any point leaves either a whole version or none.
"""

import hashlib
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

import trio

from arena.errors import ArenaError
from arena.ladder.store.database import Accounts, Choice, Upload
from arena.ladder.submissions.config import EXPANSION, MOST_SIZE_MB, SubmissionsConfig
from arena.ladder.submissions.source import Source, has_hash
from arena.results.log.disk import sync_folder, write_all
from arena.runtime.programs.archives import UnpackLimits
from arena.runtime.programs.program import Program
from arena.runtime.sandbox.bubblewrap import Sandbox
from arena.text import first_few, plural

FOLDER = "submissions"
_INCOMING = Path(FOLDER, ".incoming")
_BUILDS = Path("builds", "submitted")


@dataclass
class Pending:
    """An upload that awaits its verdict."""

    file: str
    done: trio.Event = field(default_factory=trio.Event)


class Current(NamedTuple):
    """What an account has on the ladder."""

    version: Upload
    pool: str


class Store:
    """A version is an upload that was accepted. Accounts are named in lower case. Failures are ArenaError."""

    def __init__(
        self,
        data: Path,
        accounts: Accounts,
        config: SubmissionsConfig | None = None,
        sandbox: Sandbox | None = None,
    ) -> None:
        self.data = data
        self.config = config or SubmissionsConfig()
        self.sandbox = sandbox or Sandbox((data,), **self.config.chosen())
        """A reload replaces this and `config`, so read them at each use."""
        self.listeners: list[Callable[[str], None]] = []
        """Each is called with an account whose current version or pool has changed."""
        self.pending: dict[str, Pending] = {}
        """By account."""
        self.failures: dict[str, str] = {}
        """By account, why its latest upload has no verdict, if that is the server's own fault."""
        self._accounts = accounts
        self._uploads: defaultdict[str, list[Upload]] = defaultdict(list)
        self._choices: defaultdict[str, list[Choice]] = defaultdict(list)
        self._versions: dict[str, Upload] = {}
        self._uploads_read = self._choices_read = 0
        self.refresh()

    def refresh(self) -> None:
        """Read what has been added to the database, here or by `arena admin`."""
        # In this order, every choice names a version that is known.
        choices = self._accounts.choices(skip=self._choices_read)
        for upload in self._accounts.uploads(skip=self._uploads_read):
            self._uploads_read += 1
            self._uploads[upload.account].append(upload)
            if upload.entry:
                self._versions[upload.entry] = upload
        for choice in choices:
            self._choices_read += 1
            self._choices[choice.account].append(choice)
        for account in dict.fromkeys(choice.account for choice in choices):
            for listener in self.listeners:
                listener(account)

    def uploads(self, account: str) -> list[Upload]:
        """Oldest first, with those that were refused."""
        return list(self._uploads.get(account, ()))

    def versions(self) -> list[Upload]:
        """Everybody's."""
        return list(self._versions.values())

    def version(self, entry: str) -> Upload | None:
        return self._versions.get(entry.lower())

    def current(self, account: str, at: float | None = None) -> Current | None:
        """Now, or as it stood `at` a Unix time. None if it had withdrawn, or handed nothing in."""
        for choice in reversed(self._choices.get(account, ())):
            if at is None or choice.time <= at:
                return Current(self._versions[choice.entry], choice.pool) if choice.entry else None
        return None

    def choices(self, account: str) -> list[Choice]:
        return list(self._choices.get(account, ()))

    def last_pool(self, account: str) -> str:
        """Empty if it has never played."""
        return next((choice.pool for choice in reversed(self.choices(account)) if choice.pool), "")

    def everybody(self, at: float | None = None) -> dict[str, Current]:
        """By account. It takes no notice of bans and retirements."""
        return {account: current for account in self._choices if (current := self.current(account, at))}

    def current_entries(self) -> tuple[str, ...]:
        return tuple(current.version.entry for current in self.everybody().values())

    def choose(self, version: Upload, pool: str) -> None:
        """Put a version on the ladder, in place of its account's current one."""
        if not self.path(version).exists():
            raise ArenaError(f"the stored file of {version.entry} has been removed")
        self._accounts.add_choice(Choice(version.account, time.time(), version.entry, pool))
        self.refresh()

    def withdraw(self, account: str) -> None:
        self._accounts.add_choice(Choice(account, time.time(), "", ""))
        self.refresh()

    async def receive(self, account: str, file: str, content: bytes) -> Upload:
        """Put a file safely on disk. It is listed nowhere until `accept` or `refuse`."""

        def write() -> Upload:
            upload = Upload(account, arrived, file, len(content), hashlib.sha256(content).hexdigest())
            try:
                (self.data / FOLDER).mkdir(mode=0o700, exist_ok=True)
                self.path(upload).parent.mkdir(parents=True)
                write_all(self.path(upload), content, sync=True)
            except OSError as error:
                self.tidy_after(upload)
                raise ArenaError(f"the server cannot store {file}: {error.strerror}") from None
            return upload

        arrived = time.time()
        return await trio.to_thread.run_sync(write)

    def accept(self, upload: Upload, pool: str) -> Upload:
        """Make it the current version, under the next number that no entry of the account has."""
        now, deadline = time.time(), self.config.deadline
        if deadline and upload.time <= deadline.timestamp():
            now = min(now, deadline.timestamp())  # It came in time, however long it then waited to be built.
        with self._accounts.transaction():
            last = max((_number(each) for each in self.uploads(upload.account) if each.entry), default=0)
            names = (f"{upload.account}@{number}" for number in count(last + 1))
            version = upload._replace(entry=next(name for name in names if not self._accounts.entry(name)))
            try:
                self.path(version).parent.mkdir(parents=True, exist_ok=True)
                self.path(upload).replace(self.path(version))
            except OSError as error:
                raise ArenaError(f"the server cannot store {upload.file}: {error.strerror}") from None
            self._accounts.add_upload(version)
            self._accounts.add_entry(version.entry)
            self._accounts.add_choice(Choice(version.account, now, version.entry, pool))
        self.refresh()
        return version

    def refuse(self, upload: Upload, reason: str) -> Upload:
        refused = upload._replace(refusal=reason)
        self._accounts.add_upload(refused)
        self.refresh()
        return refused

    def tidy_after(self, upload: Upload) -> None:
        """Once it has its verdict, or has failed to get one. This waits for the disk."""
        shutil.rmtree(self.data / _INCOMING / upload.key, ignore_errors=True)
        if upload.entry:
            for folder in self.path(upload).relative_to(self.data).parents:
                sync_folder(self.data / folder)
        else:
            shutil.rmtree(self.data / _BUILDS / upload.key, ignore_errors=True)

    def tidy(self) -> None:
        """At the start: remove what a kill has left, and the builds of versions that do not play."""
        for file in (self.data / _INCOMING).glob("*/*"):
            account = file.parent.name.rpartition("-")[0]
            if all(upload.key != file.parent.name for upload in self.uploads(account)):
                self.failures[account] = f"the server stopped before it had built {file.name}; send it again"
        shutil.rmtree(self.data / _INCOMING, ignore_errors=True)
        wanted = {current.version.key for current in self.everybody().values()}
        with suppress(OSError):
            for folder in (self.data / _BUILDS).iterdir():
                if folder.name not in wanted:
                    shutil.rmtree(folder, ignore_errors=True)

    def path(self, upload: Upload) -> Path:
        """The file as it was handed in."""
        if not upload.entry:
            return self.data / _INCOMING / upload.key / upload.file
        return self.data / FOLDER / upload.account / upload.sha256[:16] / upload.file

    def is_whole(self, upload: Upload) -> bool:
        return has_hash(self.path(upload), upload.sha256)

    def source_of(self, upload: Upload) -> Source:
        # A version stays good however the host lowers the limit afterwards.
        size_mb = MOST_SIZE_MB if upload.entry else self.config.size_mb
        return Source(
            name=upload.entry or upload.file,
            file=self.path(upload),
            sha256=upload.sha256,
            builds=self.data / _BUILDS / upload.key,
            limits=UnpackLimits(size=round(EXPANSION * size_mb * 1e6)),
            sandbox=self.sandbox,
            build_s=self.config.build_s,
        )

    async def program(self, upload: Upload) -> Program:
        """Ready to start in the sandbox. It is built once, and again only if the build has been removed."""
        return await self.source_of(upload).build()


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
