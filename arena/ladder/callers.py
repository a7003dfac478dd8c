"""The server's side of the site: who a request comes from, and so which requests they may make."""

from collections.abc import Awaitable, Callable

from msgspec import Raw

from arena.core.gate import Viewer
from arena.core.protocol.errors import Refusal, quoted
from arena.core.protocol.names import NAME_RULE, account_of, is_account, is_entry
from arena.errors import ArenaError, Denied, UsageError
from arena.ladder import requests
from arena.ladder.accounts.accounts import Owner
from arena.ladder.accounts.sessions import Sessions
from arena.ladder.accounts.sign_in import PLACEHOLDER, Authenticator
from arena.ladder.admin.actions import Outcome, Perform
from arena.ladder.admin.running import Running
from arena.ladder.admin.staff import Staff
from arena.ladder.submissions.owners import Owners
from arena.results.log.files import without_folder
from arena.runtime.channel import Handlers, Packed
from arena.runtime.server.tcp import origin_of

_LONGEST_SECRET = 1000
_LONGEST_CHOSEN = 200
_STATUSES = {"bad-secret": 401, "not-invited": 401, "throttled": 429, "server-full": 503}

_for_anybody = Handlers()


class Callers:
    def __init__(
        self,
        running: Running,
        authenticator: Authenticator,
        owners: Owners | None,
        perform: Callable[[Perform], Awaitable[Outcome]],
    ) -> None:
        """`owners` is None if the ladder takes no uploads."""
        self._running = running
        self._ladder = running.ladder
        self._authenticator = authenticator
        self._owners = owners
        self._staff = Staff(running, owners, perform)
        self._sessions = Sessions(self._ladder.accounts, authenticator.secrets)

    async def answer(self, asked: requests.AsOwner) -> Raw:
        """Raises Denied."""
        try:
            return await self._answer(asked.caller, asked.request)
        except Denied:
            raise
        except Refusal as refusal:
            raise Denied(_STATUSES.get(refusal.code, 403), refusal.advice) from None
        except UsageError as error:
            raise Denied(404, str(error)) from None
        except ArenaError as error:
            raise Denied(503, without_folder(str(error), self._ladder.store.data)) from None

    async def _answer(self, caller: requests.Caller, request: Packed) -> Raw:
        if request in _for_anybody:
            return await _for_anybody.answer(request, self, caller)
        owner = await self._owner(caller, may_claim=True)
        if self._is_staff(owner.account):
            return await self._staff.answer(owner.account, request)
        if request in self._staff:
            raise Denied(403, f"{owner.account} is not a member of staff")
        if not self._owners:
            raise Denied(404, "this ladder takes no uploads: its config has no [submissions] table")
        return await self._owners.answer(owner, request)

    async def _owner(self, caller: requests.Caller, *, may_claim: bool = False) -> Owner:
        if caller.session:
            owner = self._sessions.owner(caller.session)
            self._check_connection(caller, owner.account)
            return owner
        name, secret = caller.account, caller.secret
        if not is_account(name):
            raise Denied(401, f"{quoted(name)} is not an account's name; {self._advice_on(name)}")
        if not secret or len(secret) > _LONGEST_SECRET:
            raise Denied(401, f"give the secret of {name}")
        self._check_connection(caller, name)
        if not (may_claim or self._ladder.accounts.account(name).secret):
            advice = "ask the host" if self._ladder.setup.auth == "invite" else "sign up"
            raise Denied(401, f"there is no account {name}; check the spelling, or {advice}")
        return await self._authenticator.prove_owner(name, secret, origin_of(caller.address))

    def _advice_on(self, name: str) -> str:
        """Say what to give instead. An e-mail address looks like an entry, but names no account."""
        account = account_of(name) if is_entry(name) else None
        if self._ladder.setup.auth == "invite" and not (
            account and self._ladder.accounts.account(account).secret
        ):
            return "give the name that came with your secret"
        return f"give the account alone: {account}" if account else f"one is {NAME_RULE}"

    def _is_staff(self, account: str) -> bool:
        return self._ladder.accounts.account(account).staff

    def _check_connection(self, caller: requests.Caller, account: str) -> None:
        if self._is_staff(account) and not caller.is_secure:
            raise Denied(403, requests.STAFF_NEED_HTTPS)

    async def _begin(self, owner: Owner) -> str:
        token = self._sessions.begin(owner)
        await self._ladder.store.confirm()
        return token

    @_for_anybody.add
    async def _identify(self, caller: requests.Caller, _: requests.Identify) -> Viewer:
        account = (await self._owner(caller)).account
        return Viewer(account, self._is_staff(account))

    @_for_anybody.add
    async def _sign_in(self, caller: requests.Caller, _: requests.SignIn) -> str:
        return await self._begin(await self._owner(caller))

    @_for_anybody.add
    async def _sign_up(self, caller: requests.Caller, _: requests.SignUp) -> str:
        if self._ladder.accounts.account(caller.account).secret:
            raise Denied(409, f"the name {caller.account} is taken; choose another, or sign in")
        _check_chosen(caller.secret, caller.account)
        return await self._begin(await self._owner(caller, may_claim=True))

    @_for_anybody.add
    async def _sign_out(self, caller: requests.Caller, _: requests.SignOut) -> None:
        self._sessions.end(caller.session)
        await self._ladder.store.confirm()

    @_for_anybody.add
    async def _change_secret(self, caller: requests.Caller, request: requests.ChangeSecret) -> None:
        owner = await self._owner(caller)
        _check_chosen(request.new, owner.account)
        hashed = await self._authenticator.replacement(
            owner, request.old, request.new, origin_of(caller.address)
        )
        self._sessions.change_secret(caller.session, hashed)
        self._running.dismiss(owner.account, "kicked", member=owner.member)
        await self._ladder.store.confirm()


def _check_chosen(secret: str, account: str) -> None:
    """It must also fit in a `HELLO`. Raises Denied."""
    if not requests.SHORTEST_SECRET <= len(secret) <= _LONGEST_CHOSEN:
        raise Denied(400, f"a secret has {requests.SHORTEST_SECRET} to {_LONGEST_CHOSEN} characters")
    if not (secret.isascii() and secret.isprintable()) or " " in secret:
        raise Denied(400, "a secret is one word, without accents, as your bots have to send it too")
    if secret.lower() in (PLACEHOLDER, account.lower()):
        raise Denied(400, "anybody could guess that secret; choose another")
