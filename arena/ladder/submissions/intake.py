"""Uploads on their way to a verdict: the limits on them, and the building of the queue."""

import logging
import math
import os
import shutil
import time
from contextlib import suppress

import trio

from arena.core.protocol.submissions import too_large
from arena.core.referee.pool import Pool
from arena.core.times import DAY_S
from arena.errors import ArenaError, Denied
from arena.ladder.ladder import Ladder
from arena.ladder.submissions.executor import Executor
from arena.ladder.submissions.versions import Upload
from arena.results.log.files import without_folder
from arena.text import first_few, plural

log = logging.getLogger(__name__)

_BUILDS_AT_ONCE = max(2, (os.cpu_count() or 1) // 4)
"""At least two, so that one build that never ends does not stop the rest."""
_LONGEST_NAME = 200
_LONGEST_PAUSE_S = 60
_SPARE_BYTES, _SPARE_SHARE = 500e6, 0.05
"""What uploads leave free on the disk: the less of the two."""
_NO_ROOM = (
    "uploads are refused, as they have used up submissions.total_mb or the disk is nearly full; raise that, "
    "free some space, or `arena admin forget` accounts"
)


class Intake:
    """An account has one upload in the queue at most, so nobody waits behind many of another's.

    An upload leaves the queue only with a verdict. If the server fails at it, it is tried again.
    """

    def __init__(self, ladder: Ladder, executor: Executor, tasks: trio.Nursery) -> None:
        self._ladder = ladder
        self._versions = ladder.versions
        self._executor = executor
        self._tasks = tasks
        self._builders = trio.CapacityLimiter(_BUILDS_AT_ONCE)
        self._building: dict[Upload, trio.CancelScope] = {}
        self._failed: set[Upload] = set()
        self._refused_bytes = 0
        """The size of the last upload that found no room, until there is some."""
        self._news = trio.Event()
        ladder.changes.follow(self._follow_queue)

    def uploads_left(self, account: str) -> int:
        recent = sum(at > time.time() - DAY_S for at in self._versions.upload_times(account))
        return max(self._ladder.submissions.uploads_per_day - recent, 0)

    def failure(self, account: str) -> str | None:
        """Return why the account's upload has no verdict yet, if that is the server's own fault."""
        if (upload := self._versions.queued(account)) and upload in self._failed:
            return (
                f"the server failed to build {upload.file}; it has your file and keeps trying; tell the host"
            )
        return None

    def check_none_queued(self, account: str) -> None:
        if upload := self._versions.queued(account):
            raise Denied(409, f"{upload.file} is still being built; wait for its verdict")

    async def hand_in(
        self, account: str, file: str, content: bytes, pool: Pool, *, sender: str, is_limited: bool = True
    ) -> None:
        """Return once it is safely queued. Raises Denied, or ArenaError if it cannot be stored."""
        self._check_file(account, file, len(content))
        if is_limited:
            self._check_limits(account, len(content))
        with trio.CancelScope(shield=True):
            upload = await trio.to_thread.run_sync(
                self._versions.receive, account, time.time(), file, content
            )
        try:
            with self._ladder.store.transaction():
                if (earlier := self._versions.queued(account)) and earlier in self._failed:
                    self._versions.refuse(earlier, f"{file} took its place before the server could build it")
                self.check_none_queued(account)
                self._versions.enqueue(upload._replace(sender=sender), pool.name)
        except ArenaError:
            self._versions.tidy_after(upload, accepted=False)
            raise
        await self._ladder.confirm()

    async def await_verdict(self, account: str) -> None:
        while self._versions.queued(account):
            if failure := self.failure(account):
                raise Denied(503, failure)
            await self._news.wait()
        await self._ladder.store.confirm()

    def _check_file(self, account: str, file: str, size: int) -> None:
        config = self._ladder.submissions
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
        if not self.failure(account):
            self.check_none_queued(account)

    def _check_limits(self, account: str, size: int) -> None:
        config = self._ladder.submissions
        if not self._has_room(size):
            if not self._refused_bytes:
                self._tasks.start_soon(self._tell_of_no_room)
            self._refused_bytes = size
            raise Denied(507, "the ladder has no room for more uploads; tell the host")
        if not self.uploads_left(account):
            freed = self._versions.upload_times(account)[-config.uploads_per_day] + DAY_S
            most, hours = plural(config.uploads_per_day, "upload"), (freed - time.time()) / 3600
            raise Denied(429, f"an account has {most} a day; your next is in {hours:.1f} hours")

    async def _tell_of_no_room(self) -> None:
        self._ladder.lobby.troubles.report("room", _NO_ROOM)
        while self._refused_bytes:
            await trio.sleep(1)
            with suppress(ArenaError):  # A database that cannot be read is a trouble already.
                if self._has_room(self._refused_bytes):
                    self._refused_bytes = 0
        self._ladder.lobby.troubles.clear("room")

    def _has_room(self, size: int) -> bool:
        is_within = self._versions.total_bytes() + size <= self._ladder.submissions.total_mb * 1e6
        return is_within and not self._is_short_of_disk()

    def _is_short_of_disk(self) -> bool:
        """Builds and private logs are outside the budget, so they too must leave room for the log."""
        try:
            disk = shutil.disk_usage(self._versions.data)
        except OSError:  # The folder has gone, which is a trouble already.
            return False
        return disk.free < min(_SPARE_BYTES, disk.total * _SPARE_SHARE)

    def _follow_queue(self) -> None:
        """Build what has joined the queue, and stop building what has left it."""
        queue = dict(self._versions.queue())
        for upload in self._building.keys() - queue.keys():
            self._building.pop(upload).cancel()
        for upload, pool in queue.items():
            if upload not in self._building:
                self._building[upload] = scope = trio.CancelScope()
                self._tasks.start_soon(self._settle, upload, pool, scope)
        self._failed.intersection_update(queue)
        self._tell_news()

    def _tell_news(self) -> None:
        names = sorted(upload.account for upload in self._failed)
        trouble = (
            f"the server fails to build {plural(len(names), 'upload')} (of {first_few(names)}), and keeps "
            "trying; its output has the cause, and `arena admin withdraw` gives one up"
        )
        self._ladder.lobby.troubles.report_all("uploads", {"failed": trouble} if names else {})
        self._news.set()
        self._news = trio.Event()

    async def _settle(self, upload: Upload, pool: str, scope: trio.CancelScope) -> None:
        accepted, pause = None, 1
        with scope:
            while (accepted := await self._try(upload, pool)) is None:
                self._failed.add(upload)
                self._tell_news()
                await trio.sleep(pause := min(2 * pause, _LONGEST_PAUSE_S))
        with suppress(ArenaError):  # The upload is then back in the queue, and needs its file.
            await self._ladder.confirm()
            if self._versions.queued(upload.account) != upload:
                await trio.to_thread.run_sync(
                    lambda: self._versions.tidy_after(upload, accepted=bool(accepted))
                )

    async def _try(self, upload: Upload, pool_name: str) -> bool | None:
        """Return whether it is a new version, or None if the server has failed."""
        ladder = self._ladder
        try:
            async with self._builders:
                if self._is_short_of_disk():
                    raise ArenaError("the disk is nearly full")
                pool = ladder.upload_pool(pool_name) or ladder.usual_pool(upload.account)
                verdict = await self._executor.judge(ladder.source_of(upload), pool)
            refusal, report, how = (without_folder(text, self._versions.data) for text in verdict)
            if (same := self._versions.same_as(upload)) and same.entry in ladder.manifest.retired:
                refusal = f"{upload.file} is the same as {same.entry}, which the host has retired"
            if not refusal:
                await trio.to_thread.run_sync(self._versions.store, upload, same)
            await trio.lowlevel.checkpoint()  # It may have left the queue meanwhile.
            # It came in time or from the host, however long it waited to be built.
            now = min(time.time(), ladder.deadlines.of(upload.account) or math.inf)
            if refusal:
                self._versions.refuse(upload._replace(how=how), refusal)
            else:
                self._versions.accept(upload._replace(how=how), pool.name, now)
        except ArenaError as error:
            log.error("%s of %s got no verdict: %s\n%s", upload.file, upload.account, error, error.detail)
        except Exception:  # No upload is worth the server.
            log.exception("an error in building %s of %s", upload.file, upload.account)
        else:
            del self._building[upload]
            ladder.private_logs.append(upload, "build", report)
            return not (refusal or same)
        return None
