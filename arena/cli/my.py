"""`arena my`: the bots that an account has handed in."""

import os
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate

import click

from arena.bots.client.session import SECRET_VARIABLE
from arena.cli.options import ca_option, json_option, show_json
from arena.core.protocol.submissions import Logs, Overview, PoolResult, UploadRow
from arena.errors import UsageError
from arena.text import plural, printable, printable_lines
from arena.tools.submitting import RemoteAccount


def with_account(function: Callable[Concatenate[RemoteAccount, ...], None]) -> Callable[..., None]:
    @click.argument("url")
    @click.option(
        "--name",
        required=True,
        metavar="NAME",
        help=f"Your account, whose secret is in {SECRET_VARIABLE}.",
    )
    @ca_option
    @wraps(function)
    def run(url: str, name: str, ca: Path | None, **arguments: Any) -> None:
        if not (secret := os.environ.get(SECRET_VARIABLE, "").strip()):
            raise UsageError(f"put the secret of {name} in the environment variable {SECRET_VARIABLE}")
        function(RemoteAccount(url, name, secret, ca), **arguments)

    return run


@click.group("my")
def command() -> None:
    """See and manage the bots that you have handed in.

    URL is the ladder's site. A VERSION is such as ann@3, or just 3.
    """


@command.command()
@with_account
@json_option
def bots(account: RemoteAccount, as_json: bool) -> None:
    """List your uploads, with their verdicts and ratings."""
    overview = account.overview()
    if as_json:
        show_json(overview)
        return
    show_uploads(overview.uploads, overview.current)
    if overview.building or overview.failure:
        click.echo(printable(overview.failure or f"{overview.building} is being built"))
    _show_current(overview)


@command.command()
@with_account
@click.argument("version", required=False)
@json_option
def logs(account: RemoteAccount, version: str | None, as_json: bool) -> None:
    """Show the build, stderr and crashes of a version, or of your latest upload."""
    (show_json if as_json else show_logs)(account.logs(version))


@command.command()
@with_account
@click.argument("version")
@click.option("--pool", metavar="POOL", help="Where it plays.  [default: your last]")
def use(account: RemoteAccount, version: str, pool: str | None) -> None:
    """Go back to an earlier version, or move one to another pool."""
    _show_current(account.use(version, pool))


@command.command()
@with_account
def withdraw(account: RemoteAccount) -> None:
    """Stop your version from playing. It is kept, with its results."""
    _show_current(account.withdraw())


def show_uploads(uploads: Sequence[UploadRow], current: str | None) -> None:
    """They come newest first, and the newest is shown last, next to the prompt."""
    names, files = (max((len(getattr(row, key)) for row in uploads), default=0) for key in ("name", "file"))
    for row in reversed(uploads):
        mark, time = "*" if row.name == current else " ", row.time[:16].replace("T", " ")
        outcome = "; ".join(map(_result, row.results)) or row.verdict
        click.echo(
            printable(f"{mark} {row.name:{names}}  {time} UTC  {row.file:{files}}  {outcome}{_how(row)}")
        )


def show_logs(logs: Logs) -> None:
    upload = logs.upload
    click.echo(printable(f"{upload.name} ({upload.file}): {upload.verdict}{_how(upload)}"))
    sections = {
        "The build and the check": logs.build,
        "Stderr of recent matches": logs.stderr,
        "Crashes": logs.crashes,
    }
    for heading, text in sections.items():
        if text or upload.accepted:
            click.echo(f"\n{click.style(f'{heading}:', bold=True)}\n{printable_lines(text) or '(nothing)'}")


def _how(upload: UploadRow) -> str:
    return f" ({upload.how})" if upload.how else ""


def _result(result: PoolResult) -> str:
    rating = "no rating" if result.rating is None else f"{result.rating:.0f}{'?' * result.provisional}"
    matches, faults = plural(result.matches, "match", "matches"), plural(result.faults, "fault")
    return f"{rating} in {result.pool}, {matches}, {faults}"


def _show_current(overview: Overview) -> None:
    plays = f"{overview.current} plays in {overview.pool}"
    click.echo(printable(plays if overview.current else f"{overview.account} has no version on the ladder"))
