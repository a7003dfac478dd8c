"""`arena verify`: check logs against the rules and the seeds."""

from functools import partial

import click

from arena.replay.audit import audit
from arena.text import plural


@click.command()
@click.argument("logs", metavar="LOG...", nargs=-1, required=True)
def command(logs: tuple[str, ...]) -> None:
    """Check that every logged die, move and result follows from the rules and the seed.

    A LOG is a file, a .gz file, a data folder, or - for standard input. The exit status is 1 if a
    match does not hold, if a line cannot be read, or if there is no match.
    """
    matches = audit(logs, click.echo, partial(click.echo, err=True))
    click.echo(f"{plural(matches, 'match', 'matches')} verified")
