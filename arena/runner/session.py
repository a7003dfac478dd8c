"""One bot process and its connection to the server, from start to end."""

from collections.abc import Callable
from contextlib import ExitStack
from math import inf

import trio

from arena.lobby.client import Client, Identity
from arena.processes.program import Program
from arena.processes.running import Running, start
from arena.protocol.addresses import LOOPBACK
from arena.protocol.requests import Play
from arena.runner.batch import Conditions, Event, Waiting
from arena.runner.transcript import Transcriber
from arena.server.link import Link
from arena.server.server import Server, known_as
from arena.server.tcp import bind

FLUSH_ADVICE = "flush stdout after each line"

_LAST_LINES_S = 0.2


class Session:
    def __init__(
        self,
        program: Program,
        label: str,
        server: Server,
        conditions: Conditions,
        report: Callable[[Event], None],
    ) -> None:
        self.client: Client | None = None
        self.queued = trio.Event()
        """Set by the schedule, when the bot's `PLAY` comes."""
        self.tardy = False
        """It ran out of time to sign in."""
        self._program = program
        self._server = server
        self._conditions = conditions
        self._report = report
        self._transcriber = Transcriber(label, report) if conditions.transcript else None
        self._scope = trio.CancelScope()
        self._running: Running | None = None

    async def run(self) -> None:
        """Returns when the process and its children are gone. Raises ArenaError if it cannot be started."""
        with ExitStack() as stack:
            listener = None
            if self._program.tcp_only:
                listener = trio.SocketListener(trio.socket.from_stdlib_socket(bind(LOOPBACK, 0)))
                stack.callback(listener.socket.close)
            if self._transcriber:
                stack.callback(self._transcriber.close)
            port = listener.socket.getsockname()[1] if listener else None
            on_stderr = self._transcriber.stderr if self._transcriber else None
            async with start(self._program, host=LOOPBACK, port=port, on_stderr=on_stderr) as self._running:
                with self._scope:
                    async with trio.open_nursery() as nursery:
                        nursery.start_soon(self._await_sign_in)
                        nursery.start_soon(self._await_exit, self._running)
                        await self._converse(self._running, listener)
                        self.end()

    def end(self) -> None:
        self._scope.cancel()

    @property
    def stderr(self) -> str:
        return self._running.stderr if self._running else ""

    @property
    def fate(self) -> str:
        """Words to follow the bot's name, once a session has ended that should not have."""
        assert self._running is not None
        if self.tardy:
            return self._delay()
        if self.client and self.client.bye:
            return f"was sent BYE {self.client.bye}"
        status = self._running.status
        status = f"was {status}" if status.startswith("killed") else status
        return status if self.queued.is_set() else f"{status} before it said {self._awaited()}"

    async def _converse(self, running: Running, listener: trio.SocketListener | None) -> None:
        tap = self._transcriber.tap if self._transcriber else None
        if listener is None:
            await self._serve(Link(running.stream, running.fds, tap))
            return
        async with await listener.accept() as stream:
            await self._serve(Link.over_socket(stream, tap))

    async def _serve(self, link: Link) -> None:
        self.client = self._server.connect(trusted=True)
        await self._server.serve(self.client, link, known_as(Identity(self._program.name, play=Play())))

    async def _await_sign_in(self) -> None:
        # The server's clock stands still while the machine is too busy to run us, and so the bot.
        clock = self._server.clock
        deadline = clock.now() + self._conditions.startup_s
        while not self.queued.is_set():
            with trio.move_on_after(max(deadline - clock.now(), 0.01)):
                await self.queued.wait()
            if clock.now() < deadline or self.queued.is_set():
                continue
            if self._conditions.pool.move_ms is None:
                self._report(Waiting(f"still waiting: {self._program.name} {self._delay()}"))
                deadline = inf
            else:
                self.tardy = True
                self.end()

    async def _await_exit(self, running: Running) -> None:
        """A child that it leaves behind may hold its stdout open."""
        await running.wait()
        await trio.sleep(_LAST_LINES_S)
        self.end()

    def _awaited(self) -> str:
        return "PLAY" if self.client and self.client.identity else "HELLO"

    def _delay(self) -> str:
        within = f"within {self._conditions.startup_s:g} s"
        if self.client is None:
            return f"did not connect to {{host}} and {{port}} {within}"
        advice = "end each line with a newline, and flush it" if self._program.tcp_only else FLUSH_ADVICE
        return f"did not say {self._awaited()} {within}: {advice}, or allow more time with --startup"
