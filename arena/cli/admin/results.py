"""`arena admin`: finals, seasons, marks and what counts."""

from pathlib import Path

import click

from arena.cli.admin.group import action
from arena.ladder.admin.accounts import Admin
from arena.ladder.admin.results import ResultsAdmin
from arena.results.ratings.places import By
from arena.text import csv_file, printable


@action
@click.argument("final")
def start(admin: Admin, final: str) -> None:
    """Start the next round of a final that has host_starts."""
    click.echo(f"{final} is {admin.start(final)}")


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
def marks(admin: Admin, pool: str | None, season: str | None, by: By, log: Path | None) -> None:
    """Print the standings as CSV, joined to the class list."""
    from arena.ladder.admin.marks import marks_table

    click.echo(csv_file(marks_table(admin, pool, season, by, log)), nl=False)


@action
@click.argument("name", required=False)
def close_season(admin: Admin, name: str | None) -> None:
    """Freeze the standings, and start the ratings afresh.

    They stay on the site under NAME, and no match is deleted.
    """
    season = ResultsAdmin(admin).close_season(name)
    click.echo(f"closed {season.name}, and the ratings start afresh; `arena admin reopen-season` undoes this")
    for pool in season.pools():
        rows = [row for row in season.standings if row.pool == pool]
        click.echo(printable(f"{pool}: {rows[0].name} is first of {len(rows):,}"))


@action
def reopen_season(admin: Admin) -> None:
    """Undo the last close-season.

    The matches played since then join that season.
    """
    click.echo(printable(f"{ResultsAdmin(admin).reopen_season().name} is open again"))


@action
@click.argument("name")
@click.option(
    "--entry", "only_entry", is_flag=True, help="Take a NAME without @ as one entry, not an account."
)
@click.option("--reason", metavar="TEXT", help="Kept with the record of this action.")
def void(admin: Admin, name: str, only_entry: bool, reason: str | None) -> None:
    """Leave an account, entry or match out of the ratings.

    NAME is such as ann, ann@2, or a match's id. The log is not changed.
    """
    kind = ResultsAdmin(admin).void(name, only_entry, reason or "")
    click.echo(f"the results of the {kind} {name} are void; `arena admin unvoid {name}` restores them")


@action
@click.argument("name")
@click.option("--reason", metavar="TEXT", help="Kept with the record of this action.")
def unvoid(admin: Admin, name: str, reason: str | None) -> None:
    """Count a voided account, entry or match again."""
    click.echo(f"the results of the {ResultsAdmin(admin).unvoid(name, reason or '')} {name} count again")


@action
@click.argument("entry")
def retire(admin: Admin, entry: str) -> None:
    """Take an entry off the ladder. Its matches still count for others."""
    admin.retire(entry, True)
    click.echo(f"retired {entry}")


@action
@click.argument("entry")
def unretire(admin: Admin, entry: str) -> None:
    """Put a retired entry back."""
    admin.retire(entry, False)
    click.echo(f"{entry} is back on the ladder")


@action
@click.argument("name")
def hide(admin: Admin, name: str) -> None:
    """Keep an account's name, or an entry's, off the site."""
    click.echo(f"the site shows {name} as {ResultsAdmin(admin).hide(name)}; its results still count")


@action
@click.argument("name")
def unhide(admin: Admin, name: str) -> None:
    """Show a hidden name again."""
    ResultsAdmin(admin).unhide(name)
    click.echo(f"{name} is no longer hidden")
