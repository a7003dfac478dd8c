"""A server of one's own, and each bot process on it from start to end."""

from collections.abc import Callable
from functools import partial
from math import inf

import trio

from arena.core.lobby.client import Client, Identity, Request
from arena.core.lobby.limits import Limits
from arena.core.lobby.lobby import Lobby
from arena.core.lobby.schedule import Schedule
from arena.core.protocol.errors import BadReply
from arena.core.protocol.requests import MAX_TABLES, Hello, Play
from arena.core.record import Record
from arena.core.referee.pool import Pool
from arena.runtime.programs.program import Program
from arena.runtime.running.attaching import Attached, attach
from arena.runtime.running.remarks import Kind, sentence
from arena.runtime.server.clock import TICK_S
from arena.runtime.server.server import Server
from arena.runtime.tasks import race
from arena.text import printable
from arena.tools.contest.batch import Event, Incident, Printed, Waiting
from arena.tools.contest.transcript import Transcriber

FLUSH_ADVICE = "flush stdout after each line"
_LOOK_S = 1
_HOUSE_TABLES = 64
"""House bots offer more, to serve a whole ladder; here all those clocks would run on a shared core."""


class PrivateServer(Schedule):
    """The arena's server, for bot processes that it starts itself. A subclass says who plays."""

    def __init__(self, pool: Pool, report: Callable[[Event], None], *, transcript: bool = False) -> None:
        self.pool, self.report, self.transcript = pool, report, transcript
        self.server = Server(Lobby([pool], self, self.save, Limits()))
        self.processes: dict[str, BotProcess] = {}
        """The latest of each bot."""
        self.queued: list[Client] = []
        self.patient = pool.move_ms is None
        """Whether it goes on waiting for a bot that is late to sign in."""
        self.overstayed: set[str] = set()
        """Bots that have used up their time to exit, and are not waited for again."""

    def add(self, program: Program, label: str) -> "BotProcess":
        self.processes[program.name] = process = BotProcess(program, label, self)
        return process

    def join(self, client: Client, request: Request, now: float) -> None:
        self.queued.append(client)
        if (process := self.processes.get(client.name)) and process.client is client:
            process.queued.set()

    def leave(self, client: Client, request: Request) -> None:
        self.queued.remove(client)

    def save(self, record: Record) -> bool:
        return True


class BotProcess:
    def __init__(self, program: Program, label: str, host: PrivateServer) -> None:
        self.client: Client | None = None
        self.queued = trio.Event()
        """Set when the bot's `PLAY` comes."""
        self.gone = trio.Event()
        self.tardy = False
        """It ran out of time to sign in."""
        self._program = program
        self._label = label
        self._host = host
        self._transcriber = Transcriber(label, host.report) if host.transcript else None
        self._scope = trio.CancelScope()
        self._bot: Attached | None = None
        self._hurried = False

    async def run(self) -> None:
        """Returns when the process and its children are gone. Raises ArenaError if it cannot be started."""
        transcriber = self._transcriber
        on_stderr = transcriber.stderr if transcriber else None
        try:
            async with attach(self._program, on_stderr, self._tell) as self._bot:
                with self._scope:
                    await race(partial(self._converse, self._bot), self._limit_sign_in)
                self._bot.hurried |= (
                    self._hurried or self.tardy or self._program.name in self._host.overstayed
                )
        finally:
            if transcriber:
                transcriber.close()
            if self.stderr:
                self._host.report(Printed(self._program.name, f"stderr of {self._label}", self.stderr))
            self.gone.set()

    def end(self, *, hung: bool = False) -> None:
        self._hurried |= hung
        self._scope.cancel()

    async def dismiss(self, *, hung: bool = False) -> None:
        """Tell it `DONE`, and `end` it."""
        if self.client and not self.client.closed:
            self._host.server.lobby.stop(self.client)
            self._host.server.flush()
            await trio.sleep(TICK_S)  # Where a write is not immediate, its task needs a turn.
        self.end(hung=hung)

    @property
    def last_output(self) -> str:
        strays = self._bot.remarks.strays if self._bot else ()
        return "\n".join([*(f"(on stdout) {printable(line)}" for line in strays), self.stderr]).strip()

    @property
    def stderr(self) -> str:
        return self._bot.process.stderr if self._bot else ""

    @property
    def fate(self) -> str:
        """Words to follow the bot's name, once a process has ended that should not have."""
        assert self._bot is not None
        if self.tardy:
            return self._delay()
        if self.client and self.client.bye:
            return f"was sent BYE {self.client.bye}"
        ending = self._bot.process.ending
        return ending if self.queued.is_set() else f"{ending} before it said {self._awaited()}"

    async def _converse(self, bot: Attached) -> None:
        if await bot.connect(inf):
            self.client = self._host.server.connect(trusted=True)
            tables = _HOUSE_TABLES if self._program.house else MAX_TABLES

            async def sign_in(hello: Hello, address: str) -> Identity:
                # An earlier process of this bot may be waiting for a later batch.
                self._host.server.lobby.entries.pop(self._program.name.lower(), None)
                return Identity(self._program.name, most_tables=tables, play=Play())

            tap = self._transcriber.tap if self._transcriber else None
            await bot.serve(self._host.server, self.client, sign_in, tap)

    async def _limit_sign_in(self) -> None:
        """Returns only if the bot is too late."""
        # The server's clock stands still while the machine is too busy to run us, and so the bot.
        clock = self._host.server.clock
        deadline = clock.now() + self._program.startup_s
        while not self.queued.is_set() and clock.now() < deadline:
            with trio.move_on_after(max(deadline - clock.now(), 0.01)):
                await self.queued.wait()
        if not self.queued.is_set():
            if not self._host.patient:
                self.tardy = True
                return
            self._host.report(Waiting(f"still waiting: {self._program.name} {self._delay()}"))
        if self._host.pool.move_ms is None:
            await self._explain_waits()
        await trio.sleep_forever()

    async def _explain_waits(self) -> None:
        """With no clock, no fault will ever say why a reply was not played."""
        while True:
            await trio.sleep(_LOOK_S)
            server, client = self._host.server, self.client
            for table, _ in server.lobby.tables.seats_of(client) if client else ():
                if client and table.awaits(client) and server.clock.now() - table.changed > _LOOK_S:
                    bad_reply = client.bad_reply_since(table.changed)
                    if bad_reply and bad_reply is not BadReply.STRAY:
                        self._host.report(Waiting(f"still waiting for {self._program.name}: {bad_reply}"))
                        return

    def _tell(self, kind: Kind, text: str) -> None:
        name = self._program.name
        if kind == "cut-off":
            self._host.overstayed.add(name)
        if kind == "stray" or kind == "cut-off":
            self._host.report(Incident(name, kind, text))
        else:
            self._host.report(Waiting(sentence(name, kind, text)))

    def _awaited(self) -> str:
        return "PLAY" if self.client and self.client.identity else "HELLO"

    def _delay(self) -> str:
        within = f"within {self._program.startup_s:g} s"
        if self.client is None:
            return f"did not connect to {{host}} and {{port}} {within}"
        if self._bot and self._bot.hello_advice and not self.client.identity:
            return f"sent no valid HELLO {within}: {self._bot.hello_advice}"
        advice = "end each line with a newline, and flush it" if self._program.tcp_only else FLUSH_ADVICE
        return f"did not say {self._awaited()} {within}: {advice}, or allow more time with --startup"
