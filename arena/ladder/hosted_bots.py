"""The bots that the server runs itself: the house bots, and those that the config hosts."""

import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import trio

from arena.core.lobby.client import Client, Identity
from arena.core.lobby.lobby import Lobby
from arena.core.protocol.errors import Refusal
from arena.core.protocol.names import HOUSE_BOTS, SOLVER
from arena.core.protocol.requests import Hello, Play
from arena.errors import ArenaError, UsageError
from arena.ladder.accounts.sign_in import Authenticator
from arena.ladder.config import BotConfig, Config
from arena.ladder.finals.final import Final
from arena.runtime.programs.building import prepare
from arena.runtime.programs.files import fingerprint
from arena.runtime.programs.program import LADDER_STARTUP_S, Program, unique_names
from arena.runtime.programs.resolving import house_bot, resolve
from arena.runtime.running.bot import run_bot
from arena.runtime.running.outcome import Cause
from arena.runtime.running.remarks import Kind
from arena.runtime.sandbox.bubblewrap import Sandbox
from arena.runtime.server.server import Server, SignIn
from arena.runtime.supervising import supervise
from arena.runtime.tasks import race

log = logging.getLogger(__name__)

_BUILDS = "builds"
_STDERR_LINES = 10
_LOOK_S = 0.5
_LOOKS_TO_HUNG = 10
"""Looks are counted, and not seconds, so that a stall of the server's own is never held against a bot."""
_HOUSE_RESTART_S = 5.0
"""The longest pause before a house bot's restart, as its matches wait for it."""


@dataclass(frozen=True)
class HostedBot:
    program: Program
    pool: str | None = None
    version: object = None
    """A reload restarts the bot if this has changed."""
    failure: ArenaError | None = None
    """Why it did not build."""

    async def keep_playing(
        self, server: Server, authenticator: Authenticator, finals: Mapping[str, Final]
    ) -> None:
        name, house, lobby = self.program.name, self.program.house, server.lobby

        def is_wanted() -> bool:
            if house:
                return not lobby.closing or bool(lobby.tables.live)
            if self.pool and self.pool.lower() not in lobby.pools:
                return False
            final = finals.get(lobby.pool_named(self.pool).name)
            return not (
                lobby.closing or (final and final.is_over_for(name)) or _is_shut_out(authenticator, name)
            )

        async def sign_in(hello: Hello, address: str) -> Identity:
            if not is_wanted():
                raise Refusal("kicked", "this entry is not to play now")
            return Identity(name, proven=True, house=house, play=Play(self.pool))

        async def run() -> None:
            failure = await self._play(server, sign_in) if is_wanted() else ""
            if failure and is_wanted():
                log.warning("%s", failure)
                lobby.troubles.report(name, f"the bot {name} has failed, and is being restarted")
            else:
                lobby.troubles.clear(name)

        await supervise(run, longest_delay=_HOUSE_RESTART_S if house else 60)

    async def _play(self, server: Server, sign_in: SignIn) -> str:
        """Until the bot ends or hangs. Returns what became of it."""
        name = self.program.name

        async def watch() -> None:
            await _until_hung(server.lobby, client)
            bot.give_up(Cause.HUNG)

        def tell(kind: Kind, text: str) -> None:
            log.warning("%s %s", name, text.replace("--shutdown", "shutdown_s"))

        server.hosted += 1
        try:
            async with run_bot(replace(self.program, startup_s=LADDER_STARTUP_S), tell=tell) as bot:
                bot.hurried |= self.program.house
                client = server.connect(trusted=self.program.house)
                try:
                    await race(
                        watch, partial(bot.serve, server, client, sign_in, timed=not self.program.house)
                    )
                except trio.Cancelled:
                    # A reload replaces it, so nobody is waiting.
                    if not (server.lobby.closing or bot.hurried):
                        with trio.CancelScope(shield=True):
                            await bot.wait_for_exit(self.program.shutdown_s)
                    raise
        except ArenaError as error:
            return str(error)
        finally:
            server.hosted -= 1
        stderr = "".join(f"\n  | {line}" for line in bot.process.stderr.splitlines()[-_STDERR_LINES:])
        return f"{name} {bot.outcome}; it will be restarted{stderr}"


class HostedBots:
    """Keeps a changing set of bots playing. One that is changed or removed first finishes its matches."""

    def __init__(
        self, lobby: Lobby, play: Callable[[HostedBot], Awaitable[None]], tasks: trio.Nursery
    ) -> None:
        self._lobby = lobby
        self._play = play
        self._tasks = tasks
        self._wanted: dict[str, HostedBot] = {}
        """By lower-case name."""
        self._tended: set[str] = set()

    def configure(self, bots: Sequence[HostedBot]) -> None:
        self._wanted = {bot.program.name.lower(): bot for bot in bots if not bot.failure}
        for key in self._wanted:
            if key not in self._tended:
                self._tended.add(key)
                self._tasks.start_soon(self._tend, key)
        advice = "the server's output says why, and `arena admin reload` tries again"
        failed = [bot.program.name for bot in bots if bot.failure]
        self._lobby.troubles.report_all(
            "builds", {name: f"the bot {name} did not build; {advice}" for name in failed}
        )

    async def _tend(self, key: str) -> None:
        while bot := self._wanted.get(key):
            await race(partial(self._play, bot), partial(self._until_outdated_and_idle, key, bot))
            self._lobby.troubles.clear(bot.program.name)
        self._tended.remove(key)

    async def _until_outdated_and_idle(self, key: str, bot: HostedBot) -> None:
        while self._wanted.get(key) == bot:  # noqa: ASYNC110 - its watcher looks as often
            await trio.sleep(_LOOK_S)
        while (client := self._lobby.entries.get(key)) and client.is_started_here:
            self._lobby.hold_back(client)
            was_idle = not client.seats
            await trio.sleep(_LOOK_S)  # Time for its last END to reach it.
            if was_idle:
                return


async def _until_hung(lobby: Lobby, client: Client) -> None:
    """Return once a bot has long owed a line, and sent none. One that lasts as long is no trouble."""
    silent = well = 0
    reads, timeouts = client.reads, 0
    while silent < _LOOKS_TO_HUNG:
        await trio.sleep(_LOOK_S)
        if client.reads != reads:
            silent, reads, timeouts = 0, client.reads, client.timeouts
        elif client.house:
            silent = (
                silent + 1 if any(table.awaits(client) for table, _ in lobby.tables.seats_of(client)) else 0
            )
        elif client.timeouts != timeouts:
            silent += 1
        well += not silent and bool(client.request or client.seats)
        if well == _LOOKS_TO_HUNG:
            lobby.troubles.clear(client.name)


def _is_shut_out(authenticator: Authenticator, name: str) -> bool:
    try:
        authenticator.check_standing(name)
    except Refusal:
        return True
    except ArenaError:
        pass  # The accounts cannot be read, which is announced elsewhere.
    return False


def house_bots(config: Config) -> list[HostedBot]:
    """Enough to fill the largest table. A process never takes two seats, as it would see both cups."""
    largest = max((pool.seats for pool in config.pools.values() if not pool.start), default=0)
    anywhere = [name for name in HOUSE_BOTS if name != SOLVER]
    extras = islice(cycle(anywhere[:-1]), max(largest - 1 - len(anywhere), 0))
    return [HostedBot(program) for program in unique_names(map(house_bot, [*HOUSE_BOTS, *extras]))]


async def hosted_bot(
    bot: BotConfig, config: Config, config_folder: Path, data: Path, hide: tuple[Path, ...]
) -> HostedBot:
    """Resolve and build a hosted bot. A mistake in the config is raised, and a failed build is not."""
    try:
        program = resolve(bot.command, config_folder)
        if program.tcp_only:
            raise UsageError("a hosted bot plays on stdin and stdout, so leave out {host} and {port}")
    except ArenaError as error:
        raise type(error)(f"the hosted bot {bot.name}: {error}") from None
    sandbox = Sandbox(hide, **bot.chosen()) if bot.sandbox else None
    program = replace(program, name=bot.name, house=False, sandbox=sandbox, shutdown_s=bot.shutdown_s)
    pool = bot.pool or next(iter(config.pools))
    try:
        program = await prepare(program, data / _BUILDS)
    except ArenaError as error:
        log.error("%s", f"{error}\n{error.detail}".strip())
        return HostedBot(program, pool, failure=error)
    files = ""
    with suppress(ArenaError):  # One that runs where it lies may keep files there that we cannot read.
        files = await trio.to_thread.run_sync(fingerprint, program, (data,))
    final = config.pools[pool] if config.pools[pool].start else None
    return HostedBot(program, pool, version=(files, final))
