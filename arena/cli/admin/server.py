"""`arena admin`: the server and its data folder."""

from collections import Counter
from pathlib import Path

import click

from arena.cli.admin.group import action
from arena.cli.options import json_option, show_json
from arena.ladder.admin.accounts import Admin
from arena.text import plural, printable, warn


@action
@json_option
def status(admin: Admin, as_json: bool) -> None:
    """Show the server's state and troubles, and who is connected."""
    facts = admin.status()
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
def reload(admin: Admin) -> None:
    """Apply a changed config, without dropping a connection.

    A config with a mistake changes nothing.
    """
    outcome = admin.reload()
    click.echo(printable(f"reloaded; changed: {', '.join(outcome['changed']) or 'no key'}"))
    if outcome["certificate"]:
        click.echo("the certificate was read again")
    for failure in outcome["failed"]:
        click.echo(failure, err=True)
    for warning in outcome.get("warnings", ()):
        warn(warning)
    if outcome["need_restart"]:
        warn(f"only a restart can change {', '.join(outcome['need_restart'])}")


@action
@click.argument("folder", type=Path)
def backup(admin: Admin, folder: Path) -> None:
    """Copy the log, accounts and submissions to a new folder. It can be served as it is."""
    files = admin.back_up(folder)
    click.echo(f"copied the accounts and {plural(files, 'log file')} to {folder}")


@action
def reindex(admin: Admin) -> None:
    """Rebuild the index from the log."""
    from arena.results.index.build import reindex as rebuild

    rebuild(admin.data, admin.warn)
    click.echo("the index is rebuilt")


@action
@click.argument("loss", type=click.Choice(["log", "accounts"]))
def accept(admin: Admin, loss: str) -> None:
    """Go on without what the log or the accounts have lost."""
    admin.accept(loss)
    click.echo(
        "the log stands as it is" if loss == "log" else "the locked names are free for anybody to claim"
    )
