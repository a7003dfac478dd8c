"""A worker's side of a run: it starts the bot, and carries its lines to and from the ladder over TCP."""

from contextlib import suppress
from functools import partial

import trio

from arena.core.protocol.lines import parse_line
from arena.core.protocol.requests import Command, Hello, encode_request
from arena.errors import ArenaError
from arena.ladder.submissions.executor import Write
from arena.ladder.submissions.source import Source
from arena.ladder.submissions.stderr_log import Ending, StderrLog
from arena.runtime.running.attaching import Attached
from arena.runtime.tasks import race

_BEAT_S = 0.5
_CONNECT_S = 10
_BROKEN = (trio.BrokenResourceError, trio.ClosedResourceError)


async def relay(source: Source, ladder: tuple[str, int], ticket: Hello, write: Write) -> Ending:
    """Until the ladder hangs up. Raises ArenaError if the run cannot begin.

    The ladder voids a match whose link breaks, so nothing that the bot does may end the link from this side.
    """
    program, log = await source.build(), StderrLog()
    try:
        with trio.fail_after(_CONNECT_S):
            stream = await trio.open_tcp_stream(*ladder)
    except (OSError, trio.TooSlowError):
        raise ArenaError(f"a worker cannot reach the ladder at {ladder[0]}, port {ladder[1]}") from None
    async with stream, log.attach(program) as bot:
        wire = _Wire(stream, bot, log)
        # Before any line of the bot's, so that it can sign in as nobody else.
        await wire.send(encode_request(ticket))
        await race(wire.to_bot, wire.to_ladder, wire.beat, partial(log.keep_passing_on, write))
    await write(log.take())
    return Ending(bot.process.ending, bot.process.stderr)


class _Wire:
    def __init__(self, stream: trio.SocketStream, bot: Attached, log: StderrLog) -> None:
        self._stream = stream
        self._bot = bot
        self._log = log
        self._writing = trio.Lock()

    async def send(self, text: str) -> bool:
        """Whether the ladder is still there."""
        with suppress(*_BROKEN):
            async with self._writing:
                await self._stream.send_all(text.encode())
            return True
        return False

    async def to_bot(self) -> None:
        begun = b""
        with suppress(*_BROKEN):
            async for data in self._stream:
                lines, newline, begun = (begun + data).rpartition(b"\n")
                self._log.tap(">", lines)
                await self._bot.send((lines + newline).decode(errors="replace"))

    async def to_ladder(self) -> None:
        greeted = False
        while lines := await self._bot.next_lines():
            if not greeted and (hellos := [line for line in lines if parse_line(line).verb == "HELLO"]):
                greeted = True
                lines.remove(hellos[0])
            await self.send("".join(f"{line}\n" for line in lines))
        await self._bot.last_status()  # If the worker is being killed along with its bots, it goes meanwhile.
        await self.send(encode_request(Command("QUIT")))
        await trio.sleep_forever()

    async def beat(self) -> None:
        while await self.send("\n"):  # noqa: ASYNC110
            await trio.sleep(_BEAT_S)
