"""What an account's owner may ask of the server about its submitted bots."""

import secrets
import time
from collections.abc import Callable, Sequence
from datetime import UTC

import trio

from arena.core.protocol.errors import Refusal, quoted
from arena.core.protocol.names import NAME_RULE, account_of, is_account, is_entry
from arena.core.protocol.submissions import Answer, Caller, Denied, Overview, OwnerRequest
from arena.core.referee.pool import Pool
from arena.core.times import DAY_S, timestamp
from arena.errors import ArenaError, UsageError, suggest
from arena.ladder.accounts.sign_in import Authenticator
from arena.ladder.submissions.intake import Intake
from arena.ladder.submissions.private_logs import PrivateLogs, find_upload, find_version, logs_of, upload_rows
from arena.ladder.submissions.versions import Store
from arena.results.log.files import without_folder
from arena.runtime.server.tcp import origin_of

SESSION_S = 7 * DAY_S
_SESSIONS_PER_ACCOUNT = 10
_CHANGES_PER_DAY = 200
_LONGEST_SECRET = 1000
_PAGE_BYTES = 6000
_STATUSES = {"bad-secret": 401, "not-invited": 401, "throttled": 429, "server-full": 503}


class Sessions:
    """Signed-in pages. They are kept in memory alone, so a restart ends them."""

    def __init__(self, authenticator: Authenticator) -> None:
        self._authenticator = authenticator
        self._open: dict[str, tuple[str, str | None, float]] = {}
        """By token: the account, the hash of its secret at the time, and when the session ends."""

    def begin(self, account: str) -> str:
        own = [token for token, (owner, _, _) in self._open.items() if owner == account]
        if len(own) >= _SESSIONS_PER_ACCOUNT:
            self.end(own[0])
        token = secrets.token_urlsafe()
        self._open[token] = account, self._authenticator.secret_hash(account), time.time() + SESSION_S
        return token

    def end(self, token: str) -> None:
        self._open.pop(token, None)

    def account(self, token: str) -> str:
        account, hashed, ends = self._open.get(token, ("", None, 0))
        if time.time() > ends or self._authenticator.secret_hash(account) != hashed:
            self.end(token)
            raise Denied(401, "you have been signed out; sign in again")
        return account


class Owners:
    """Everything is looked up under the caller's own account, so no request can name another's."""

    def __init__(
        self,
        store: Store,
        logs: PrivateLogs,
        intake: Intake,
        authenticator: Authenticator,
        pools: Callable[[], Sequence[Pool]],
    ) -> None:
        """`pools` gives those that take uploads just now."""
        self._store = store
        self._logs = logs
        self._intake = intake
        self._authenticator = authenticator
        self._pools = pools
        self._sessions = Sessions(authenticator)
        self._readers = trio.CapacityLimiter(1)

    async def answer(self, request: OwnerRequest) -> Answer:
        """Raises Denied."""
        try:
            return await self._answer(await self._account(request.caller), request)
        except Refusal as refusal:
            raise Denied(_STATUSES.get(refusal.code, 403), refusal.advice) from None
        except UsageError as error:
            raise Denied(404, str(error)) from None
        except ArenaError as error:
            raise Denied(503, without_folder(str(error), self._store.data)) from None

    async def _account(self, caller: Caller) -> str:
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

    async def _answer(self, account: str, request: OwnerRequest) -> Answer:
        store, logs, session = self._store, None, ""
        match request.action:
            case "sign in":
                session = self._sessions.begin(account)
            case "page":
                return self._page(account)
            case "sign out":
                self._sessions.end(request.caller.session)
            case "upload":
                self._check_deadline()
                pool = self._pool(account, request.pool)
                await self._intake.hand_in(account, request.name, request.content, pool)
            case "use":
                self._check_change(account)
                version = find_version(store, account, request.name)
                self._authenticator.check_standing(version.entry)
                store.choose(version, self._pool(account, request.pool).name)
            case "withdraw":
                self._check_change(account)
                store.withdraw(account)
            case "verdict" | "logs":
                if request.action == "verdict":
                    await self._await_verdict(account)
                upload, row = find_upload(store, account, request.name)
                logs = await trio.to_thread.run_sync(logs_of, self._logs, upload, row, limiter=self._readers)
        return Answer(self._overview(account), logs, session)

    def _page(self, account: str) -> Answer:
        """Every open page asks for this every few seconds, so it reads only the ends of the logs."""
        uploads, current = self._store.uploads(account), self._store.current(account)
        was_refused = uploads and not uploads[-1].entry
        return Answer(
            self._overview(account),
            refusal=self._logs.read(uploads[-1], "build", _PAGE_BYTES) if was_refused else "",
            crashes=self._logs.read(current.version, "crashes", _PAGE_BYTES) if current else "",
        )

    async def _await_verdict(self, account: str) -> None:
        if pending := self._store.pending.get(account):
            await pending.done.wait()
        if failure := self._store.failures.get(account):
            raise Denied(503, failure)

    def _overview(self, account: str) -> Overview:
        config, current = self._store.config, self._store.current(account)
        pending = self._store.pending.get(account)
        return Overview(
            account=account,
            current=current.version.entry if current else None,
            pool=current.pool if current else self._pool(account, "").name,
            pools=[pool.name for pool in self._pools()],
            building=pending.file if pending else None,
            failure=self._store.failures.get(account),
            uploads=upload_rows(self._store, account)[::-1],
            most_bytes=config.most_bytes,
            deadline=timestamp(config.deadline.astimezone(UTC)) if config.deadline else None,
            closed=config.is_closed(),
            uploads_left=self._intake.uploads_left(account),
        )

    def _pool(self, account: str, name: str) -> Pool:
        """By default the one where the account last played, or else the first."""
        pools = {pool.name.lower(): pool for pool in self._pools()}
        if not name:
            return pools.get(self._store.last_pool(account).lower()) or next(iter(pools.values()))
        if name.lower() not in pools:
            raise Denied(400, f"there is no pool {quoted(name)} to hand a bot in to; {suggest(name, pools)}")
        return pools[name.lower()]

    def _check_deadline(self) -> None:
        config = self._store.config
        if config.deadline and config.is_closed():
            raise Denied(403, f"the deadline was {config.deadline:%Y-%m-%d %H:%M %Z}, so nothing can change")

    def _check_change(self, account: str) -> None:
        self._check_deadline()
        if pending := self._store.pending.get(account):
            raise Denied(409, f"{pending.file} is still being built; wait for its verdict")
        if (
            sum(choice.time > time.time() - DAY_S for choice in self._store.choices(account))
            >= _CHANGES_PER_DAY
        ):
            raise Denied(429, f"an account may change its version {_CHANGES_PER_DAY} times a day")
