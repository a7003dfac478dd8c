"""Where submitted code runs. By default, that is the server's own machine."""

import pickle
import sys
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import trio

from arena.core.lobby.client import Identity
from arena.core.protocol.requests import Hello
from arena.core.referee.pool import Pool
from arena.errors import ArenaError
from arena.ladder.submissions.bot_run import BotRun
from arena.ladder.submissions.source import Source, remove_builds
from arena.ladder.submissions.stderr_log import Ending, StderrLog
from arena.runtime.children import STDOUT_CLAIMED
from arena.runtime.programs.program import Program, Recipe
from arena.runtime.running.process import start
from arena.runtime.sandbox.installed import ARENA_PACKAGE
from arena.runtime.server.server import Server, known_as
from arena.runtime.tasks import race
from arena.text import shortened

Write = Callable[[str], Awaitable[None]]
"""Adds to a bot's log of stderr."""

BESIDES_BUILDING_S = 120
_JUDGE = Program(
    "the check",
    (sys.executable, "-P", "-m", "arena.ladder.submissions.judging"),
    ARENA_PACKAGE.parent,
    (),
    Recipe(()),
)


class Verdict(NamedTuple):
    refusal: str
    """Why an upload is refused. Empty if it is accepted."""
    report: str
    """All that its build and its check said."""


class Executor(ABC):
    """The arena's own failures are ArenaError. What a bot does wrong is a result."""

    @property
    def is_open(self) -> bool:
        """Whether runs can start."""
        return True

    async def keep_open(self) -> None:  # noqa: B027
        """Run this in a task of its own."""

    def admit(self, hello: Hello) -> Identity | None:
        """Who a connection is, if it bears a run's ticket. That uses the ticket up."""
        return None

    @abstractmethod
    async def judge(self, source: Source, pool: Pool) -> Verdict:
        """Build an upload and check it."""

    @abstractmethod
    async def play(self, run: BotRun, source: Source, write: Write) -> Ending:
        """Run the bot until the run's connection is over."""

    @abstractmethod
    async def forget(self, source: Source) -> None:
        """Free the disk that its build takes. If it plays again, it is built again."""


class LocalExecutor(Executor):
    def __init__(self, server: Server) -> None:
        self._server = server
        self._programs: dict[Source, Program] = {}
        """Preparing one costs as much as starting it."""

    async def judge(self, source: Source, pool: Pool) -> Verdict:
        return await judge(source, pool)

    async def play(self, run: BotRun, source: Source, write: Write) -> Ending:
        program = self._programs.pop(source, None) or await source.build()
        log, server = StderrLog(), self._server
        async with log.attach(program) as bot:
            # Each has an address of its own, so that one's flood is not held against the rest.
            run.connected(client := server.connect(f"submitted {run.entry}"), server.clock.now())
            serve = partial(bot.serve, server, client, known_as(run.identity()), log.tap)
            await race(serve, partial(log.keep_passing_on, write))
        await write(log.take())
        # If it never spoke, the fault may be the sandbox's or the build's, and preparing it again will tell.
        self._programs[source] = program if client.identity else await source.build()
        return Ending(bot.process.ending, bot.process.stderr)

    async def forget(self, source: Source) -> None:
        self._programs = {
            key: program for key, program in self._programs.items() if key.builds != source.builds
        }
        await trio.to_thread.run_sync(remove_builds, source.builds)


async def judge(source: Source, pool: Pool) -> Verdict:
    """`Executor.judge`, in a child of this process."""
    said = b""
    seconds = source.build_s + BESIDES_BUILDING_S
    with trio.move_on_after(seconds) as limit:
        async with start(_JUDGE) as child:
            with suppress(trio.BrokenResourceError):
                await child.stream.send_all(pickle.dumps((source, pool)))
            said = b"".join([chunk async for chunk in child.stream]).partition(STDOUT_CLAIMED)[2]
            await child.wait()
    if limit.cancelled_caught:
        said = f"building and checking it took more than {seconds:g} s".encode()
    elif child.returncode and not said:
        raise ArenaError(f"the check {child.status}", child.stderr)
    return Verdict(shortened(said.decode(errors="replace")), child.stderr.strip())
