"""`arena submit`: hand a bot in."""

from pathlib import Path

import click

from arena.cli.my import with_account
from arena.cli.options import json_option, show_json
from arena.errors import ArenaError
from arena.text import printable, printable_lines
from arena.tools.submitting import RemoteAccount


@click.command("submit")
@with_account
@click.argument("path", type=Path)
@click.option("--pool", metavar="POOL", help="Where it plays.  [default: your last, or the server's first]")
@json_option
def command(account: RemoteAccount, path: Path, pool: str | None, as_json: bool) -> None:
    """Hand in a bot, for a ladder to play while you are away.

    URL is the ladder's site, and PATH a source file, a folder or an archive. The account's secret is read
    from ARENA_SECRET. This waits for the verdict; a bot that is refused leaves your current version playing.
    """
    verdict = account.submit(path, pool)
    if as_json:
        show_json(verdict)
    elif how := verdict.get("how"):
        click.echo(printable(how), err=True)
    if not verdict["accepted"]:
        raise ArenaError(f"refused: {verdict['verdict']}", printable_lines(verdict["build"]))
    if not as_json:
        click.echo(printable(f"accepted as {verdict['entry']}, which plays in {verdict['pool']}"))
        click.echo(f"See how it does with arena my bots, or at {account.url}/my", err=True)
