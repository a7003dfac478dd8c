"""`arena analyze`: why a bot loses."""

import click

from arena.cli.logs import opponent_option, reading
from arena.cli.options import LOG_HELP, json_option, show_json
from arena.results.replay.analysis.render import render
from arena.results.replay.search import Filter
from arena.tools.analysis import analyze_log


@click.command(epilog=LOG_HELP)
@click.argument("log")
@click.option(
    "--player", metavar="NAME", required=True, help="The entry, or an account with all its entries."
)
@opponent_option
@click.option("--pool", metavar="POOL", help="Only matches in this pool.")
@json_option
def command(log: str, player: str, opponent: str | None, pool: str | None, as_json: bool) -> None:
    """Find where a player's dice go, and its costliest habits.

    \b
      arena match bot.py house-odds --matches 1000 --log games.jsonl
      arena analyze games.jsonl --player bot
      arena analyze https://example.edu/arena --player alice --opponent house-reader
    """
    wanted = Filter(player, pool=pool, opponent=opponent)
    with reading(log, wanted) as (records, warn):
        analysis = analyze_log(records, wanted, warn)
    if as_json:
        show_json(analysis)
    else:
        click.echo(render(analysis, log))
