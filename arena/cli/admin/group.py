"""`arena admin` itself, and what its commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Concatenate, NamedTuple, TypeVar

import click

from arena.cli.sections import SectionedGroup
from arena.errors import ArenaError
from arena.ladder.admin.control import perform
from arena.ladder.store.folder import check_owner
from arena.runtime.channel import Request
from arena.text import warn

_data_option = click.option(
    "--data", type=Path, metavar="FOLDER", help="The data folder.  [default: arena-data]"
)
_R = TypeVar("_R")
_SECTIONS = dict.fromkeys(["The server", "Accounts", "Results", "Bots that were handed in"], "")


class Folder(NamedTuple):
    """The data folder that a command is for."""

    data: Path

    def do(self, action: Request[_R]) -> _R:
        return perform(self.data, action, warn)


@click.group("admin", cls=SectionedGroup, sections=_SECTIONS)
@_data_option
@click.pass_context
def command(context: click.Context, data: Path | None) -> None:
    """Manage a ladder's accounts and data.

    It works whether the server is running or not, and only for the owner of the data folder.
    """
    context.obj = data


def command_in(section: str, function: Callable[Concatenate[Folder, ...], None]) -> None:
    """Add a subcommand that is handed a `Folder`. People put `--data` on either side of it."""

    @wraps(function)
    def run(data: Path | None, **arguments: Any) -> None:
        data = data or click.get_current_context().obj or Path("arena-data")
        if arguments.get("dry_run") and not data.exists():
            data = Path(click.get_current_context().with_resource(TemporaryDirectory()))
        try:
            # A host may hand out accounts before the first start.
            if function.__name__ == "invite" and not data.exists():
                data.mkdir(mode=0o700, parents=True)
                warn(f"made a new data folder, {data}; if you have one already, name it with --data")
            check_owner(data)
            function(Folder(data), **arguments)
        except OSError as error:
            raise ArenaError(f"cannot use {error.filename or data}: {error.strerror}") from None

    command.add_to_section(section, click.command()(_data_option(run)))
