"""Running the steps, and reporting on them."""

from collections.abc import Mapping

import click

from arena.errors import ArenaError
from arena.game.rules import Rules
from arena.processes import Program, attach, prepared
from arena.referee.pool import Pool
from arena.text import printable
from arena.workbench.check.harness import Failure, Harness
from arena.workbench.check.steps import Step, runs

_STDERR_LINES = 20
_WIDEST_LINE = 400


async def check(program: Program, rule_sets: Mapping[str, Rules], patience: float) -> None:
    """Print each step, up to the first that fails. Raises ArenaError if one does."""
    slowest = 0.0
    async with prepared(program) as program:
        for steps in runs(rule_sets):
            async with attach(program) as bot:
                harness = Harness(bot, patience)
                failed = await _first_failure(steps, harness)
            if failed:  # Only now has the bot written all its stderr.
                _report(*failed, harness)
                raise ArenaError(f"{program.name} failed the step '{failed[0].name}'")
            slowest = max(slowest, harness.slowest)
    pace = f"{slowest * 1000:.0f} ms, of the {Pool(name='usual').move_ms} ms that a move usually has"
    click.echo(f"{program.name} passed. Its slowest reply took {pace}.")


async def _first_failure(steps: list[Step], harness: Harness) -> tuple[Step, Failure] | None:
    for step in steps:
        try:
            remark = await step.run(harness)
        except Failure as failure:
            return step, failure
        click.echo(
            f"{click.style('ok', fg='green')}    {printable(step.name)}{f' ({remark})' if remark else ''}"
        )
    return None


def _report(step: Step, failure: Failure, harness: Harness) -> None:
    click.echo(f"{click.style('FAIL', fg='red', bold=True)}  {printable(step.name)}: {_shown(str(failure))}")
    sections = {
        "The last of the dialogue (S is the server, and C your bot)": list(harness.dialogue),
        "The last of its stderr": harness.bot.process.stderr.splitlines()[-_STDERR_LINES:],
    }
    for title, lines in sections.items():
        if lines:
            click.echo(f"\n{title}:\n" + "\n".join(f"  {_shown(line)}" for line in lines))
    fix = failure.fix if failure.fix and not step.narrow else step.fix
    click.echo(f"\n{click.style('Fix:', bold=True)} {fix}")


def _shown(text: str) -> str:
    half = _WIDEST_LINE // 2
    return printable(text if len(text) <= _WIDEST_LINE else f"{text[:half]}...{text[-half:]}")
