"""Playing one batch: the arena's server, with a fixed list of matches for its schedule."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping

import msgspec
import trio

from arena.lobby.client import Client, Request
from arena.lobby.schedule import Pairing
from arena.processes.program import Program
from arena.records.schema import Record
from arena.runner.batch import Batch, Event, Played
from arena.runner.bot_process import PrivateServer
from arena.runner.restarting import RestartingBot
from arena.server.clock import TICK_S
from arena.server.fresh import new_billing

_HOUSE_TABLES = 64
"""House bots offer more, to serve a whole ladder; here all those clocks would run on a shared core."""


class BatchServer(PrivateServer):
    """One lineup plays at a time, so that a worker needs about one core, and a start-up delays no move."""

    def __init__(
        self,
        batch: Batch,
        programs: Mapping[str, Program],
        nursery: trio.Nursery,
        report: Callable[[Event], None],
    ) -> None:
        super().__init__(batch.pool, report, transcript=batch.transcript)
        self._nursery = nursery
        self._bots = {name: RestartingBot(ready, batch, self, nursery) for name, ready in programs.items()}
        self._queue = deque(batch.fixtures)
        self._lineup: set[str] = set()
        self._over = trio.Event()

    async def play(self) -> None:
        """The caller then cancels the nursery, which ends the bots."""
        self._nursery.start_soon(self.server.keep_time)
        await self._over.wait()
        for bot in self._bots.values():
            bot.release()
        self.server.flush()
        await trio.sleep(TICK_S)  # Where a write is not immediate, its task needs a turn.

    def join(self, client: Client, request: Request, now: float) -> None:
        if self._bots[client.name].program.house:
            client.tables = min(client.tables, _HOUSE_TABLES)
        super().join(client, request, now)

    def pairings(self, now: float) -> Iterator[Pairing]:
        if not self._queue and not self.server.lobby.tables.live:
            self._over.set()
        while self._queue and not self._nursery.cancel_scope.cancel_called:
            fixture = self._queue[0]
            if self.server.lobby.tables.live and not self._lineup.issuperset(fixture.players):
                return
            bots = [self._bots[name] for name in fixture.players]
            ready = [bot.get_ready() for bot in bots]  # A list, so that all of them start at once.
            if not all(ready):
                return
            self._queue.popleft()
            self._lineup = set(fixture.players)
            billing = new_billing(
                self.pool, fixture.players, seed=fixture.seed, deal=fixture.deal, fixture=fixture.number
            )
            yield Pairing(msgspec.structs.replace(billing, match=fixture.match), [bot.client for bot in bots])

    def save(self, record: Record) -> bool:
        # Ending the bots makes them forfeit, but a match that we cut short has no result.
        if not self._nursery.cancel_scope.cancel_called:
            self.report(Played(record))
            for name in record.players:
                self._bots[name].review(record)
        return True
