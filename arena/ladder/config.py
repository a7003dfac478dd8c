"""The host's config file. docs/reference/config.md explains each key."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from ipaddress import ip_network
from math import comb
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from arena.core.game.presets import parse_rules, rules_from_table
from arena.core.game.rules import MAX_SEATS, MIN_SEATS, RulesError
from arena.core.lobby.limits import Limits
from arena.core.protocol.addresses import LOOPBACK_NETWORKS, TLS_PORT, parse_url, split_address
from arena.core.protocol.names import NAME_RULE, account_of, is_account, is_entry, is_house
from arena.core.record import MOST_IN_KNOCKOUT
from arena.core.referee.pool import Pool
from arena.core.standing import DEFAULT_WINDOW, Method
from arena.core.times import DAY_MS
from arena.errors import UsageError, suggest
from arena.ladder.accounts.sign_in import Auth
from arena.ladder.submissions.config import SubmissionsConfig
from arena.runtime.programs.program import SHUTDOWN_S
from arena.runtime.sandbox.bubblewrap import BotLimits
from arena.toml_files import load_file, parse_toml

_MOST_FINAL_TABLES = 5000


class PoolConfig(Struct, frozen=True, kw_only=True):
    seats: Annotated[int, Meta(ge=MIN_SEATS, le=MAX_SEATS)] = 2
    rules: str | dict[str, Any] = "classic"
    move_ms: Annotated[int, Meta(ge=1, le=DAY_MS)] = 1000
    bank_ms: Annotated[int, Meta(ge=0, le=DAY_MS)] = 10_000
    rated: bool = True
    method: Method = "rating"
    pace: Annotated[float, Meta(ge=0)] = 60
    coach: bool = False
    house_only: bool = False
    roster: tuple[str, ...] = ()
    start: datetime | None = None
    """This makes the pool a final."""
    matches: Annotated[int, Meta(ge=1, le=100_000)] | None = None
    grace_s: Annotated[float, Meta(ge=0)] = 60
    show_s: Annotated[float, Meta(ge=0, le=3600)] = 60
    host_starts: bool = False
    knockout: bool = False
    seed_from: str | None = None
    seed_season: str | None = None
    top: Annotated[int, Meta(ge=2, le=MOST_IN_KNOCKOUT)] | None = None

    @property
    def series(self) -> int:
        """How many matches each table of a final plays; in a knockout, at most."""
        return self.matches or (201 if self.knockout else 20)

    def pool(self, name: str) -> Pool:
        return Pool(
            name=name,
            seats=self.seats,
            rules=parse_rules(self.rules) if isinstance(self.rules, str) else rules_from_table(self.rules),
            move_ms=self.move_ms,
            bank_ms=self.bank_ms,
            rated=self.rated,
            coach=self.coach,
        )


class BotConfig(BotLimits, frozen=True, kw_only=True):
    name: str
    command: str | tuple[str, ...]
    pool: str | None = None
    sandbox: bool = False
    shutdown_s: Annotated[float, Meta(gt=0, le=86_400)] = SHUTDOWN_S


class TlsConfig(Struct, frozen=True, kw_only=True):
    port: Annotated[int, Meta(ge=0, le=65535)] = TLS_PORT
    cert: str
    key: str | None = None
    web: bool = False
    """Whether the site speaks HTTPS, and not HTTP."""


def _default_pools() -> dict[str, PoolConfig]:
    return {
        "duel": PoolConfig(),
        "table": PoolConfig(seats=4),
        "perudo": PoolConfig(seats=4, rules="perudo"),
        "practice": PoolConfig(rated=False, coach=True, house_only=True, move_ms=300_000, bank_ms=0),
    }


class Config(Struct, frozen=True, kw_only=True):
    title: Annotated[str, Meta(max_length=80)] = ""
    announcement: Annotated[str, Meta(max_length=2000)] = ""
    auth: Auth | None = None
    """By default `open` on loopback, and `secret` on any other address."""
    window: Annotated[int, Meta(ge=0)] = DEFAULT_WINDOW
    idle_days: Annotated[float, Meta(gt=0, le=36_500)] = 30
    log_mb_per_day: Annotated[float, Meta(gt=0)] = 50
    shutdown_s: Annotated[float, Meta(ge=0)] = 30
    public_address: str | None = None
    """The `HOST` or `HOST:PORT` that the join lines give."""
    public_url: str | None = None
    public: Literal["all", "standings"] = "all"
    trusted_proxies: tuple[str, ...] = LOOPBACK_NETWORKS
    limits: Limits = Limits()
    tls: TlsConfig | None = None
    submissions: SubmissionsConfig | None = None
    pools: dict[str, PoolConfig] = field(default_factory=_default_pools)
    bots: tuple[BotConfig, ...] = ()

    @property
    def auth_afar(self) -> Auth:
        """For other machines, which can reach a server on loopback through a proxy."""
        return self.auth or "secret"


def load_config(path: Path) -> Config:
    """Raises UsageError, with one line that names the file, the key and the cause."""
    return load_file(path, "the config", parse_config)


def parse_config(data: bytes) -> Config:
    config = parse_toml(data, Config)
    for problem in _problems(config):
        raise UsageError(problem)
    return config


def _problems(config: Config) -> Iterator[str]:
    if not config.pools:
        yield "pools is empty; name at least one, or leave it out for the default pools"
    if config.public_address is not None and not split_address(config.public_address):
        yield "public_address must be HOST or HOST:PORT, such as arena.example.edu"
    if config.public_url is not None and not parse_url(config.public_url):
        yield "public_url must be the address of the site's home page, such as https://example.edu/arena"
    for proxy in config.trusted_proxies:
        try:
            ip_network(proxy, strict=False)
        except ValueError:
            yield f"trusted_proxies takes numeric addresses or networks, such as 10.0.0.0/8, not {proxy!r}"
    yield from _repeats("pools", list(config.pools))
    for name, pool in config.pools.items():
        if not is_account(name):
            yield f"{name!r} cannot be a pool's name: use {NAME_RULE}"
        try:
            pool.pool(name)
        except RulesError as error:
            yield f"pools.{name}.rules: {error}"
        yield from (f"pools.{name}: {problem}" for problem in _final_problems(name, config.pools))
    if config.submissions and (deadline := config.submissions.deadline) and deadline.tzinfo is None:
        yield f"submissions.deadline needs a time zone, such as {deadline.isoformat()}Z"
    yield from _repeats("bots", [bot.name for bot in config.bots])
    for bot in config.bots:
        yield from (f"the bot {bot.name!r}: {problem}" for problem in _bot_problems(bot, config.pools))


def _final_problems(own_name: str, pools: Mapping[str, PoolConfig]) -> Iterator[str]:
    pool, plain = pools[own_name], PoolConfig()
    if not pool.knockout and (pool.seed_from or pool.seed_season or pool.top):
        yield "seed_from, seed_season and top belong to a knockout, which needs knockout = true"
    if not (pool.roster or pool.start or pool.knockout):
        if any(
            getattr(pool, key) != getattr(plain, key)
            for key in ("series", "grace_s", "show_s", "host_starts")
        ):
            yield "matches, grace_s, show_s and host_starts belong to a final, which needs a start"
        return
    if pool.knockout:
        yield from _knockout_problems(pool, [name for name in pools if name != own_name])
    if not (pool.roster or pool.seed_from) or not pool.start:
        yield "a final needs both a roster and a start"
    elif pool.start.tzinfo is None:
        yield f"start needs a time zone, such as {pool.start.isoformat()}Z or {pool.start.isoformat()}+01:00"
    if pool.house_only:
        yield "a final is among its roster, so it cannot be house_only"
    if 0 < len(pool.roster) < pool.seats:
        yield f"the roster needs at least {pool.seats} entries to fill a table"
    if not pool.knockout and (tables := comb(len(pool.roster), pool.seats)) > _MOST_FINAL_TABLES:
        yield f"this roster makes {tables:,} different tables, and a final can have {_MOST_FINAL_TABLES:,}"
    for name in pool.roster:
        if not is_entry(name) or is_house(name):
            yield f"{name!r} cannot be on a roster: give entries' names, and no house bots"
    if pool.rated:
        yield from _repeats("the roster's accounts", [account_of(name) for name in pool.roster])
    yield from _repeats("the roster", pool.roster)


def _knockout_problems(pool: PoolConfig, other_pools: list[str]) -> Iterator[str]:
    if not (pool.roster or pool.seed_from) or not pool.start:
        yield "a knockout needs a start, and seed_from or a roster"
    if pool.seed_from is not None and pool.seed_from not in other_pools:
        hint = suggest(pool.seed_from, other_pools) if other_pools else "keep that pool in the config"
        yield f"seed_from must name another pool, not {pool.seed_from!r}; {hint}"
    if pool.seed_season and not pool.seed_from:
        yield "seed_season needs seed_from, to name the pool"
    if pool.seats != 2:
        yield "a knockout is played at tables of 2 seats"
    if pool.series % 2 == 0:
        yield f"matches must be odd, such as {pool.series + 1}, so that every tie has a winner"
    if len(pool.roster) > MOST_IN_KNOCKOUT:
        yield f"a knockout can have {MOST_IN_KNOCKOUT} entrants, and this roster has {len(pool.roster):,}"


def _bot_problems(bot: BotConfig, pools: Mapping[str, PoolConfig]) -> Iterator[str]:
    if not is_entry(bot.name) or is_house(bot.name):
        yield f"its name must be {NAME_RULE}, and not start with house-"
    if not bot.sandbox and bot.chosen() != BotLimits().chosen():
        yield f"{' and '.join(bot.chosen())} are limits of the sandbox, so they need sandbox = true"
    pool = pools.get(bot.pool or next(iter(pools)))
    if pool is None:
        yield f"there is no pool {bot.pool!r}; {suggest(bot.pool or '', pools)}"
    elif pool.roster and bot.name.lower() not in map(str.lower, pool.roster):
        yield "it is not on the roster of its pool"


def _repeats(what: str, names: list[str] | tuple[str, ...]) -> Iterator[str]:
    seen = set()
    for name in names:
        if name.lower() in seen:
            yield f"{name} comes twice in {what} (letter case does not count)"
        seen.add(name.lower())
