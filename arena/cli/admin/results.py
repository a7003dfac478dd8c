"""`arena admin`: finals, seasons, marks and what counts."""

from functools import partial
from pathlib import Path
from typing import Literal

import click

from arena.cli.admin.group import Folder, command_in
from arena.core.standing import listed
from arena.ladder.admin import actions
from arena.text import csv_file, printable

action = partial(command_in, "Results")


@action
@click.argument("final")
def start(data: Folder, final: str) -> None:
    """Start the next round of a final that has host_starts."""
    click.echo(f"{final} is {data.do(actions.StartRound(final))}")


@action
@click.option("--pool", metavar="POOL", help="Needed if several have standings.")
@click.option("--season", metavar="NAME", help="A closed season, by name or number.")
@click.option(
    "--by",
    type=click.Choice(["account", "best"]),
    default="account",
    metavar="account|best",
    help="Go by each account's current version, or its best.",
)
@click.option("--log", type=Path, metavar="FILE", help="Go by a tournament's log, not by the ladder.")
def marks(
    data: Folder, pool: str | None, season: str | None, by: Literal["account", "best"], log: Path | None
) -> None:
    """Print the standings as CSV, joined to the class list."""
    click.echo(csv_file(data.do(actions.Marks(pool, season, by, log))), nl=False)


@action
@click.argument("name", required=False)
def close_season(data: Folder, name: str | None) -> None:
    """Freeze the standings, and start the ratings afresh.

    They stay on the site under NAME, and no match is deleted.
    """
    season = data.do(actions.CloseSeason(name))
    click.echo(f"closed {season.name}, and the ratings start afresh; `arena admin reopen-season` undoes this")
    for pool in season.pools():
        rows = listed(season.of_pool(pool), "account")
        if firsts := [row.name for row in rows if row.place == 1]:
            verb = "share first place" if firsts[1:] else "is first"
            click.echo(printable(f"{pool}: {', '.join(firsts)} {verb} of {len(rows):,}"))


@action
def reopen_season(data: Folder) -> None:
    """Undo the last close-season.

    The matches played since then join that season.
    """
    click.echo(printable(f"{data.do(actions.ReopenSeason()).name} is open again"))


@action
@click.argument("name")
@click.option(
    "--entry", "only_entry", is_flag=True, help="Take a NAME without @ as one entry, not an account."
)
@click.option("--reason", metavar="TEXT", help="Kept in the history.")
def void(data: Folder, name: str, only_entry: bool, reason: str | None) -> None:
    """Leave an account, entry or match out of the ratings.

    NAME is such as ann, ann@2, or a match's id. The log is not changed.
    """
    kind = data.do(actions.Void(name, only_entry, reason or ""))
    click.echo(f"the results of the {kind} {name} are void; `arena admin unvoid {name}` restores them")


@action
@click.argument("name")
@click.option("--reason", metavar="TEXT", help="Kept in the history.")
def unvoid(data: Folder, name: str, reason: str | None) -> None:
    """Count a voided account, entry or match again."""
    click.echo(f"the results of the {data.do(actions.Unvoid(name, reason or ''))} {name} count again")


@action
@click.argument("entry")
def retire(data: Folder, entry: str) -> None:
    """Take an entry off the ladder. Its matches still count for others."""
    data.do(actions.Retire(entry))
    click.echo(f"retired {entry}")


@action
@click.argument("entry")
def unretire(data: Folder, entry: str) -> None:
    """Put a retired entry back."""
    data.do(actions.Retire(entry, retired=False))
    click.echo(f"{entry} is back on the ladder")


@action
@click.argument("name")
def hide(data: Folder, name: str) -> None:
    """Keep an account's name, or an entry's, off the site."""
    click.echo(f"the site shows {name} as {data.do(actions.Hide(name))}; its results still count")


@action
@click.argument("name")
def unhide(data: Folder, name: str) -> None:
    """Show a hidden name again."""
    data.do(actions.Unhide(name))
    click.echo(f"{name} is no longer hidden")
