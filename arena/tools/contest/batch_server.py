"""Playing a worker's batches: a server with a fixed list of matches, and the bots' processes."""

from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence

import msgspec
import trio

from arena.core.lobby.client import Client
from arena.core.lobby.schedule import Pairing
from arena.core.record import Record
from arena.errors import ArenaError, UsageError
from arena.runtime.programs.program import Program
from arena.runtime.running.outcome import FLUSH_ADVICE, Cause
from arena.runtime.server.new_match import new_spec
from arena.runtime.tasks import race
from arena.text import printable
from arena.tools.contest.batch import (
    Batch,
    Event,
    Fixture,
    Incident,
    IncidentKind,
    Played,
    Printed,
    Unfit,
    Until,
)
from arena.tools.contest.bot_process import BotProcess, PrivateServer
from arena.tools.contest.plan import MOST_PROCESSES

_AT_ONCE = 4
# Processes that fail in a row use up patience, and the faster the longer each keeps the run waiting.
_CRASH, _HANG, _SILENCE = 1, 4, 10
_HANGS = {
    _HANG: "stopped answering in time",
    _SILENCE: (
        f"answered no turn: {FLUSH_ADVICE}, read input a line at a time, or look for an endless loop. "
        "A slow bot needs fewer tables, or to answer them all at once"
    ),
}
_PATIENCE = 20
_PATIENCE_ONCE_PROVEN = 100


class BatchServer(PrivateServer):
    """A server that plays batches.

    One lineup plays at a time, so that a worker needs about one core, and a start-up delays no move.
    """

    def __init__(self, first: Batch, nursery: trio.Nursery, report: Callable[[Event], None]) -> None:
        """Cancelling the nursery ends the bots at once."""
        super().__init__(first.pool, report, transcript=first.transcript)
        self.nursery = nursery
        self._bots: dict[str, RestartingBot] = {}
        """Those of the batch."""
        self._kept: list[RestartingBot] = []
        """All that may have a process, the last to be used first."""
        self._queue: deque[Fixture] = deque()
        self._lineup: set[str] = set()
        self._over = trio.Event()
        self._error: ArenaError | None = None
        self._until: Until | None = None
        self._finished = trio.Event()
        nursery.start_soon(race, self.server.keep_time, self._finished.wait)

    def enter(self, program: Program) -> "RestartingBot":
        self._kept.insert(0, RestartingBot(program, self))
        return self._kept[0]

    async def play(self, batch: Batch, programs: Mapping[str, Program]) -> None:
        """Play a batch with these prepared programs. Raises ArenaError if one cannot be started."""
        self._bots = {name: self._fit_for(batch, program) for name, program in programs.items()}
        playing = list(self._bots.values())
        idle = [bot for bot in self._kept if bot.process and bot not in playing]
        room = MOST_PROCESSES * (2 if batch.keep else 1) - len(playing)
        spare = [bot for bot in idle if batch.keep or bot.name not in self._bots][:room]
        # Before any other starts, so that a bot's next process loads what its last one saved.
        await _retire([bot for bot in idle if bot not in spare])
        self._kept = playing + spare
        for bot in playing:
            bot.begin(batch)
        self._queue, self._over, self._error = deque(batch.fixtures), trio.Event(), None
        self._until = batch.until
        await self._over.wait()
        if self._error:
            raise self._error

    async def finish(self) -> None:
        """Abandon any matches, and give each bot its time to exit."""
        self._queue.clear()
        self.server.lobby.tables.abandon_all()
        await _retire(self._kept)
        self._finished.set()

    def fail(self, error: ArenaError) -> None:
        self._error = error
        self._queue.clear()
        self._over.set()

    def _fit_for(self, batch: Batch, program: Program) -> "RestartingBot":
        deals = {fixture.deal for fixture in batch.fixtures if program.name in fixture.players}
        living = (bot for bot in self._kept if bot.name == program.name and bot.process)
        return next((bot for bot in living if bot.seen.isdisjoint(deals)), None) or self.enter(program)

    def pairings(self, now: float) -> Iterator[Pairing]:
        if not self._queue and not self.server.lobby.tables.live:
            self._over.set()
        while self._queue and not self.nursery.cancel_scope.cancel_called:
            fixture = self._queue[0]
            if self.server.lobby.tables.live and not self._lineup.issuperset(fixture.players):
                return
            bots = [self._bots[name] for name in fixture.players]
            ready = [bot.get_ready() for bot in bots]  # A list, so that all of them start at once.
            if not all(ready):
                return
            self._queue.popleft()
            self._lineup = set(fixture.players)
            for bot in bots if fixture.deal else ():
                bot.seen.add(fixture.deal)
            spec = new_spec(
                self.pool, fixture.players, seed=fixture.seed, deal=fixture.deal, fixture=fixture.number
            )
            yield Pairing(msgspec.structs.replace(spec, match=fixture.match), [bot.client for bot in bots])

    def save(self, record: Record) -> bool:
        # Ending the bots makes them forfeit, but a match that we cut short has no result.
        if not self.nursery.cancel_scope.cancel_called:
            self.report(Played(record))
            for name in record.players:
                self._bots[name].review(record)
            if self._until and self._until.is_decided_by(record):
                self._queue.clear()
        return True


async def _retire(bots: Sequence["RestartingBot"]) -> None:
    """The processes of one bot go in turn, as they may save to the same file. The last used goes last."""

    async def retire_all(name: str) -> None:
        for bot in reversed(bots):
            if bot.name == name:
                await bot.retire()

    async with trio.open_nursery() as nursery:
        for name in {bot.name for bot in bots}:
            nursery.start_soon(retire_all, name)


class RestartingBot:
    """Started when it is needed, restarted when it fails, and at last given up on."""

    def __init__(self, program: Program, host: BatchServer) -> None:
        self.name = program.name
        self.program = program
        self.absent = False
        self.process: BotProcess | None = None
        self.seen: set[str | None] = set()
        """The deals that its process has been dealt."""
        self._host = host
        self._batch = self._starts = 0
        self._error: ArenaError | None = None
        self._on_trial = self._retired = False
        self._patience = _PATIENCE
        self._failure = 0
        """What the current process has done wrong, as its cost in patience."""

    @property
    def client(self) -> Client | None:
        return self.process.client if self.process else None

    def begin(self, batch: Batch) -> None:
        self.absent = self.name in batch.absent
        self._batch, self._starts, self._patience = batch.number, 0, _PATIENCE

    async def try_out(self) -> BotProcess:
        """Start it, and wait until it is queued or gone. Raises ArenaError if it cannot be started."""
        self._on_trial = True
        process = self._start(f"{self.name}#0")
        await race(process.queued.wait, process.gone.wait)
        if self._error:
            raise self._error
        self._on_trial = False
        return process

    def get_ready(self) -> bool:
        """Whether its next match can start now. If not, do what will bring that about."""
        if self.absent:
            return True
        if self.process is None:
            self._starts += 1
            self._start(f"{self.name}#{self._batch}.{self._starts}")
        assert self.process is not None
        client = self.process.client
        if client is None or not self.process.queued.is_set():
            return False
        if self._failure or not client.request:
            if not client.seats:
                self.process.end(hung=self._failure in _HANGS)
            return False
        return client.has_room

    async def retire(self) -> None:
        """Returns when its process is gone."""
        self._retired = True
        if process := self.process:
            await process.dismiss(hung=self._failure in _HANGS)
            await process.gone.wait()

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

    def _start(self, label: str) -> BotProcess:
        self.process = self._host.add(self.program, label)
        self.seen.clear()
        self._host.nursery.start_soon(self._run_process, self.process)
        return self.process

    async def _run_process(self, process: BotProcess) -> None:
        unasked = False
        try:
            await process.run()
            unasked = not (self._retired or self._on_trial or self._host.nursery.cancel_scope.cancel_called)
        except ArenaError as error:
            self._error = error
            if not self._on_trial:
                self._host.fail(error)
        finally:
            self._report_refusals(process)
            if unasked or self._failure:
                self._report_failure(process)
            self.process, self._failure = None, 0

    def _report_failure(self, process: BotProcess) -> None:
        hang = _HANGS.get(self._failure)
        if hang and process.client and (bad_reply := process.client.instead_of_move):
            hang = f"ran out of time, as {bad_reply}; arena check shows the dialogue"
        self._report("hang" if hang else "crash", hang or process.fate, process.outcome.stderr)
        self._patience -= _SILENCE if process.outcome.cause is Cause.LATE else self._failure or _CRASH
        if self._patience <= 0:
            self.absent = True
            self._report("given-up", "kept failing, so it was not restarted every time")

    def _report_refusals(self, process: BotProcess) -> None:
        for code, line in process.client.refused if process.client else ():
            if code != "late":
                self._report("stray", f"sent a line that drew ERROR code={code}: {line[:80]}")

    def _report(self, kind: IncidentKind, text: str, stderr: str = "") -> None:
        self._host.report(Incident(self.name, kind, text, stderr))


async def preflight(
    batch: Batch, prepare: Callable[[Program], Awaitable[Program]], host: BatchServer
) -> None:
    limiter = trio.CapacityLimiter(_AT_ONCE)

    async def try_out(program: Program) -> None:
        name = program.name
        async with limiter:
            try:
                program = await prepare(program)
                if program.build_output:
                    host.report(Printed(name, "the build", program.build_output))
                bot = host.enter(program)
                process = await bot.try_out()
            except ArenaError as error:
                host.report(Unfit(name, str(error), error.detail, missing=isinstance(error, UsageError)))
                return
            if not process.queued.is_set():
                host.report(
                    Unfit(name, f"{name} {process.fate}{_where(program)}", process.outcome.last_output)
                )
            elif not batch.keep:
                await bot.retire()

    async with trio.open_nursery() as trials:
        for program in batch.programs.values():
            trials.start_soon(try_out, program)


def _where(program: Program) -> str:
    """A bot that was given an argument may be looking for its files in the wrong place."""
    if program.sandbox or not program.source or program.source.parent == program.folder:
        return ""
    its_own = printable(str(program.source.parent))
    return f" (with arguments, it runs in the current folder, and not in {its_own})"
