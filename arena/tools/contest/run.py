"""A contest from start to end: the preflight, the batches, and the report."""

import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractAsyncContextManager, ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import trio
from msgspec import structs

from arena.core.game.dice import derive_seed
from arena.core.record import Record
from arena.errors import ArenaError, UsageError, first_error
from arena.results.log.disk import cannot_write
from arena.runtime.programs.files import fingerprint_with_helpers
from arena.runtime.programs.program import Program
from arena.runtime.programs.python import debuggable
from arena.runtime.running.cores import cores
from arena.runtime.server.new_match import new_id, new_seed
from arena.runtime.supervising import on_stop_signal
from arena.runtime.tasks import share_out
from arena.text import plural
from arena.tools.contest.batch import (
    Batch,
    Event,
    Executor,
    Incident,
    Played,
    Printed,
    Said,
    Sink,
    Unfit,
    Waiting,
)
from arena.tools.contest.contest import Contest, RunOptions
from arena.tools.contest.feedback import Feedback
from arena.tools.contest.local import local_executor
from arena.tools.contest.plan import MOST_PROCESSES, Plan
from arena.tools.contest.progress import Display
from arena.tools.contest.report import LeftOut, RunReport
from arena.tools.contest.run_log import RunLog, RunNote
from arena.tools.contest.scoreboard import Scoreboard, crosstable
from arena.tools.contest.transcript import open_transcript


class Run:
    def __init__(self, contest: Contest, options: RunOptions, display: Display) -> None:
        """Raises UsageError if it is to be resumed and cannot be."""
        self.failure: ArenaError | None = None
        """Why it stopped early."""
        self._contest = contest
        self._options = options
        self._display = display
        self._secret = new_seed() if contest.seed is None else contest.seed
        shuffle = derive_seed("shuffle", self._secret)
        note = RunNote(run=new_id(), shuffle=shuffle, terms=contest.terms(), bots=self._fingerprints())
        self._log = RunLog(options.log, note, resume=options.resume, say=display.say)
        hidden = (*options.outputs, self._log.path.absolute(), *contest.entrants.folders)
        sandbox = structs.replace(contest.limits, hide=hidden) if contest.sandbox else None
        seed = "" if contest.seed is None else derive_seed("house", contest.seed)
        self._programs = {
            p.name: replace(p, seed=seed) if p.house else replace(p, sandbox=sandbox)
            for p in map(self._with_options, contest.entrants.programs)
        }
        folder = options.feedback
        self.feedback = Feedback(folder, contest.entrants, resume=options.resume) if folder else None
        display.shows_progress = contest.pool.move_ms is not None  # It would draw over a debugger's prompt.
        self._early: list[Incident] = []
        """From the preflight."""
        self._unfit: list[Unfit] = []
        self._board: Scoreboard | None = None
        self._transcript: TextIO | None = None
        self._playing = trio.CancelScope()
        self._undecided = trio.CancelScope()
        """Unlike `_playing`, cancelling this leaves the bots their time to exit."""

    def play(self) -> RunReport:
        """Play the contest. Raises ArenaError if it could not begin; if it stops early, `failure` says why.

        The run can be resumed until `finish` is called.
        """
        started = time.monotonic()
        with ExitStack() as stack:
            stack.callback(self._display.end)
            builds = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="arena-", ignore_cleanup_errors=True)
            )
            if path := self._options.transcript:
                self._transcript = stack.enter_context(open_transcript(path, append=self._options.resume))
            try:
                trio.run(self._play, Path(builds))
            except* ArenaError as errors:
                self._stop(first_error(errors))
        board = self._board
        complete = board is not None and (board.decided or len(board.outcomes) == self._plan.matches)
        self._log.close()
        if board is None:
            raise self.failure or ArenaError("no match was played")
        if complete:
            self.failure = None
        else:
            self.failure = self.failure or ArenaError("some matches have no result")
        self._warn_of_edits()
        return self._report(board, complete, time.monotonic() - started)

    def finish(self, undelivered: ArenaError | None = None) -> None:
        """End the run, once the results are with the user or `undelivered`. Raises any failure."""
        if causes := [str(cause) for cause in (self.failure, undelivered) if cause]:
            advice = ["to go on, run the same command with --resume"] if self._log.resumable else []
            raise ArenaError("; ".join(causes + advice))
        self._log.finish()

    async def _play(self, builds: Path) -> None:
        async with trio.open_nursery() as nursery:
            # This outlasts the executor, so that a second Ctrl-C does not cut the cleaning up short.
            await nursery.start(on_stop_signal, lambda name: self._stop(ArenaError(f"interrupted by {name}")))
            with self._playing:
                async with self._executor(builds) as executor:
                    board = self._set_up(await self._preflight(executor))
                    nursery.start_soon(self._keep_up, board)
                    if not board.decided:
                        with self._undecided:
                            await share_out(
                                executor.slots, executor.play, self._batches(board, executor.slots)
                            )
            nursery.cancel_scope.cancel()

    def _with_options(self, program: Program) -> Program:
        contest, options = self._contest, self._options
        if contest.pool.move_ms is None and not (program.house or contest.sandbox or options.scheduler):
            program = debuggable(program)
        return replace(
            program,
            startup_s=options.startup_s,
            shutdown_s=options.shutdown_s,
            show_stderr=options.show_stderr,
        )

    def _executor(self, builds: Path) -> AbstractAsyncContextManager[Executor]:
        options = self._options
        # A debugger can hold only one copy of a bot.
        usual = 1 if self._contest.pool.move_ms is None and not options.scheduler else None
        return open_executor(options.scheduler, options.jobs or usual, builds, self._hear)

    async def _preflight(self, executor: Executor) -> list[str]:
        """The bots that will play."""
        contest, note = self._contest, self._log.note
        names = [name for name in contest.names if all(unfit.bot != name for unfit in note.left_out)]
        doubtful = [name for name in names if not self._programs[name].house]
        self._display.begin(None, status=f"building and starting {plural(len(names), 'bot')}")
        await share_out(executor.slots, executor.play, self._trials(doubtful, executor.slots))
        self._display.end()
        unfit = {unfit.bot: unfit for unfit in self._unfit}
        failed = [unfit[name] for name in names if name in unfit]
        for bot in failed:
            mistyped = bot.missing and bot.bot not in contest.entrants.submitted
            if mistyped or bot.bot in contest.essential or self._options.resume:
                if bot.detail:
                    self._display.say(f"The last output of {bot.bot}:", bot.detail)
                raise (UsageError if bot.missing else ArenaError)(bot.text)
        note.left_out += failed
        names = [name for name in names if name not in unfit]
        too_few = len(names) < contest.fewest_bots
        for bot in (*contest.entrants.unreadable, *note.left_out):
            self._display.say(f"left out: {bot.text}", bot.detail if too_few else "")
        if too_few:
            if self.feedback:
                self.feedback.save(self._left_out())
            raise ArenaError(f"only {len(names)} of the bots can play, and it takes {contest.fewest_bots}")
        return names

    def _trials(self, names: list[str], slots: int) -> Iterator[Batch]:
        contest, options = self._contest, self._options
        # Where a worker is sure to get a batch with each bot, the trial's processes go on to play.
        seats, bots = contest.pool.seats, len(contest.names)
        if names and not options.scheduler and (bots == seats or (slots == 1 and bots <= MOST_PROCESSES)):
            sure = 1 if options.resume else min(slots, seats, contest.total(1))
            return iter([replace(self._batch(0, names), keep=True)] * sure)
        calls = min(slots, len(names))
        return (self._batch(0, names[first::calls]) for first in range(calls))

    def _set_up(self, names: list[str]) -> Scoreboard:
        contest, note = self._contest, self._log.note
        tables = contest.tables(names)
        self._plan = plan = Plan(
            tables=tables,
            matches=contest.total(len(tables)),
            duplicate=contest.duplicate,
            run=note.run,
            shuffle=note.shuffle,
            secret=self._secret,
        )
        board = Scoreboard(plan, contest.rivals, contest.sprt)
        for record in self._log.earlier_records():
            assert record.fixture is not None
            board.add(record)
            if record.deal and record.seed:
                plan.seeds[record.fixture // plan.width] = record.seed
        self._log.open()
        self._board = board
        for incident in self._early:
            if incident.bot in names:
                board.note(incident)
        if not contest.duplicate and not contest.fresh_deals:
            self._display.say(
                "submissions get fresh deals; with --sandbox, each deal is played from every seat"
            )
        if self._options.resume:
            self._display.say(f"resuming after {plural(len(board.outcomes), 'match', 'matches')}")
        self._display.begin(None if contest.sprt else plan.matches, len(board.outcomes))
        return board

    def _batches(self, board: Scoreboard, slots: int) -> Iterator[Batch]:
        in_order = self._contest.sprt is not None
        for number, fixtures in enumerate(self._plan.batches(board.outcomes, slots, in_order=in_order), 1):
            names = {name for fixture in fixtures for name in fixture.players}
            yield replace(self._batch(number, names), fixtures=fixtures, absent=board.hopeless, keep=in_order)

    def _batch(self, number: int, names: Iterable[str]) -> Batch:
        programs = {name: self._programs[name] for name in names}
        transcript = self._options.transcript is not None
        return Batch(number=number, pool=self._contest.pool, transcript=transcript, programs=programs)

    def _hear(self, events: list[Event]) -> None:
        try:
            for event in events:
                if isinstance(event, Played):
                    self._count(event.record)
                elif isinstance(event, Said) and self._transcript:
                    self._transcript.write(event.text)
                elif isinstance(event, Incident):
                    (self._board.note if self._board else self._early.append)(event)
                elif isinstance(event, Printed) and self.feedback:
                    self.feedback.add(event)
                elif isinstance(event, Unfit):
                    self._unfit.append(event)
                elif isinstance(event, Waiting):
                    self._display.say(event.text)
            if self._transcript:
                self._transcript.flush()
        except ArenaError as error:
            self._stop(error)
        except OSError as error:
            self._stop(ArenaError(cannot_write(self._options.transcript, error)))

    def _count(self, record: Record) -> None:
        board = self._board
        if board and not board.decided and record.fixture not in board.outcomes:
            self._log.append(record)
            board.add(record)
            if board.decided:
                self._undecided.cancel()

    async def _keep_up(self, board: Scoreboard) -> None:
        while True:
            self._display.update(len(board.outcomes), _status(board, self._plan.matches))
            await trio.to_thread.run_sync(self._log.sync)
            await trio.sleep(0.25)

    def _stop(self, cause: BaseException) -> None:
        assert isinstance(cause, ArenaError)
        self.failure = self.failure or cause
        self._playing.cancel()

    def _fingerprints(self) -> dict[str, str]:
        prints = {}
        for program in self._contest.entrants.programs:
            prints[program.name] = "unreadable"  # The preflight reports that, if it matters.
            with suppress(ArenaError):
                prints[program.name] = fingerprint_with_helpers(program, self._options.outputs)
        return prints

    def _warn_of_edits(self) -> None:
        for name, now in self._fingerprints().items():
            if now != self._log.note.bots[name]:
                self._display.say(
                    f"the files of {name} changed during the run, so both versions may have played"
                )

    def _left_out(self) -> list[LeftOut]:
        unfit = (*self._contest.entrants.unreadable, *self._log.note.left_out)
        return [LeftOut(bot.bot, bot.text, bot.detail) for bot in unfit]

    def _report(self, board: Scoreboard, complete: bool, seconds: float) -> RunReport:
        from arena.results.ratings.rank import standings_of  # Play need not wait for numpy.

        counted = board.counted()
        results = [outcome.result for outcome in counted]
        standings = standings_of(results)
        return RunReport(
            complete=complete,
            matches=len(counted),
            moves=sum(outcome.moves for outcome in counted),
            seconds=round(seconds, 2),
            duplicate=self._contest.duplicate,
            standings=standings,
            crosstable=crosstable(results, [row.name for row in standings]),
            faults=board.faults(self._contest.names),
            left_out=self._left_out(),
            submissions=self._contest.entrants.submitted,
            students=self._contest.entrants.students,
            passed_over=self._contest.entrants.passed_over,
            comparison=board.comparison(),
            sprt=board.sprt(),
            candidates=board.candidates(self._contest.entrants.candidates),
        )


def open_executor(
    scheduler: str | None, jobs: int | None, builds: Path, sink: Sink
) -> AbstractAsyncContextManager[Executor]:
    """Play on a Dask cluster, or else on this machine. By default, there is a job for each core."""
    if not scheduler:
        return local_executor(jobs or cores(), builds, sink)
    from arena.tools.contest.cluster import cluster_executor  # Dask is optional.

    return cluster_executor(scheduler, jobs, sink)


def _status(board: Scoreboard, total: int) -> str:
    done, sprt = len(board.outcomes), board.sprt()
    parts = [f"{done:,} matches" if sprt else f"{done:,} of {total:,} matches"]
    if gap := board.comparison():
        parts.append(f"{gap.elo:+.0f} Elo")
    if sprt:
        parts.append(f"LLR {sprt.llr:+.2f} ({sprt.lower:+.2f}, {sprt.upper:+.2f})")
    return ", ".join(parts)
