"""Playing one batch: a server with a fixed list of matches, and bots that are restarted when they fail."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping

import msgspec
import trio

from arena.lobby.client import Client
from arena.lobby.schedule import Pairing
from arena.processes.program import Program
from arena.records.schema import Record
from arena.runner.batch import Batch, Event, Incident, IncidentKind, Played
from arena.runner.bot_process import FLUSH_ADVICE, BotProcess, PrivateServer
from arena.server.clock import TICK_S
from arena.server.new_match import new_spec

# Processes that fail in a row use up patience, and the faster the longer each keeps the run waiting.
_CRASH, _HANG, _SILENCE = 1, 4, 10
_HANGS = {
    _HANG: "stopped answering in time",
    _SILENCE: f"answered no turn: {FLUSH_ADVICE}, or look for an endless loop",
}
_PATIENCE = 20
_PATIENCE_ONCE_PROVEN = 100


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
            spec = new_spec(
                self.pool, fixture.players, seed=fixture.seed, deal=fixture.deal, fixture=fixture.number
            )
            yield Pairing(msgspec.structs.replace(spec, match=fixture.match), [bot.client for bot in bots])

    def save(self, record: Record) -> bool:
        # Ending the bots makes them forfeit, but a match that we cut short has no result.
        if not self._nursery.cancel_scope.cancel_called:
            self.report(Played(record))
            for name in record.players:
                self._bots[name].review(record)
        return True


class RestartingBot:
    """Started when it is needed, restarted when it fails, and at last given up on."""

    def __init__(self, program: Program, batch: Batch, host: PrivateServer, nursery: trio.Nursery) -> None:
        self.name = program.name
        self.absent = self.name in batch.absent
        self.process: BotProcess | None = None
        self.program = program
        self._batch = batch
        self._host = host
        self._nursery = nursery
        self._starts = 0
        self._released = False
        self._patience = _PATIENCE
        self._failure = 0
        """What the current process has done wrong, as its cost in patience."""

    @property
    def client(self) -> Client | None:
        return self.process.client if self.process else None

    def get_ready(self) -> bool:
        """Whether its next match can start now. If not, do what will bring that about."""
        if self.absent:
            return True
        if self.process is None:
            self._starts += 1
            self.process = self._host.add(self.program, f"{self.name}#{self._batch.number}.{self._starts}")
            self._nursery.start_soon(self._run_process, self.process)
        client = self.process.client
        if client is None or not self.process.queued.is_set():
            return False
        if self._failure or not client.request:
            if not client.seats:
                self.process.end()
            return False
        return client.has_room

    def release(self) -> None:
        """Tell it `DONE`."""
        self._released = True
        if self.client and not self.client.closed:
            self._host.server.lobby.stop(self.client)

    def review(self, record: Record) -> None:
        """Learn from a match of its own whether its process still works."""
        seat = record.players.index(self.name)
        rounds = reversed(record.rounds or ())
        steps = (step for played in rounds for step in reversed(played.moves) if step.seat == seat)
        last = next(steps, None)
        if last and last.reason == "disconnect":
            self._failure = self._failure or _CRASH
        elif last and last.reason == "timeout":
            self._failure = _SILENCE if all(step.reason == "timeout" for step in steps) else _HANG
        elif last and record.reason == "played":
            self._patience = _PATIENCE_ONCE_PROVEN

    async def _run_process(self, process: BotProcess) -> None:
        unasked = False
        try:
            await process.run()
            unasked = not (self._released or self._nursery.cancel_scope.cancel_called)
        finally:
            self._report_refusals(process)
            if unasked or self._failure:
                self._report_failure(process)
            self.process, self._failure = None, 0

    def _report_failure(self, process: BotProcess) -> None:
        hang = _HANGS.get(self._failure)
        self._report("hang" if hang else "crash", hang or process.fate, process.stderr)
        self._patience -= _SILENCE if process.tardy else self._failure or _CRASH
        if self._patience <= 0:
            self.absent = True
            self._report("given-up", "kept failing, so it was not restarted every time")

    def _report_refusals(self, process: BotProcess) -> None:
        for code, line in process.client.refused if process.client else ():
            if code != "late":
                text = f"sent a line that drew ERROR code={code}: {line[:80]}"
                if code == "unknown-verb":
                    text = f"sent stray text, which belongs on stderr: {line[:80]}"
                self._report("stray", text)

    def _report(self, kind: IncidentKind, text: str, stderr: str = "") -> None:
        self._host.report(Incident(self.name, kind, text, stderr))
