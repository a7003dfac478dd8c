"""An analysis for the terminal."""

import shlex
from collections.abc import Iterator, Sequence

from arena.core.narration.words import percent
from arena.results.replay.analysis.report import FEWEST, NO_HABIT, Analysis, Example, Losses, Rate
from arena.text import paragraph, plural, printable

_MOST_NAMED = 5


def render(analysis: Analysis, log: str) -> str:
    """`log` is as the user gave it, for the commands that replay the examples."""
    return "\n".join(_lines(analysis, log))


def _lines(analysis: Analysis, log: str) -> Iterator[str]:
    total = analysis.losses
    yield paragraph(
        f"{_some(analysis.entries)} won {analysis.wins:,} of {plural(analysis.matches, 'match', 'matches')} "
        f"under {_some(analysis.rules)}, and lost {total.lost:,} of {plural(total.rounds, 'round')}."
    )
    if analysis.rules[1:]:
        yield "Advice for one game may not suit another: --pool takes them apart."
    yield ""
    yield "Its costliest habits, against these opponents:" if analysis.habits else NO_HABIT
    for number, habit in enumerate(analysis.habits, 1):
        yield ""
        yield f"{number}. {habit.title}."
        yield paragraph(habit.evidence, "   ")
        yield paragraph(f"Try: {habit.advice}", "   ")
        yield paragraph(f"Example, round {habit.example.round}: {habit.example.text}", "   ")
        if habit.example.match:
            yield f"     {printable(_replay_command(log, habit.example))}"
    groups = [total], analysis.by_dice, analysis.by_opening, analysis.by_opponent
    yield from _table(
        ["Where the dice go", "Rounds", "Lost", "Share", "Wrong calls", "Caught bids", "Faults"],
        [
            [f"Against {row.label}" if rows is analysis.by_opponent else row.label, *_loss_cells(row)]
            for rows in groups
            for row in rows
        ],
    )
    yield from _rates(["Calls, by odds of being right", "Calls", "Right", "By the odds"], analysis.calls)
    yield from _rates(["Bids, by odds of being true", "Bids", "True", "By the odds"], analysis.bids)
    yield from _rates(["Tells", "Bids", "Share", "By chance"], analysis.tells)
    yield ""
    yield f"Odds are from its own dice alone. A dash stands for a share of fewer than {FEWEST} cases."


def _replay_command(log: str, example: Example) -> str:
    log = "LOG" if log == "-" else log
    return shlex.join(["arena", "replay", log, example.match or "", "--as", example.entry, "--odds"])


def _loss_cells(row: Losses) -> list[str]:
    counts = [f"{count:,}" for count in (row.rounds, row.lost, row.wrong_calls, row.caught_bids, row.faults)]
    return [*counts[:2], _share(row.share), *counts[2:]]


def _rates(heading: list[str], rows: Sequence[Rate]) -> Iterator[str]:
    return _table(
        heading, [[row.label, f"{row.cases:,}", _share(row.share), _share(row.expected)] for row in rows]
    )


def _table(heading: list[str], rows: list[list[str]]) -> Iterator[str]:
    if not rows:
        return
    lines = [heading, *([f"  {printable(label)}", *cells] for label, *cells in rows)]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    yield ""
    for label, *cells in lines:
        yield "  ".join([label.ljust(first), *map(str.rjust, cells, widths)])


def _share(share: float | None) -> str:
    return "-" if share is None else percent(share)


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return " and ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
