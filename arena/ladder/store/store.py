"""The one writer of a data folder's database: the server or, while none runs, `arena admin`.

One rule covers every loss. Whenever the file has changed it is read whole, and becomes the copy. A file that
is missing, damaged or older than the copy is set aside, the copy takes its place, and the loss is announced.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import trio

from arena.core.times import from_ms
from arena.errors import ArenaError
from arena.ladder.accounts.accounts import Accounts
from arena.ladder.accounts.lost_names import lock_unknown_names
from arena.ladder.store.folder import LOCK, FolderLock
from arena.results.log.disk import inode, remove_journal, set_aside, stamp, write_whole
from arena.results.state.database import COPY, FILE, Damaged, Database, connect, explained
from arena.results.state.reading import open_file, open_newest
from arena.results.state.upgrade import OLD_FILES, upgrade

_REST_FACTOR = 50
"""A reading of the file is followed by a rest this many times as long, so a crowd's sign-ins stay cheap."""
_COPY_EVERY_S = 10
"""On disk, where nobody waits for it. The copy in memory is newer."""


class Store(Database):
    """The database, open for writing.

    Until the file can be opened, as on a full disk, it answers from the copy and refuses to write.
    """

    def __init__(
        self, data: Path, mention: Callable[[str], None], *, hosted: Sequence[str] | None = None
    ) -> None:
        """Lock the folder, or raise Taken. A server names its `hosted` bots. Call `save` before any write."""
        super().__init__(connect(":memory:"), data / FILE)
        self.data = data
        self._mention = mention
        self._hosted = hosted
        self._lock = FolderLock(data)
        self._lock.take(0 if hosted is None else 2)  # A server waits for `arena admin` to finish.
        try:
            self._copy = open_newest(data, in_memory=True)
            self._is_lost = self._copy.path.name == COPY
            self._written: int | None = None
            """The revision that the file should have. None if an earlier process wrote it."""
            self._stand_by()
        except BaseException:
            self._lock.release()
            raise
        self._saving = trio.Lock()
        self._losses = 0
        """How often the copy that was put back lacked something."""
        self._seen: object = None
        self._copied: tuple[object, object] = None, None
        self._next_read = self._next_copy = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()
        self._lock.release()

    async def save(self, *, may_wait: bool = False) -> None:
        """Mend the folder, and bring the copy up to date. Raises ArenaError or OSError."""
        async with self._saving:
            if not self._lock.is_firm():
                self._lock.take(patience=0)
                self._mention(f"{LOCK} was removed or replaced; the data folder is locked again")
            now = time.monotonic()
            if self._opened and (not may_wait or now >= self._next_read):
                await self._read_file()
            if not self._opened:
                self._open()
            revision, file = self._copy.revision(), stamp(self.data / COPY)
            if file != self._copied[1] or (
                revision != self._copied[0] and (not may_wait or now >= self._next_copy)
            ):
                content = self._copy.connection.serialize()
                await trio.to_thread.run_sync(
                    lambda: write_whole(self.data / COPY, content, 0o600, sync=True)
                )
                self._copied, self._next_copy = (revision, stamp(self.data / COPY)), now + _COPY_EVERY_S

    async def confirm(self) -> None:
        """Wait until what has been written is on the disk twice, so that it may be acknowledged."""
        losses = self._losses
        with suppress(ArenaError, OSError):  # It is written once, and the next `save` announces the trouble.
            await self.save()
        if self._losses > losses:
            raise ArenaError(f"{self.path} was damaged just then, so the change is lost; make it again")

    def _commit(self) -> None:
        number = self.revision().number
        super()._commit()
        self._written = number

    async def _read_file(self) -> None:
        """Our own connection may have the file cached, so a new one reads it."""

        def read() -> tuple[Database | None, float]:
            began = time.thread_time()
            with suppress(Damaged):
                if self._inodes() == self._opened:
                    return open_file(self.path).copy(), time.thread_time() - began
            return None, 0

        written = self._written or 0
        if (
            seen := (self._inodes(), stamp(self.path), stamp(Path(f"{self.path}-wal")), written)
        ) != self._seen:
            found, cost = await trio.to_thread.run_sync(read)
            self._next_read = time.monotonic() + _REST_FACTOR * cost
            if found and found.revision().number >= written:
                self._copy, self._seen = found, seen
                return
            with suppress(ArenaError):  # A file that has only lost its name can still be read.
                self._copy = max(self._copy, self.copy(), key=Database.revision)
            self._is_lost = True
            self._losses += self._copy.revision().number != self._written
            self._stand_by()

    def _stand_by(self) -> None:
        upgrade(standby := self._copy.copy())
        standby.run("PRAGMA query_only = ON")
        self.connection.close()
        self.connection, standby.connection = standby.connection, self.connection
        self._opened: object = None

    def _open(self) -> None:
        """Go from the copy to the file, which is first put back or upgraded if need be."""
        kept, written = self._copy.revision(), self._written
        if self._is_lost:
            set_aside(self.path)
            remove_journal(self.path)
            write_whole(self.path, self._copy.connection.serialize(), 0o600, sync=True)
        elif not self.path.exists():
            remove_journal(self.path)
            self.path.touch(0o600)
        try:
            self.connection.close()
            with explained(self.path):
                self.connection = connect(self.path.absolute().as_uri())
            self.run("PRAGMA journal_mode = WAL")
            upgrade(self)
            if self.revision().number == 1:  # The upgrade is on the disk, and nothing has been written since.
                for name in OLD_FILES:
                    (self.data / name).unlink(missing_ok=True)
            # From here on a commit never waits for the disk, and still survives a crash of this process.
            self.run("PRAGMA synchronous = NORMAL")
            if self._is_lost:
                self._announce(kept.time, is_whole=kept.number == written)
            if self._hosted is not None or not Accounts(self).entries():
                lock_unknown_names(self, self._hosted or ())
            self._copy = self.copy()
        except BaseException:
            self._written = written
            self._stand_by()
            raise
        self._opened, self._is_lost, self._written = self._inodes(), False, self.revision().number

    def _announce(self, copied: float, *, is_whole: bool) -> None:
        what = f"{FILE} was removed or damaged, and has been put back from its copy"
        if is_whole:
            self._mention(f"{what}; nothing is missing")
        else:
            moment = from_ms(int(copied * 1000))
            self.announce_loss(f"{what} of {moment}, so any later accounts, uploads and actions are missing")

    def _inodes(self) -> object:
        return [inode(Path(f"{self.path}{suffix}")) for suffix in ("", "-wal", "-shm")]
