"""Options and kinds of value that mean the same in every command."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click
import msgspec

from arena.bots.client.session import SECRET_VARIABLE
from arena.core.standing import Method
from arena.errors import UsageError
from arena.runtime.programs.program import SHUTDOWN_S, Program
from arena.runtime.programs.resolving import resolve
from arena.runtime.sandbox.bubblewrap import Sandbox

if TYPE_CHECKING:
    from arena.tools.site_client import SiteClient


class Between(click.ParamType):  # type: ignore[type-arg]
    """Unlike click's ranges, this refuses NaN, says why in words, and keeps its bounds out of the help."""

    name = "number"

    def __init__(self, low: float, high: float, kind: type[int] | type[float] = int) -> None:
        self._low, self._high, self._kind = low, high, kind

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        with suppress(ValueError):
            if self._low <= (number := self._kind(value)) <= self._high:
                return number
        noun = "a whole number" if self._kind is int else "a number"
        raise click.BadParameter(f"{value!r} is not {noun} from {self._low} to {self._high}", ctx, param)


COUNT = Between(1, 10_000_000)
PORT = Between(0, 65535)
SECONDS = Between(0.001, 86_400, float)

_SITE = re.compile(r"(?i)https?://.*|[^/\\]{2,}:[0-9]+/?")

LOG_HELP = (
    "A LOG is a file, a .gz file, a data folder, the address of a ladder's site, or - for standard input."
)
BOT_HELP = (
    "A BOT is a house bot's name, a source file, a folder, an archive or a command line, "
    "with an optional NAME= in front."
)
RULES_HELP = "A preset with overrides; see arena rules."

host_option = click.option(
    "--host", default="127.0.0.1", metavar="HOST", help="The address to listen on; 0.0.0.0 is for everybody."
)
method_option = click.option(
    "--method",
    type=click.Choice(get_args(Method)),
    metavar="rating|runoff",
    help="List by rating, or by instant run-off, which beating the weak cannot win.  [default: rating]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
transcript_option = click.option(
    "--transcript",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write every line to and from each bot; - is stderr.",
)
no_sandbox_option = click.option(
    "--no-sandbox", is_flag=True, help="Run a course's submissions unconfined, with all your own rights."
)
tls_option = click.option("--tls", is_flag=True, help="Encrypt, and verify the server's certificate.")
ca_option = click.option(
    "--ca", type=Path, metavar="FILE", help="Use TLS, and trust only this PEM certificate."
)


def bot_options(startup_s: float | None = 10) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """How a bot is started, in every command that starts one."""
    startup = click.option(
        "--startup",
        "startup_s",
        type=SECONDS,
        default=startup_s,
        metavar="SECONDS",
        help="Time to say HELLO and PLAY.",
    )
    sandbox = click.option(
        "--sandbox", is_flag=True, help="Confine the bots: no network, files or much memory."
    )
    shutdown = click.option(
        "--shutdown",
        "shutdown_s",
        type=SECONDS,
        default=SHUTDOWN_S,
        metavar="SECONDS",
        help="Time to save state and exit, at the end.",
    )
    stderr = click.option("--show-stderr", is_flag=True, help="Show the bots' stderr as it comes.")
    return lambda command: startup(shutdown(stderr(sandbox(command))))


def is_site(text: str) -> bool:
    """Whether an argument that may be a file is the address of a ladder's site."""
    return bool(_SITE.fullmatch(text)) and not os.path.exists(text)  # noqa: PTH110 - a long name is no error


def read_log(log: str, **wanted: str | int | None) -> str:
    """A LOG as one on this machine. Of a ladder's, only what is `wanted` is fetched: see `/api/log`."""
    return str(site_at(log).download_log(**wanted)) if is_site(log) else log


def site_at(address: str) -> "SiteClient":
    """With `ACCOUNT@` before its host, it signs in, as one must to see one's matches on some ladders."""
    from arena.tools.site_client import SiteClient  # Only this needs HTTP.

    if not (found := re.fullmatch(r"(\w+://)?([^/:@]+)@(.*)", address)):
        return SiteClient(address)
    if not (secret := os.environ.get(SECRET_VARIABLE, "").strip()):
        raise UsageError(f"put the secret of {found[2]} in the variable {SECRET_VARIABLE}")
    return SiteClient((found[1] or "") + found[3], auth=(found[2], secret))


def read_bot(
    words: Sequence[str], *, sandbox: bool, limits: Sandbox | None = None, **starting: Any
) -> Program:
    """One BOT, or a command that the shell has split. The keywords are those of `bot_options`."""
    program = resolve(words[0] if len(words) == 1 else words)
    return replace(
        program, sandbox=(limits or Sandbox()) if sandbox and not program.house else None, **starting
    )


def show_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value)))


def show_csv(table: bytes) -> None:
    """Print a CSV file for a program, and so without the byte order mark that is there for Excel."""
    click.echo(table.decode("utf-8-sig").encode(), nl=False)
