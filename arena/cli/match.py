"""`arena match`: is this bot better than that one?"""

from typing import Any

import click

from arena.cli.contests import SEATS, contest_options, run_contest
from arena.cli.options import BOT_HELP, COUNT, Between
from arena.core.game.rules import MAX_SEATS, MIN_SEATS
from arena.errors import UsageError
from arena.results.ratings.sprt import Hypotheses
from arena.tools.contest.entrants import gather

_MATCHES = 200
_EACH = 100
_SPRT_CAP = 40_000
_ELO = Between(-1000, 1000, float)
_RATE = Between(0.0001, 0.49, float)


@click.command("match", epilog=BOT_HELP)
@click.argument("bots", metavar="BOT BOT...", nargs=-1, required=True)
@click.option(
    "--matches",
    "-n",
    type=COUNT,
    metavar="N",
    help=f"How many matches in all.  [default: {_MATCHES}; with --against, {_EACH} for each BOT; "
    f"with --sprt, at most {_SPRT_CAP}]",
)
@click.option("--sprt", is_flag=True, help="Play until it is clear whether the first bot is better.")
@click.option("--elo0", type=_ELO, metavar="ELO", help="The gain that is not better.  [default: 0]")
@click.option("--elo1", type=_ELO, metavar="ELO", help="The gain that is better.  [default: 20]")
@click.option("--alpha", type=_RATE, metavar="RATE", help="The risk of a false 'better'.  [default: 0.05]")
@click.option("--beta", type=_RATE, metavar="RATE", help="The risk of a false 'not better'.  [default: 0.05]")
@click.option(
    "--against",
    multiple=True,
    metavar="FIELD",
    help="Compare any number of BOTs by how they do against a BOT, a list with commas, or a folder "
    "of submissions. May be repeated.",
)
@click.option("--seats", type=SEATS, metavar="N", help="The table size for --against.  [default: 2]")
@contest_options
def command(
    bots: tuple[str, ...],
    matches: int | None,
    sprt: bool,
    against: tuple[str, ...],
    seats: int | None,
    **options: Any,
) -> None:
    """Play bots against each other, with no server to set up.

    \b
      arena match bot.py house-odds
      arena match new.py old.py --sprt
      arena match new.py old.py --sprt --against house-odds,house-bluffer
      arena match "bot.py --depth "{1..5} --against house-odds
    """
    tuning = {key: value for key in Hypotheses.__struct_fields__ if (value := options.pop(key)) is not None}
    hypotheses = Hypotheses(**tuning)
    if options["like"] and seats and not against and len(bots) != seats:
        if sprt or not MIN_SEATS <= len(bots) < seats:
            raise UsageError(f"that pool has {seats} seats: name {seats} bots, or use --against")
        bots += bots[-1:] * (seats - len(bots))
    if not against and not MIN_SEATS <= len(bots) <= MAX_SEATS:
        raise UsageError(f"a match takes {MIN_SEATS} to {MAX_SEATS} bots, as in: arena match BOT house-odds")
    if sprt and len(bots) != 2:
        raise UsageError("--sprt can only compare two bots: NEW, then OLD")
    if tuning and not sprt:
        raise UsageError(f"--{next(iter(tuning))} needs --sprt")
    if not hypotheses.elo0 < hypotheses.elo1:
        raise UsageError("--elo1 must be above --elo0")
    if seats not in (None, len(bots)) and not against:
        raise UsageError("a match has one seat for each BOT: name a bot again to fill more, or use --against")
    matches = matches or (_SPRT_CAP if sprt else _EACH * len(bots) if against else _MATCHES)
    entrants = gather(bots, against, candidates=bool(against))
    run_contest(
        "against" if against else "match",
        entrants,
        seats or (MIN_SEATS if against else len(bots)),
        matches,
        hypotheses if sprt else None,
        **options,
    )
