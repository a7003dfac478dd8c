"""A person's seat at any server: what is shown, and what is typed."""

import os
import sys
from collections.abc import AsyncGenerator
from contextlib import aclosing

import click
import trio
from msgspec.structs import replace

from arena.bots.request import Request
from arena.errors import ArenaError
from arena.game.moves import IllegalMove
from arena.game.view import View
from arena.protocol.framing import MAX_CLIENT_LINE, LineReader
from arena.protocol.lines import Line, parse_line
from arena.protocol.messages import YourTurn, decode
from arena.protocol.moves import format_move
from arena.text import printable
from arena.workbench.address import Address
from arena.workbench.play.screen import Screen
from arena.workbench.play.typed import read_move
from arena.workbench.remote import Remote
from arena.workbench.tasks import race

_BEATS_S = {"MOVE": 0.3, "SHOW": 0.5, "REVEAL": 1.5}
"""How long each of these stays the last thing on the screen, where the clock has time for that."""
_LEISURE_MS = 60_000
_HELP = """\
  3 4, 3x4, three fours   a bid: the quantity, then the face
  raise, r                the smallest raise
  liar, l                 call the last bid a lie
  exact, e                call it exactly right, if the rules allow
  3 4 keep 4 4            bid, show those dice and reroll the rest, if the rules allow
  7                       in a sum round, a total
  pair 6, two pairs 5 2, three 4, straight 6, full house 3 2; accept; keep 6 6
                          in the common-hand game
  rules, help, quit"""


async def visit(address: Address, request: Request, *, plain: bool) -> None:
    """Play on a server: by default in its pool for people, if it has one."""
    _, pools = await Remote(address, request).look_up("POOLS")
    coached = next((pool.keys.get("name") for pool in pools if pool.keys.get("coach") == "yes"), None)
    await sit(address, replace(request, pool=request.pool or coached), plain=plain)


async def sit(address: Address, request: Request, *, plain: bool) -> None:
    seat = _Seat(Remote(address, request), Screen(plain=plain))
    await race(seat.follow, seat.answer)


class _Seat:
    def __init__(self, remote: Remote, screen: Screen) -> None:
        self._remote = remote
        self._screen = screen
        self._turn: tuple[str, View] | None = None
        self._asked = trio.Event()
        self._at_leisure = False

    async def follow(self) -> None:
        async with aclosing(self._remote.lines()) as batches:
            async for batch in batches:
                for text in batch:
                    line = parse_line(text)
                    try:
                        self._show(line)
                    except (LookupError, ValueError, ArithmeticError, TypeError, ArenaError, IllegalMove):
                        raise ArenaError(
                            f"the server sent a line that makes no sense: {text[:200]}"
                        ) from None
                    await trio.sleep(_BEATS_S.get(line.verb, 0) if self._at_leisure else 0)

    async def answer(self) -> None:
        """Input is read only on a turn, so that moves can be piped in. Returns if the person leaves."""
        keyboard = _keyboard()
        async with aclosing(keyboard):
            while True:
                await self._asked.wait()
                text = await anext(keyboard, "quit")
                if text.strip().lower() in ("q", "quit", "exit", "resign"):
                    self._remote.send("QUIT\n")
                    click.echo("You leave the table.")
                    return
                if self._turn:
                    self._act(text, *self._turn)

    def _show(self, line: Line) -> None:
        if line.verb in ("ARENA", "FAULT", "OUT", "END") and self._turn:
            self._turn, self._asked = None, trio.Event()
            click.echo()
        message = decode(line)
        for text in self._screen.tell(message):
            click.secho(text, bold=line.verb in ("MATCH", "END", "OUT") or None)
        if line.verb == "MATCH":
            move_ms = line.keys["move_ms"]
            self._at_leisure = sys.stdout.isatty() and (move_ms == "-" or int(move_ms) >= _LEISURE_MS)
        elif isinstance(message, YourTurn):
            self._turn = message.id, self._screen.view(message)
            _drop_type_ahead()
            self._asked.set()
            click.echo("> ", nl=False)

    def _act(self, text: str, turn_id: str, view: View) -> None:
        if not sys.stdin.isatty():
            click.echo(printable(text))
        match text.strip().lower():
            case "help" | "h" | "?":
                click.echo(_HELP)
            case "rules":
                click.echo("\n".join(self._screen.rules()))
            case _:
                try:
                    move = read_move(text, view)
                except IllegalMove as error:
                    click.echo(f"Not played: {error}.")
                else:
                    self._turn, self._asked = None, trio.Event()
                    self._remote.send(f"{format_move(move)} id={turn_id}\n")
                    return
        click.echo("> ", nl=False)


def _drop_type_ahead() -> None:
    """What was typed before the turn was shown is no answer to it."""
    if sys.platform != "win32" and os.isatty(0):
        import termios

        termios.tcflush(0, termios.TCIFLUSH)


async def _keyboard() -> AsyncGenerator[str, None]:
    """A thread left waiting in `sys.stdin` would hold its lock as Python exits, so this reads beneath it."""
    reader = LineReader(MAX_CLIENT_LINE)
    while data := await trio.to_thread.run_sync(os.read, 0, MAX_CLIENT_LINE, abandon_on_cancel=True):
        for text in reader.feed(data):
            yield text.removesuffix("\r")
        if reader.failure:
            reader = LineReader(MAX_CLIENT_LINE)
    for text in reader.finish():
        yield text
