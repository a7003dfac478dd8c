"""The log as a lobby needs it: appends that may fail, and a regular fsync off the referee's thread."""

import logging
from collections.abc import Callable

import trio

from arena.records.schema import Record
from arena.records.write import LogFolder

log = logging.getLogger(__name__)

_SYNC_EVERY_S = 0.5


class Journal:
    def __init__(self, folder: LogFolder, logged: Callable[[Record, int], None]) -> None:
        """`logged` is told of each record, and its size."""
        self._folder = folder
        self._logged = logged
        self._failing = False

    def save(self, record: Record) -> bool:
        try:
            size = self._folder.append(record)
        except OSError as error:
            if not self._failing:
                where = self._folder.folder
                log.error("play is paused until %s can be written again: %s", where, error.strerror)
            self._failing = True
            return False
        if self._failing:
            log.warning("the log can be written again, and play resumes")
            self._failing = False
        self._logged(record, size)
        return True

    async def keep_synced(self) -> None:
        failing = False
        while True:
            await trio.sleep(_SYNC_EVERY_S)
            try:
                await trio.to_thread.run_sync(self._folder.sync)
                failing = False
            except OSError as error:
                if not failing:
                    log.error("cannot flush the log to disk: %s", error.strerror)
                failing = True
