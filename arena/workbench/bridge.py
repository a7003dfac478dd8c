"""A bot process on a remote server. The bridge signs in and queues, so the bot never holds the secret."""

import signal
from contextlib import aclosing
from tempfile import TemporaryDirectory

import click
import trio
from msgspec.structs import replace

from arena.bots.request import Request
from arena.errors import ArenaError
from arena.processes import Program
from arena.protocol.errors import Refusal
from arena.protocol.lines import parse_line
from arena.protocol.moves import MOVE_VERBS
from arena.protocol.requests import parse_hello
from arena.text import plural, printable
from arena.workbench.address import Address
from arena.workbench.attach import Attached, attach, build
from arena.workbench.progress import Progress, tell
from arena.workbench.remote import Remote
from arena.workbench.tasks import race

PATIENCE_S = 30
"""For a bot to say `HELLO`, and to read what it is sent."""
_FAREWELL_S = 1
_PASSED_ON = MOVE_VERBS | {"RESIGN", "QUIT", "STOP", "PING", "POOLS", "WHO", "LIVE", "RANK", "STATUS"}
_ADVICE = "arena check may show why"


async def connect(program: Program, address: Address, request: Request) -> None:
    """Play as `request` asks, at as many tables as the bot does. Raises ArenaError."""
    greeting, standings = await Remote(address, request).look_up(f"RANK {request.pool or ''}")
    tell(f"connected to {address}{' with TLS' if address.tls else ''}")
    with TemporaryDirectory(prefix="arena-") as builds:
        async with attach(await build(program, builds), PATIENCE_S, _echo) as bot:
            await bot.send(f"{greeting}\n")
            remote = Remote(address, replace(request, tables=await _tables_asked(bot)))
            progress = Progress(remote, request.name, standings)
            bridge = _Bridge(bot, remote, progress)
            await race(bridge.to_bot, bridge.to_server, bridge.stop_on_signal, progress.follow_rating)
    await progress.sum_up()


def _echo(data: bytes) -> None:
    """The bot's stderr, as it comes. A bot may repeat there what the server said."""
    lines = data.decode(errors="replace").expandtabs().replace("\r\n", "\n").split("\n")
    click.echo("\n".join(map(printable, lines)), err=True, nl=False)


async def _tables_asked(bot: Attached) -> int:
    if bot.stream is None:
        raise ArenaError(
            f"the bot did not connect to {{host}} and {{port}} ({bot.process.status}); {_ADVICE}"
        )
    with trio.move_on_after(PATIENCE_S):
        while (text := await bot.next_line()) is not None:
            if (line := parse_line(text)).verb == "HELLO":
                try:
                    return parse_hello(line).tables
                except Refusal as refusal:
                    raise ArenaError(f"the bot's HELLO is wrong: {refusal.advice}") from None
            _stray(text)
        raise await _gone(bot)
    raise ArenaError(f"the bot sent no HELLO within {PATIENCE_S} s; does it flush after each line?")


def _stray(text: str) -> None:
    if parse_line(text).verb:
        tell(f"not sent, as it is no move: {printable(text)}")


async def _gone(bot: Attached) -> ArenaError:
    if bot.reader.failure:
        return ArenaError(f"the bot's output cannot be read: {bot.reader.failure.advice}")
    with trio.move_on_after(_FAREWELL_S):
        await bot.process.wait()
    return ArenaError(f"the bot stopped before the server was done ({bot.process.status}); {_ADVICE}")


class _Bridge:
    def __init__(self, bot: Attached, remote: Remote, progress: Progress) -> None:
        self._bot = bot
        self._remote = remote
        self._progress = progress
        self._stopping = False
        self._done = False

    async def to_bot(self) -> None:
        async with aclosing(self._remote.lines()) as batches:
            async for batch in batches:
                for line in map(parse_line, batch):
                    self._progress.hear(line)
                    self._done |= line.verb == "DONE"
                    if line.verb == "QUEUED" and self._stopping:  # Coming back after a break queues again.
                        self._remote.send("STOP\n")
                with trio.move_on_after(PATIENCE_S) as patience:
                    await self._bot.send(
                        "".join(f"{text}\n" for text in batch if not text.startswith("ARENA "))
                    )
                if patience.cancelled_caught:
                    raise ArenaError(f"the bot has not read its input for {PATIENCE_S} s; {_ADVICE}")

    async def to_server(self) -> None:
        while (text := await self._bot.next_line()) is not None:
            line = parse_line(text)
            if line.verb in _PASSED_ON or "id" in line.keys:
                self._remote.send(f"{text}\n")
            elif line.verb != "PLAY":
                _stray(text)
        if not self._done:
            raise await _gone(self._bot)

    async def stop_on_signal(self) -> None:
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            await anext(signals)
            if running := len(self._progress.playing):
                tell(
                    f"finishing {plural(running, 'match', 'matches')}; Ctrl-C again leaves now, and forfeits"
                )
            self._stopping = True
            self._remote.send("STOP\n")
            with trio.move_on_after(_FAREWELL_S):  # A match may be starting just now.
                await anext(signals)
                return
            if self._progress.playing:
                await anext(signals)
