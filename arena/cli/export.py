"""`arena export`: every decision of a log, as a table."""

import sys
from pathlib import Path

import click

from arena.cli.logs import opponent_option, reading
from arena.cli.options import LOG_HELP
from arena.errors import UsageError
from arena.results.log.disk import check_writable, save
from arena.results.replay.decisions import whole_matches
from arena.results.replay.export import export
from arena.results.replay.search import Filter
from arena.tools.contest.progress import printing


@click.command(epilog=LOG_HELP)
@click.argument("log")
@click.option("--player", metavar="NAME", help="Only the decisions of this entry or account.")
@opponent_option
@click.option("--pool", metavar="POOL", help="Only matches in this pool.")
@click.option("--csv", type=Path, default="-", metavar="FILE", help="Where to write; - is stdout.")
def command(log: str, player: str | None, opponent: str | None, pool: str | None, csv: Path) -> None:
    """Write every decision as a row of CSV.

    A row has what the seat knew, its legal moves, its move, the hidden dice and the outcome.
    """
    to_stdout = str(csv) == "-"
    if not to_stdout:
        check_writable(csv)
        if csv.name.lower().endswith((".jsonl", ".gz")) or csv.resolve() == Path(log).resolve():
            raise UsageError(f"{csv} is named like a log; --csv takes the table to write, such as turns.csv")
    wanted = Filter(player, pool=pool, opponent=opponent)
    with reading(log, wanted, progress=not to_stdout) as (records, warn):
        blocks = export(whole_matches(records, wanted.seats, warn))
        if to_stdout:
            with printing("the table"):
                sys.stdout.buffer.writelines(blocks)
        else:
            save(csv, blocks)
