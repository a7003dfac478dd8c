"""`arena rank`: ratings from logs."""

from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, get_args

import click

from arena.cli.options import LOG_HELP, Between, is_site, method_option, read_log, show_json, site_at
from arena.core.standing import COLUMNS, By, Method, Standing, listed
from arena.core.times import DAY_MS, NO_TIME, to_ms
from arena.errors import UsageError
from arena.results.index.ranking import rank_logs
from arena.results.log.disk import save
from arena.results.ratings.selection import Selection
from arena.results.ratings.words import left_out_texts
from arena.results.state.decisions import ALL_SEASONS
from arena.text import csv_file, printable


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
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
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
def command(
    logs: tuple[str, ...], as_json: bool, csv: str | None, by: By, method: Method | None, **options: Any
) -> None:
    """Rate the entries in logs, with 95% intervals."""
    if csv and csv != "-" and not csv.lower().endswith(".csv"):
        logs, csv = (*logs, csv), "-"  # As in `--csv matches.jsonl`, which must not be overwritten.
    if not logs:
        raise click.MissingParameter(param_hint="'LOG...'", param_type="argument")
    if as_json and csv == "-":
        raise UsageError("--json and --csv would both print: give --csv a file")
    rows = _list(logs, by, method, options)
    if csv:
        table = csv_file([COLUMNS, *(row.cells() for row in rows)])
        if csv == "-":
            click.echo(table, nl=False)
            return
        save(Path(csv), table)
    if as_json:
        show_json(rows)
    elif rows:
        from rich.console import Console

        from arena.results.ratings.table import standings_table

        Console().print(standings_table(rows))


def _list(logs: tuple[str, ...], by: By, method: Method | None, options: dict[str, Any]) -> list[Standing]:
    """A site gives its own list or, for counting in another way, its log and the terms that it counts by."""
    warn, terms = partial(click.echo, err=True), None
    if is_site(logs[0]):
        site, asked = site_at(logs[0]), {key: options[key] for key in ("pool", "season")}
        recounts = any(options[key] is not None for key in ("window", "since", "until")) or options["unrated"]
        if not (recounts or logs[1:] or (options["season"] or "").lower() == ALL_SEASONS):
            rows = site.json(
                "GET", "/api/standings", list[Standing], params=asked | {"by": by, "method": method}
            )
            for text in left_out_texts(rows):
                warn(printable(text))
            return rows
        terms = site.json("GET", "/api/selection", Selection)
    return listed(rank_logs(tuple(map(read_log, logs)), warn, terms, **options), by, method)
