"""Plays the bots that were handed in: it runs the runs that the rotation asks for, and logs their ends."""

import logging
from collections.abc import Sequence
from functools import partial

import trio

from arena.core.protocol.names import account_of
from arena.core.times import timestamp
from arena.errors import ArenaError
from arena.ladder.finals.final import SubmittedEntries
from arena.ladder.ladder import Ladder
from arena.ladder.store.database import Accounts, Upload
from arena.ladder.submissions.bot_run import BotRun
from arena.ladder.submissions.executor import Executor
from arena.runtime.server.server import Server
from arena.text import plural

log = logging.getLogger(__name__)

_LOOK_S = 0.05
_REFRESH_S = 1.0
_CRASH_LINES = 60


class SubmittedBots(SubmittedEntries):
    def __init__(self, ladder: Ladder, server: Server, accounts: Accounts, executor: Executor) -> None:
        self._ladder = ladder
        self._server = server
        self._accounts = accounts
        self._store = ladder.store
        self._rotation = ladder.rotation
        self._executor = executor
        self._runs: dict[BotRun, trio.CancelScope] = {}
        self._in_finals: set[str] = set()
        self._current: set[Upload] = set()
        self._built: set[Upload] = set()
        self._failing: dict[str, str] = {}
        """By entry, why the arena could not start it."""
        self._refreshed = 0.0
        ladder.listeners.append(self._refresh)
        self._store.listeners.append(lambda account: self._refresh())
        self._refresh()

    def version_for(self, name: str, start: float) -> str | None:
        deadline = self._store.config.deadline
        current = self._store.current(name, min(start, deadline.timestamp()) if deadline else start)
        if not (version := current.version if current else self._store.version(name)):
            return None
        if version.entry not in self._in_finals:
            self._in_finals.add(version.entry)
            self._refresh()
        return version.entry

    def awaits_verdicts(self, start: float) -> bool:
        deadline = self._store.config.deadline
        return bool(deadline and deadline.timestamp() <= start and self._store.pending)

    def need(self, pool: str, tables: Sequence[Sequence[str]]) -> None:
        self._rotation.need(pool, tables)

    def will_come(self, entry: str) -> bool:
        return self._rotation.will_come(entry)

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

        def wake(entry: str, pool: str) -> BotRun:
            self._runs[run := BotRun(entry, pool, lobby, now)] = trio.CancelScope()
            nursery.start_soon(self._run, run)
            return run

        if now - self._refreshed >= _REFRESH_S:
            self._refresh()
        for run, scope in self._runs.items():
            run.check(now)
            if run.ending and not run.client:
                scope.cancel()
        if not lobby.closing:
            self._rotation.look(now, wake)
        for version in self._built - self._current:
            if version.entry not in {*self._in_finals, *(run.entry for run in self._runs)}:
                self._built.remove(version)
                nursery.start_soon(self._executor.forget, self._store.source_of(version))

    def _refresh(self) -> None:
        """Tell the rotation who may play, and where."""
        self._refreshed = now = self._server.clock.now()
        lobby = self._server.lobby
        for final in self._ladder.finals.open.values():
            final.sleepers = self
        try:
            shut_out = {*self._accounts.banned(), *map(str.lower, self._accounts.retired())}
        except ArenaError:
            return  # The accounts cannot be read, which is announced elsewhere.
        pools: dict[str, str | None] = dict.fromkeys(self._in_finals)
        homeless, everybody = {}, self._store.everybody().values()
        self._current = {version for version, _ in everybody}
        self._built |= self._current
        for version, name in everybody:
            if pool := lobby.pools.get(name.lower()):
                pools[version.entry] = pool.name
            else:
                homeless[name] = f"bots were submitted to the pool {name}, which is not in the config"
        pools = {name: pool for name, pool in pools.items() if shut_out.isdisjoint((name, account_of(name)))}
        self._rotation.places = self._store.config.at_once if self._executor.is_open else 0
        self._rotation.set_entries(pools, now)
        self._failing = {name: cause for name, cause in self._failing.items() if name in pools}
        lobby.troubles.report_all("submitted", homeless | self._trouble())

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
        version = self._store.version(run.entry)
        assert version is not None
        failure, our_fault = None, False
        try:
            with self._runs[run]:
                source = self._store.source_of(version)
                outcome = await self._executor.play(run, source, partial(self._write_stderr, version))
                self._failing.pop(run.entry, None)
                if failure := run.failure(outcome):
                    self._write_crash(version, failure, outcome.stderr)
        except Exception as error:
            our_fault = True
            if run.lost:
                self._server.lobby.troubles.mention("a worker was lost, and its matches count for nobody")
            else:
                self._blame_the_arena(version, error)
        finally:
            del self._runs[run]
        self._refresh()  # The host may just have shut it out.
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
            self._ladder.private_logs.append(version, "stderr", text)

    def _write_crash(self, version: Upload, what: str, stderr: str = "") -> None:
        lines = [f"--- {timestamp()} {version.entry} {what}", *stderr.splitlines()[-_CRASH_LINES:]]
        self._ladder.private_logs.append(version, "crashes", "\n".join(lines))
