"""The marks as a table in the terminal, and as a file of feedback for each account."""

from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from arena.results.log.disk import save
from arena.results.log.write import encode
from arena.results.marks import Feedback, GoalResult, Mark, as_number
from arena.runtime.programs.program import name_from, unique
from arena.text import printable

_UNLIMITED = 10_000


def print_marks(marks: Sequence[Mark], console: Console) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column("Account", overflow="fold")
    table.add_column("Points", justify="right")
    for goal in marks[0].goals:
        table.add_column(
            Text(f"{printable(goal.against)}\n{goal.win * 100:g}%"), justify="right", overflow="fold"
        )
    for mark in marks:
        table.add_row(Text(printable(mark.account)), as_number(mark.points), *map(_cell, mark.goals))
    if not console.is_terminal:
        console.width = _UNLIMITED
    console.print(table)
    if noted := [mark for mark in marks if mark.note]:
        console.print(Text("\nNotes", style="bold"))
    for mark in noted:
        console.print(Text(f"  {printable(mark.account)}: {mark.note}"), soft_wrap=not console.is_terminal)


def _cell(goal: GoalResult) -> Text:
    if not goal.matches:
        return Text("-", style="dim")
    style = "yellow" if goal.close else "green" if goal.met else "red"
    return Text(f"{goal.wins}/{goal.matches} {'met' if goal.met else '   '}", style=style)


def save_feedback(everybody: Sequence[tuple[Mark, Feedback]], folder: Path) -> None:
    """Write ACCOUNT.txt, and ACCOUNT.jsonl with some lost matches. Raises ArenaError."""
    stems = unique(name_from(mark.account) for mark, _ in everybody)
    for stem, (_, feedback) in zip(stems, everybody, strict=True):
        text = feedback.text
        if feedback.lost:
            save(folder / f"{stem}.jsonl", map(encode, feedback.lost))
            text += "\nSome lost matches:\n"
            text += "".join(f"  arena replay {stem}.jsonl {record.match}\n" for record in feedback.lost)
        save(folder / f"{stem}.txt", text.encode())
