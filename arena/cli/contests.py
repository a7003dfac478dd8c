"""The options and output that `arena match` and `arena tournament` share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import trio

from arena.cli.like import like_options
from arena.cli.options import (
    RULES_HELP,
    Between,
    bot_options,
    json_option,
    no_sandbox_option,
    show_csv,
    show_json,
    transcript_option,
)
from arena.core.game.presets import parse_rules
from arena.core.game.rules import MAX_SEATS, MIN_SEATS
from arena.core.referee.pool import Pool
from arena.core.standing import Method, listed
from arena.core.times import DAY_MS
from arena.errors import ArenaError, UsageError
from arena.results.log.disk import check_writable, save
from arena.results.ratings.sprt import Hypotheses
from arena.runtime.programs.building import check_sandbox
from arena.runtime.sandbox.bubblewrap import Sandbox
from arena.tools.contest.contest import Contest, Format, RunOptions
from arena.tools.contest.entrants import Entrants
from arena.tools.contest.progress import Display, RaisingConsole, printing
from arena.tools.contest.render import print_report, report_csv
from arena.tools.contest.report import RunReport
from arena.tools.contest.run import Run
from arena.tools.terms import Terms

SEATS = Between(MIN_SEATS, MAX_SEATS)

_FILE = click.Path(dir_okay=False, path_type=Path)
_OPTIONS = (
    click.option("--rules", default="classic", metavar="RULES", help=RULES_HELP),
    click.option("--seed", metavar="TEXT", help="Repeat the same dice. Guessable, so only for trusted bots."),
    click.option("--fresh-deals", is_flag=True, help="Give every match its own dice."),
    click.option(
        "--move-ms",
        type=Between(1, DAY_MS),
        default=1000,
        metavar="MS",
        help="Free time for each turn.",
    ),
    click.option(
        "--bank-ms",
        type=Between(0, DAY_MS),
        default=10_000,
        metavar="MS",
        help="Extra time for each match.",
    ),
    click.option("--no-clock", is_flag=True, help="Wait for ever, and run one job: for debuggers."),
    bot_options(),
    no_sandbox_option,
    click.option(
        "--jobs",
        "-j",
        type=Between(1, 4096),
        metavar="N",
        help="How many batches of matches to play at once.  [default: one for each core]",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Play on this Dask cluster."),
    click.option("--log", type=_FILE, metavar="FILE", help="Append the matches, for replay and rank."),
    click.option("--resume", is_flag=True, help="Go on with this same command after an interruption."),
    transcript_option,
    json_option,
    click.option("--csv", type=_FILE, metavar="FILE", help="Write the standings as CSV; - is stdout."),
    click.option(
        "--feedback",
        type=click.Path(file_okay=False, path_type=Path),
        metavar="FOLDER",
        help="Write a file for each bot, with its faults, its build's output and its stderr.",
    ),
)


def contest_options(function: Callable[..., None]) -> Callable[..., None]:
    function = like_options(function)
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def run_contest(
    format: Format,
    entrants: Entrants,
    seats: int,
    matches: int,
    sprt: Hypotheses | None = None,
    *,
    rules: str,
    seed: str | None,
    fresh_deals: bool,
    move_ms: int,
    bank_ms: int,
    no_clock: bool,
    sandbox: bool,
    no_sandbox: bool,
    like: Terms | None,
    as_json: bool,
    method: Method | None = None,
    **options: Any,
) -> None:
    """Play a contest and print its report. The keywords are those of `contest_options`."""
    if sandbox and no_sandbox:
        raise UsageError("give --sandbox or --no-sandbox, not both")
    if entrants.students and not (sandbox or no_sandbox):  # A course's download is other people's code.
        sandbox = True
        if not options["scheduler"]:
            _require_sandbox()
    clock = None if no_clock else move_ms
    contest = Contest(
        format=format,
        entrants=entrants,
        pool=Pool(name="local", seats=seats, rules=parse_rules(rules), move_ms=clock, bank_ms=bank_ms),
        matches=matches,
        seed=seed,
        fresh_deals=fresh_deals,
        sandbox=sandbox,
        limits=(like and like.sandbox) or Sandbox(),
        sprt=sprt,
    )
    run_options = RunOptions(**options)
    print_csv = str(run_options.csv) == "-"
    if print_csv and as_json:
        raise UsageError("--json and --csv - would both print: give --csv a file")
    csv_file = None if print_csv else run_options.csv
    if csv_file:
        check_writable(csv_file)
    run = Run(contest, run_options, Display())
    report = run.play()
    report.standings = listed(report.standings, method=method)
    undelivered = None
    try:  # Files come first, as whoever reads stdout may stop, or keep us waiting for ever.
        if csv_file:
            save(csv_file, report_csv(report))
        if run.feedback:
            run.feedback.save(report.left_out, report.faults)
    except ArenaError as error:
        undelivered = error
    try:
        with printing("the report"):
            _print(report, as_json=as_json, as_csv=print_csv)
    except ArenaError as error:
        undelivered = undelivered or error
    run.finish(undelivered)


def _require_sandbox() -> None:
    try:
        trio.run(check_sandbox, Sandbox())
    except ArenaError as error:
        raise UsageError(f"{error}; to run the bots unconfined, give --no-sandbox", error.detail) from None


def _print(report: RunReport, *, as_json: bool, as_csv: bool) -> None:
    if as_json:
        show_json(report)
    elif as_csv:
        show_csv(report_csv(report))
    else:
        print_report(report, RaisingConsole())
