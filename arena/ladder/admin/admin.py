"""What the code of an action is handed, and the two kinds of action."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from arena.core.protocol.names import NAME_RULE, account_of, is_account, is_entry, is_house
from arena.core.times import timestamp
from arena.errors import ArenaError, UsageError, with_hint
from arena.ladder.accounts.accounts import Accounts
from arena.ladder.accounts.people import find_person
from arena.ladder.admin.actions import Outcome, Perform
from arena.ladder.finals.state import finals_in
from arena.ladder.submissions.versions import Versions
from arena.results.state.database import Database
from arena.results.state.decisions import Decision, record
from arena.results.state.manifest import Manifest
from arena.runtime.channel import Handlers, Request, pack, unpack_reply

if TYPE_CHECKING:
    from arena.ladder.admin.running import Running

_R = TypeVar("_R")

changes = Handlers()
"""Actions for the database's writer. That may be the referee's process, so they must be quick."""
reports = Handlers()
"""Actions that only read the database, and may take long. They never run in the referee's process."""


@dataclass
class Admin:
    db: Database
    by: str
    perform: Callable[[Perform], Awaitable[Outcome]]
    server: "Running | None" = None
    warnings: list[str] = field(default_factory=list)

    @property
    def data(self) -> Path:
        return self.db.path.parent

    @property
    def accounts(self) -> Accounts:
        return Accounts(self.db)

    @property
    def versions(self) -> Versions:
        return Versions(self.db)

    @cached_property
    def hosted(self) -> tuple[str, ...]:
        """The accounts of the config's own bots."""
        return self.db.fact(Manifest).hosted

    def warn(self, text: str) -> None:
        self.warnings.append(text)

    async def ask(self, action: Request[_R]) -> _R:
        """Perform another action. A change asks so for a report, and a report for a change."""
        outcome = await self.perform(Perform(pack(action), self.by))
        self.warnings += outcome.warnings
        return unpack_reply(action, outcome.reply)

    @contextmanager
    def change(self, action: str, **about: Any) -> Iterator[None]:
        """Make the block's writes and their row of the history, or neither. `about` is for `Decision`."""
        with self.db.transaction():
            yield
            self.record(action, **about)

    def record(self, action: str, **about: Any) -> None:
        record(self.db, Decision(action, time=timestamp(), by=self.by, **about))

    def need_server(self, otherwise: str) -> "Running":
        if not self.server:
            raise ArenaError(f"no server is running on {self.data}{otherwise}")
        return self.server

    def check_between_finals(self, wanted: str) -> None:
        """Raise ArenaError while a final is being played. `wanted` is what to do once it is over."""
        for pool, final in finals_in(self.db).items():
            if final.round and final.stage != "over" and pool in self.db.fact(Manifest).pools:
                raise ArenaError(f"the final {pool} is being played; {wanted} once it is over")

    def dismiss(self, name: str, code: str, *, only_entry: bool = False, member: str | None = None) -> None:
        if self.server:
            self.server.dismiss(name, code, only_entry=only_entry, member=member)

    def check_not_own(self, account: str) -> None:
        """Keep a member of staff from shutting themselves out."""
        if account.lower() == self.by and self.accounts.account(account).staff:
            raise UsageError(f"{account} is your own account; ask another member of staff, or the host")

    def known_account(self, name: str) -> str:
        """Return it in lower case. Raises UsageError."""
        self.check_not_own(name)
        if name.lower() not in (known := self.accounts.accounts()):
            if person := find_person(name, self.accounts.people()):
                raise UsageError(f"{name} is a person, and this acts on a whole account: {person.account}")
            raise UsageError(with_hint(f"there is no account {account_name(name)}", name, known))
        return name.lower()


def account_name(name: str) -> str:
    """Return it, or raise UsageError if no account can have it."""
    if "@" in name and is_entry(name):
        raise UsageError(f"{name} is an entry, and this acts on a whole account: {account_of(name)}")
    if not is_account(name) or is_house(name):
        raise UsageError(f"{name!r} cannot be an account: use {NAME_RULE}, but not house-")
    return name
