"""`arena admin`: bots that were handed in."""

from pathlib import Path

import click

from arena.cli.admin.group import action
from arena.cli.my import show_logs, show_uploads
from arena.cli.options import json_option, show_json
from arena.ladder.admin.accounts import Admin
from arena.ladder.admin.submissions import SubmissionsAdmin
from arena.text import warn


@action
@click.argument("account", required=False)
@json_option
def submissions(admin: Admin, account: str | None, as_json: bool) -> None:
    """List everybody's current version, or an account's uploads."""
    handed_in = SubmissionsAdmin(admin)
    everybody = handed_in.everybody()
    if account:
        uploads, current = handed_in.uploads(account), everybody.get(account.lower())
    else:
        uploads, current = handed_in.current_uploads()[::-1], None
    if as_json:
        show_json(uploads)
    elif uploads:
        show_uploads(uploads, current.version.entry if current else None)
    else:
        warn(f"{account} has handed nothing in" if account else "nobody has a version on the ladder")


@action
@click.argument("name")
@click.argument("upload", required=False)
def logs(admin: Admin, name: str, upload: str | None) -> None:
    """Show the private logs of a version, such as ann@3.

    With an account for NAME, it shows those of its latest upload, or of an UPLOAD such as refused-2.
    """
    show_logs(SubmissionsAdmin(admin).logs(name, upload))


@action
@click.argument("version")
@click.option("--pool", metavar="POOL", help="Where it plays.  [default: the account's last]")
def use(admin: Admin, version: str, pool: str | None) -> None:
    """Make a version, such as ann@2, its account's current one."""
    click.echo(f"{version} plays in {SubmissionsAdmin(admin).use(version, pool)}")


@action
@click.argument("account")
def withdraw(admin: Admin, account: str) -> None:
    """Stop an account's submitted version from playing."""
    SubmissionsAdmin(admin).withdraw(account)
    click.echo(f"{account} has no version on the ladder")


@action
@click.argument("folder", type=Path)
def export(admin: Admin, folder: Path) -> None:
    """Copy the current versions to a folder, for a tournament."""
    for version in SubmissionsAdmin(admin).export(folder):
        click.echo(f"{version.entry} is in {folder / version.account}")
