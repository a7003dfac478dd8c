"""Where submitted code runs. By default, that is the server's own machine."""

from abc import ABC, abstractmethod

import trio

from arena.core.lobby.client import Identity
from arena.core.protocol.requests import Hello
from arena.core.referee.pool import Pool
from arena.ladder.submissions import judging
from arena.ladder.submissions.bot_run import BotRun
from arena.ladder.submissions.judging import Judge, Verdict
from arena.ladder.submissions.source import Source, remove_builds
from arena.ladder.submissions.stderr_log import Write, run_logged
from arena.runtime.children import start_child
from arena.runtime.programs.program import Program
from arena.runtime.running.bot import Bot
from arena.runtime.running.outcome import Outcome
from arena.runtime.server.server import Server, known_as

_CLEAN_UP_S = 5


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
    async def play(self, run: BotRun, source: Source, write: Write) -> Outcome:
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

    async def play(self, run: BotRun, source: Source, write: Write) -> Outcome:
        async def serve(bot: Bot) -> None:
            # Each has an address of its own, so that one's flood is not held against the rest.
            run.connected(client := self._server.connect(f"submitted {run.entry}"), self._server.clock.now())
            await bot.serve(self._server, client, known_as(run.identity()))

        program = self._programs.pop(source, None) or await source.build()
        outcome = await run_logged(program, serve, write)
        # If it never spoke, the fault may be the sandbox's or the build's, and preparing it again will tell.
        self._programs[source] = await source.build() if outcome.awaited == "HELLO" else program
        return outcome

    async def forget(self, source: Source) -> None:
        self._programs = {
            key: program for key, program in self._programs.items() if key.builds != source.builds
        }
        await trio.to_thread.run_sync(remove_builds, source.builds)


def longest_judging(source: Source) -> float:
    """The build and the check have limits of their own, which leave out their waits for a core."""
    return 10 * (source.build_s + 120)


async def judge(source: Source, pool: Pool) -> Verdict:
    """Build an upload and check it, in a child of this process."""
    with trio.move_on_after(seconds := longest_judging(source)):
        async with start_child(judging, exit_s=_CLEAN_UP_S) as (channel, _):
            return await channel.ask(Judge(source, pool))
    return Verdict(f"building and checking it took more than {seconds:g} s", "")
