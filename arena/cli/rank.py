"""`arena rank`: ratings from logs."""

from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, get_args

import click

from arena.cli.options import LOG_HELP, Between, method_option, read_log, show_json
from arena.core.times import DAY_MS, NO_TIME, to_ms
from arena.errors import UsageError
from arena.results.index.ranking import rank_logs
from arena.results.log.disk import save
from arena.results.ratings.places import COLUMNS, By
from arena.text import csv_file


def _time(_: click.Context, option: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    if (ms := to_ms(text)) == NO_TIME:
        raise click.BadParameter(f"{text!r} is not a time; write it as 2026-12-25 or 2026-12-25T18:30")
    with suppress(ValueError):
        date.fromisoformat(text)
        return ms + DAY_MS if option.name == "until" else ms
    return ms


@click.command(epilog=LOG_HELP)
@click.argument("logs", metavar="LOG...", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, best first in each pool.")
@click.option(
    "--csv",
    is_flag=False,
    flag_value="-",
    metavar="FILE",
    help="Write the standings to a .csv file; - or no FILE is stdout.",
)
@click.option(
    "--by",
    type=click.Choice(get_args(By)),
    default="entry",
    metavar="entry|account|best",
    help="List every entry, each account's current version, or its best.",
)
@method_option
@click.option("--pool", metavar="POOL", help="Rank only this pool.")
@click.option(
    "--window",
    metavar="N",
    type=Between(0, 1_000_000_000),
    help="Count each pairing's latest N matches; 0 for all.  [default: the ladder's own, or else 1000]",
)
@click.option("--since", metavar="TIME", callback=_time, help="From this UTC day or time on.")
@click.option("--until", metavar="TIME", callback=_time, help="Through this UTC day, or up to this time.")
@click.option("--unrated", is_flag=True, help="Count unrated matches too.")
@click.option("--season", metavar="NAME", help="A closed season, by name or number; `all` for the whole log.")
def command(logs: tuple[str, ...], as_json: bool, csv: str | None, by: By, **selection: Any) -> None:
    """Rate the entries in logs, with 95% intervals."""
    if csv and csv != "-" and not csv.lower().endswith(".csv"):
        logs, csv = (*logs, csv), "-"  # As in `--csv matches.jsonl`, which must not be overwritten.
    if not logs:
        raise click.MissingParameter(param_hint="'LOG...'", param_type="argument")
    if as_json and csv == "-":
        raise UsageError("--json and --csv would both print: give --csv a file")
    if (files := tuple(map(read_log, logs))) != logs:
        click.echo("A site gives only its matches, and not its host's window, voids or seasons.", err=True)
    ranking = rank_logs(files, partial(click.echo, err=True), **selection)
    if csv:
        table = csv_file([COLUMNS, *(row.cells() for row in ranking.by(by))])
        if csv == "-":
            click.echo(table, nl=False)
            return
        save(Path(csv), table)
    if as_json:
        show_json(ranking.standings if by == "entry" else ranking.by(by))
    elif listed := ranking.by(by):
        from rich.console import Console

        from arena.results.ratings.table import list_table

        Console().print(list_table(listed))
