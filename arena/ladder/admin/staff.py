"""What a member of staff may ask through the site: the host's actions, and what the pages of `/admin` show.

The pages' requests are answered in the referee's process, so each reads one page's worth.
"""

import re
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from msgspec import Raw
from msgspec.structs import astuple

from arena.core.protocol.names import LONGEST_PART, account_of
from arena.errors import Denied
from arena.ladder import requests
from arena.ladder.accounts.accounts import Account, Owner
from arena.ladder.admin.actions import Outcome, Perform
from arena.ladder.admin.admin import changes, reports
from arena.ladder.admin.running import Running
from arena.ladder.submissions.deadlines import as_text
from arena.ladder.submissions.owners import Owners
from arena.ladder.submissions.private_logs import upload_rows
from arena.results.state.decisions import latest
from arena.runtime.channel import Handlers, Packed

_for_staff = Handlers()


class Staff:
    def __init__(
        self, running: Running, owners: Owners | None, perform: Callable[[Perform], Awaitable[Outcome]]
    ) -> None:
        self._running = running
        self._ladder = running.ladder
        self._owners = owners
        self._perform = perform

    def __contains__(self, request: Packed) -> bool:
        return request in _for_staff

    async def answer(self, by: str, request: Packed) -> Raw:
        """`by` is known to be a member of staff."""
        if request not in self:
            raise Denied(403, f"{by} is a member of staff, and so has no bots")
        return await _for_staff.answer(request, self, by)

    @_for_staff.add
    async def _act(self, by: str, request: requests.Act) -> Outcome:
        packed = request.action
        handlers = changes if packed in changes else reports
        if packed.name.startswith("_") or packed not in handlers:
            raise Denied(403, f"{packed.name} is not one of the host's actions")
        if any(isinstance(value, Path) for value in astuple(handlers.unpack(packed))):
            raise Denied(403, "that takes a path on the server, so it needs `arena admin` there")
        return await self._perform(Perform(packed, by))

    @_for_staff.add
    def _show_summary(self, by: str, _: requests.ShowSummary) -> requests.Summary:
        ladder, accounts = self._ladder, self._accounts()
        entrants = {name for name, account in accounts.items() if not account.staff}
        deadline = ladder.deadlines.common
        return requests.Summary(
            troubles=[*ladder.lobby.troubles.texts(), *ladder.warnings()],
            accounts=len(entrants),
            staff=sorted(accounts.keys() - entrants),
            handed_in=len(entrants & ladder.versions.with_current()),
            queued=len(ladder.versions.queue()),
            online=len(ladder.lobby.entries),
            playing=len(ladder.lobby.tables.live),
            deadline=None if deadline is None else as_text(deadline),
            is_open=deadline is None or time.time() < deadline,
            extended=len(ladder.deadlines.extended()),
        )

    @_for_staff.add
    def _list_accounts(self, by: str, request: requests.ListAccounts) -> requests.AccountList:
        ladder, accounts, words = self._ladder, self._accounts(), request.words.casefold().split()
        known = {name: name for name in accounts}
        for name, text in ladder.accounts.descriptions() if words else ():
            known[name] = f"{known.get(name, name)} {text.casefold()}"
        handed_in, extended = ladder.versions.with_current(), ladder.deadlines.extended()
        kinds = {
            "all": accounts.keys(),
            "in": handed_in,
            "missing": {name for name, account in accounts.items() if not account.staff} - handed_in,
            "extended": extended.keys(),
        }
        names = sorted(accounts.keys() & kinds[request.kind], key=_natural)
        names = [name for name in names if all(word in known[name] for word in words)]
        rows = [self._row(name) for name in names[request.skip :][: requests.PAGE_ROWS]]
        return requests.AccountList(rows, len(names))

    @_for_staff.add
    def _show_account(self, by: str, request: requests.ShowAccount) -> requests.AccountFile:
        if (name := request.account.lower()) not in self._ladder.accounts.accounts():
            raise Denied(404, f"There is no account {request.account}.")
        row = self._row(name)
        return requests.AccountFile(
            row,
            self._owners.overview(Owner(name)) if self._owners and not row.is_staff else None,
            [entry for entry in self._running.online() if account_of(entry) == name],
            latest(self._ladder.store, requests.PAGE_ROWS, account=name),
        )

    @_for_staff.add
    def _show_history(self, by: str, request: requests.ShowHistory) -> requests.HistoryPage:
        rows = latest(self._ladder.store, requests.PAGE_ROWS, request.skip)
        return requests.HistoryPage(rows, self._ladder.store.run("SELECT count(*) FROM history")[0][0])

    def _accounts(self) -> dict[str, Account]:
        """Return all but those of the config's own bots."""
        hosted = self._ladder.manifest.hosted
        return {name: one for name, one in self._ladder.accounts.accounts().items() if name not in hosted}

    def _row(self, name: str) -> requests.AccountRow:
        ladder = self._ladder
        account, current = ladder.accounts.account(name), ladder.versions.current(name)
        uploads = upload_rows(ladder.versions, name)
        return requests.AccountRow(
            name=name,
            is_staff=account.staff,
            is_banned=account.banned,
            has_own_secret="" in ladder.accounts.secrets(name),
            people=ladder.accounts.people(name),
            current=next((row for row in uploads if current and row.entry == current.version.entry), None),
            pool=current.pool if current else "",
            latest=uploads[-1] if uploads else None,
            is_extended=ladder.deadlines.of(name) != ladder.deadlines.common,
        )


def _natural(name: str) -> str:
    """Return a key that puts `team.2` before `team.10`."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(LONGEST_PART), name) + " " + name
