"""A config made ready for use, at the start and at each reload.

All that can be wrong with a config is found here, while nothing has changed yet.
"""

import logging
import ssl
from dataclasses import dataclass
from pathlib import Path

from arena.errors import UsageError
from arena.ladder.accounts.sign_in import Auth
from arena.ladder.config import Config, TlsConfig
from arena.ladder.hosted_bots import HostedBot, hosted_bot, house_bots
from arena.ladder.store.backup import ServedConfig
from arena.runtime.programs.building import check_sandbox
from arena.runtime.sandbox.bubblewrap import Sandbox

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    host: str
    port: int
    web_port: int | None
    data: Path
    config_file: Path | None
    house: bool
    web_host: str | None = None
    """By default, `host`."""


@dataclass(frozen=True)
class Setup:
    config: Config
    auth: Auth
    tls: ssl.SSLContext | None
    sandbox: Sandbox
    """For submitted bots."""
    house: list[HostedBot]
    hosted: list[HostedBot]
    """With those that did not build."""
    served: ServedConfig
    """For a backup."""

    @property
    def practice(self) -> str | None:
        """The pool to advise a person to play in: it has a coach, and house bots to play against."""
        coached = (name for name, pool in self.config.pools.items() if pool.coach and not pool.start)
        return next(coached, None) if self.house else None


async def set_up(config: Config, options: Options, public: bool) -> Setup:
    """Read what the config names, and build its bots. `public` is of the address. Raises ArenaError."""
    folder = options.config_file.parent if options.config_file else Path()
    tls = _tls_context(config.tls, folder) if config.tls else None
    private = [options.data, *filter(None, [options.config_file])]
    if config.tls:
        private.append(folder / (config.tls.key or config.tls.cert))
    submissions, hide = config.submissions, tuple(path.absolute() for path in private)
    sandbox = submissions.sandbox(folder, hide) if submissions else Sandbox(hide)
    if submissions and submissions.scheduler:
        from arena.runtime.cluster import scheduler_host  # Dask is optional, and slow to import.

        scheduler_host(submissions.scheduler, "submissions.scheduler")
    elif submissions:
        await check_sandbox(sandbox)
    if any(bot.sandbox for bot in config.bots):
        await check_sandbox(Sandbox(hide))
    data = options.data.absolute()
    hosted = [await hosted_bot(bot, config, folder, data, hide) for bot in config.bots]
    if public and config.auth == "open":
        log.warning('auth = "open" on a public address: anybody can play, and lose, under any unclaimed name')
    auth = config.auth or ("secret" if public else "open")
    house = house_bots(config) if options.house else []
    return Setup(config, auth, tls, sandbox, house, hosted, _served(config, options, hosted))


def _served(config: Config, options: Options, hosted: list[HostedBot]) -> ServedConfig:
    if not (options.config_file and options.config_file.is_file()):
        return ServedConfig(b"")
    folder = options.config_file.parent.resolve()
    named = [config.tls.cert, config.tls.key] if config.tls else []
    named += [config.submissions.python] if config.submissions else []
    files = [folder / name for name in named if name]
    for program in (bot.program for bot in hosted):
        files += program.files
        if program.source and folder in program.source.parent.resolve().parents:
            files.append(program.source.parent)  # It runs among its neighbours.
    paths = dict.fromkeys(str(path.parent.resolve() / path.name) for path in files)
    return ServedConfig(options.config_file.read_bytes(), str(folder), tuple(paths))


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
