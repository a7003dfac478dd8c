"""`arena grade`: marks by a rubric."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import trio

from arena.cli.like import read_terms
from arena.cli.options import (
    BOT_HELP,
    RULES_HELP,
    Between,
    json_option,
    no_sandbox_option,
    show_csv,
    show_json,
)
from arena.core.game.presets import parse_rules
from arena.core.referee.pool import Pool
from arena.core.times import DAY_MS
from arena.errors import ArenaError, UsageError
from arena.ladder.admin.actions import KeepMarks, PublishMarks
from arena.ladder.admin.control import perform
from arena.ladder.marking.gradebook import MAX_GRADEBOOK, Gradebook, fill_with
from arena.ladder.marking.rubric import parse_rubric
from arena.results.log.disk import check_writable, save
from arena.results.marks import Mark, People, marks_csv, packed
from arena.runtime.sandbox.bubblewrap import Sandbox
from arena.runtime.supervising import on_stop_signal
from arena.runtime.tasks import race
from arena.text import plural, printable
from arena.toml_files import load_file
from arena.tools.contest.progress import Display, RaisingConsole, printing
from arena.tools.contest.render import passed_over_lines
from arena.tools.grading.book import Book, note_path
from arena.tools.grading.ladder import from_ladder, is_data_folder
from arena.tools.grading.marking import Marking
from arena.tools.grading.render import print_marks, save_feedback
from arena.tools.grading.results import marked
from arena.tools.grading.roll import Roll, from_download
from arena.tools.terms import Terms

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("grade", epilog=BOT_HELP)
@click.argument("rubric", type=Path)
@click.argument("source", type=Path)
@click.option("--into", type=_FILE, metavar="FILE", help="Fill a column of this export of a gradebook.")
@click.option("--column", metavar="HEADING", help="The column that --into fills.")
@click.option("--csv", type=_FILE, metavar="FILE", help="Write the marks as CSV; - is stdout.")
@json_option
@click.option(
    "--feedback",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Write each account's goals, faults and some lost matches.",
)
@click.option(
    "--log", type=_FILE, metavar="FILE", help="Keep the matches, and play only those that it lacks."
)
@click.option("--publish", is_flag=True, help="Show a ladder's students their feedback, on My bots.")
@click.option("--seed", metavar="TEXT", help="Repeat the same deals. Whoever guesses it knows the dice.")
@click.option("--like", metavar="CONFIG|URL", help="Mark a folder or a download on a ladder's terms.")
@click.option("--pool", metavar="POOL", help="The pool whose terms hold for everybody.")
@click.option("--rules", metavar="RULES", help=f"{RULES_HELP}  [default: the pool's, or classic]")
@click.option(
    "--move-ms",
    type=Between(1, DAY_MS),
    metavar="MS",
    help="Free time for each turn.  [default: the pool's, or 1000]",
)
@click.option(
    "--bank-ms",
    type=Between(0, DAY_MS),
    metavar="MS",
    help="Extra time for a match.  [default: the pool's, or 10000]",
)
@no_sandbox_option
@click.option(
    "--jobs",
    "-j",
    type=Between(1, 4096),
    metavar="N",
    help="How many bots to play at once.  [default: one a core]",
)
@click.option("--scheduler", metavar="ADDRESS", help="Play on this Dask cluster.")
def command(
    rubric: Path,
    source: Path,
    into: Path | None,
    column: str | None,
    csv: Path | None,
    as_json: bool,
    feedback: Path | None,
    log: Path | None,
    publish: bool,
    seed: str | None,
    like: str | None,
    pool: str | None,
    rules: str | None,
    move_ms: int | None,
    bank_ms: int | None,
    no_sandbox: bool,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Mark a class's bots against fixed opponents.

    SOURCE is a ladder's data folder, or a folder or zip of submissions, such as a course system's download.
    The RUBRIC is a file of goals, each against any BOT:

    \b
      [[goal]]
      against = "house-odds"
      win = 0.6
      points = 7
    """
    if bool(into) != bool(column):
        raise UsageError("--into and --column go together: --into GRADEBOOK.csv --column NAME")
    print_csv, csv = str(csv) == "-", None if str(csv) == "-" else csv
    if print_csv and as_json:
        raise UsageError("--json and --csv - would both print: give --csv a file")
    files = [path.resolve() for path in (rubric, into, csv, log, log and note_path(log), feedback) if path]
    if len(set(files)) < len(files) or str(log) == "-":
        raise UsageError("the rubric, --into, --csv, --log and --feedback each need a file of their own")
    goals = load_file(rubric, "the rubric", parse_rubric)
    display = Display()
    if publish and not is_data_folder(source):
        raise UsageError(f"--publish is for a ladder's data folder, and {source} is not one")
    chosen = {"rules": rules and parse_rules(rules), "move_ms": move_ms, "bank_ms": bank_ms}
    roll = _roll(source, like, pool, display).with_terms(chosen)
    opponents = roll.opponents(goals, rubric.parent)
    # All that can be wrong with the files is found before the long work.
    read_gradebook = partial(
        load_file, what="the gradebook", parse=partial(Gradebook, column=column or ""), most=MAX_GRADEBOOK
    )
    if into:
        read_gradebook(into)
    for path in filter(None, (into, csv, feedback and _made(feedback, source) / "feedback.txt")):
        check_writable(path)

    roll = replace(roll, sandbox=None) if no_sandbox else roll.hiding(files)
    with Book(log, seed) as book:
        marking = Marking(goals, opponents, roll, book, display)
        try:
            trio.run(
                race,
                partial(marking.play, jobs, scheduler),
                partial(on_stop_signal, _interrupt),
            )
        except _Interrupted as error:
            advice = "run the same command to go on" if log else "with --log FILE, it could have gone on"
            raise ArenaError(f"interrupted by {error}; {advice}") from None
        finally:
            display.end()
    everybody = marked(marking)
    marks, people = [mark for mark, _ in everybody], {each.account: each.people for each in roll.candidates}

    # Files come first, as whoever reads stdout may stop, or keep us waiting for ever.
    if csv:
        save(csv, marks_csv(marks, people))
    if feedback:
        save_feedback(everybody, feedback)
    remarks = [line.plain for line in passed_over_lines(roll.passed_over)]
    if into:
        filled = fill_with(read_gradebook(into), marks, people)
        save(into, filled.data)
        remarks += [
            f"{into}: entered {plural(filled.entered, 'mark')}",
            *(f"  {one}" for one in filled.remarks),
        ]
    if publish:
        perform(source, KeepMarks([(mark, packed(told)) for mark, told in everybody]), display.say)
        perform(source, PublishMarks(), display.say)
    with printing("the marks"):
        _print(marks, people, as_json=as_json, as_csv=print_csv)
    for remark in remarks:
        display.say(printable(remark))


def _roll(source: Path, like: str | None, pool: str | None, display: Display) -> Roll:
    if is_data_folder(source):
        if like:
            raise UsageError(f"{source} is a ladder with terms of its own, so leave out --like")
        return from_ladder(source, pool, display.say)
    if pool and not like:
        raise UsageError(f"--pool needs --like, as {source} is not a ladder's data folder")
    terms = read_terms(like, pool) if like else Terms(Pool(name="marking"), None)
    return from_download(source, terms.pool, terms.sandbox or Sandbox())


class _Interrupted(ArenaError):
    """Its text is the signal's name."""


def _interrupt(signal: str) -> None:
    raise _Interrupted(signal)


def _made(feedback: Path, source: Path) -> Path:
    if feedback.resolve().is_relative_to(source.resolve()):
        raise UsageError(f"{source} holds the submissions: give --feedback a folder outside it")
    try:
        feedback.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot write {feedback}: {error.strerror}") from None
    return feedback


def _print(marks: Sequence[Mark], people: People, *, as_json: bool, as_csv: bool) -> None:
    if as_json:
        show_json(marks)
    elif as_csv:
        show_csv(marks_csv(marks, people))
    else:
        print_marks(marks, RaisingConsole())
