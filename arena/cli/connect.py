"""`arena connect`: a bot on a server."""

import os
from pathlib import Path
from typing import Any

import click
import trio

from arena.bots.client.address import parse_address
from arena.bots.client.session import SECRET_VARIABLE, Signup
from arena.cli.options import BOT_HELP, COUNT, bot_options, ca_option, read_bot, tls_option, transcript_option
from arena.tools.bridge import connect


@click.command("connect", epilog=BOT_HELP)
@click.argument("address", metavar="ADDRESS")
@click.argument("bot", nargs=-1, required=True, metavar="-- BOT")
@click.option("--name", metavar="NAME", help="The entry, such as alice@v2.  [default: the bot's name]")
@click.option("--pool", metavar="POOL", help="Where to queue.  [default: the server's first]")
@click.option("--matches", "-n", type=COUNT, metavar="N", help="How many matches.  [default: until Ctrl-C]")
@click.option("--vs", default="", metavar="NAME,...", help="Play only these opponents, unrated.")
@transcript_option
@bot_options(startup_s=30)
@tls_option
@ca_option
def command(
    address: str,
    bot: tuple[str, ...],
    name: str | None,
    pool: str | None,
    matches: int | None,
    vs: str,
    transcript: Path | None,
    tls: bool,
    ca: Path | None,
    **starting: Any,
) -> None:
    """Enter a bot on a server's ladder.

    ADDRESS is that of its site, such as https://example.edu/arena, or HOST:PORT. The account's secret is read
    from ARENA_SECRET, and the bot never sees it. A lost connection is made again. Ctrl-C stops after the
    running matches.
    """
    program = read_bot(bot, **starting)
    opponents = tuple(filter(None, map(str.strip, vs.split(","))))
    signup = Signup(name or program.name, pool, matches, vs=opponents, secret=os.environ.get(SECRET_VARIABLE))
    trio.run(connect, program, parse_address(address, tls=tls, ca=ca), signup, transcript)
