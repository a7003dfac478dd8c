"""`arena replay`: a logged match as a story."""

import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import click

from arena.cli.logs import opponent_option
from arena.cli.options import BOT_HELP, LOG_HELP, bot_options, read_bot, read_log
from arena.errors import UsageError
from arena.results.replay.search import Filter, choose, find_seat, matching, summary
from arena.results.replay.story import story


@click.command(epilog=f"{LOG_HELP} {BOT_HELP}")
@click.argument("log")
@click.argument("match", required=False)
@click.option("--player", metavar="NAME", help="Only matches of this entry or account.")
@opponent_option
@click.option(
    "--lost", is_flag=True, help="Only matches that the --player did not win, or lost to the --opponent."
)
@click.option(
    "--faults", is_flag=True, help="Only matches with a fault or forfeit (of the --player, if given)."
)
@click.option("--list", "listing", is_flag=True, help="List the matches, one a line, and replay none.")
@click.option("--as", "who", metavar="SEAT", help="Show only what this seat knew; give its name or number.")
@click.option("--odds", is_flag=True, help="Show each bid's chance of being true.")
@click.option(
    "--solver", is_flag=True, help="In a classic duel, show what house-solver would play, and how often."
)
@click.option("--step", is_flag=True, help="Wait for a key after each move; q quits.")
@click.option(
    "--bot", metavar="BOT", help="Feed one seat's lines to a bot, and mark where it plays differently."
)
@bot_options()
@click.option("--html", type=Path, metavar="FILE", help="Write the match as one web page that plays it back.")
def command(
    log: str,
    match: str | None,
    player: str | None,
    opponent: str | None,
    lost: bool,
    faults: bool,
    listing: bool,
    who: str | None,
    odds: bool,
    solver: bool,
    step: bool,
    bot: str | None,
    html: Path | None,
    **starting: Any,
) -> None:
    """Tell a logged match as a story.

    MATCH is an id or the start of one; without it, the last match that passes the filters is told.
    """
    wanted, warn = Filter(player, lost, faults, opponent=opponent), partial(click.echo, err=True)
    if listing:
        if match or who or odds or solver or step or bot or html:
            raise UsageError("--list takes only the filters --player, --opponent, --lost and --faults")
        for record in matching(read_log(log, player=player, opponent=opponent), wanted, warn):
            click.echo(summary(record))
        return
    if html and (step or bot):
        raise UsageError("--html cannot be combined with --step or --bot")
    if step and not sys.stdout.isatty():
        raise UsageError("--step needs a terminal")
    log = (
        read_log(log, match=match)
        if match
        else read_log(log, player=player, opponent=opponent, last=None if lost or faults else 1)
    )
    record = choose(log, match, wanted, warn)
    if html:
        from arena.site.replay import write_standalone  # Only this needs Jinja.

        write_standalone(html, record, None if who is None else find_seat(record, who))
    elif bot is None:
        _show(story(record, None if who is None else find_seat(record, who), odds=odds, solver=solver), step)
    else:
        from arena.tools.compare import compare  # Only this needs Trio.

        program = read_bot([bot], **starting)
        _show(compare(record, program, who or player, warn, odds=odds, solver=solver), step)


def _show(passages: Iterable[str], step: bool) -> None:
    for number, passage in enumerate(passages):
        if step and number == 1:
            click.echo("(any key for the next move, q to quit)", err=True)
        if step and number and click.getchar().lower() == "q":
            return
        click.echo(passage)
