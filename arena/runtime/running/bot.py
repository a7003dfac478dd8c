"""The one way to run a bot, whether it plays on its pipes or speaks only TCP."""

import sys
from collections import deque
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Literal

import trio
from msgspec.structs import replace

from arena.core.lobby import dialogue
from arena.core.lobby.client import Client
from arena.core.protocol.addresses import LOOPBACK
from arena.core.protocol.framing import MAX_CLIENT_LINE, LineReader
from arena.core.protocol.lines import Line, parse_line
from arena.core.protocol.messages import Pong, encode
from arena.core.protocol.stdout import StdoutReader
from arena.errors import ArenaError
from arena.runtime.meter import Stopwatch
from arena.runtime.programs.program import Program
from arena.runtime.running.outcome import Awaited, Cause, Outcome
from arena.runtime.running.process import OnStderr, Running, start
from arena.runtime.running.remarks import Remarks, Tell
from arena.runtime.running.turns import TurnTimer
from arena.runtime.server.link import Link, Tap
from arena.runtime.server.server import Server, SignIn
from arena.runtime.tasks import race

HURRIED_S = 1.5
"""The time to exit after Ctrl-C or a hang."""
_GONE = (trio.BrokenResourceError, trio.ClosedResourceError)
_LAST_LINES_S = 0.2
_EXIT_S = 1.0
_DOUBT_ON_THE_CLOCK_S = 0.1
_DOUBT_S = 0.5
"""How long a line that may be debug text waits for a proper move to follow it."""


class Bot:
    """A running bot. Let a server `serve` it, or hold the dialogue with `expect`, `send` and `next_line`."""

    def __init__(self, process: Running, listener: trio.SocketListener | None, remarks: Remarks) -> None:
        self.process = process
        self.program = process.program
        self.remarks = remarks
        self.stream = None if listener else process.stream
        self.reader = LineReader(MAX_CLIENT_LINE) if listener else StdoutReader(remarks.stray, self._hold)
        self.hurried = self.program.sandbox is not None
        """It has hung, or has nowhere to save anything, so it does not get its `shutdown_s`."""
        self.tap: Tap | None = None
        """Sees the whole dialogue."""
        self.client: Client | None = None
        self.timer: TurnTimer | None = None
        self.cause = Cause.ENDED
        self._awaited: Awaited | None = "connection" if listener else "HELLO"
        self._queued = trio.Event()
        self._listener = listener
        self._unread: deque[str] = deque()
        self._held = trio.Event()

    @property
    def outcome(self) -> Outcome:
        """It is whole once the block of `run_bot` has been left."""
        said = self.hello_advice, self.process.stderr, tuple(self.remarks.strays)
        bye = self.client.bye if self.client else None
        return Outcome(self.process.exit, self.cause, self._awaited, bye, self.program.startup_s, *said)

    def give_up(self, cause: Cause) -> None:
        self.cause, self.hurried = cause, True

    async def until_late(self, *, patient: bool = False) -> None:
        """Return if it uses up its time to start before it is queued. If `patient`, only remark on that."""
        await race(self._queued.wait, partial(Stopwatch(self.process.pid).run_to, self.program.startup_s))
        if self._awaited and not patient:
            self.give_up(Cause.LATE)
            return
        if self._awaited:
            self.remarks.tell("late", str(replace(self.outcome, cause=Cause.LATE)))
        await trio.sleep_forever()

    async def connect(self, *, patient: bool = False) -> bool:
        """False if it speaks only TCP, and exits or uses up its time to start before it connects."""

        async def accept(listener: trio.SocketListener) -> None:
            self.stream, self._awaited = await listener.accept(), "HELLO"

        if self._listener and not self.stream:
            late = partial(self.until_late, patient=patient)
            await race(partial(accept, self._listener), self._outlive, late)
        return self.stream is not None

    async def serve(
        self, server: Server, client: Client, sign_in: SignIn, *, patient: bool = False, timed: bool = True
    ) -> None:
        """Returns when the dialogue or the process has ended, or as `until_late` does.

        A bot that is not on the clock need not be `timed`.
        """
        self.client, client.reader = client, self.reader
        if not await self.connect(patient=patient):
            server.lobby.disconnect(client, server.clock.now())
            return
        link = self.link(timed=timed)
        client.timer = self.timer
        await race(
            partial(server.serve, client, link, sign_in),
            partial(self._settle_doubts, server, client),
            partial(self.until_late, patient=patient),
            self._outlive,
        )

    def link(self, *, timed: bool = True) -> Link:
        """Return its connection. If it is `timed`, what is sent there passes through `timer`, on Linux."""
        if isinstance(self.stream, trio.SocketStream):
            link = Link.over_socket(self.stream, self._see)
        else:
            link = Link(self.process.stream, self.process.fds, self._see)
        if timed and sys.platform == "linux":
            self.timer = TurnTimer(self.process, link.write_now)
            link.send = self.timer.send
        return link

    async def expect(self, text: str, verb: Literal["HELLO", "PLAY"]) -> Line:
        """A step of the sign-in: send `text`, and return its next line with a verb. Raises ArenaError."""
        found: list[Line] = []

        async def listen() -> None:
            await self.send(text)
            while not found and (said := await self.next_line()) is not None:
                if (line := parse_line(said)).verb == verb:
                    found.append(line)
                elif line.verb == "PING":
                    await self.send(encode(Pong()))
                elif line.verb:
                    self.remarks.stray(said)

        if await self.connect():
            await race(listen, self.until_late)
        if not found:
            raise await self.silence()
        return found[0]

    async def silence(self, advice: str = "") -> ArenaError:
        """The error to raise when a line is needed, and none will come."""
        await self.last_status()
        what = (
            f"sent what cannot be read: {self.reader.failure.advice}" if self.reader.failure else self.outcome
        )
        return ArenaError(f"{self.program.name} {what}{advice}")

    async def send(self, text: str) -> None:
        self._see(">", text.encode())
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
                if isinstance(self.reader, StdoutReader) and self.reader.holding:
                    with trio.move_on_after(_DOUBT_S):
                        while self.reader.holding and await self._read():
                            pass
                    self.reader.release()
                    self._unread += self.reader.feed(b"")
                elif not await self._read():
                    break
        return self._unread.popleft().removesuffix("\r") if self._unread else None

    async def next_lines(self) -> list[str]:
        """`next_line`, and all that came with it. Empty where that gives None."""
        if (first := await self.next_line()) is None:
            return []
        lines = [first, *(line.removesuffix("\r") for line in self._unread)]
        self._unread.clear()
        return lines

    @property
    def hello_advice(self) -> str:
        """For a bot that has not signed in: what is wrong with its `HELLO`, if it sent one."""
        return self.reader.hello_advice if isinstance(self.reader, StdoutReader) else ""

    async def last_status(self) -> str:
        """The process's status, once it has had a moment to exit."""
        with trio.move_on_after(_EXIT_S):
            await self.process.wait()
        return self.process.status

    async def read_to_exit(self) -> None:
        """Wait for it to exit, and go on reading, so that what it prints on the way out cannot block it."""

        async def drain() -> None:
            with suppress(*_GONE):
                while await self._read():
                    self._unread.clear()
            await trio.sleep_forever()

        await race(self.process.wait, drain)

    async def wait_for_exit(self, seconds: float) -> None:
        """End its input, and give it so long to exit."""
        with trio.move_on_after(seconds):
            await self.hang_up()
            await self.process.stream.send_eof()
            await self.read_to_exit()

    async def _read(self) -> bool:
        data = bytes(await self.stream.receive_some()) if self.stream else b""
        self._see("<", data)
        self._unread += self.reader.feed(data)
        return bool(data)

    def _see(self, direction: str, data: bytes) -> None:
        if self._awaited and direction == ">":
            if b"QUEUED " in data or b"TURN " in data:
                self._awaited = None
                self._queued.set()
            elif b"WELCOME " in data:
                self._awaited = "PLAY"
        if self.tap:
            self.tap(direction, data)

    def _hold(self) -> None:
        self._held.set()

    async def _settle_doubts(self, server: Server, client: Client) -> None:
        while True:
            await self._held.wait()
            while self._held.is_set():
                self._held = trio.Event()
                await trio.sleep(_DOUBT_ON_THE_CLOCK_S)
            assert isinstance(self.reader, StdoutReader)
            self.reader.release()
            now = server.clock.now()
            dialogue.receive(server.lobby, client, b"", now - _DOUBT_ON_THE_CLOCK_S, now)
            server.flush()

    async def _outlive(self) -> None:
        """A child that it leaves behind may hold its stdout open."""
        await self.process.wait()
        await trio.sleep(_LAST_LINES_S)


@asynccontextmanager
async def run_bot(
    program: Program, on_stderr: OnStderr | None = None, tell: Tell | None = None
) -> AsyncIterator[Bot]:
    """Start a prepared program. However the block is left, the program and its children are ended.

    If it is left without an exception, and not `hurried`, the program has its `shutdown_s` to exit.
    What its author should know goes to `tell`, or else to our stderr.
    """
    remarks = Remarks(program, tell)

    def capture(data: bytes) -> float | None:
        remarks.stderr(data)
        return on_stderr(data) if on_stderr else None

    async with AsyncExitStack() as stack:
        listener = port = None
        if program.tcp_only:
            listener = await stack.enter_async_context((await trio.open_tcp_listeners(0, host=LOOPBACK))[0])
            port = listener.socket.getsockname()[1]
        stack.callback(remarks.close)
        process = await stack.enter_async_context(start(program, port=port, on_stderr=capture))
        bot = Bot(process, listener, remarks)
        waited = False
        try:
            try:
                yield bot
            finally:
                if bot.timer:
                    bot.timer.dismiss()
                    stack.callback(bot.timer.close)
            if not bot.hurried:
                await race(partial(bot.wait_for_exit, program.shutdown_s), remarks.while_waiting)
                waited = True
        finally:
            if not waited:
                with trio.CancelScope(shield=True):
                    await bot.wait_for_exit(min(program.shutdown_s, HURRIED_S))
            if isinstance(bot.reader, StdoutReader) and bot.reader.unfinished:
                bot.reader.finish()
            if waited or not bot.hurried:
                remarks.ended = process, waited
            if listener and bot.stream:
                await trio.aclose_forcefully(bot.stream)
