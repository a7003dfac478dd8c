"""`arena verify`: check logs against the rules and the seeds."""

from functools import partial

import click

from arena.cli.options import LOG_HELP, read_log
from arena.results.replay.audit import audit
from arena.text import plural


@click.command(epilog=LOG_HELP)
@click.argument("logs", metavar="LOG...", nargs=-1, required=True)
def command(logs: tuple[str, ...]) -> None:
    """Check logged matches against their rules and seeds.

    Every die, move and result is derived again. The exit status is 1 if a match does not hold, if a line
    cannot be read, or if there is no match.
    """
    matches = audit(map(read_log, logs), click.echo, partial(click.echo, err=True))
    click.echo(f"{plural(matches, 'match', 'matches')} verified")
