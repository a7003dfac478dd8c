"""Finding out, before any match, which bots can be built and will sign in."""

from collections.abc import Awaitable, Callable, Iterator, Sequence

import trio

from arena.errors import ArenaError, UsageError
from arena.lobby.client import Client, Request
from arena.lobby.limits import Limits
from arena.lobby.lobby import Lobby
from arena.lobby.schedule import Pairing, Schedule
from arena.processes.program import Program
from arena.runner.batch import Batch, Event, Unfit
from arena.runner.session import Session
from arena.server.server import Server

_AT_ONCE = 4


class RollCall(Schedule):
    def __init__(
        self, batch: Batch, prepare: Callable[[Program], Awaitable[Program]], report: Callable[[Event], None]
    ) -> None:
        self._batch = batch
        self._prepare = prepare
        self._report = report
        self._server = Server(Lobby([batch.conditions.pool], self, lambda record: True, Limits()))
        self._sessions: dict[str, Session] = {}
        self._answered: list[Client] = []
        self._limiter = trio.CapacityLimiter(_AT_ONCE)

    async def call(self, nursery: trio.Nursery) -> None:
        """The caller then cancels the nursery."""
        nursery.start_soon(self._server.keep_time)
        async with trio.open_nursery() as calls:
            for program in self._batch.programs.values():
                calls.start_soon(self._call, program)

    def join(self, client: Client, request: Request, now: float) -> None:
        self._sessions[client.name].queued.set()
        self._answered.append(client)

    def leave(self, client: Client, request: Request) -> None:
        """Nobody is kept in a queue."""

    def pairings(self, now: float) -> Iterator[Pairing]:
        return iter(())

    def spent(self) -> Sequence[Client]:
        answered, self._answered = self._answered, []
        for client in answered:
            self._sessions[client.name].end()
        return answered

    async def _call(self, program: Program) -> None:
        name = program.name
        async with self._limiter:
            try:
                program = await self._prepare(program)
                session = Session(program, f"{name}#0", self._server, self._batch.conditions, self._report)
                self._sessions[name] = session
                await session.run()
            except ArenaError as error:
                text, _, detail = str(error).partition("\n")
                self._report(Unfit(name, text, detail, missing=isinstance(error, UsageError)))
                return
        if not session.queued.is_set():
            heard = [f"(on stdout) {line}" for _, line in session.client.refused] if session.client else []
            self._report(Unfit(name, f"{name} {session.fate}", "\n".join([*heard, session.stderr]).strip()))
