"""Uploads on their way to a verdict: the limits on them, and the queue for building."""

import logging
import os
import time

import trio

from arena.core.protocol.submissions import Denied, too_large
from arena.core.referee.pool import Pool
from arena.core.times import DAY_S
from arena.errors import ArenaError
from arena.ladder.store.database import Upload
from arena.ladder.submissions.executor import Executor
from arena.ladder.submissions.private_logs import PrivateLogs
from arena.ladder.submissions.versions import Pending, Store
from arena.results.log.files import without_folder
from arena.text import plural

log = logging.getLogger(__name__)

_BUILDS_AT_ONCE = max(2, (os.cpu_count() or 1) // 4)
"""At least two, so that one build that never ends does not stop the rest."""
_LONGEST_NAME = 200


class Intake:
    """An account has one upload under way at most, so nobody waits behind many of another's."""

    def __init__(self, store: Store, logs: PrivateLogs, executor: Executor, tasks: trio.Nursery) -> None:
        self._store = store
        self._logs = logs
        self._executor = executor
        self._tasks = tasks
        self._builders = trio.CapacityLimiter(_BUILDS_AT_ONCE)

    def uploads_left(self, account: str) -> int:
        recent = sum(upload.time > time.time() - DAY_S for upload in self._store.uploads(account))
        return max(self._store.config.uploads_per_day - recent, 0)

    async def hand_in(self, account: str, file: str, content: bytes, pool: Pool) -> None:
        """Returns once it is queued. Raises Denied, or ArenaError if it cannot be stored."""
        self._check_limits(account, file, len(content))
        self._store.pending[account] = Pending(file)
        self._store.failures.pop(account, None)
        try:
            upload = await self._store.receive(account, file, content)
        except BaseException:
            self._store.pending.pop(account).done.set()
            raise
        self._tasks.start_soon(self._settle, upload, pool)

    def _check_limits(self, account: str, file: str, size: int) -> None:
        config = self._store.config
        if size > config.most_bytes:
            raise too_large(config.most_bytes)
        if (
            not file.strip(". ")
            or "/" in file
            or not file.isprintable()
            or len(file.encode()) > _LONGEST_NAME
        ):
            raise Denied(400, "give the file a short, plain name, such as bot.py")
        if not size:
            raise Denied(400, f"{file} is empty")
        if pending := self._store.pending.get(account):
            raise Denied(409, f"{pending.file} is still being built; wait for its verdict")
        if not self.uploads_left(account):
            freed = self._store.uploads(account)[-config.uploads_per_day].time + DAY_S
            most, hours = plural(config.uploads_per_day, "upload"), (freed - time.time()) / 3600
            raise Denied(429, f"an account has {most} a day; your next is in {hours:.1f} hours")

    async def _settle(self, upload: Upload, pool: Pool) -> None:
        settled = upload
        try:
            async with self._builders:
                verdict = await self._executor.judge(self._store.source_of(upload), pool)
            refusal, words = (without_folder(text, self._store.data) for text in verdict)
            self._logs.append(upload, "build", words)
            if refusal:
                self._store.refuse(upload, refusal)
            else:
                settled = self._store.accept(upload, pool.name)
        except ArenaError as error:
            log.error("%s of %s got no verdict: %s\n%s", upload.file, upload.account, error, error.detail)
            self._blame_the_server(upload)
        except Exception:  # No upload is worth the server.
            log.exception("an error in taking %s of %s", upload.file, upload.account)
            self._blame_the_server(upload)
        await trio.to_thread.run_sync(self._store.tidy_after, settled)
        self._store.pending.pop(upload.account).done.set()

    def _blame_the_server(self, upload: Upload) -> None:
        self._store.failures[upload.account] = (
            f"the server failed to take {upload.file}, and nothing has changed; try again, or tell the host"
        )
