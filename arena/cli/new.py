"""`arena new`: a starter bot."""

import shlex
from pathlib import Path

import click

from arena.runtime.programs.samples import SAMPLES, missing_tool, shipped, write_starter
from arena.text import printable, warn


@click.command("new")
@click.argument("name", type=Path, required=False)
@click.option(
    "--lang", metavar="LANGUAGE", help=f"One of {', '.join(SAMPLES)}.  [default: by NAME, or else python]"
)
def command(name: Path | None, lang: str | None) -> None:
    """Write a working bot to start from.

    NAME is the new file, such as alice or alice.go; by default it is bot.py, or its like in another
    language. No file is ever overwritten.
    """
    path = write_starter(lang, name)
    shown = printable(str(path))
    bot = shlex.quote(f"./{shown}" if shown.startswith("-") else shown)
    click.echo(
        f"Wrote {shown}. It plays as it is; its strategy is the function choose().\n\n"
        f"  Check it:           arena check {bot}\n"
        f"  Measure it:         arena match {bot} house-odds\n"
        f"  Play against it:    arena play {bot}\n"
        f"  Enter a ladder:     arena connect HOST:PORT --name YOURNAME -- {bot}\n\n"
        f"The lines that it reads and writes are explained in {shipped('protocol.md')}"
    )
    if tool := missing_tool(path):
        warn(f"to run it you need {tool}, which is not on your PATH")
