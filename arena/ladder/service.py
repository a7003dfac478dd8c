"""`arena serve`: puts a ladder together, runs it, and stops it."""

import gc
import logging
import signal
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack
from dataclasses import dataclass
from types import ModuleType

import trio

from arena.core.lobby.client import Identity
from arena.core.lobby.troubles import Troubles
from arena.core.protocol.addresses import LOOPBACK
from arena.core.protocol.requests import Hello
from arena.errors import ArenaError
from arena.ladder import children
from arena.ladder.accounts.sign_in import Authenticator
from arena.ladder.admin import control
from arena.ladder.admin.actions import Outcome, Perform
from arena.ladder.admin.running import Running
from arena.ladder.callers import Callers
from arena.ladder.config import Config
from arena.ladder.hosted_bots import HostedBots
from arena.ladder.ladder import Ladder
from arena.ladder.marking.marker import Marker
from arena.ladder.reloading import Reloader
from arena.ladder.requests import Join
from arena.ladder.setup import Options, Setup, set_up
from arena.ladder.store.store import Store
from arena.ladder.submissions.executor import Executor, LocalExecutor
from arena.ladder.submissions.intake import Intake
from arena.ladder.submissions.owners import Owners
from arena.ladder.submissions.playing import SubmittedBots
from arena.ladder.upkeep import Upkeep
from arena.results.log.write import LogFolder
from arena.runtime.channel import Handlers
from arena.runtime.server.server import Server
from arena.runtime.server.site_port import SitePort
from arena.runtime.server.tcp import Acceptor, bind, is_loopback
from arena.runtime.supervising import stop_signals
from arena.text import plural

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Listeners:
    bots: socket.socket
    tls: socket.socket | None
    web: socket.socket | None
    control: socket.socket


@dataclass(frozen=True)
class Modules:
    """The server's children that lie in packages above this one."""

    site: ModuleType
    marker: ModuleType


async def serve(
    config: Config, options: Options, modules: Modules, ready: Callable[[Listeners, Setup], None]
) -> None:
    """Run until a signal says to stop.

    Whatever can be wrong with the set-up is raised before `ready`.
    """
    data, troubles = options.data.absolute(), Troubles()
    with ExitStack() as stack:
        store = stack.enter_context(Store(data, troubles.mention, hosted=[bot.name for bot in config.bots]))
        listeners = _listen(config, options, stack)
        public = not is_loopback(listeners.bots.getsockname()[0])
        setup = await set_up(config, options, public)
        log_folder = LogFolder(data, rescued=troubles.mention)
        stack.callback(_close_log, log_folder)
        ladder = Ladder(setup, store, log_folder, troubles)
        upkeep = Upkeep(ladder, log_folder, control.new_address(listeners.control))
        if (faults := await upkeep.look()) and not ladder.lobby.unwritable:
            raise ArenaError(f"cannot write in {data}: {'; '.join(faults.values())}")
        ladder.versions.tidy()
        # Matches make many short-lived objects and no cycles, so frequent collections would find nothing.
        gc.freeze()
        gc.set_threshold(20_000)
        # Trio passes on any signal left unread, and that must not cut the closing of files short.
        for number in stop_signals():
            signal.signal(number, lambda *_: None)
        with trio.open_signal_receiver(*stop_signals()) as signals:
            async with trio.open_nursery() as tasks:
                _start(tasks, ladder, upkeep, listeners, modules, options, public)
                ready(listeners, setup)
                await anext(signals)
                await _wind_down(ladder.server, ladder.setup.config.shutdown_s, signals)
                tasks.cancel_scope.cancel()
        await upkeep.close()


def _start(
    tasks: trio.Nursery,
    ladder: Ladder,
    upkeep: Upkeep,
    listeners: Listeners,
    modules: Modules,
    options: Options,
    public: bool,
) -> None:
    """Make every other part, give each what it needs, and start its task."""
    setup, server, for_site = ladder.setup, ladder.server, Handlers()
    authenticator = Authenticator(
        ladder.accounts, setup.auth, ladder.lobby, ladder.manifest.hosted, setup.config.auth_afar
    )
    executor = _executor(setup.config, server, listeners.bots)
    bots = HostedBots(
        ladder.lobby, lambda bot: bot.keep_playing(server, authenticator, ladder.finals.open), tasks
    )

    async def sign_in(hello: Hello, address: str) -> Identity:
        return executor.admit(hello) or await authenticator.sign_in(hello, address)

    def apply(new: Setup) -> None:
        ladder.configure(new)  # First, as only this can refuse.
        authenticator.configure(new.auth, ladder.manifest.hosted, new.config.auth_afar)
        acceptor.tls = new.tls
        acceptor.make_room()
        bots.configure([*new.house, *new.hosted])

    async def perform(request: Perform) -> Outcome:
        await upkeep.look()
        return await control.perform_as_writer(ladder.store, running, request)

    acceptor = Acceptor(server, sign_in, setup.tls)
    intake = Intake(ladder, executor, tasks) if setup.config.submissions else None
    running = Running(
        ladder, Reloader(setup, options, public, apply), intake, Marker(ladder, modules.marker, tasks)
    )
    bots.configure([*setup.house, *setup.hosted])
    tasks.start_soon(server.keep_time)
    tasks.start_soon(upkeep.run)
    tasks.start_soon(acceptor.serve, listeners.bots)
    if listeners.tls:
        tasks.start_soon(acceptor.serve, listeners.tls, True)
    tasks.start_soon(control.serve_actions, listeners.control, upkeep.address, perform)
    tasks.start_soon(children.run_indexer, ladder)
    owners = Owners(ladder, intake, authenticator) if intake else None
    for_site.add(Callers(running, authenticator, owners, perform).answer)
    if owners:
        for_site.add(owners.list_software)
        tasks.start_soon(SubmittedBots(ladder, executor).keep_playing)
    if listeners.web:
        port = SitePort(listeners.web, acceptor, tasks, tls=bool(setup.config.tls and setup.config.tls.web))
        tasks.start_soon(children.run_site, ladder, modules.site, port, _join(listeners, setup), for_site)
    ladder.changes.announce()


def _executor(config: Config, server: Server, listener: socket.socket) -> Executor:
    if not (config.submissions and config.submissions.scheduler):
        return LocalExecutor(server)
    from arena.ladder.submissions.cluster import ClusterExecutor  # Dask is optional, and slow to import.

    return ClusterExecutor(config.submissions.scheduler, server, listener.getsockname()[:2])


async def _wind_down(server: Server, patience: float, signals: AsyncIterator[int]) -> None:
    lobby = server.lobby
    lobby.closing = True
    if lobby.tables.live:
        running = plural(len(lobby.tables.live), "match", "matches")
        log.warning("stopping: waiting up to %g s for %s; Ctrl-C again stops at once", patience, running)
    deadline = trio.current_time() + patience
    while lobby.tables.live and trio.current_time() < deadline:
        with trio.move_on_after(0.05):
            await anext(signals)
            break
    hurried = bool(lobby.tables.live) and trio.current_time() < deadline  # By a second signal.
    if lobby.tables.live:
        log.warning("%s abandoned, unlogged and unrated", plural(len(lobby.tables.live), "match", "matches"))
    lobby.shut_down(server.clock.now())
    server.flush()
    with trio.move_on_after(3):
        while server.connections:  # noqa: ASYNC110 - once, and briefly
            await trio.sleep(0.01)
    while server.hosted and not hurried:
        with trio.move_on_after(0.05):
            await anext(signals)
            break


def _close_log(log_folder: LogFolder) -> None:
    try:
        log_folder.close()
    except OSError as error:
        raise ArenaError(f"the latest matches may be missing from the log: {error.strerror}") from None


def _listen(config: Config, options: Options, stack: ExitStack) -> Listeners:
    def listen(port: int | None, flag: str, host: str | None = None) -> socket.socket | None:
        return None if port is None else stack.enter_context(bind(host or options.host, port, flag))

    return Listeners(
        stack.enter_context(bind(options.host, options.port)),
        listen(config.tls.port if config.tls else None, "tls.port in the config"),
        listen(options.web_port, "--web-port", options.web_host),
        stack.enter_context(bind(LOOPBACK, 0)),
    )


def _join(listeners: Listeners, setup: Setup) -> Join:
    host, port = listeners.bots.getsockname()[:2]
    return Join(host, port, setup.auth, listeners.tls.getsockname()[1] if listeners.tls else None)
