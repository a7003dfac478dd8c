"""While a server runs, it looks over its data folder, and puts back or announces whatever has been lost."""

import errno
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import trio
from filelock import Timeout

from arena.errors import ArenaError
from arena.ladder.ladder import Ladder
from arena.ladder.store import database as accounts
from arena.ladder.store.folder import LOCK, FolderLock
from arena.ladder.store.recovery import ServedAccounts, locked_trouble, mend_voids
from arena.results.index.decisions import decisions_of
from arena.results.index.finals import FINALS, finals_text
from arena.results.index.manifest import MANIFEST, manifest_text
from arena.results.log.disk import stamp, write_whole
from arena.results.log.files import CONTROL, MATCHES, VOIDS, without_folder
from arena.results.log.write import LogFolder

log = logging.getLogger(__name__)

_EVERY_S = 0.25
_REST_FACTOR = 50
"""A copy of the accounts is followed by a rest this many times as long, so a crowd's sign-ins stay cheap."""
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Repairs:
    def __init__(
        self,
        data: Path,
        lock: FolderLock,
        ladder: Ladder,
        served: ServedAccounts,
        log_folder: LogFolder,
        address: bytes,
    ) -> None:
        """`address` is the text of the control file."""
        self._data = data
        self._lock = lock
        self._ladder = ladder
        self._troubles = ladder.lobby.troubles
        self._accounts = served
        self._log_folder = log_folder
        self._address = address
        self._written: dict[str, bytes] = {}
        self._rested = 0.0
        self._decisions_seen: object = None
        self._decisions_trouble: str | None = None

    async def keep_checking(self) -> None:
        while True:
            await trio.sleep(_EVERY_S)
            self._troubles.age(_EVERY_S)
            self.check(may_rest=True)

    def check(self, *, may_rest: bool = False) -> list[OSError]:
        """Returns the system's errors. Play is paused while the folder is full, or is another server's."""
        errors = self._attempt(LOCK, self._keep_lock)
        is_ours = not errors
        if is_ours:
            errors += self._attempt(MATCHES, self._keep_log)
            if not may_rest or time.monotonic() >= self._rested:
                errors += self._attempt(accounts.FILE, self._keep_accounts)
            errors += self._attempt(VOIDS, self._keep_decisions)
            errors += self._attempt(
                MANIFEST, lambda: self._keep(MANIFEST, manifest_text(self._ladder.manifest))
            )
            errors += self._attempt(FINALS, self._keep_finals)
            errors += self._attempt(CONTROL, lambda: self._keep(CONTROL, self._address, 0o600))
        full = next((error for error in errors if error.errno in _NO_ROOM), None)
        self._ladder.lobby.unwritable = bool(full) or not is_ours
        if full:
            self._troubles.report("full", f"play is paused until the data folder has room: {full.strerror}")
        else:
            self._troubles.clear("full")
        return errors

    def close(self) -> None:
        """One last look, as the copies in memory are about to go."""
        self.check()
        if self._lock.is_firm():
            with suppress(OSError):
                (self._data / CONTROL).unlink()

    def _attempt(self, name: str, repair: Callable[[], str | None]) -> list[OSError]:
        """`repair` returns the trouble that it cannot mend."""
        errors: list[OSError] = []
        try:
            trouble = repair()
        except Timeout as error:
            errors, trouble = [error], "play is paused, as another server has taken the data folder; stop one"
        except OSError as error:
            errors = [error]
            trouble = None if error.errno in _NO_ROOM else f"{name} cannot be written: {error.strerror}"
        except ArenaError as error:
            trouble = without_folder(str(error), self._data)
        except Exception as error:  # No file is worth the server.
            trouble = f"{name} cannot be checked: {type(error).__name__}"
            if trouble not in self._troubles.texts():
                log.exception("an error in checking %s", name)
        if trouble:
            self._troubles.report(name, trouble)
        else:
            self._troubles.clear(name)
        return errors

    def _keep_lock(self) -> None:
        if not self._lock.is_firm():
            self._lock.take(patience=0)
            self._troubles.mention(f"{LOCK} was removed or replaced; the data folder is locked again")

    def _keep_log(self) -> None:
        self._log_folder.folder.mkdir(exist_ok=True)
        self._log_folder.check()

    def _keep_accounts(self) -> None:
        if self._accounts.has_changed():
            began = time.thread_time()
            if self._accounts.mend():
                self._troubles.mention(f"{accounts.FILE} was removed or damaged; it has been put back")
            self._ladder.store.refresh()
            self._ladder.follow_accounts()
            locked = locked_trouble(self._accounts)
            self._troubles.report_all("accounts", {"locked": locked} if locked else {})
            self._rested = time.monotonic() + _REST_FACTOR * (time.thread_time() - began)

    def _keep_finals(self) -> None:
        if (states := self._ladder.follow_finals()) or (self._data / FINALS).exists():
            self._keep(FINALS, finals_text(states))

    def _keep_decisions(self) -> str | None:
        """Closed seasons make the file too long to read at every look."""
        if (found := [stamp(self._data / VOIDS)]) != self._decisions_seen:
            self._decisions_trouble = mend_voids(self._data, self._accounts, self._troubles.mention)
            self._ladder.set_decisions(decisions_of([self._data], lambda _: None))
            self._decisions_seen = found if found == [stamp(self._data / VOIDS)] else None
        return self._decisions_trouble

    def _keep(self, name: str, text: bytes, mode: int = 0o666) -> None:
        """A file that only the server writes."""
        found = None
        with suppress(OSError), (self._data / name).open("rb") as file:
            found = file.read(len(text) + len(self._written.get(name, b"")) + 1)
        if found != text:
            write_whole(self._data / name, text, mode)
            if self._written.get(name, found) != found:
                self._troubles.mention(f"{name} was removed or changed; it has been written anew")
        self._written[name] = text
