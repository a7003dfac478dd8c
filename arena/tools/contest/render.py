"""A report for people, in the terminal or as CSV."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace
from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from arena.results.ratings.sprt import expected_score
from arena.results.ratings.table import standings_table
from arena.text import csv_file, plural, printable
from arena.tools.contest.progress import quote
from arena.tools.contest.report import FAULT_KINDS, Candidate, Comparison, Faults, RunReport, Sprt

_FAULT_WORDS = {
    "timeout": ("timeout", "timeouts"),
    "illegal": ("round lost to illegal moves", "rounds lost to illegal moves"),
    "crash": ("match lost to a crash", "matches lost to crashes"),
    "absent": ("match missed", "matches missed"),
    "resign": ("match resigned", "matches resigned"),
}
_VERDICT_STYLES = {"better": "bold green", "not better": "bold red", "inconclusive": "bold yellow"}
_STUDENT = ("student", "id", "late", "main")
_STANDING = ("name", "rating", "low", "high", "matches", "wins")


def print_report(report: RunReport, console: Console) -> None:
    # Nothing is provisional here, as no more matches will come.
    standings = [replace(row, pool="Standings", provisional=False) for row in report.standings]
    sections: list[Sequence[RenderableType]] = [
        [standings_table(standings)] if standings else [],
        list(_crosstable(report, [row.name for row in standings], console.width)),
        [line for row in report.faults for line in fault_lines(row)],
        list(_left_out(report)),
        list(passed_over_lines(report.passed_over)),
        list(_students(report)),
        list(_renamed(report)),
        list(_candidates(report)),
        list(_conclusion(report)),
    ]
    for number, section in enumerate(filter(None, sections)):
        if number:
            console.print()
        for part in section:
            console.print(part, soft_wrap=isinstance(part, Text) and not console.is_terminal)


def _crosstable(report: RunReport, names: list[str], width: int) -> Iterator[RenderableType]:
    if len(names) < 3:
        return
    yield Text("How often each row was placed above each column, in %", style="bold")
    places = list(enumerate(names, 1))
    fitting = max((width - max(map(len, names)) - 6) // 5, 1)
    for first in range(0, len(names), fitting):
        columns = places[first : first + fitting]
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0)
        table.add_column("#", justify="right")
        table.add_column("Entry", overflow="fold")
        for place, _ in columns:
            table.add_column(str(place), justify="right", min_width=4)
        for place, name in places:
            table.add_row(str(place), Text(name), *(_cell(report, name, other) for _, other in columns))
        yield Padding(table, (1 if first else 0, 0, 0, 0), expand=False)


def _cell(report: RunReport, name: str, other: str) -> Text:
    if other not in report.crosstable[name]:
        return Text("-", style="dim")
    won, lost = report.crosstable[name][other], report.crosstable[other][name]
    return Text(
        f"{100 * won / (won + lost):.0f}", style="green" if won > lost else "red" if won < lost else ""
    )


def fault_counts(row: Faults) -> str:
    """`2 timeouts, 1 match missed`; empty if there are none."""
    return ", ".join(
        plural(getattr(row, kind), *_FAULT_WORDS[kind]) for kind in FAULT_KINDS if getattr(row, kind)
    )


def fault_lines(row: Faults) -> Iterator[Text]:
    yield Text.assemble((row.name, "bold yellow"), f": {fault_counts(row) or 'no faults'}")
    for cause in row.causes:
        where = f"{cause.kind} in match {cause.match}: " if cause.match else ""
        yield Text(f"  {where}{printable(cause.text)}")
        yield from (Text(f"  {line}", style="dim") for line in quote(cause.stderr))


def _left_out(report: RunReport) -> Iterator[Text]:
    if report.left_out:
        yield Text("Left out", style="bold yellow")
    for bot in report.left_out:
        yield Text(f"  {printable(bot.reason)}")
        yield from (Text(f"  {line}", style="dim") for line in quote(bot.detail))


def passed_over_lines(reasons: Mapping[str, str]) -> Iterator[Text]:
    """Name the files of a download that are in no bot, under the reason."""
    for reason in dict.fromkeys(reasons.values()):
        yield Text(f"Passed over ({reason})", style="bold")
        yield from (Text(f"  {printable(name)}", style="dim") for name in reasons if reasons[name] == reason)


def _students(report: RunReport) -> Iterator[Text]:
    if report.students:
        yield Text("Students", style="bold")
    for name, row in report.students.items():
        yield Text(printable(f"  {name} is {row}{f', with {row.main}' if row.main else ''}"))


def _renamed(report: RunReport) -> Iterator[Text]:
    """Whoever gives marks must be able to tell whose each bot is."""
    renamed = {
        name: file
        for name, file in report.submissions.items()
        if name not in (file, Path(file).stem) and name not in report.students
    }
    if renamed:
        yield Text("Renamed", style="bold yellow")
    yield from (Text(f"  {name} is {printable(file)}") for name, file in renamed.items())


def _candidates(report: RunReport) -> Iterator[RenderableType]:
    if not report.candidates:
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column("Candidate", overflow="fold")
    for heading in ("Score", "Elo", "95% interval"):
        table.add_column(heading, justify="right", no_wrap=True)
    for row in report.candidates:
        gap = [f"{row.elo:+.0f}", f"{row.low:+.0f} to {row.high:+.0f}"]
        is_best = row is report.candidates[0]
        table.add_row(Text(printable(row.bot)), f"{row.score:.1%}", *(["", ""] if is_best else gap))
    yield Text("Against the field, with each one's gap to the best", style="bold")
    yield table


def _best(candidates: list[Candidate]) -> Text:
    best, *others = candidates
    close = [row.name for row in others if row.high >= 0]
    ending = f", but it is too close to call with {_some(close)}: play more --matches" if close else ""
    return Text(f"{best.name} did best{ending}.", style="bold")


def _conclusion(report: RunReport) -> Iterator[Text]:
    deals = "each deal played from every seat" if report.duplicate else "each with fresh dice"
    played = plural(report.matches, "match", "matches")
    yield Text(
        f"{played}{'' if report.complete else ' so far'}, {deals}, in {report.seconds:.1f} s.", style="dim"
    )
    if len(report.candidates) > 2:
        yield _best(report.candidates)
    if not (gap := report.comparison):
        return
    against = f" against {_some(gap.against)}" if gap.against else ""
    interval = f"95% interval {gap.low:+.0f} to {gap.high:+.0f}"
    yield Text(f"{gap.name} minus {gap.other}{against}: {gap.elo:+.0f} Elo ({interval}).")
    if report.sprt:
        yield _verdict(report.sprt, gap, report.complete)
    elif gap.low > 0 or gap.high < 0:
        yield Text(f"{gap.name if gap.low > 0 else gap.other} is stronger.", style="bold")
    else:
        yield Text("Too close to call: play more --matches, or let --sprt decide.", style="bold")


def _verdict(sprt: Sprt, gap: Comparison, complete: bool) -> Text:
    if sprt.verdict == "better":
        meaning = (
            f"{gap.name} gains more than {sprt.elo0:g} Elo on {gap.other} (error rate {sprt.alpha:.3g})."
        )
    elif sprt.verdict == "not better":
        points = 100 * (expected_score(sprt.elo1) - 0.5)
        meaning = (
            f"{gap.name} does not gain {sprt.elo1:g} Elo, or {points:.1f} wins in 100, "
            f"on {gap.other} (error rate {sprt.beta:.3g})."
        )
    else:
        cause = "the cap on --matches came first" if complete else "the run stopped first"
        meaning = f"{cause} (LLR {sprt.llr:+.2f}; a verdict takes {sprt.lower:+.2f} or {sprt.upper:+.2f})."
    return Text.assemble("Verdict: ", (sprt.verdict, _VERDICT_STYLES[sprt.verdict]), f": {meaning}")


def _some(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 3 else f"{len(names)} others"


def report_csv(report: RunReport) -> bytes:
    """A row for each bot, with its standing, its faults and its row of the crosstable."""
    above = {row.name: f"above {row.name}" for row in report.standings}
    runoff = ["chance"] if any(row.method == "runoff" for row in report.standings) else []
    student = _STUDENT if report.students else ()
    columns = ["place", *_STANDING, *FAULT_KINDS, "problem", "submission", *student, *above.values(), *runoff]
    faults = {row.name: row for row in report.faults}
    rows: list[dict[str, object]] = []
    for row in report.standings:
        own = faults.get(row.name, Faults(row.name))
        rows.append(
            {
                "place": row.place,
                **{key: getattr(row, key) for key in (*_STANDING, *runoff)},
                **{kind: getattr(own, kind) for kind in FAULT_KINDS},
                "problem": own.causes[0].text if own.causes else "",
                **_origin(report, row.name),
                **{above[other]: count for other, count in report.crosstable[row.name].items()},
            }
        )
    rows += (
        {"name": bot.name, "problem": bot.reason, **_origin(report, bot.name)} for bot in report.left_out
    )
    return csv_file([columns, *(map(row.get, columns) for row in rows)])


def _origin(report: RunReport, name: str) -> dict[str, str]:
    cells = {"submission": report.submissions.get(name, "")}
    if row := report.students.get(name):
        cells.update(zip(_STUDENT, (row.student, row.id, "late" if row.late else "", row.main), strict=True))
    return cells
