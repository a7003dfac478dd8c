"""`run`: a strategy as a whole program."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from arena.bots.client.address import Address, parse_address, tls_context
from arena.bots.client.blocking import play_on_pipes, play_over_tcp
from arena.bots.client.session import SECRET_VARIABLE, Session, Signup
from arena.bots.player import AsyncStrategy, Listener, Player, Strategy, is_async
from arena.core.protocol.addresses import BOT_PORT
from arena.errors import ArenaError, UsageError
from arena.text import warn


def run(
    strategy: Strategy | AsyncStrategy,
    *,
    on_line: Listener | None = None,
    host: str | None = None,
    port: int = BOT_PORT,
    name: str | None = None,
    pool: str | None = None,
    matches: int | None = None,
    tables: int = 1,
    threads: bool = False,
    vs: Sequence[str] = (),
    tls: bool = False,
    argv: Sequence[str] | None = None,
) -> None:
    """Answer every turn with `strategy(turn)`, and return when there is no more to play.

    With a host, or a site's `https://` address as the host, this signs in with the secret in
    ARENA_SECRET, if any, and reconnects as needed. With none it speaks on stdin and stdout, and `print`
    goes to stderr. `on_line` is given every line from the server but `TURN`.

    Several `tables` are answered one by one, unless `strategy` is `async`, which runs under asyncio,
    or `threads` gives each turn a thread.

    The command line, `[HOST PORT [NAME [POOL [MATCHES]]]] [--tables N] [--vs NAMES] [--tls]`,
    overrides the keywords; a site's address takes the place of both HOST and PORT.
    Pass `argv=[]` if your script has arguments of its own.
    A refusal ends the program, with one line on stderr.
    """
    settings: dict[str, Any] = {
        "host": host,
        "port": port,
        "tls": tls,
        "name": name or _script_name(),
        "pool": pool,
        "matches": matches,
        "tables": tables,
        "vs": vs if isinstance(vs, str) else ",".join(vs),
    }
    settings |= _command_line(sys.argv[1:] if argv is None else argv)
    host, port, tls = map(settings.pop, ("host", "port", "tls"))
    settings["vs"] = tuple(filter(None, settings["vs"].split(",")))
    try:
        address = None if host is None else _address(host, port, tls)
        signup = Signup(secret=os.environ.get(SECRET_VARIABLE) if address else None, **settings)
        if threads or is_async(strategy):
            from arena.bots.concurrent import play_concurrently  # Other bots start sooner without Trio.

            play_concurrently(strategy, on_line, address, signup)
            return
        session = Session(signup, str(address) if address else None)
        answer = Player(cast(Strategy, strategy), on_line, session).answer
        if address:
            play_over_tcp(session, address, answer)
        else:
            play_on_pipes(session, answer)
    except ArenaError as error:
        warn(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except KeyboardInterrupt:
        sys.exit(130)


def _address(host: str, port: int, tls: bool) -> Address:
    if "://" in host:
        return parse_address(host, tls=tls)
    return Address(host, port, tls_context() if tls else None)


def _script_name() -> str:
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", Path(sys.argv[0]).stem).strip("_.-")[:32] or "bot"


def _command_line(argv: Sequence[str]) -> dict[str, Any]:
    """The keywords of `run` that the command line gives."""
    if not argv:
        return {}
    import argparse  # A bot that the arena starts has no arguments, and starts sooner without this.

    parser = argparse.ArgumentParser(
        description="A Liar's Dice bot. With no HOST it speaks on stdin and stdout.",
        epilog=f"The account's secret, if it has one, is read from {SECRET_VARIABLE}.",
    )
    parser.add_argument("host", metavar="HOST", nargs="?", help="or a site's address, with no PORT")
    if not any("://" in word for word in argv):
        parser.add_argument("port", metavar="PORT", nargs="?", type=int)
    parser.add_argument("name", metavar="NAME", nargs="?", help="the name to play under")
    parser.add_argument("pool", metavar="POOL", nargs="?", help="by default the server's first")
    parser.add_argument("matches", metavar="MATCHES", nargs="?", type=int, help="by default, no end")
    parser.add_argument("--tables", metavar="N", type=int, help="how many matches to play at once")
    parser.add_argument("--vs", metavar="NAME,...", help="play only these opponents, unrated")
    parser.add_argument("--tls", action="store_const", const=True, help="connect with TLS")
    return {
        key: value for key, value in vars(parser.parse_intermixed_args(argv)).items() if value is not None
    }
