"""The `arena` command. Each subcommand is the `command` of the module that bears its name."""

import gc
import io
import sys
from importlib import import_module

import click

from arena.cli.sections import SectionedGroup
from arena.errors import ArenaError, UsageError, suggest
from arena.text import warn

_SECTIONS = {
    "To enter a contest": "rules play new check connect submit my",
    "To make a bot better": "match replay analyze exploit export",
    "To host a contest": "serve admin tournament grade rank web verify",
}


class _LazyGroup(SectionedGroup):
    """Imports only the command that runs, so that none pays for another's dependencies."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in (names := self.list_commands(ctx)):
            raise UsageError(f"there is no command {cmd_name!r}; {suggest(cmd_name, names)}")
        command: click.Command = import_module(f"arena.cli.{cmd_name}").command
        return command


@click.group(
    cls=_LazyGroup,
    sections=_SECTIONS,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    epilog="Results go to stdout, and progress and warnings to stderr. The exit status is 0 for success, "
    "1 for a check or run that failed or was cut short, and 2 for bad usage or config.",
)
@click.version_option(package_name="liars-dice-arena")
def arena() -> None:
    """Liar's Dice for bots: write one, test it, host a ladder, replay the matches."""


def main() -> None:
    # Imports and matches make many objects and hardly a cycle, so frequent collections would find nothing.
    gc.set_threshold(20_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the console cannot encode is escaped, as it is on stderr, and stops nothing.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arena(prog_name="arena", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.UsageError as error:
        warn(_reworded(error))
        sys.exit(2)
    except click.Abort:
        warn("interrupted")
        sys.exit(1)
    except ArenaError as error:
        if error.detail:
            click.echo(error.detail, err=True)
        warn(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)


def _reworded(error: click.UsageError) -> str:
    """One of click's complaints, as one line like the arena's own."""
    if isinstance(error, click.NoSuchOption) and error.possibilities:
        return f"there is no option {error.option_name}; {suggest(error.option_name, error.possibilities)}"
    text = error.format_message().removesuffix(".")
    advice = f"; see {error.ctx.command_path} --help" if error.ctx else ""
    return text[:1].lower() + text[1:] + advice
