"""The bots that the server runs itself: the house bots, and those that the config hosts."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

from arena.errors import ArenaError, UsageError
from arena.ladder.config import BotConfig, Config
from arena.ladder.doorman import Doorman
from arena.ladder.matchmaking.final import Final
from arena.lobby.client import Identity
from arena.processes.building import prepare
from arena.processes.program import Program, unique_names
from arena.processes.resolving import house_bot, resolve
from arena.processes.running import start
from arena.processes.sandbox import Sandbox
from arena.processes.supervising import supervise
from arena.protocol.errors import Refusal
from arena.protocol.names import HOUSE_BOTS, is_house
from arena.protocol.requests import Hello, Play
from arena.server.link import Link
from arena.server.server import Server

log = logging.getLogger(__name__)

_BUILDS = "builds"
_STDERR_LINES = 10


@dataclass(frozen=True)
class Resident:
    program: Program
    pool: str | None = None

    async def keep_playing(self, server: Server, doorman: Doorman, finals: Mapping[str, Final]) -> None:
        final = None if is_house(self.program.name) else finals.get(server.lobby.pool_named(self.pool).name)

        def finished() -> bool:
            return server.lobby.closing or bool(final and final.is_over_for(self.program.name))

        await supervise(lambda: self._run(server, doorman, finished))

    async def _run(self, server: Server, doorman: Doorman, finished: Callable[[], bool]) -> None:
        name = self.program.name
        if finished() or _is_shut_out(doorman, name):
            return

        async def sign_in(hello: Hello, address: str) -> Identity:
            doorman.check_standing(name)
            return Identity(name, play=Play(self.pool))

        try:
            async with start(self.program) as bot:
                client = server.connect(trusted=is_house(name))
                await server.serve(client, Link(bot.stream, bot.fds), sign_in)
        except ArenaError as error:
            log.error("%s", error)
            return
        if finished() or _is_shut_out(doorman, name):
            return
        cause = f"was told BYE {client.bye}" if client.bye else bot.status
        stderr = "".join(f"\n  | {line}" for line in bot.stderr.splitlines()[-_STDERR_LINES:])
        log.warning("%s %s; it will be restarted%s", name, cause, stderr)


def _is_shut_out(doorman: Doorman, name: str) -> bool:
    try:
        doorman.check_standing(name)
    except (Refusal, ArenaError):
        return True
    return False


def house_residents(config: Config) -> list[Resident]:
    """Enough to fill the largest table. A process never takes two seats, as it would see both cups."""
    largest = max((pool.seats for pool in config.pools.values() if not pool.roster), default=0)
    extras = islice(cycle(HOUSE_BOTS[:-1]), max(largest - 1 - len(HOUSE_BOTS), 0))
    return [Resident(program) for program in unique_names(map(house_bot, [*HOUSE_BOTS, *extras]))]


async def hosted_resident(
    bot: BotConfig, config_folder: Path, data: Path, private: tuple[Path, ...]
) -> Resident:
    """Resolve and build a hosted bot. A sandbox hides the data folder and the `private` paths from it."""
    try:
        program = resolve(bot.command, config_folder)
        if program.tcp_only:
            raise UsageError("a hosted bot plays on stdin and stdout, so leave out {host} and {port}")
        sandbox = Sandbox((data, *private), bot.memory_mb, bot.processes) if bot.sandbox else None
        return Resident(await prepare(replace(program, name=bot.name), data / _BUILDS, sandbox), bot.pool)
    except ArenaError as error:
        if error.detail:
            log.error("the build of %s said:\n%s", bot.name, error.detail)
        raise type(error)(f"the hosted bot {bot.name}: {error}") from None
