"""Holding the server's end of a dialogue with one bot process."""

from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

import click
import trio

from arena.errors import ArenaError
from arena.processes import Program, Running, prepare, start
from arena.protocol.addresses import LOOPBACK
from arena.protocol.framing import MAX_CLIENT_LINE, LineReader
from arena.workbench.tasks import race

_GONE = (trio.BrokenResourceError, trio.ClosedResourceError)


class Attached:
    def __init__(self, process: Running, stream: trio.abc.HalfCloseableStream | None) -> None:
        self.process = process
        self.stream = stream
        """None if the bot speaks only TCP, and exited or ran out of time before it connected."""
        self.reader = LineReader(MAX_CLIENT_LINE)
        self._unread: deque[str] = deque()

    async def send(self, text: str) -> None:
        with suppress(*_GONE):  # Reading will find that the bot has gone.
            if self.stream:
                await self.stream.send_all(text.encode())

    async def hang_up(self) -> None:
        """End the bot's input."""
        with suppress(*_GONE):
            if self.stream:
                await self.stream.send_eof()

    async def next_line(self) -> str | None:
        """None at the end of its output, or once `reader.failure` says that it cannot be read."""
        await trio.lowlevel.checkpoint()
        with suppress(*_GONE):
            while self.stream and not self._unread and not self.reader.failure:
                if not (data := await self.stream.receive_some()):
                    break
                self._unread += self.reader.feed(bytes(data))
        return self._unread.popleft().removesuffix("\r") if self._unread else None


async def build(program: Program, builds: str) -> Program:
    """`prepare`, with a compiler's complaints shown line by line."""
    try:
        return await prepare(program, Path(builds))
    except ArenaError as error:
        cause, _, complaints = str(error).partition("\n")
        if complaints:
            click.echo(complaints, err=True)
        raise type(error)(cause) from None


@asynccontextmanager
async def attach(
    program: Program, patience: float, on_stderr: Callable[[bytes], None] | None = None
) -> AsyncIterator[Attached]:
    """Start a prepared program. One that speaks only TCP has `patience` seconds to connect."""
    async with AsyncExitStack() as stack:
        if not program.tcp_only:
            process = await stack.enter_async_context(start(program, on_stderr=on_stderr))
            yield Attached(process, process.stream)
            return
        listener = await stack.enter_async_context((await trio.open_tcp_listeners(0, host=LOOPBACK))[0])
        port = listener.socket.getsockname()[1]
        process = await stack.enter_async_context(
            start(program, host=LOOPBACK, port=port, on_stderr=on_stderr)
        )
        bot = Attached(process, None)

        async def accept() -> None:
            with trio.move_on_after(patience):
                bot.stream = await stack.enter_async_context(await listener.accept())

        await race(accept, process.wait)
        yield bot
