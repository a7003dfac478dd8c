"""A server of one's own, and each bot process on it from start to end."""

import math
from collections.abc import Callable
from functools import partial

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
from arena.runtime.running.bot import Bot, run_bot
from arena.runtime.running.outcome import Cause, Outcome
from arena.runtime.running.remarks import Kind, sentence
from arena.runtime.server.clock import TICK_S
from arena.runtime.server.server import Server
from arena.runtime.tasks import race
from arena.text import printable
from arena.tools.contest.batch import Event, Incident, Printed, Waiting
from arena.tools.contest.transcript import Transcriber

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
        self._program = program
        self._label = label
        self._host = host
        self._transcriber = Transcriber(label, host.report) if host.transcript else None
        self._scope = trio.CancelScope()
        self._bot: Bot | None = None
        self._hurried = False

    async def run(self) -> None:
        """Returns when the process and its children are gone. Raises ArenaError if it cannot be started."""
        transcriber = self._transcriber
        on_stderr = transcriber.stderr if transcriber else None
        try:
            async with run_bot(self._program, on_stderr, self._tell) as self._bot:
                self._bot.tap = transcriber.tap if transcriber else None
                with self._scope:
                    await race(partial(self._converse, self._bot), self._explain_waits)
                self._bot.hurried |= self._hurried or self._program.name in self._host.overstayed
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
    def outcome(self) -> Outcome:
        assert self._bot is not None
        return self._bot.outcome

    @property
    def fate(self) -> str:
        """Words to follow the bot's name, once a process has ended that should not have."""
        is_late = self.outcome.cause is Cause.LATE
        return f"{self.outcome}{'; or allow more time with --startup' if is_late else ''}"

    async def _converse(self, bot: Bot) -> None:
        async def sign_in(hello: Hello, address: str) -> Identity:
            # An earlier process of this bot may be waiting for a later batch.
            server.lobby.entries.pop(self._program.name.lower(), None)
            tables = _HOUSE_TABLES if self._program.house else MAX_TABLES
            return Identity(self._program.name, most_tables=tables, play=Play())

        server = self._host.server
        self.client = server.connect(trusted=True)
        await bot.serve(server, self.client, sign_in, patient=self._host.patient)

    async def _explain_waits(self) -> None:
        """With no clock, no fault will ever say why a reply was not played. This never returns."""
        while True:
            await trio.sleep(_LOOK_S if self._host.pool.move_ms is None else math.inf)
            server, client = self._host.server, self.client
            for table, _ in server.lobby.tables.seats_of(client) if client else ():
                if client and table.awaits(client) and server.clock.now() - table.changed > _LOOK_S:
                    bad_reply = client.bad_reply_since(table.changed)
                    if bad_reply and bad_reply is not BadReply.STRAY:
                        self._host.report(Waiting(f"still waiting for {self._program.name}: {bad_reply}"))
                        await trio.sleep_forever()

    def _tell(self, kind: Kind, text: str) -> None:
        name = self._program.name
        if kind == "cut-off":
            self._host.overstayed.add(name)
        if kind == "stray" or kind == "cut-off":
            self._host.report(Incident(name, kind, text))
        else:
            self._host.report(Waiting(sentence(name, kind, text)))
