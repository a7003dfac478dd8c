"""`arena admin`: bots that were handed in."""

from functools import partial
from pathlib import Path

import click

from arena.cli.admin.group import Folder, command_in
from arena.cli.my import show_logs, show_uploads
from arena.cli.options import json_option, show_json
from arena.core.protocol.names import account_of
from arena.core.protocol.submissions import too_large
from arena.errors import ArenaError, UsageError
from arena.ladder.admin import actions
from arena.ladder.submissions.config import MOST_SIZE_MB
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
@click.argument("words", metavar="[ACCOUNT] TIME", nargs=-1)
@click.option("--all", "everybody", is_flag=True, help="Move everybody's deadline.")
def extend(data: Folder, words: tuple[str, ...], everybody: bool) -> None:
    """Move an account's deadline, or everybody's.

    TIME is a span, such as 3d or 12h, or a time with its zone, such as 2027-03-04T12:00+01:00.
    """
    if len(words) != (1 if everybody else 2):
        raise UsageError("give an account or --all, and then one time, such as `arena admin extend ann 3d`")
    deadline = data.do(actions.Extend(None if everybody else words[0], words[-1]))
    click.echo(f"{'everybody' if everybody else words[0]} may hand in until {deadline}")


@action
@click.argument("account")
@click.argument("file", type=Path)
@click.option("--pool", metavar="POOL", help="Where it plays.  [default: the account's last]")
def upload(data: Folder, account: str, file: Path, pool: str | None) -> None:
    """Hand in a bot for an account, after its deadline too."""
    with file.open("rb") as source:
        content = source.read((most := MOST_SIZE_MB * 10**6) + 1)
    if len(content) > most:
        raise too_large(most)
    if verdict := data.do(actions.UploadFor(account, file.name, content, pool, wait=True)):
        if not verdict.accepted:
            raise ArenaError(f"{file.name} was refused: {verdict.verdict}")
        click.echo(f"{file.name} was accepted as {verdict.entry}")


@action
@click.argument("version")
@click.option("--pool", metavar="POOL", help="Where it plays.  [default: its own last]")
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
