"""The log as a lobby needs it: appends that may fail, and a regular fsync off the referee's thread."""

from collections.abc import Callable

import trio

from arena.lobby.troubles import Troubles
from arena.records.schema import Record
from arena.records.write import LogFolder

_SYNC_EVERY_S = 0.5


class Journal:
    def __init__(self, folder: LogFolder, logged: Callable[[Record, int], None], troubles: Troubles) -> None:
        """`logged` is told of each record, and its size."""
        self._folder = folder
        self._logged = logged
        self._troubles = troubles
        folder.rescued = troubles.mention

    def save(self, record: Record) -> bool:
        try:
            size = self._folder.append(record)
        except OSError as error:
            self._troubles.report("log", f"play is paused until the log can be written: {error.strerror}")
            return False
        self._troubles.clear("log")
        self._logged(record, size)
        return True

    async def keep_synced(self) -> None:
        while True:
            await trio.sleep(_SYNC_EVERY_S)
            try:
                await trio.to_thread.run_sync(self._folder.sync)
                self._troubles.clear("sync")
            except OSError as error:
                self._troubles.report("sync", f"the log cannot be flushed to disk: {error.strerror}")
