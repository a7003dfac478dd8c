"""The terms on which a ladder plays a bot, for `--like`: read from its config, or asked of its site."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from arena.core.referee.pool import Pool
from arena.errors import UsageError, suggest
from arena.ladder.config import PoolConfig, load_config
from arena.runtime.sandbox.bubblewrap import BotLimits, Sandbox
from arena.tools.site_client import SiteClient


class Terms(NamedTuple):
    pool: Pool
    sandbox: Sandbox | None
    """What a submitted bot runs in. None if the ladder takes no uploads."""
    remark: str = ""
    """What cannot be the same here."""


class _SiteTerms(Struct):
    pools: dict[str, PoolConfig]
    limits: BotLimits | None = None


def terms_in_config(path: Path, pool: str | None) -> Terms:
    """Read the terms of a pool, or else of the first. Raises UsageError."""
    config = load_config(path)
    name = _chosen(config.pools, pool)
    sandbox = config.submissions.sandbox(path.parent) if config.submissions else None
    terms = Terms(config.pools[name].pool(name), sandbox)
    if sandbox and (python := sandbox.python) and not python.exists():
        remark = f"bots get your own Python, as the ladder's is not on this machine: {python}"
        return Terms(terms.pool, replace(sandbox, python=None), remark)
    return terms


def terms_on_site(site: SiteClient, pool: str | None) -> Terms:
    """Ask for the terms of a pool, or else of the first. Raises ArenaError."""
    public = site.json("GET", "/api/terms", _SiteTerms)
    name = _chosen(public.pools, pool)
    if not public.limits:
        return Terms(public.pools[name].pool(name), None)
    remark = f"bots get your own Python and compilers; the ladder's are listed at {site.url}/start"
    return Terms(public.pools[name].pool(name), Sandbox(**public.limits.chosen()), remark)


def _chosen(pools: Mapping[str, PoolConfig], name: str | None) -> str:
    for each in pools:
        if name is None or each.lower() == name.lower():
            return each
    raise UsageError(f"that ladder has no pool {name}; {suggest(name, pools)}" if name else "it has no pool")
