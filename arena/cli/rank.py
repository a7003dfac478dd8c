"""`arena rank`: ratings from logs."""

from contextlib import suppress
from datetime import date
from functools import partial
from typing import Any

import click
import msgspec

from arena.cli.options import LOG_HELP, Between, method_option, read_log
from arena.index.ranking import rank_logs
from arena.records.times import DAY_MS, NO_TIME, to_ms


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
@click.argument("logs", metavar="LOG...", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, best first in each pool.")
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
def command(logs: tuple[str, ...], as_json: bool, **selection: Any) -> None:
    """Rate the entries in logs, with 95% intervals."""
    standings = rank_logs([*map(read_log, logs)], partial(click.echo, err=True), **selection)
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(standings)))
    elif standings:
        from rich.console import Console

        from arena.ratings.table import standings_table

        Console().print(standings_table(standings))
