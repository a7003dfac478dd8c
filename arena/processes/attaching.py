"""The one way to join a bot's process to the arena, whether it plays on its pipes or speaks only TCP."""

from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial

import trio

from arena.lobby.client import Client
from arena.processes.program import Program
from arena.processes.running import Running, start
from arena.protocol.addresses import LOOPBACK
from arena.protocol.framing import MAX_CLIENT_LINE, LineReader
from arena.server.link import Link, Tap
from arena.server.server import Server, SignIn
from arena.tasks import race

_GONE = (trio.BrokenResourceError, trio.ClosedResourceError)
_LAST_LINES_S = 0.2
_EXIT_S = 1.0


class Attached:
    """After `connect`, let a server `serve` it, or hold the dialogue with `send` and `next_line`."""

    def __init__(self, process: Running, listener: trio.SocketListener | None) -> None:
        self.process = process
        self.program = process.program
        self.stream = None if listener else process.stream
        self.reader = LineReader(MAX_CLIENT_LINE)
        self._listener = listener
        self._unread: deque[str] = deque()

    async def connect(self, seconds: float | None = None) -> bool:
        """False if it speaks only TCP, and exits or uses up its time to start before it connects."""

        async def accept(listener: trio.SocketListener) -> None:
            self.stream = await listener.accept()

        if self._listener and not self.stream:
            with trio.move_on_after(seconds or self.program.startup_s):
                await race(partial(accept, self._listener), self._outlive)
        return self.stream is not None

    async def serve(self, server: Server, client: Client, sign_in: SignIn, tap: Tap | None = None) -> None:
        """Returns when the dialogue or the process has ended."""
        if isinstance(self.stream, trio.SocketStream):
            link = Link.over_socket(self.stream, tap)
        else:
            link = Link(self.process.stream, self.process.fds, tap)
        await race(partial(server.serve, client, link, sign_in), self._outlive)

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

    async def next_lines(self) -> list[str]:
        """`next_line`, and all that came with it. Empty where that gives None."""
        if (first := await self.next_line()) is None:
            return []
        lines = [first, *(line.removesuffix("\r") for line in self._unread)]
        self._unread.clear()
        return lines

    async def last_status(self) -> str:
        """The process's status, once it has had a moment to exit."""
        with trio.move_on_after(_EXIT_S):
            await self.process.wait()
        return self.process.status

    async def _outlive(self) -> None:
        """A child that it leaves behind may hold its stdout open."""
        await self.process.wait()
        await trio.sleep(_LAST_LINES_S)


@asynccontextmanager
async def attach(
    program: Program, on_stderr: Callable[[bytes], None] | None = None
) -> AsyncIterator[Attached]:
    """Start a prepared program. However the block is left, the program and its children are ended."""
    async with AsyncExitStack() as stack:
        listener = port = None
        if program.tcp_only:
            listener = await stack.enter_async_context((await trio.open_tcp_listeners(0, host=LOOPBACK))[0])
            port = listener.socket.getsockname()[1]
        bot = Attached(
            await stack.enter_async_context(start(program, port=port, on_stderr=on_stderr)), listener
        )
        try:
            yield bot
        finally:
            if listener and bot.stream:
                await trio.aclose_forcefully(bot.stream)
