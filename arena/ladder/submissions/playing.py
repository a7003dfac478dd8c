"""Plays the bots that were handed in: it starts those that the rotation asks for, and logs how they end."""

import logging
import math
from contextlib import suppress
from functools import partial

import trio

from arena.core.times import timestamp
from arena.errors import ArenaError
from arena.ladder.ladder import Ladder
from arena.ladder.submissions.bot_run import BotRun
from arena.ladder.submissions.executor import Executor
from arena.ladder.submissions.private_logs import Kind
from arena.ladder.submissions.versions import Upload
from arena.text import plural

log = logging.getLogger(__name__)

_LOOK_S = 0.05
_CRASH_LINES = 60
_CHALLENGES_SHARE = 0.25
"""Of `at_once`, how many more bots may run for challenges."""


class SubmittedBots:
    def __init__(self, ladder: Ladder, executor: Executor) -> None:
        self._ladder = ladder
        self._server = ladder.server
        self._rotation = ladder.rotation
        self._challenges = ladder.challenges
        self._executor = executor
        self._runs: dict[BotRun, trio.CancelScope] = {}
        self._built: dict[str, Upload | None] = {}
        self._failing: dict[str, str] = {}
        """By entry, why the arena could not start it."""

    async def keep_playing(self) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._executor.keep_open)
            while True:
                await trio.sleep(_LOOK_S)
                try:
                    self._look(nursery)
                except Exception:  # The connected bots can play on.
                    log.exception("an error in waking the submitted bots")

    def _look(self, nursery: trio.Nursery) -> None:
        now, lobby = self._server.clock.now(), self._server.lobby

        def wake(entry: str, pool: str, *, extra: bool = False) -> BotRun:
            self._runs[run := BotRun(entry, pool, lobby, now, extra=extra)] = trio.CancelScope()
            nursery.start_soon(self._run, run)
            return run

        self._rotation.places = self._ladder.submissions.at_once if self._executor.is_open else 0
        self._challenges.places = math.ceil(self._rotation.places * _CHALLENGES_SHARE)
        for run, scope in self._runs.items():
            run.check(now)
            if run.ending and not run.client:
                scope.cancel()
        if not lobby.closing:
            self._rotation.look(now, wake)
            self._challenges.look(lambda rival: wake(rival.entry, rival.pool.name, extra=True))
        wanted = self._ladder.entries.in_play.union(run.entry for run in self._runs)
        for version in filter(None, map(self._built.pop, self._built.keys() - wanted)):
            nursery.start_soon(self._executor.forget, self._ladder.source_of(version))
        self._built |= {
            entry: self._ladder.versions.version(entry) for entry in wanted.difference(self._built)
        }
        self._failing = {name: cause for name, cause in self._failing.items() if self._rotation.has(name)}
        lobby.troubles.report_all("starting", self._trouble())

    def _trouble(self) -> dict[str, str]:
        """One for all, and without the cause, which may name a path."""
        for run in self._runs:
            if run.queued:
                self._failing.pop(run.entry, None)
        if not self._failing:
            return {}
        first, others = min(self._failing), len(self._failing) - 1
        who = f"{first} and {plural(others, 'other')}" if others else first
        return {"": f"the server cannot start the submitted bot {who}, and keeps trying"}

    async def _run(self, run: BotRun) -> None:
        version, failure, our_fault = None, None, False
        try:
            if not (version := self._ladder.versions.version(run.entry)):
                raise ArenaError("the database has lost it")
            with self._runs[run]:
                source = self._ladder.source_of(version)
                outcome = await self._executor.play(run, source, partial(self._write_stderr, version))
                self._failing.pop(run.entry, None)
                if failure := run.failure(outcome):
                    self._write_crash(version, failure, outcome.stderr)
        except Exception as error:
            our_fault = True
            if run.lost:
                self._server.lobby.troubles.mention("a worker was lost, and its matches count for nobody")
            elif version:
                self._blame_the_arena(version, error)
        finally:
            del self._runs[run]
        if run.extra:
            self._challenges.ended(run)
        else:
            self._rotation.ended(run, self._server.clock.now(), its_fault=bool(failure), our_fault=our_fault)

    def _blame_the_arena(self, version: Upload, error: Exception) -> None:
        if self._failing.get(version.entry) != str(error):
            self._failing[version.entry] = str(error)
            if isinstance(error, ArenaError):
                log.error("%s", f"cannot start {version.entry}: {error}\n{error.detail}".strip())
            else:
                log.error("an error in running %s", version.entry, exc_info=error)
            self._write_crash(version, "could not be started, by the server's fault; that costs it nothing")

    async def _write_stderr(self, version: Upload, text: str) -> None:
        if text:
            self._write(version, "stderr", text)

    def _write_crash(self, version: Upload, what: str, stderr: str = "") -> None:
        lines = [f"--- {timestamp()} {version.entry} {what}", *stderr.splitlines()[-_CRASH_LINES:]]
        self._write(version, "crashes", "\n".join(lines))

    def _write(self, version: Upload, kind: Kind, text: str) -> None:
        with suppress(ArenaError):  # A database that cannot be read is a trouble already.
            if self._ladder.versions.version(version.entry):  # Or else it was forgotten as it played.
                self._ladder.private_logs.append(version, kind, text)
