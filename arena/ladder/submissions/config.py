"""The `[submissions]` table of the config. docs/reference/config.md explains each key."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from arena.runtime.sandbox.bubblewrap import BotLimits, Sandbox

MOST_SIZE_MB = 100
EXPANSION = 5
"""Unpacked, an upload may be this many times `size_mb`."""


class SubmissionsConfig(BotLimits, frozen=True, kw_only=True):
    size_mb: Annotated[float, Meta(gt=0, le=MOST_SIZE_MB)] = 10
    total_mb: Annotated[float, Meta(gt=0, le=1e9)] = 5000
    """Of everybody's versions and queued uploads."""
    uploads_per_day: Annotated[int, Meta(ge=1)] = 30
    """For each account, in any 24 hours. Those that fail to build count too."""
    deadline: datetime | None = None
    build_s: Annotated[float, Meta(gt=0, le=3600)] = 60
    at_once: Annotated[int, Meta(ge=1)] = 16
    """How many submitted bots run at the same time."""
    python: str | None = None
    """A virtual environment's folder. By default, the arena's own."""
    scheduler: str | None = None
    """The address of a Dask scheduler, on whose workers the bots run."""

    def sandbox(self, config_folder: Path, hide: tuple[Path, ...] = ()) -> Sandbox:
        """Return what a submitted bot runs in."""
        python = (config_folder / self.python).absolute() if self.python else None
        return Sandbox(hide, python=python, **self.chosen())

    @property
    def most_bytes(self) -> int:
        return round(self.size_mb * 1e6)

    @property
    def due(self) -> float | None:
        """The deadline as a Unix time, before any extension."""
        return self.deadline.timestamp() if self.deadline else None
