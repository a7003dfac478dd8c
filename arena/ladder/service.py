"""`arena serve`: puts a ladder together, runs it, and stops it."""

import gc
import logging
import signal
import socket
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import trio

from arena.core.lobby.client import Identity
from arena.core.protocol.addresses import LOOPBACK
from arena.core.protocol.requests import Hello
from arena.errors import ArenaError
from arena.ladder import children, control
from arena.ladder.accounts.sign_in import Authenticator
from arena.ladder.config import Config
from arena.ladder.hosted_bots import HostedBots
from arena.ladder.ladder import Ladder
from arena.ladder.reloading import Reloader
from arena.ladder.setup import Options, Setup, set_up
from arena.ladder.store import folder
from arena.ladder.store.recovery import ServedAccounts
from arena.ladder.store.repairs import Repairs
from arena.ladder.submissions import site_socket
from arena.ladder.submissions.executor import Executor, LocalExecutor
from arena.ladder.submissions.playing import SubmittedBots
from arena.ladder.submissions.service import take_uploads, watch_files
from arena.ladder.submissions.versions import Store
from arena.results.log.files import CONTROL
from arena.results.log.write import LogFolder
from arena.runtime.server.server import Server
from arena.runtime.server.tcp import Acceptor, address_text, bind, is_loopback
from arena.runtime.supervising import stop_signals
from arena.text import plural

log = logging.getLogger(__name__)

_OLD_SITE_LEAVES_S = 0.5


@dataclass(frozen=True)
class Listeners:
    bots: socket.socket
    tls: socket.socket | None
    web: socket.socket | None
    control: socket.socket
    owners: socket.socket | None
    """For the site's requests about submitted bots."""


def serve(config: Config, options: Options, ready: Callable[[Listeners, Setup], None]) -> None:
    """Run until a signal says to stop. Whatever can be wrong with the set-up is raised before `ready`."""
    data = options.data.absolute()
    with ExitStack() as stack:
        lock = stack.enter_context(folder.held(data))
        _dismiss_old_site(data)
        listeners = _listen(config, options, stack)
        public = not is_loopback(listeners.bots.getsockname()[0])
        setup = trio.run(set_up, config, options, public)
        accounts = stack.enter_context(ServedAccounts(data, [bot.name for bot in config.bots]))
        log_folder = LogFolder(data)
        stack.callback(_close_log, log_folder)
        ladder = Ladder(setup, accounts, log_folder, Store(data, accounts))
        ladder.store.tidy()
        token, address = control.new_address(listeners.control)
        repairs = Repairs(data, lock, ladder, accounts, log_folder, address)
        stack.callback(repairs.close)
        if (errors := repairs.check()) and not ladder.lobby.unwritable:
            raise ArenaError(f"cannot write in {data}: {errors[0].strerror}")
        authenticator = Authenticator(accounts, setup.auth, ladder.lobby, ladder.manifest.hosted)

        async def run() -> None:
            server = Server(ladder.lobby)
            executor = _executor(config, server, listeners.bots)

            async def sign_in(hello: Hello, address: str) -> Identity:
                return executor.admit(hello) or await authenticator.sign_in(hello, address)

            acceptor = Acceptor(server, sign_in, setup.tls)

            def apply(new: Setup) -> None:
                ladder.configure(new, server.clock.now())  # First, as only this can refuse.
                authenticator.configure(new.auth, ladder.manifest.hosted)
                acceptor.tls = new.tls
                acceptor.make_room()
                bots.configure([*new.house, *new.hosted])
                repairs.check()  # It writes the manifest, which the site and the indexer follow.

            reloader = Reloader(setup, options, public, apply)

            async def obey(order: control.Order) -> dict[str, Any]:
                repairs.check()
                if order.verb == "reload":
                    return await reloader.reload() | {"warnings": ladder.warnings()}
                answer = ladder.obey(order, server)
                if order.verb == "start":
                    repairs.check()  # It is on disk before the host hears that it is done.
                return answer

            # Trio passes on any signal left unread, and that must not cut the closing of files short.
            for number in stop_signals():
                signal.signal(number, lambda *_: None)
            with trio.open_signal_receiver(*stop_signals()) as signals:
                async with trio.open_nursery() as tasks:
                    tasks.start_soon(server.keep_time)
                    tasks.start_soon(ladder.keep_synced)
                    tasks.start_soon(acceptor.serve, listeners.bots)
                    if listeners.tls:
                        tasks.start_soon(acceptor.serve, listeners.tls, True)
                    tasks.start_soon(control.serve_orders, listeners.control, token, obey)
                    tasks.start_soon(repairs.keep_checking)
                    bots = HostedBots(
                        ladder.lobby,
                        lambda bot: bot.keep_playing(server, authenticator, ladder.finals.open),
                        tasks,
                    )
                    bots.configure([*setup.house, *setup.hosted])
                    if config.submissions:
                        tasks.start_soon(SubmittedBots(ladder, server, accounts, executor).keep_playing)
                    tasks.start_soon(children.run_indexer, data, ladder.set_standings, ladder.lobby.troubles)
                    tasks.start_soon(_keep_submissions, ladder, executor, authenticator, listeners.owners)
                    if listeners.web:
                        site_options = _site_options(listeners, setup)
                        tasks.start_soon(children.run_site, server, data, listeners.web, site_options)
                    ready(listeners, setup)
                    await anext(signals)
                    await _wind_down(server, ladder.setup.config.shutdown_s, signals)
                    tasks.cancel_scope.cancel()

        # Matches make many short-lived objects and no cycles, so frequent collections would find nothing.
        gc.freeze()
        gc.set_threshold(20_000)
        trio.run(run)


def _executor(config: Config, server: Server, listener: socket.socket) -> Executor:
    if not (config.submissions and config.submissions.scheduler):
        return LocalExecutor(server)
    from arena.ladder.submissions.cluster import ClusterExecutor  # Dask is optional, and slow to import.

    return ClusterExecutor(config.submissions.scheduler, server, listener.getsockname()[:2])


async def _keep_submissions(
    ladder: Ladder, executor: Executor, authenticator: Authenticator, owners: socket.socket | None
) -> None:
    store = ladder.store
    async with trio.open_nursery() as tasks:
        tasks.start_soon(watch_files, store, lambda: ladder.manifest.retired, ladder.lobby.troubles)
        if owners:
            await take_uploads(
                owners, store, ladder.private_logs, executor, authenticator, ladder.upload_pools
            )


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


def _dismiss_old_site(data: Path) -> None:
    """The site of a server that was killed keeps its port, to say so, until that server's address goes."""
    with suppress(OSError):
        (data / CONTROL).unlink()
        time.sleep(_OLD_SITE_LEAVES_S)


def _close_log(log_folder: LogFolder) -> None:
    try:
        log_folder.close()
    except OSError as error:
        raise ArenaError(f"the latest matches may be missing from the log: {error.strerror}") from None


def _listen(config: Config, options: Options, stack: ExitStack) -> Listeners:
    def listen(port: int | None, flag: str, host: str | None = None) -> socket.socket | None:
        return None if port is None else stack.enter_context(bind(host or options.host, port, flag))

    takes_uploads = config.submissions and options.web_port is not None and sys.platform == "linux"
    return Listeners(
        stack.enter_context(bind(options.host, options.port)),
        listen(config.tls.port if config.tls else None, "tls.port in the config"),
        listen(options.web_port, "--web-port", options.web_host),
        stack.enter_context(bind(LOOPBACK, 0)),
        stack.enter_context(site_socket.listen()) if takes_uploads else None,
    )


def _site_options(listeners: Listeners, setup: Setup) -> list[str]:
    options = ["--join", address_text(listeners.bots), "--auth", setup.auth]
    if listeners.tls:
        options += ["--tls-port", str(listeners.tls.getsockname()[1])]
    if setup.site_certificate:
        options += ["--https"]
    if listeners.owners:
        options += ["--owners", site_socket.name_of(listeners.owners)]
    return options
