"""`arena admin` itself, and what its commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Concatenate

import click

from arena.cli.sections import SectionedGroup
from arena.errors import ArenaError
from arena.ladder.admin.accounts import Admin, administering
from arena.ladder.store.folder import check_owner
from arena.text import warn

_data_option = click.option(
    "--data", type=Path, metavar="FOLDER", help="The data folder.  [default: arena-data]"
)


_SECTIONS = {
    "The server": "status reload backup reindex accept",
    "Accounts": "invite reset delete kick ban unban",
    "Results": "start marks close-season reopen-season void unvoid retire unretire hide unhide",
    "Bots that were handed in": "submissions logs use withdraw export",
}


@click.group("admin", cls=SectionedGroup, sections=_SECTIONS)
@_data_option
@click.pass_context
def command(context: click.Context, data: Path | None) -> None:
    """Manage a ladder's accounts and data.

    It works whether the server is running or not, and only for the owner of the data folder.
    """
    context.obj = data


def action(function: Callable[Concatenate[Admin, ...], None]) -> click.Command:
    """A subcommand that is handed an `Admin`. It takes `--data` too, as people put that on either side."""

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
            with administering(data, warn) as admin:
                function(admin, **arguments)
        except OSError as error:
            raise ArenaError(f"cannot use {error.filename or data}: {error.strerror}") from None

    return command.command()(_data_option(run))
