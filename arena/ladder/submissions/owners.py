"""What an account's owner may ask of the server about its submitted bots."""

import time
from datetime import UTC

import trio
from msgspec import Raw

from arena.core.protocol.errors import Refusal, quoted
from arena.core.protocol.names import NAME_RULE, account_of, is_account, is_entry
from arena.core.protocol.submissions import Logs, Overview
from arena.core.referee.pool import Pool
from arena.core.times import DAY_S, timestamp
from arena.errors import ArenaError, Denied, UsageError, suggest
from arena.ladder import requests
from arena.ladder.accounts.sessions import Sessions
from arena.ladder.accounts.sign_in import Authenticator
from arena.ladder.ladder import Ladder
from arena.ladder.submissions.intake import Intake
from arena.ladder.submissions.private_logs import find_upload, find_version, logs_of, upload_rows
from arena.results.log.files import without_folder
from arena.runtime.channel import Handlers
from arena.runtime.programs.software import Software, software
from arena.runtime.server.tcp import origin_of

_CHANGES_PER_DAY = 200
_LONGEST_SECRET = 1000
_PAGE_BYTES = 6000
_STATUSES = {"bad-secret": 401, "not-invited": 401, "throttled": 429, "server-full": 503}

_owned = Handlers()


class Owners:
    """Everything is looked up under the caller's own account, so no request can name another's."""

    def __init__(self, ladder: Ladder, intake: Intake, authenticator: Authenticator) -> None:
        self._ladder = ladder
        self._versions = ladder.versions
        self._intake = intake
        self._authenticator = authenticator
        self._sessions = Sessions(ladder.store, authenticator.secret_hash)
        self._readers = trio.CapacityLimiter(1)

    async def answer(self, asked: requests.AsOwner) -> Raw:
        """Raises Denied."""
        try:
            return await _owned.answer(asked.request, self, await self._account(asked.caller))
        except Denied:
            raise
        except Refusal as refusal:
            raise Denied(_STATUSES.get(refusal.code, 403), refusal.advice) from None
        except UsageError as error:
            raise Denied(404, str(error)) from None
        except ArenaError as error:
            raise Denied(503, without_folder(str(error), self._versions.data)) from None

    async def list_software(self, _: requests.ListSoftware) -> Software:
        python = self._ladder.setup.sandbox.python
        return await trio.to_thread.run_sync(software, python, limiter=self._readers)

    async def _account(self, caller: requests.Caller) -> str:
        if caller.session:
            return self._sessions.account(caller.session)
        name, secret = caller.account, caller.secret
        if not is_account(name):
            hint = f"give the account alone: {account_of(name)}" if is_entry(name) else f"one is {NAME_RULE}"
            raise Denied(401, f"{quoted(name)} is not an account's name; {hint}")
        if not secret or len(secret) > _LONGEST_SECRET:
            raise Denied(401, f"give the secret of {name}")
        await self._authenticator.prove_owner(name, secret, origin_of(caller.address))
        return name.lower()

    @_owned.add
    def _sign_in(self, account: str, _: requests.SignIn) -> str:
        return self._sessions.begin(account)

    @_owned.add
    async def _sign_out(self, account: str, request: requests.SignOut) -> None:
        self._sessions.end(request.session)
        await self._ladder.store.confirm()

    @_owned.add
    def _show(self, account: str, _: requests.Show) -> Overview:
        return self._overview(account)

    @_owned.add
    def _show_page(self, account: str, _: requests.ShowPage) -> requests.Page:
        """Every open page asks for this every few seconds, so it reads only the ends of the logs."""
        uploads, current = self._versions.uploads(account), self._versions.current(account)
        read, was_refused = self._ladder.private_logs.read, uploads and not uploads[-1].entry
        return requests.Page(
            self._overview(account),
            refusal=read(uploads[-1], "build", _PAGE_BYTES) if was_refused else "",
            crashes=read(current.version, "crashes", _PAGE_BYTES) if current else "",
        )

    @_owned.add
    async def _hand_in(self, account: str, request: requests.HandIn) -> None:
        self._check_deadline()
        await self._intake.hand_in(account, request.file, request.content, self._pool(account, request.pool))

    @_owned.add
    async def _await_verdict(self, account: str, _: requests.AwaitVerdict) -> Logs:
        await self._intake.await_verdict(account)
        return await self._read_logs(account, requests.ReadLogs(""))

    @_owned.add
    async def _read_logs(self, account: str, request: requests.ReadLogs) -> Logs:
        found = find_upload(self._versions, account, request.upload)
        return await trio.to_thread.run_sync(
            logs_of, self._ladder.private_logs, *found, limiter=self._readers
        )

    @_owned.add
    async def _choose(self, account: str, request: requests.Choose) -> Overview:
        self._check_change(account)
        version = find_version(self._versions, account, request.version)
        self._authenticator.check_standing(version.entry)
        self._versions.choose(version, self._pool(account, request.pool).name)
        await self._ladder.confirm()
        return self._overview(account)

    @_owned.add
    async def _take_off(self, account: str, _: requests.TakeOff) -> Overview:
        self._check_change(account)
        self._versions.withdraw(account)
        await self._ladder.confirm()
        return self._overview(account)

    def _overview(self, account: str) -> Overview:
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
            deadline=timestamp(config.deadline.astimezone(UTC)) if config.deadline else None,
            closed=config.is_closed(),
            uploads_left=self._intake.uploads_left(account),
        )

    def _pool(self, account: str, name: str) -> Pool:
        if pool := self._ladder.upload_pool(name) if name else self._ladder.usual_pool(account):
            return pool
        hint = suggest(name, [pool.name.lower() for pool in self._ladder.upload_pools()])
        raise Denied(400, f"there is no pool {quoted(name)} to hand a bot in to; {hint}")

    def _check_deadline(self) -> None:
        config = self._ladder.submissions
        if config.deadline and config.is_closed():
            raise Denied(403, f"the deadline was {config.deadline:%Y-%m-%d %H:%M %Z}, so nothing can change")

    def _check_change(self, account: str) -> None:
        self._check_deadline()
        self._intake.check_none_queued(account)
        if self._versions.choices_since(account, time.time() - DAY_S) >= _CHANGES_PER_DAY:
            raise Denied(429, f"an account may change its version {_CHANGES_PER_DAY} times a day")
