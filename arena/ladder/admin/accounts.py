"""The host's actions on accounts."""

from collections import Counter

from arena.core.protocol.names import account_of, is_entry
from arena.errors import ArenaError, UsageError, with_hint
from arena.ladder.accounts.accounts import LOCKED
from arena.ladder.accounts.hashing import new_secret, quick_hash
from arena.ladder.accounts.people import Person, with_distinct_accounts
from arena.ladder.admin.actions import Ban, Delete, Invite, Kick, Reset
from arena.ladder.admin.admin import Admin, account_name, changes, reports
from arena.results.log.files import log_files
from arena.results.log.read import read_results
from arena.results.state.manifest import Manifest
from arena.runtime.channel import Request
from arena.text import plural


@changes.add
def _invite(admin: Admin, action: Invite) -> list[tuple[Person, str]]:
    accounts, hosted = admin.accounts, admin.db.fact(Manifest).hosted
    people = with_distinct_accounts(action.people, accounts.people())
    for name, times in Counter(account_name(person.account).lower() for person in people).items():
        if name in hosted:
            raise UsageError(f"{name} is a hosted bot in the config, so nobody was invited")
        if times > 1:
            raise UsageError(f"{name} would be the account of {times} people, so nobody was invited")
    invited = []
    for person in people:
        if accounts.account(name := person.account).secret in (None, LOCKED):
            invited.append((person, "" if action.dry_run else new_secret()))
        else:
            admin.warn(f"{name} has a secret already; `arena admin reset {name}` makes a new one")
    if not action.dry_run:
        with admin.change("invite", detail=plural(len(invited), "new account")):
            for person, secret in invited:
                accounts.set_secret(person.account, quick_hash(secret))
            for person in people:
                if person.columns:
                    accounts.set_person(person)
        for person, _ in invited:  # Whoever had the name without a secret would keep its new owner out.
            admin.dismiss(person.account, "kicked")
    return invited


@changes.add
def _reset(admin: Admin, action: Reset) -> str:
    account, secret = admin.known_account(action.account), new_secret()
    with admin.change("reset", account=account):
        admin.accounts.set_secret(account, quick_hash(secret))
    admin.dismiss(account, "kicked")
    return secret


class _CheckUnplayed(Request[None], frozen=True):
    accounts: set[str]


@reports.add
def _check_unplayed(admin: Admin, action: _CheckUnplayed) -> None:
    for result in read_results([admin.data], admin.warn) if log_files(admin.data) else ():
        for key in action.accounts.intersection(map(account_of, result.players)):
            raise UsageError(f"{key} has played, so nothing was deleted; you can ban it and void it")


@changes.add
async def _delete(admin: Admin, action: Delete) -> None:
    keys = set(map(admin.known_account, action.accounts))

    def check_unused() -> None:
        for key in keys.intersection(admin.db.fact(Manifest).hosted):
            raise UsageError(f"{key} is a hosted bot in the config, so nothing was deleted")
        for key in keys.intersection(map(account_of, admin.server.online() if admin.server else ())):
            raise UsageError(f"{key} is connected, so nothing was deleted; `arena admin kick {key}` first")
        for key in keys:
            if admin.versions.uploads(key) or admin.versions.queued(key):  # Its next owner would see them.
                raise UsageError(f"{key} has uploaded a bot, so nothing was deleted; you can ban it")

    check_unused()
    await admin.ask(_CheckUnplayed(keys))
    check_unused()  # That took a while.
    with admin.db.transaction():
        for key in sorted(keys):
            admin.accounts.delete(key)
            admin.record("delete", account=key)


@changes.add
def _kick(admin: Admin, action: Kick) -> list[str]:
    if not is_entry(name := action.name):
        raise UsageError(f"{name!r} is not a name")
    server = admin.need_server(", so there is nobody to kick")
    if not (kicked := server.dismiss(name, "kicked", only_entry="@" in name)):
        raise ArenaError(f"{name} is not connected; `arena admin status` lists who is")
    admin.record("kick", **{"entry" if "@" in name else "account": name.lower()})
    return kicked


@changes.add
def _ban(admin: Admin, action: Ban) -> None:
    known = admin.accounts.accounts()
    name = account_name(action.account) if action.banned else admin.known_account(action.account)
    with admin.change("ban" if action.banned else "unban", account=name.lower()):
        admin.accounts.set_banned(name, action.banned)
    if name.lower() not in known:
        admin.warn(with_hint(f"{name} has no account here, but the name is banned", name, known))
    if action.banned:
        admin.dismiss(name, "banned")
