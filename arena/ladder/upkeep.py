"""While a server runs, it looks over its data folder, and puts back or announces whatever has been lost."""

import errno
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import filterfalse

import trio

from arena.errors import ArenaError
from arena.ladder.accounts.lost_names import loss_troubles
from arena.ladder.admin.server import Address
from arena.ladder.ladder import Ladder
from arena.ladder.store.folder import Taken
from arena.ladder.submissions.versions import FOLDER, Upload, loss_trouble
from arena.results.index.losses import log_troubles
from arena.results.log.disk import Stamp, stamp
from arena.results.log.files import MATCHES, without_folder
from arena.results.log.write import LogFolder
from arena.results.state.database import FILE, NoRoom

log = logging.getLogger(__name__)

_EVERY_S = 0.25
_SYNC_EVERY_S = 0.5
_VERSIONS_EVERY_S = 1
_S_PER_VERSION = 0.002
"""So that thousands of versions stay cheap."""
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Upkeep:
    def __init__(self, ladder: Ladder, log_folder: LogFolder, address: Address) -> None:
        self._ladder = ladder
        self._store = ladder.store
        self._troubles = ladder.lobby.troubles
        self._log_folder = log_folder
        self.address = address
        self._opened = self._store.connection

    async def run(self) -> None:
        async with trio.open_nursery() as tasks:
            tasks.start_soon(self._keep_synced)
            tasks.start_soon(self._watch_versions)
            while True:
                await trio.sleep(_EVERY_S)
                self._troubles.age(_EVERY_S)
                await self.look(may_wait=True)

    async def look(self, *, may_wait: bool = False) -> dict[str, str]:
        """Return what cannot be mended, by key. Play is paused while the folder is full, or is another's."""
        troubles = await self._attempt(FILE, lambda: self._keep_database(may_wait))
        if "taken" not in troubles:
            troubles |= await self._attempt(MATCHES, self._keep_log)
        self._ladder.lobby.unwritable = "full" in troubles or "taken" in troubles
        self._troubles.report_all("folder", troubles)
        return troubles

    async def close(self) -> None:
        """Look one last time, as the copy in memory is about to go."""
        self.address = Address()
        await self.look()

    async def _attempt(self, name: str, work: Callable[[], Awaitable[None]]) -> dict[str, str]:
        try:
            await work()
        except Taken:
            return {"taken": "play is paused, as another server has taken the data folder; stop one"}
        except (ArenaError, OSError) as error:
            cause = without_folder(str(getattr(error, "strerror", error)), self._store.data)
            if isinstance(error, NoRoom) or getattr(error, "errno", None) in _NO_ROOM:
                return {"full": f"play is paused until the data folder has room: {cause}"}
            return {name: f"{name} cannot be written: {cause}"}
        except Exception as error:  # No file is worth the server.
            if (trouble := f"{name} cannot be checked: {type(error).__name__}") not in self._troubles.texts():
                log.exception("an error in checking %s", name)
            return {name: trouble}
        return {}

    async def _keep_database(self, may_wait: bool) -> None:
        ladder, store = self._ladder, self._store
        try:
            await store.save(may_wait=may_wait)
            if store.connection is not self._opened:  # It has been opened, or put back.
                self._opened = store.connection
                ladder.changes.announce()
            store.keep(self.address)
            ladder.keep_state()
            if not may_wait:
                await store.save()
        finally:
            losses = {text: text for text in loss_troubles(store)} | log_troubles(store, ladder.log_losses)
            self._troubles.report_all("lost", losses)

    async def _keep_log(self) -> None:
        self._log_folder.folder.mkdir(exist_ok=True)
        self._log_folder.check()

    async def _keep_synced(self) -> None:
        """In a thread, so that no move waits for the disk."""
        while True:
            await trio.sleep(_SYNC_EVERY_S)
            try:
                await trio.to_thread.run_sync(self._log_folder.sync)
                self._troubles.clear("sync")
            except OSError as error:
                self._troubles.report("sync", f"the log cannot be flushed to disk: {error.strerror}")

    async def _watch_versions(self) -> None:
        """Announce the versions whose files are lost. Each is hashed at first, and after a change."""
        stored, versions = self._ladder.versions, []
        known: dict[Upload, tuple[Stamp | None, bool]] = {}

        def is_whole(version: Upload) -> bool:
            found = stamp(stored.path(version))
            if version not in known or known[version][0] != found:
                known[version] = found, stored.is_whole(version)
            return known[version][1]

        while True:
            with suppress(ArenaError):  # A database that cannot be read is a trouble already.
                versions = stored.versions()
            lost = await trio.to_thread.run_sync(
                list, filterfalse(is_whole, versions), abandon_on_cancel=True
            )
            trouble = loss_trouble(lost, self._ladder.manifest.retired)
            self._troubles.report_all(FOLDER, {"lost": trouble} if trouble else {})
            await trio.sleep(_VERSIONS_EVERY_S + _S_PER_VERSION * len(versions))
