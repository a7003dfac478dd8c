"""The host's actions on accounts and their members."""

import shlex
from collections import Counter

from arena.core.protocol.names import account_of, is_entry
from arena.errors import ArenaError, UsageError, with_hint
from arena.ladder.accounts.accounts import MEMBERS
from arena.ladder.accounts.hashing import new_secret, quick_hash
from arena.ladder.accounts.people import Person, find_person, pseudonyms, team_account, with_accounts
from arena.ladder.admin.actions import Ban, Delete, Invite, InviteStaff, Kick, Move, People, Reset
from arena.ladder.admin.admin import Admin, account_name, changes, reports
from arena.results.log.files import log_files
from arena.results.log.read import read_results
from arena.runtime.channel import Request
from arena.text import first_few, plural


@changes.add
def _invite(admin: Admin, action: Invite) -> list[tuple[Person, str]]:
    accounts, existing = admin.accounts, admin.accounts.accounts()
    known = {one.listed_as: one for one in accounts.people()}
    people = with_accounts(action.people, list(known.values()), existing.keys() - accounts.staff())
    newcomers = [one for one in people if not (one.columns and one.listed_as in known)]
    _check_places(admin, people, newcomers, list(known.values()))
    invited = []
    for person in people:
        name, was = person.account, known.get(person.listed_as) if person.columns else None
        if was and was.account.lower() != name.lower():
            admin.warn(f"{person.listed_as} moves from {was.account} to {name}, with the same secret")
            invited.append((person, ""))
        elif person.listed_as in (secrets := accounts.secrets(name)) or (secrets and not person.team):
            who = person.listed_as
            admin.warn(f"{who} has a secret already; `arena admin reset {shlex.quote(who)}` makes a new one")
        else:
            invited.append((person, "" if action.dry_run else new_secret()))
    if action.dry_run:
        return invited
    with admin.change("invite", detail=plural(sum(bool(secret) for _, secret in invited), "new secret")):
        for person in (one for one in people if one.columns):
            accounts.set_person(person)
        for person in (one for one in newcomers if one.columns and not one.team):
            if own := accounts.secrets(person.account).get(""):  # It has been theirs all along.
                accounts.set_member_secret(person.account, person.listed_as, own)
                accounts.set_secret(person.account, MEMBERS)
        for person, secret in invited:
            if secret:
                member = person.listed_as if person.columns else ""
                accounts.set_member_secret(person.account, member, quick_hash(secret))
            else:
                _record_move(admin, known[person.listed_as], person.account)
    for person, secret in invited:
        if secret:  # Whoever had the name without a secret would keep its new owner out.
            if (account := existing.get(person.account.lower())) and not account.secret:
                admin.dismiss(person.account, "kicked")
        else:
            admin.dismiss(known[person.listed_as].account, "kicked", member=person.listed_as)
    return invited


@changes.add
def _invite_staff(admin: Admin, action: InviteStaff) -> list[tuple[Person, str]]:
    """A name that is in use is refused, as whoever has it would gain every power."""
    taken, invited = {*admin.accounts.accounts(), *admin.hosted, "host"}, []
    with admin.db.transaction():
        for name in map(account_name, action.names):
            if name.lower() in taken:
                raise UsageError(f"the name {name} is taken; a member of staff needs a new one")
            taken.add(name.lower())
            admin.accounts.add_staff(name, quick_hash(secret := new_secret()))
            admin.record("invite", account=name.lower(), detail="as staff")
            invited.append((Person(name, name, {}), secret))
    for name in action.names:
        admin.dismiss(name, "kicked")  # A guest may be using it.
    return invited


def _check_places(admin: Admin, people: list[Person], newcomers: list[Person], known: list[Person]) -> None:
    """Only a team is shared. Raises UsageError."""
    with_members = {one.account.lower() for one in known}
    for name in dict.fromkeys(one.account.lower() for one in people if one.team):
        if name not in with_members:
            _warn_if_used(admin, name)
    sharing = Counter(one.account.lower() for one in newcomers)
    sharing.update(one.account.lower() for one in known)
    for person in people:
        _check_joinable(admin, person.account, "nobody was invited")
    for person in (one for one in newcomers if one.columns and not one.team):
        if (times := sharing[person.account.lower()]) > 1:
            raise UsageError(
                f"{person.account} would be the account of {times} people, so nobody was invited"
            )


def _check_joinable(admin: Admin, account: str, so: str) -> None:
    if account_name(account).lower() in admin.hosted:
        raise UsageError(f"{account} is a hosted bot in the config, so {so}")
    if admin.accounts.account(account).staff:
        raise UsageError(f"{account} is a member of staff, so {so}")


def _warn_if_used(admin: Admin, team: str) -> None:
    if "" in admin.accounts.secrets(team):
        admin.warn(f"{team} has a secret of its own too, which works until `arena admin reset {team}`")


def _record_move(admin: Admin, person: Person, account: str) -> None:
    detail = f"from {person.account.lower()}"
    admin.record("move", account=account.lower(), person=person.listed_as, detail=detail)


def _person(admin: Admin, text: str) -> Person:
    if person := find_person(text, people := admin.accounts.people()):
        return person
    raise UsageError(with_hint(f"no class list has {text}", text, [one.listed_as for one in people]))


@reports.add
def _people(admin: Admin, _: People) -> list[Person]:
    return admin.accounts.people()


@changes.add
def _reset(admin: Admin, action: Reset) -> tuple[str, str]:
    accounts, name = admin.accounts, action.name
    if action.only_person or (
        name.lower() not in accounts.accounts() and find_person(name, accounts.people())
    ):
        account, member = _person(admin, name)[:2]
    else:
        account, member = admin.known_account(name), ""
        if "" not in accounts.secrets(account) and (
            members := [p.listed_as for p in accounts.people(account)]
        ):
            if len(members) > 1:
                raise UsageError(
                    f"each member of {name} has their own secret; name one: {first_few(members)}"
                )
            member = members[0]
    with admin.change("reset", account=account.lower(), person=member):
        accounts.set_member_secret(account, member, quick_hash(secret := new_secret()))
    admin.dismiss(account, "kicked", member=member)
    return account, secret


@changes.add
def _move(admin: Admin, action: Move) -> Person:
    person, known = _person(admin, action.person), admin.accounts.accounts()
    team = next(pseudonyms(known)) if action.team is None else team_account(action.team) or action.team
    _check_joinable(admin, team, "nobody was moved")
    if team.lower() == person.account.lower():
        raise UsageError(f"{person.listed_as} is in {team} already")
    if action.team and team.lower() not in known:
        admin.warn(with_hint(f"{team} is a new team", team, known))
    _warn_if_used(admin, team)
    with admin.db.transaction():
        admin.accounts.set_person(moved := person._replace(account=team))
        _record_move(admin, person, team)
    admin.dismiss(person.account, "kicked", member=person.listed_as)
    if not admin.accounts.secrets(old := person.account) and admin.versions.current(old.lower()):
        admin.warn(f"{old} has nobody left, and its bot plays on; `arena admin withdraw {old}` stops that")
    return moved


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
        for key in keys.intersection(admin.hosted):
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
    name = action.account
    is_unused = action.banned and name.lower() not in known and not find_person(name, admin.accounts.people())
    name = account_name(name) if is_unused else admin.known_account(name)
    with admin.change("ban" if action.banned else "unban", account=name.lower()):
        admin.accounts.set_banned(name, action.banned)
    if name.lower() not in known:
        admin.warn(with_hint(f"{name} has no account here, but the name is banned", name, known))
    if action.banned:
        admin.dismiss(name, "banned")
