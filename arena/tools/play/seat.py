"""A person's seat at any server: what is shown, and what is typed."""

import os
import sys
from collections.abc import AsyncGenerator
from contextlib import aclosing

import click
import trio
from msgspec.structs import replace

from arena.bots.client.address import Address
from arena.bots.client.remote import Remote, look_up
from arena.bots.client.session import Heard, Signup
from arena.core.game.events import DieShown, Moved, Revealed
from arena.core.game.moves import IllegalMove
from arena.core.game.view import View
from arena.core.narration.typed import read_move
from arena.core.protocol import messages as said
from arena.core.protocol.framing import MAX_CLIENT_LINE, LineReader
from arena.core.protocol.moves import reply_line
from arena.core.protocol.requests import Command, encode_request
from arena.errors import ArenaError
from arena.runtime.tasks import race
from arena.text import printable
from arena.tools.play.screen import Screen

_PAUSES_S = {Moved: 0.3, DieShown: 0.5, Revealed: 1.5}
"""How long each of these stays the last thing on the screen, where the clock has time for that."""
_SLOW_CLOCK_MS = 60_000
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


async def visit(address: Address, signup: Signup, *, plain: bool) -> None:
    """Play on a server: by default in its pool for people, if it has one."""
    _, pools = await look_up(address, Command("POOLS"))
    coached = next((pool.name for pool in pools if isinstance(pool, said.PoolRow) and pool.coach), None)
    await sit(Remote(address, replace(signup, pool=signup.pool or coached)), plain=plain)


async def sit(remote: Remote, *, plain: bool) -> None:
    seat = _Seat(remote, Screen(plain=plain))
    await race(lambda: remote.run(seat.follow), seat.answer)


class _Seat:
    def __init__(self, remote: Remote, screen: Screen) -> None:
        self._remote = remote
        self._screen = screen
        self._turn: tuple[str, View] | None = None
        self._asked = trio.Event()
        self._pauses = False

    async def follow(self, heard: Heard) -> None:
        for text, _ in heard:
            try:
                self._show(message := said.decode(text))
            except (LookupError, ValueError, ArithmeticError, TypeError, ArenaError, IllegalMove):
                raise ArenaError(f"the server sent a line that makes no sense: {text[:200]}") from None
            pause = _PAUSES_S.get(type(message.event), 0) if isinstance(message, said.GameEvent) else 0
            await trio.sleep(pause if self._pauses else 0)

    async def answer(self) -> None:
        """Input is read only on a turn, so that moves can be piped in. Returns if the person leaves."""
        keyboard = _keyboard()
        async with aclosing(keyboard):
            while True:
                await self._asked.wait()
                text = await anext(keyboard, "quit")
                if text.strip().lower() in ("q", "quit", "exit", "resign"):
                    await self._remote.send(encode_request(Command("QUIT")))
                    click.echo("You leave the table.")
                    return
                if self._turn:
                    await self._act(text, *self._turn)

    def _show(self, message: said.Message | None) -> None:
        if isinstance(message, said.Greeting | said.Fault | said.Out | said.End) and self._turn:
            self._turn, self._asked = None, trio.Event()
            click.echo()
        for text in self._screen.tell(message):
            click.secho(text, bold=isinstance(message, said.MatchStarted | said.End | said.Out) or None)
        if isinstance(message, said.MatchStarted):
            self._pauses = sys.stdout.isatty() and (message.move_ms or _SLOW_CLOCK_MS) >= _SLOW_CLOCK_MS
        elif isinstance(message, said.YourTurn):
            self._turn = message.id, self._screen.view(message)
            _drop_type_ahead()
            self._asked.set()
            click.echo("> ", nl=False)

    async def _act(self, text: str, turn_id: str, view: View) -> None:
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
                    await self._remote.send(reply_line(move, turn_id))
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
