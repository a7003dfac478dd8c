"""`arena tournament`: rank a field of bots."""

from typing import Any

import click

from arena.cli.contests import SEATS, contest_options, run_contest
from arena.cli.options import BOT_HELP, COUNT, method_option
from arena.tools.contest.entrants import gather


@click.command("tournament", epilog=BOT_HELP)
@click.argument("bots", metavar="BOT|FOLDER...", nargs=-1, required=True)
@click.option("--matches", "-n", type=COUNT, default=100, metavar="N", help="How many matches at each table.")
@click.option("--seats", type=SEATS, default=2, metavar="N", help="The table size.")
@click.option("--gauntlet", is_flag=True, help="Play only the tables that have the first bot.")
@method_option
@contest_options
def command(bots: tuple[str, ...], matches: int, seats: int, gauntlet: bool, **options: Any) -> None:
    """Play a round robin or a gauntlet. Bots that do not work are reported, and the rest play.

    A FOLDER holds submissions, each a source file, a folder or a zip. It may be a zip itself, and it may
    be a download from Moodle, Canvas, Blackboard, Brightspace or Gradescope, which plays in the sandbox.

    \b
      arena tournament submissions.zip --csv standings.csv --feedback feedback/
      arena tournament bot.py house-random house-odds house-bluffer --gauntlet
    """
    champions = 1 if gauntlet else 0
    entrants = gather(bots[:champions], bots[champions:])
    run_contest("gauntlet" if gauntlet else "round robin", entrants, seats, matches, **options)
