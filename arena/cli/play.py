"""`arena play`: a person at the table."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import Any

import click
import trio

from arena.bots.client.address import parse_address
from arena.bots.client.session import SECRET_VARIABLE, Signup
from arena.cli.options import BOT_HELP, RULES_HELP, Between, bot_options, ca_option, read_bot, tls_option
from arena.core.game.presets import parse_rules
from arena.core.protocol.names import ANCHOR
from arena.errors import UsageError
from arena.tools.play.local import play_locally
from arena.tools.play.screen import can_draw
from arena.tools.play.seat import visit


@click.command("play", epilog=BOT_HELP)
@click.argument("bots", nargs=-1, metavar="[BOT]...")
@click.option("--rules", metavar="RULES", help=f"{RULES_HELP}  [default: classic]")
@click.option("--matches", "-n", type=Between(1, 1000), default=1, metavar="N", help="How many matches.")
@click.option("--ascii", "plain", is_flag=True, help="Draw the dice in plain ASCII.")
@bot_options()
@click.option("--server", metavar="ADDRESS", help="A site or HOST:PORT; any secret is in ARENA_SECRET.")
@click.option("--name", metavar="NAME", help="Your name on the server.")
@click.option("--pool", metavar="POOL", help="Where to queue.  [default: the one for practice]")
@tls_option
@ca_option
def command(
    bots: tuple[str, ...],
    rules: str | None,
    matches: int,
    plain: bool,
    server: str | None,
    name: str | None,
    pool: str | None,
    tls: bool,
    ca: Path | None,
    **starting: Any,
) -> None:
    """Play in the terminal, against bots or on a server.

    Each BOT takes a seat. With none, you play house-odds.
    """
    plain = plain or not can_draw()
    if server is None:
        if name or pool or tls or ca:
            raise UsageError("--name, --pool, --tls and --ca need --server")
        programs = [read_bot([bot], **starting) for bot in bots or [ANCHOR]]
        game = partial(play_locally, programs, parse_rules(rules or "classic"), matches, plain=plain)
    elif bots or rules:
        raise UsageError("on a server, the --pool sets the rules and the opponents")
    elif name is None:
        raise UsageError("--server needs your --name")
    else:
        signup = Signup(name, pool, matches, secret=os.environ.get(SECRET_VARIABLE))
        game = partial(visit, parse_address(server, tls=tls, ca=ca), signup, plain=plain)
    try:
        trio.run(game)
    except KeyboardInterrupt:
        click.echo("\nYou leave the table.")
        sys.exit(1)
