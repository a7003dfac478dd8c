"""What an account's owner may ask of the server about its submitted bots."""

import time
from datetime import timedelta

import trio
from msgspec import Raw

from arena.core.protocol.submissions import Logs, Overview
from arena.core.times import DAY_S
from arena.errors import Denied
from arena.ladder import requests
from arena.ladder.accounts.accounts import Owner
from arena.ladder.accounts.sign_in import Authenticator
from arena.ladder.ladder import Ladder
from arena.ladder.marking.markings import Markings
from arena.ladder.submissions.deadlines import as_text
from arena.ladder.submissions.intake import Intake
from arena.ladder.submissions.private_logs import find_upload, find_version, logs_of, upload_rows
from arena.runtime.channel import Handlers, Packed
from arena.runtime.programs.software import Software, software

_CHANGES_PER_DAY = 200
_PAGE_BYTES = 6000

_owned = Handlers()


class Owners:
    """Everything is looked up under the caller's own account, so no request can name another's."""

    def __init__(self, ladder: Ladder, intake: Intake, authenticator: Authenticator) -> None:
        self._ladder = ladder
        self._versions = ladder.versions
        self._intake = intake
        self._authenticator = authenticator
        self._readers = trio.CapacityLimiter(1)

    async def answer(self, owner: Owner, request: Packed) -> Raw:
        return await _owned.answer(request, self, owner)

    async def list_software(self, _: requests.ListSoftware) -> Software:
        python = self._ladder.setup.sandbox.python
        return await trio.to_thread.run_sync(software, python, limiter=self._readers)

    @_owned.add
    def _show(self, owner: Owner, _: requests.Show) -> Overview:
        return self.overview(owner)

    @_owned.add
    def _show_page(self, owner: Owner, _: requests.ShowPage) -> requests.Page:
        """Every open page asks for this every few seconds, so it reads only the ends of the logs."""
        uploads, current = self._versions.uploads(owner.account), self._versions.current(owner.account)
        read, was_refused = self._ladder.private_logs.read, uploads and not uploads[-1].entry
        return requests.Page(
            self.overview(owner),
            refusal=read(uploads[-1], "build", _PAGE_BYTES) if was_refused else "",
            crashes=read(current.version, "crashes", _PAGE_BYTES) if current else "",
            feedback=Markings(self._ladder.store).feedback(owner.account, published=True),
        )

    @_owned.add
    async def _hand_in(self, owner: Owner, request: requests.HandIn) -> None:
        self._check_deadline(owner.account)
        pool = self._ladder.pool_for(owner.account, request.pool)
        await self._intake.hand_in(owner.account, request.file, request.content, pool, sender=owner.member)

    @_owned.add
    async def _await_verdict(self, owner: Owner, _: requests.AwaitVerdict) -> Logs:
        await self._intake.await_verdict(owner.account)
        return await self._read_logs(owner, requests.ReadLogs(""))

    @_owned.add
    async def _read_logs(self, owner: Owner, request: requests.ReadLogs) -> Logs:
        found = find_upload(self._versions, owner.account, request.upload)
        return await trio.to_thread.run_sync(
            logs_of, self._ladder.private_logs, *found, limiter=self._readers
        )

    @_owned.add
    async def _choose(self, owner: Owner, request: requests.Choose) -> Overview:
        account = owner.account
        self._check_change(account)
        version = find_version(self._versions, account, request.version)
        self._versions.check_current(account, request.current, version.entry)
        self._authenticator.check_standing(version.entry)
        own = None if request.pool else self._ladder.upload_pool(self._versions.pool_of(version))
        self._versions.choose(version, (own or self._ladder.pool_for(account, request.pool)).name)
        await self._ladder.confirm()
        return self.overview(owner)

    @_owned.add
    async def _take_off(self, owner: Owner, request: requests.TakeOff) -> Overview:
        self._check_change(owner.account)
        self._versions.check_current(owner.account, request.current, "")
        self._versions.withdraw(owner.account)
        await self._ladder.confirm()
        return self.overview(owner)

    def overview(self, owner: Owner) -> Overview:
        account, deadlines = owner.account, self._ladder.deadlines
        deadline = deadlines.of(account)
        config, current = self._ladder.submissions, self._versions.current(account)
        queued, failure = self._versions.queued(account), self._intake.failure(account)
        return Overview(
            account=account,
            current=current.version.entry if current else None,
            pool=current.pool if current else self._ladder.usual_pool(account).name,
            pools=[pool.name for pool in self._ladder.upload_pools()],
            building=queued.file if queued and not failure else None,
            failure=failure,
            uploads=upload_rows(self._versions, account)[::-1],
            most_bytes=config.most_bytes,
            deadline=None if deadline is None else as_text(deadline),
            closed=deadline is not None and time.time() > deadline,
            extended=deadline != deadlines.common,
            member=owner.member or None,
            uploads_left=self._intake.uploads_left(account),
        )

    def _check_deadline(self, account: str) -> None:
        configured, deadline = self._ladder.submissions.deadline, self._ladder.deadlines.of(account)
        if configured and deadline is not None and time.time() > deadline:
            moment = configured + timedelta(seconds=deadline - configured.timestamp())
            raise Denied(403, f"the deadline was {moment:%Y-%m-%d %H:%M %Z}, so nothing can change")

    def _check_change(self, account: str) -> None:
        self._check_deadline(account)
        self._intake.check_none_queued(account)
        if self._versions.choices_since(account, time.time() - DAY_S) >= _CHANGES_PER_DAY:
            raise Denied(429, f"an account may change its version {_CHANGES_PER_DAY} times a day")
