"""`arena admin`: the server and its data folder."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Literal

import click

from arena.cli.admin.group import Folder, command_in
from arena.cli.options import json_option, show_json
from arena.ladder.admin import actions
from arena.text import plural, printable, warn

action = partial(command_in, "The server")


@action
@json_option
def status(data: Folder, as_json: bool) -> None:
    """Show the server's state and troubles, and who is connected."""
    facts = data.do(actions.Status())
    if as_json:
        show_json(facts)
        return
    facts["hidden"] = [f"{name} (as {alias})" for name, alias in facts["hidden"].items()]
    if "online" in facts:
        facts["online"] = [f"{name} ({address})" for name, address in facts["online"].items()]
        kinds = Counter((each["address"], each["watching"]) for each in facts["strangers"])
        facts["strangers"] = [
            f"{number} {'watching' if watching else 'not signed in'} ({address})"
            for (address, watching), number in kinds.most_common()
        ]
    for key, value in facts.items():
        if key in ("troubles", "warnings") and value:
            click.echo("\n".join(printable(f"{key[:-1]:12} {text}") for text in value))
            continue
        click.echo(printable(f"{key:12} {', '.join(value) or '-' if isinstance(value, list) else value}"))


@action
def reload(data: Folder) -> None:
    """Apply a changed config, without dropping a connection.

    A config with a mistake changes nothing.
    """
    outcome = data.do(actions.Reload())
    click.echo(printable(f"reloaded; changed: {', '.join(outcome.changed) or 'no key'}"))
    if outcome.certificate:
        click.echo("the certificate was read again")
    for failure in outcome.failed:
        click.echo(failure, err=True)
    if outcome.need_restart:
        warn(f"only a restart can change {', '.join(outcome.need_restart)}")


@action
@click.argument("text")
def announce(data: Folder, text: str) -> None:
    """Put some Markdown at the top of every page. Earlier ones are kept."""
    number = data.do(actions.Announce(text))
    click.echo(f"posted; `arena admin unannounce {number}` removes it")


@action
@click.argument("number", type=click.IntRange(1, 10**9))
def unannounce(data: Folder, number: int) -> None:
    """Remove an announcement."""
    data.do(actions.Unannounce(number))
    click.echo(f"announcement {number} is removed")


@action
@json_option
def history(data: Folder, as_json: bool) -> None:
    """List the host's actions, oldest first."""
    rows = data.do(actions.History())
    if as_json:
        show_json(rows)
        return
    for row in rows:
        about = row.account or row.entry or row.match or (row.season.name if row.season else "")
        words = " ".join(
            filter(None, (row.action, row.person, about, row.detail, row.reason and f"({row.reason})"))
        )
        click.echo(printable(f"{row.time or '-':24}  {row.by or '-'}  {words}"))
    if not rows:
        warn("the host has done nothing here yet")


@action
@click.argument("folder", type=Path)
def backup(data: Folder, folder: Path) -> None:
    """Copy all that it takes to serve again to a new folder."""
    files = data.do(actions.Backup(folder))
    click.echo(f"copied the database and {plural(files, 'log file')} to {folder}")


@action
def reindex(data: Folder) -> None:
    """Rebuild the index from the log."""
    data.do(actions.Reindex())
    click.echo("the index is rebuilt")


@action
@click.argument("loss", type=click.Choice(["log", "accounts"]))
def accept(data: Folder, loss: Literal["log", "accounts"]) -> None:
    """Go on without what the log or the accounts have lost."""
    data.do(actions.Accept(loss))
    click.echo(
        "the log stands as it is"
        if loss == "log"
        else "the database stands as it is, and any locked names are free"
    )
