"""`arena serve`: puts a ladder together, runs it, and stops it."""

import gc
import logging
import signal
import socket
import ssl
import time
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import trio

from arena.accounts.recovery import ServedAccounts
from arena.accounts.sign_in import Auth, Authenticator
from arena.errors import ArenaError, UsageError
from arena.hosting.store import Store
from arena.ladder import children, control, folder
from arena.ladder.config import Config, TlsConfig
from arena.ladder.hosted_bots import hosted_bot, house_bots
from arena.ladder.ladder import Ladder
from arena.ladder.repairs import Repairs
from arena.processes.supervising import stop_signals
from arena.protocol.addresses import LOOPBACK
from arena.records.files import CONTROL
from arena.records.write import LogFolder
from arena.server.server import Server
from arena.server.tcp import Acceptor, address_text, bind, is_loopback
from arena.text import plural

log = logging.getLogger(__name__)

_OLD_SITE_LEAVES_S = 0.5


@dataclass(frozen=True)
class Options:
    host: str
    port: int
    web_port: int | None
    data: Path
    config_file: Path | None
    house: bool


@dataclass(frozen=True)
class Listeners:
    bots: socket.socket
    tls: socket.socket | None
    web: socket.socket | None
    control: socket.socket


def serve(config: Config, options: Options, ready: Callable[[Listeners, Auth], None]) -> None:
    """Run until a signal says to stop. Whatever can be wrong with the set-up is raised before `ready`."""
    data = options.data.absolute()
    config_folder = options.config_file.parent if options.config_file else Path()
    tls = _tls_context(config.tls, config_folder) if config.tls else None
    with ExitStack() as stack:
        lock = stack.enter_context(folder.held(data))
        _dismiss_old_site(data)
        listeners = _listen(config, options, stack)
        auth = _auth(config, listeners.bots)
        private = _private_files(config, options, config_folder)
        hosted = [trio.run(hosted_bot, bot, config_folder, data, private) for bot in config.bots]
        house = house_bots(config) if options.house else []
        accounts = stack.enter_context(ServedAccounts(data, [bot.name for bot in config.bots]))
        log_folder = LogFolder(data)
        stack.callback(_close_log, log_folder)
        store = Store(data, accounts, config.submissions, private)
        if config.submissions:
            trio.run(store.check_sandbox)
        ladder = Ladder(config, accounts, log_folder, [bot.program.name for bot in house], store)
        token, address = control.new_address(listeners.control)
        repairs = Repairs(data, lock, ladder, accounts, log_folder, address)
        stack.callback(repairs.close)
        if (errors := repairs.check()) and not ladder.lobby.unwritable:
            raise ArenaError(f"cannot write in {data}: {errors[0].strerror}")
        authenticator = Authenticator(accounts, auth, ladder.lobby, [bot.name for bot in config.bots])

        async def run() -> None:
            server = Server(ladder.lobby)

            def obey(order: control.Order) -> dict[str, Any]:
                repairs.check()
                return ladder.obey(order, server)

            acceptor = Acceptor(server, authenticator.sign_in)
            if acceptor.capacity < config.limits.connections:
                log.warning("the limit on open files leaves room for only %d connections", acceptor.capacity)
            # Trio passes on any signal left unread, and that must not cut the closing of files short.
            for number in stop_signals():
                signal.signal(number, lambda *_: None)
            with trio.open_signal_receiver(*stop_signals()) as signals:
                async with trio.open_nursery() as tasks:
                    tasks.start_soon(server.keep_time)
                    tasks.start_soon(ladder.keep_synced)
                    tasks.start_soon(acceptor.serve, listeners.bots)
                    if listeners.tls:
                        tasks.start_soon(acceptor.serve, listeners.tls, tls)
                    tasks.start_soon(control.serve_orders, listeners.control, token, obey)
                    tasks.start_soon(repairs.keep_checking)
                    for bot in (*house, *hosted):
                        tasks.start_soon(bot.keep_playing, server, authenticator, ladder.finals)
                    tasks.start_soon(children.run_indexer, data, ladder.set_standings, ladder.lobby.troubles)
                    if listeners.web:
                        site_options = _site_options(listeners, auth)
                        tasks.start_soon(children.run_site, server, data, listeners.web, site_options)
                    ready(listeners, auth)
                    await anext(signals)
                    await _wind_down(server, config.shutdown_s, signals)
                    tasks.cancel_scope.cancel()

        # Matches make many short-lived objects and no cycles, so frequent collections would find nothing.
        gc.freeze()
        gc.set_threshold(20_000)
        trio.run(run)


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
    if lobby.tables.live:
        log.warning("%s abandoned, unlogged and unrated", plural(len(lobby.tables.live), "match", "matches"))
    lobby.shut_down(server.clock.now())
    server.flush()
    with trio.move_on_after(3):
        while server.connections:  # noqa: ASYNC110 - once, and briefly
            await trio.sleep(0.01)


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
    def listen(port: int | None, flag: str) -> socket.socket | None:
        return None if port is None else stack.enter_context(bind(options.host, port, flag))

    return Listeners(
        stack.enter_context(bind(options.host, options.port)),
        listen(config.tls.port if config.tls else None, "tls.port in the config"),
        listen(options.web_port, "--web-port"),
        stack.enter_context(bind(LOOPBACK, 0)),
    )


def _auth(config: Config, listener: socket.socket) -> Auth:
    public = not is_loopback(listener.getsockname()[0])
    if public and config.auth == "open":
        log.warning('auth = "open" on a public address: anybody can play, and lose, under any unclaimed name')
    return config.auth or ("secret" if public else "open")


def _tls_context(tls: TlsConfig, config_folder: Path) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    cert, key = config_folder / tls.cert, config_folder / (tls.key or tls.cert)
    try:
        context.load_cert_chain(cert, key, password="")
    except ssl.SSLError:
        raise UsageError(f"tls: {cert} and {key} must be a PEM certificate and its unencrypted key") from None
    except OSError as error:
        raise UsageError(f"tls: cannot read {key if cert.exists() else cert}: {error.strerror}") from None
    return context


def _private_files(config: Config, options: Options, config_folder: Path) -> tuple[Path, ...]:
    private = [options.config_file] if options.config_file else []
    if config.tls:
        private.append(config_folder / (config.tls.key or config.tls.cert))
    return tuple(path.absolute() for path in private)


def _site_options(listeners: Listeners, auth: Auth) -> list[str]:
    tls = ["--tls-port", str(listeners.tls.getsockname()[1])] if listeners.tls else []
    return ["--join", address_text(listeners.bots), "--auth", auth, *tls]
