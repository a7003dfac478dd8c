"""Decides each `HELLO`."""

import hmac
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Literal, TypeVar
from weakref import WeakValueDictionary

import trio

from arena.core.lobby.client import Identity
from arena.core.lobby.lobby import Lobby
from arena.core.protocol.errors import Refusal
from arena.core.protocol.names import account_of, is_house, is_visitor, visitor_name
from arena.core.protocol.requests import Hello
from arena.core.times import DAY_S
from arena.errors import ArenaError
from arena.ladder.accounts.accounts import LOCKED, Accounts, Owner
from arena.ladder.accounts.hashing import is_slow, quick_hash, secret_matches, slow_hash
from arena.ladder.accounts.throttle import Throttle

Auth = Literal["open", "secret", "invite"]

NEW_NAMES_PER_ADDRESS = 1000
"""In a day. It bounds what one stranger can add to the database; loopback is exempt."""
PLACEHOLDER = "yoursecret"
"""It stands for a secret in every example, so it may claim no name."""
_T = TypeVar("_T")


class Authenticator:
    def __init__(
        self,
        accounts: Accounts,
        auth: Auth,
        lobby: Lobby,
        hosted: Iterable[str] = (),
        afar: Auth | None = None,
    ) -> None:
        self._accounts = accounts
        self._lobby = lobby
        self._throttle = Throttle()
        self._hashers = trio.CapacityLimiter(2)
        self._turns: WeakValueDictionary[str, trio.Lock] = WeakValueDictionary()
        self._seen_right: dict[str, str] = {}
        """By slow hash, a quick one of the same secret. The work for a peer that gave up is then not lost."""
        self._new_names: Counter[str] = Counter()
        self._day = 0.0
        self._visitors_key = secrets.token_bytes()
        self.configure(auth, hosted, afar)

    def configure(self, auth: Auth, hosted: Iterable[str], afar: Auth | None = None) -> None:
        """For the sign-ins to come. Nobody may use the accounts of the `hosted` entries.

        `afar` takes the place of `auth` for all but loopback.
        """
        self._auth, self._afar = auth, afar or auth
        self._hosted = set(map(account_of, hosted))

    async def sign_in(self, hello: Hello, address: str) -> Identity:
        """Raises Refusal. Nothing is awaited after the last check, so the verdict still holds."""
        if hello.guest:
            return self._visitor(hello.secret)
        try:
            while (identity := await self._decide(hello, address)) is None:
                pass
        except ArenaError:
            self._lobby.troubles.mention("new names cannot sign in, as the accounts cannot be written")
            raise Refusal("server-full", "the server cannot write to its disk; try again later") from None
        return identity

    async def prove_owner(self, account: str, secret: str, address: str) -> Owner:
        """As a `HELLO` with this secret would, claim included, but for the account and not an entry."""
        key = account.lower()
        while hashes := self.secrets(key):
            member = await self._prove(key, secret, hashes, address)
            if self.secrets(key) == hashes:
                return Owner(key, member)
        return Owner(key, (await self.sign_in(Hello(account, secret), address)).member)

    async def replacement(self, owner: Owner, old: str, new: str, address: str) -> str:
        """Return the hash of an owner's new secret, if they know the old. Raises Refusal."""
        own = {
            member: hashed for member, hashed in self.secrets(owner.account).items() if member == owner.member
        }
        await self._prove(owner.account, old, own, address)
        return await self._hash(address, lambda: slow_hash(new))

    def secrets(self, key: str) -> dict[str, str]:
        """As `Accounts.secrets`, but none for an account that nobody can sign in to as it stands."""
        is_shut = self._accounts.account(key).banned or key in self._hosted
        return {} if is_shut else self._accounts.secrets(key)

    def check_standing(self, name: str) -> None:
        """Raise Refusal if the host has shut this entry out."""
        if self._accounts.account(account_of(name)).banned:
            raise Refusal("banned", "the host has banned this account")
        if (entry := self._accounts.entry(name)) and entry.retired:
            raise Refusal(
                "retired", f"the host has retired {entry.name}; sign in as a new entry, NAME@VERSION"
            )

    def _visitor(self, secret: str | None) -> Identity:
        """Nothing is stored: the same secret gives the same name for as long as the server runs."""
        digest = hmac.digest(self._visitors_key, (secret or secrets.token_hex()).encode(), "sha256")
        return Identity(visitor_name(digest), proven=bool(secret), guest=True, visitor=True, most_tables=1)

    async def _decide(self, hello: Hello, address: str) -> Identity | None:
        """None if the account changed while a secret was being hashed."""
        name, secret, key = hello.name, hello.secret, account_of(hello.name)
        if is_house(name) or key in self._hosted:
            raise Refusal("name-taken", f"{name} is reserved for the host's own bots; choose another name")
        if is_visitor(name):
            raise Refusal("name-taken", f"names such as {name} are given to visitors; choose another")
        self.check_standing(name)
        account = self._accounts.account(key)
        if account.staff:
            raise Refusal("name-taken", f"{key} is a member of staff, who do not play; choose another name")
        if account.secret == LOCKED:
            raise Refusal(
                "name-taken", f"the server has lost the account {key}; ask the host for a new secret"
            )
        if account.secret:
            member = await self._prove(key, secret, hashes := self._accounts.secrets(key), address)
            if self._accounts.secrets(key) != hashes:
                return None
            self.check_standing(name)
            return Identity(self._enter(name, address), proven=True, member=member)
        auth = self._auth if address == "loopback" else self._afar
        if auth == "invite":
            raise Refusal("not-invited", f"there is no account {key}; ask the host for an invitation")
        if (entry := self._accounts.entry(name)) and entry.name != name:
            raise Refusal("name-taken", f"there is a {entry.name} here; use that spelling if it is you")
        if secret is None:
            return Identity(name, guest=True) if auth == "secret" else Identity(self._enter(name, address))
        if secret.lower() == PLACEHOLDER:
            raise Refusal("bad-secret", f"{PLACEHOLDER} is only an example; put a secret of your own there")
        self._check_unused(key)
        hashed = await self._hash(address, lambda: slow_hash(secret))
        if self._accounts.account(key) != account:
            return None
        self.check_standing(name)
        self._check_unused(key)
        with self._accounts.db.transaction():
            self._accounts.set_secret(key, hashed)
            return Identity(self._enter(name, address), proven=True)

    async def _prove(self, key: str, secret: str | None, hashes: dict[str, str], address: str) -> str:
        """Return the member whose secret it is."""
        if secret is None:
            raise Refusal("bad-secret", f"{key} has a secret: add secret=S to HELLO, or choose another name")
        async with self._throttle.attempt(key, address):
            known = {member: self._seen_right.get(hashed, hashed) for member, hashed in hashes.items()}
            for member in sorted(known, key=lambda member: is_slow(known[member])):
                if await self._matches(secret, known[member], address):
                    return member
            self._throttle.wrong(key, address)
            raise Refusal("bad-secret", f"that is not the secret of {key}; the host can reset it")

    async def _matches(self, secret: str, hashed: str, address: str) -> bool:
        if not is_slow(hashed):
            return secret_matches(secret, hashed)
        if right := await self._hash(address, lambda: secret_matches(secret, hashed)):
            self._seen_right[hashed] = quick_hash(secret)
        return right

    async def _hash(self, address: str, work: Callable[[], _T]) -> _T:
        """One at a time for each address, so that no address can keep the others waiting."""
        async with self._turns.setdefault(address, trio.Lock()):
            return await trio.to_thread.run_sync(work, limiter=self._hashers)

    def _check_unused(self, key: str) -> None:
        if self._lobby.account_in_use(key):
            raise Refusal("name-taken", f"{key} is in use without a secret, so it cannot be claimed now")

    def _enter(self, name: str, address: str) -> str:
        """The entry's name as it was first spelt; a new one is recorded."""
        if self._accounts.is_version(name):
            advice = f"{name} was handed in, and the server plays it; connect as {account_of(name)}@laptop"
            raise Refusal("name-taken", advice)
        if entry := self._accounts.entry(name):
            return entry.name
        now, most = time.time(), self._lobby.limits.new_entries_per_day
        if self._accounts.entries_since(account_of(name), now - DAY_S) >= most:
            advice = f"an account may start {most} entries a day; play on under one that you have"
            raise Refusal("too-many-entries", advice)
        if now // DAY_S != self._day:
            self._day, self._new_names = now // DAY_S, Counter()
        if address != "loopback" and self._new_names[address] >= NEW_NAMES_PER_ADDRESS:
            raise Refusal("throttled", "too many new names from your address today; use one that you have")
        self._accounts.add_entry(name)
        self._new_names[address] += 1
        return name
