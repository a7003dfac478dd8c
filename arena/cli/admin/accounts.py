"""`arena admin`: accounts."""

from functools import partial
from pathlib import Path

import click

from arena.cli.admin.group import Folder, command_in
from arena.cli.options import show_csv
from arena.errors import ArenaError, UsageError
from arena.ladder.accounts.class_list import read_class_list
from arena.ladder.accounts.people import Person
from arena.ladder.admin import actions
from arena.text import csv_file, plural, warn

action = partial(command_in, "Accounts")


@action
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--file", type=Path, metavar="FILE", help="A class list: a name a line, or a table as CSV.")
@click.option("--column", metavar="HEADING", help="Make the accounts from this column of the list.")
@click.option("--dry-run", is_flag=True, help="Show the accounts, without secrets, and make none.")
def invite(
    data: Folder, names: tuple[str, ...], file: Path | None, column: str | None, dry_run: bool
) -> None:
    """Make accounts, and print their secrets as CSV.

    The list's own columns come with them. Secrets are stored only as hashes, so this is the one time that
    they are shown.
    """
    if not file and (column or not names):
        raise UsageError("give the names to invite, or a class list with --file; --column needs a list")
    people = [Person(name, name, {}) for name in names]
    people += read_class_list(file, warn, column) if file else []
    invited = data.do(actions.Invite(people, dry_run))
    if not invited:
        raise ArenaError("nobody was invited")
    headings = list(people[-1].columns)
    rows = [[one.account, secret, *map(one.columns.get, headings)] for one, secret in invited]
    # As bytes, since the secrets would be lost to a name that the console cannot encode. Scripts look for
    # the heading `name`, so no byte order mark goes before it.
    show_csv(csv_file([["name", "secret", *headings], *rows]))
    if dry_run:
        warn(f"a dry run: without --dry-run, this makes {plural(len(invited), 'account')}")


@action
@click.argument("account")
def reset(data: Folder, account: str) -> None:
    """Give an account a new secret, and disconnect it."""
    click.echo(f"name,secret\n{account},{data.do(actions.Reset(account))}")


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
