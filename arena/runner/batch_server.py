"""Playing one batch: the arena's server, with a fixed list of matches for its schedule."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping

import msgspec
import trio

from arena.lobby.client import Client, Request
from arena.lobby.limits import Limits
from arena.lobby.lobby import Lobby
from arena.lobby.schedule import Pairing, Schedule
from arena.processes.program import Program
from arena.records.schema import Record
from arena.runner.batch import Batch, Event, Played
from arena.runner.restarting import RestartingBot
from arena.server.clock import TICK_S
from arena.server.new_match import new_spec
from arena.server.server import Server


class BatchServer(Schedule):
    """One lineup plays at a time, so that a worker needs about one core, and a start-up delays no move."""

    def __init__(
        self,
        batch: Batch,
        programs: Mapping[str, Program],
        nursery: trio.Nursery,
        report: Callable[[Event], None],
    ) -> None:
        self._pool = batch.conditions.pool
        self._nursery = nursery
        self._report = report
        self._server = Server(Lobby([self._pool], self, self._save, Limits()))
        self._bots = {
            name: RestartingBot(program, batch, self._server, nursery, report)
            for name, program in programs.items()
        }
        self._queue = deque(batch.fixtures)
        self._lineup: set[str] = set()
        self._over = trio.Event()

    async def play(self) -> None:
        """The caller then cancels the nursery, which ends the bots."""
        self._nursery.start_soon(self._server.keep_time)
        await self._over.wait()
        for bot in self._bots.values():
            bot.release()
        self._server.flush()
        await trio.sleep(TICK_S)  # Where a write is not immediate, its task needs a turn.

    def join(self, client: Client, request: Request, now: float) -> None:
        if process := self._bots[client.name].process:
            process.queued.set()

    def leave(self, client: Client, request: Request) -> None:
        """`RestartingBot.get_ready` sees that for itself."""

    def pairings(self, now: float) -> Iterator[Pairing]:
        if not self._queue and not self._server.lobby.tables.live:
            self._over.set()
        while self._queue and not self._nursery.cancel_scope.cancel_called:
            fixture = self._queue[0]
            if self._server.lobby.tables.live and not self._lineup.issuperset(fixture.players):
                return
            bots = [self._bots[name] for name in fixture.players]
            ready = [bot.get_ready() for bot in bots]  # A list, so that all of them start at once.
            if not all(ready):
                return
            self._queue.popleft()
            self._lineup = set(fixture.players)
            spec = new_spec(
                self._pool, fixture.players, seed=fixture.seed, deal=fixture.deal, fixture=fixture.number
            )
            yield Pairing(msgspec.structs.replace(spec, match=fixture.match), [bot.client for bot in bots])

    def _save(self, record: Record) -> bool:
        # Ending the bots makes them forfeit, but a match that we cut short has no result.
        if not self._nursery.cancel_scope.cancel_called:
            self._report(Played(record))
            for name in record.players:
                self._bots[name].review(record)
        return True
