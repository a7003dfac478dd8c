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
from arena.runner.bot_process import BotProcess
from arena.server.server import Server

_AT_ONCE = 4


class Preflight(Schedule):
    def __init__(
        self, batch: Batch, prepare: Callable[[Program], Awaitable[Program]], report: Callable[[Event], None]
    ) -> None:
        self._batch = batch
        self._prepare = prepare
        self._report = report
        self._server = Server(Lobby([batch.conditions.pool], self, lambda record: True, Limits()))
        self._processes: dict[str, BotProcess] = {}
        self._answered: list[Client] = []
        self._limiter = trio.CapacityLimiter(_AT_ONCE)

    async def run(self, nursery: trio.Nursery) -> None:
        """The caller then cancels the nursery."""
        nursery.start_soon(self._server.keep_time)
        async with trio.open_nursery() as trials:
            for program in self._batch.programs.values():
                trials.start_soon(self._try, program)

    def join(self, client: Client, request: Request, now: float) -> None:
        self._processes[client.name].queued.set()
        self._answered.append(client)

    def leave(self, client: Client, request: Request) -> None:
        """Nobody is kept in a queue."""

    def pairings(self, now: float) -> Iterator[Pairing]:
        return iter(())

    def spent(self) -> Sequence[Client]:
        answered, self._answered = self._answered, []
        for client in answered:
            self._processes[client.name].end()
        return answered

    async def _try(self, program: Program) -> None:
        name = program.name
        async with self._limiter:
            try:
                program = await self._prepare(program)
                process = BotProcess(program, f"{name}#0", self._server, self._batch.conditions, self._report)
                self._processes[name] = process
                await process.run()
            except ArenaError as error:
                self._report(Unfit(name, str(error), error.detail, missing=isinstance(error, UsageError)))
                return
        if not process.queued.is_set():
            heard = [f"(on stdout) {line}" for _, line in process.client.refused] if process.client else []
            self._report(Unfit(name, f"{name} {process.fate}", "\n".join([*heard, process.stderr]).strip()))
