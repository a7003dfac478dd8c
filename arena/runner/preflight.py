"""Finding out, before any match, which bots can be built and will sign in."""

from collections.abc import Awaitable, Callable, Iterator, Sequence

import trio

from arena.errors import ArenaError, UsageError
from arena.lobby.client import Client
from arena.lobby.schedule import Pairing
from arena.processes.program import Program
from arena.runner.batch import Batch, Event, Printed, Unfit
from arena.runner.bot_process import PrivateServer

_AT_ONCE = 4


class Preflight(PrivateServer):
    def __init__(
        self, batch: Batch, prepare: Callable[[Program], Awaitable[Program]], report: Callable[[Event], None]
    ) -> None:
        super().__init__(batch.pool, report, transcript=batch.transcript)
        self._batch = batch
        self._prepare = prepare
        self._limiter = trio.CapacityLimiter(_AT_ONCE)

    async def run(self, nursery: trio.Nursery) -> None:
        """The caller then cancels the nursery."""
        nursery.start_soon(self.server.keep_time)
        async with trio.open_nursery() as trials:
            for program in self._batch.programs.values():
                trials.start_soon(self._try, program)

    def pairings(self, now: float) -> Iterator[Pairing]:
        return iter(())

    def spent(self) -> Sequence[Client]:
        for process in self.processes.values():
            if process.queued.is_set():
                process.end()
        return list(self.queued)

    async def _try(self, program: Program) -> None:
        name = program.name
        async with self._limiter:
            try:
                program = await self._prepare(program)
                if program.build_output:
                    self.report(Printed(name, "the build", program.build_output))
                process = self.add(program, f"{name}#0")
                await process.run()
            except ArenaError as error:
                self.report(Unfit(name, str(error), error.detail, missing=isinstance(error, UsageError)))
                return
        if not process.queued.is_set():
            heard = [f"(on stdout) {line}" for _, line in process.client.refused] if process.client else []
            self.report(Unfit(name, f"{name} {process.fate}", "\n".join([*heard, process.stderr]).strip()))
