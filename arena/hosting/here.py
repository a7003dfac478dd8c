"""Stints on the server's own machine."""

from collections.abc import Awaitable, Callable
from functools import partial

from arena.accounts.database import Upload
from arena.hosting.journal import Ending, Journal
from arena.hosting.stint import Stint
from arena.hosting.store import Store
from arena.processes.attaching import attach
from arena.processes.program import Program
from arena.server.server import Server, known_as
from arena.tasks import race


class Here:
    def __init__(self, store: Store, server: Server) -> None:
        self._store = store
        self._server = server
        self._programs: dict[tuple[Upload, object], Program] = {}
        """Preparing one costs as much as starting it."""

    async def play(self, stint: Stint, version: Upload, write: Callable[[str], Awaitable[None]]) -> Ending:
        """Until the stint's connection or process ends. Raises ArenaError if the bot cannot be started."""
        key = version, self._store.sandbox
        program = self._programs.pop(key, None) or await self._store.program(version)
        journal, server = Journal(), self._server
        async with attach(program, journal.stderr, journal.remark) as bot:
            # Each has an address of its own, so that one's flood is not held against the rest.
            stint.connected(client := server.connect(f"submitted {stint.entry}"), server.clock.now())
            serve = partial(bot.serve, server, client, known_as(stint.identity()), journal.tap)
            await race(serve, partial(journal.keep_passing_on, write))
        await write(journal.take())
        # If it never spoke, the fault may be the sandbox's or the build's, and preparing it again will tell.
        self._programs[key] = program if client.identity else await self._store.program(version)
        return Ending.of(bot.process)
