"""Options and kinds of value that mean the same in every command."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click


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

LOG_HELP = "A LOG is a file, a .gz file, a data folder, or - for standard input."
BOT_HELP = (
    "A BOT is a house bot's name, a source file, a folder with a run script, or a command line, "
    "with an optional NAME= in front."
)
RULES_HELP = "A preset with overrides; see arena rules."

host_option = click.option(
    "--host", default="127.0.0.1", metavar="HOST", help="The address to listen on; 0.0.0.0 is for everybody."
)
tls_option = click.option("--tls", is_flag=True, help="Encrypt, and verify the server's certificate.")
ca_option = click.option(
    "--ca", type=Path, metavar="FILE", help="Use TLS, and trust only this PEM certificate."
)
