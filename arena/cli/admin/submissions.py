"""`arena admin`: bots that were handed in."""

from functools import partial
from pathlib import Path

import click

from arena.cli.admin.group import Folder, command_in
from arena.cli.my import show_logs, show_uploads
from arena.cli.options import json_option, show_json
from arena.core.protocol.names import account_of
from arena.ladder.admin import actions
from arena.text import warn

action = partial(command_in, "Bots that were handed in")


@action
@click.argument("account", required=False)
@json_option
def submissions(data: Folder, account: str | None, as_json: bool) -> None:
    """List everybody's current version, or an account's uploads."""
    uploads = data.do(actions.Submissions(account))
    if as_json:
        show_json(uploads.rows)
    elif uploads.rows:
        show_uploads(uploads.rows, uploads.current)
    else:
        warn(f"{account} has handed nothing in" if account else "nobody has a version on the ladder")


@action
@click.argument("name")
@click.argument("upload", required=False)
def logs(data: Folder, name: str, upload: str | None) -> None:
    """Show the private logs of a version, such as ann@3.

    With an account for NAME, it shows those of its latest upload, or of an UPLOAD such as refused-2.
    """
    show_logs(data.do(actions.UploadLogs(name, upload)))


@action
@click.argument("version")
@click.option("--pool", metavar="POOL", help="Where it plays.  [default: the account's last]")
def use(data: Folder, version: str, pool: str | None) -> None:
    """Make a version, such as ann@2, its account's current one."""
    click.echo(f"{version} plays in {data.do(actions.Use(version, pool))}")


@action
@click.argument("account")
def withdraw(data: Folder, account: str) -> None:
    """Stop an account's submitted version from playing."""
    data.do(actions.Withdraw(account))
    click.echo(f"{account} has no version on the ladder")


@action
@click.argument("folder", type=Path)
def export(data: Folder, folder: Path) -> None:
    """Copy the current versions to a folder, for a tournament."""
    for version in data.do(actions.Export(folder)):
        click.echo(f"{version} is in {folder / account_of(version)}")
