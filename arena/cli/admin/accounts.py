"""`arena admin`: accounts."""

import sys
from functools import partial
from pathlib import Path

import click

from arena.cli.admin.group import Folder, command_in
from arena.cli.options import show_csv
from arena.errors import ArenaError, UsageError
from arena.ladder.accounts.class_list import read_class_list
from arena.ladder.accounts.people import Person
from arena.ladder.admin import actions
from arena.text import csv_file, first_few, plural, printable, warn

action = partial(command_in, "Accounts")


@action
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--file", type=Path, metavar="FILE", help="A class list: a name a line, or a table as CSV.")
@click.option("--column", metavar="HEADING", help="Name the accounts by this column, and not by pseudonyms.")
@click.option("--team", metavar="HEADING", help="Make an account for each team in this column.")
@click.option("--staff", is_flag=True, help="Make members of staff, who sign in at /admin and do not play.")
@click.option("--dry-run", is_flag=True, help="Show the accounts, without secrets, and make none.")
def invite(
    data: Folder,
    names: tuple[str, ...],
    file: Path | None,
    column: str | None,
    team: str | None,
    staff: bool,
    dry_run: bool,
) -> None:
    """Make accounts, and print their secrets as CSV.

    The list's own columns come with them. Secrets are stored only as hashes, so this is the one time that
    they are shown.
    """
    if not file and (column or team or not names):
        raise UsageError(
            "give the names to invite, or a class list with --file; --column and --team need one"
        )
    if staff and (file or dry_run):
        raise UsageError("--staff takes names alone, with no --file or --dry-run")
    people = [Person(name, name, {}) for name in names]
    people += read_class_list(file, warn, column, team) if file else []
    invited = data.do(actions.InviteStaff(names) if staff else actions.Invite(people, dry_run))
    if not invited:
        raise ArenaError("nobody was invited")
    show_csv(csv_file(actions.invitations(invited)))
    if dry_run:
        accounts = plural(len({one.account.lower() for one, _ in invited}), "account")
        drawn = "" if all(one.account for one in people) else ", with other pseudonyms"
        warn(f"a dry run: without --dry-run, this makes {accounts}{drawn}")


@action
def people(data: Folder) -> None:
    """Print who is in which account, as CSV."""
    show_csv(csv_file(actions.without_secrets(data.do(actions.People()))))


@action
@click.argument("name")
def reset(data: Folder, name: str) -> None:
    """Give an account or a person a new secret, and sign them out."""
    click.echo(f"name,secret\n{','.join(data.do(actions.Reset(name)))}")


@action
@click.argument("person")
@click.argument("team", required=False)
def move(data: Folder, person: str, team: str | None) -> None:
    """Move a person to another team, and out of the old one.

    PERSON is a login, an e-mail address, a number or a name from the class list. With no TEAM, they get an
    account of their own.
    """
    moved = data.do(actions.Move(person, team))
    click.echo(printable(f"{moved.listed_as} now signs in as {moved.account}, with the same secret"))


@action
@click.argument("accounts", metavar="[ACCOUNT]...", nargs=-1)
@click.option("--all", "everybody", is_flag=True, help="Every account but the host's own.")
@click.option("--yes", is_flag=True, help="Do not ask first, as it does on a terminal.")
def forget(data: Folder, accounts: tuple[str, ...], everybody: bool, yes: bool) -> None:
    """Erase people's details, code and private logs, for good.

    Their results stay, with the names hidden. Backups are not touched.
    """
    if bool(accounts) == everybody:
        raise UsageError("give the accounts to forget, or --all")
    if sys.stdin.isatty() and not yes:
        whose = first_few(accounts) if accounts else "everybody"
        if not click.confirm(f"Erase the people, code and private logs of {whose}, for good?", err=True):
            raise ArenaError("nothing was forgotten")
    forgotten = data.do(actions.Forget(accounts or None))
    click.echo(f"forgot {plural(len(forgotten), 'account')}; backups and exported files are yours to remove")


@action
@click.argument("accounts", metavar="ACCOUNT...", nargs=-1, required=True)
def delete(data: Folder, accounts: tuple[str, ...]) -> None:
    """Delete accounts that have not played, and free their names."""
    data.do(actions.Delete(accounts))
    click.echo(f"deleted {', '.join(accounts)}")


@action
@click.argument("name")
def kick(data: Folder, name: str) -> None:
    """Disconnect an account, or one entry. It forfeits its matches."""
    click.echo(f"kicked {', '.join(data.do(actions.Kick(name)))}")


@action
@click.argument("account")
def ban(data: Folder, account: str) -> None:
    """Disconnect an account and refuse its sign-ins."""
    data.do(actions.Ban(account))
    click.echo(f"banned {account}; its results still count unless you void them")


@action
@click.argument("account")
def unban(data: Folder, account: str) -> None:
    """Lift a ban."""
    data.do(actions.Ban(account, banned=False))
    click.echo(f"{account} may sign in again")
