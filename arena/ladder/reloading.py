"""`arena admin reload`, in the server: all of a changed config takes effect, or none of it."""

import logging
from collections.abc import Callable
from typing import Any

import msgspec
import trio
from msgspec.structs import replace

from arena.errors import ArenaError, UsageError
from arena.ladder.admin.actions import Reloaded
from arena.ladder.config import Config, load_config
from arena.ladder.setup import Options, Setup, set_up

log = logging.getLogger(__name__)

_SET_AT_START = {"tls": ("port", "web"), "submissions": ("scheduler",)}
"""The tables that only a restart can add or remove, each with the keys that only a restart can change."""


class Reloader:
    def __init__(self, setup: Setup, options: Options, public: bool, apply: Callable[[Setup], None]) -> None:
        """`apply` either raises ArenaError or changes everything."""
        self._setup = setup
        self._options = options
        self._public = public
        self._apply = apply
        self._one_at_a_time = trio.Lock()

    async def reload(self) -> Reloaded:
        """Raises UsageError."""
        try:
            async with self._one_at_a_time:
                return await self._reload()
        except (ArenaError, OSError) as error:
            log.error("the config was not reloaded: %s", error)
            raise UsageError(f"nothing has changed: {error}", getattr(error, "detail", "")) from None

    async def _reload(self) -> Reloaded:
        if not self._options.config_file:
            raise UsageError("the server was started without --config; restart it with one")
        old, wanted = self._setup, await trio.to_thread.run_sync(load_config, self._options.config_file)
        new = await set_up(_without_restart(old.config, wanted), self._options, self._public)
        self._apply(new)
        self._setup = new
        changed = _changed_keys(old.config, new.config) + _changed_programs(old, new)
        log.warning("the config was reloaded; changed: %s", ", ".join(changed) or "no key")
        failed = [f"{bot.failure}\n{bot.failure.detail}".strip() for bot in new.hosted if bot.failure]
        return Reloaded(changed, _changed_keys(new.config, wanted), bool(new.tls), failed)


def _changed_programs(old: Setup, new: Setup) -> list[str]:
    """The hosted bots that start anew though their keys are as they were."""
    return [
        f"the bot {keys.name}"
        for keys, bot in zip(new.config.bots, new.hosted, strict=True)
        if keys in old.config.bots and bot not in old.hosted and not bot.failure
    ]


def _without_restart(old: Config, new: Config) -> Config:
    """As much of the new config as a running server can take. The rest stays as it was."""
    for name, keys in _SET_AT_START.items():
        before, after = getattr(old, name), getattr(new, name)
        table = replace(after, **{key: getattr(before, key) for key in keys}) if before and after else before
        new = replace(new, **{name: table})
    return new


def _changed_keys(old: Config, new: Config) -> list[str]:
    """Such as `pools.duel.move_ms`, or `pools.blitz (added)`."""

    def tables(config: Config) -> dict[str, Any]:
        bots = {bot.name: bot for bot in config.bots}
        return dict(msgspec.to_builtins(msgspec.structs.asdict(config) | {"bots": bots}))

    reordered = list(old.pools) != list(new.pools) and old.pools.keys() == new.pools.keys()
    return _differences(tables(old), tables(new), "") + ["the order of the pools"] * reordered


def _differences(old: dict[str, Any], new: dict[str, Any], prefix: str) -> list[str]:
    found = []
    for key in old | new:
        before, after = old.get(key), new.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            found += _differences(before, after, f"{prefix}{key}.")
        elif before != after:
            note = " (added)" if before is None else " (removed)" if after is None else ""
            found.append(f"{prefix}{key}{note}")
    return found
