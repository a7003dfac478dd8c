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
from arena.runtime.running.bot import run_bot
from arena.runtime.running.outcome import Cause, Exit, Outcome
from arena.runtime.running.remarks import Kind, sentence
from arena.runtime.server.clock import TICK_S
from arena.runtime.server.server import Server
from arena.runtime.tasks import race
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
        self.outcome = Outcome(Exit(None))
        """Known once it has gone."""
        self._program = program
        self._label = label
        self._host = host
        self._scope = trio.CancelScope()
        self._hurried = False

    async def run(self) -> None:
        """Returns when the process and its children are gone. Raises ArenaError if it cannot be started."""
        name, host, bot = self._program.name, self._host, None
        transcriber = Transcriber(self._label, host.report) if host.transcript else None

        async def sign_in(hello: Hello, address: str) -> Identity:
            # An earlier process of this bot may be waiting for a later batch.
            host.server.lobby.entries.pop(name.lower(), None)
            return Identity(
                name, most_tables=_HOUSE_TABLES if self._program.house else MAX_TABLES, play=Play()
            )

        try:
            async with run_bot(self._program, transcriber.stderr if transcriber else None, self._tell) as bot:
                bot.tap = transcriber.tap if transcriber else None
                self.client = client = host.server.connect(trusted=True)
                with self._scope:
                    serve = partial(bot.serve, host.server, client, sign_in, patient=host.patient)
                    await race(serve, partial(self._explain_waits, client))
                bot.hurried |= self._hurried or name in host.overstayed
        finally:
            if transcriber:
                transcriber.close()
            self.outcome = bot.outcome if bot else self.outcome
            if self.outcome.stderr:
                host.report(Printed(name, f"stderr of {self._label}", self.outcome.stderr))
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
    def fate(self) -> str:
        """Words to follow the bot's name, once a process has ended that should not have."""
        is_late = self.outcome.cause is Cause.LATE
        return f"{self.outcome}{'; or allow more time with --startup' if is_late else ''}"

    async def _explain_waits(self, client: Client) -> None:
        """With no clock, no fault will ever say why a reply was not played. This never returns."""
        while True:
            await trio.sleep(_LOOK_S if self._host.pool.move_ms is None else math.inf)
            server = self._host.server
            for table, _ in server.lobby.tables.seats_of(client):
                if table.awaits(client) and server.clock.now() - table.changed > _LOOK_S:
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
