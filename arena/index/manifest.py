"""DATA/ladder.json: what the server that last ran on a data folder tells the folder's other readers."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from arena.errors import UsageError
from arena.ratings.standing import DEFAULT_WINDOW, Standing
from arena.records.disk import write_whole
from arena.records.times import DAY_MS, NO_TIME, to_ms

MANIFEST = "ladder.json"
VERSION = 1


class PoolManifest(msgspec.Struct, frozen=True):
    seats: int
    rated: bool
    rules: dict[str, Any]
    """As `Rules.options` gives them."""
    move_ms: int | None
    bank_ms: int | None
    final: bool = False


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    v: int = VERSION
    window: int = DEFAULT_WINDOW
    idle_days: float | None = None
    retired: tuple[str, ...] = ()
    hosted: tuple[str, ...] = ()
    """The accounts of the config's own bots."""
    pools: dict[str, PoolManifest] = {}

    def __post_init__(self) -> None:
        if self.v > VERSION:
            raise ValueError(f"it is of version {self.v}, and this arena reads version {VERSION}")
        if self.window < 0:
            raise ValueError("window cannot be negative")

    def listed(self, standings: Iterable[Standing], now: float) -> list[Standing]:
        """Those that the ladder shows: not the retired or the long idle. A final's result stays whole."""
        retired = {name.lower() for name in self.retired}
        finals = self._finals()
        oldest = NO_TIME if self.idle_days is None else now * 1000 - self.idle_days * DAY_MS
        return [
            row
            for row in self.with_finals_settled(standings)
            if row.pool in finals or (row.name.lower() not in retired and to_ms(row.last_played) >= oldest)
        ]

    def with_finals_settled(self, standings: Iterable[Standing]) -> list[Standing]:
        """A runaway winner has the widest interval, and as a provisional entry it would be listed last."""
        finals = self._finals()
        return [replace(row, provisional=False) if row.pool in finals else row for row in standings]

    def _finals(self) -> set[str]:
        return {name for name, pool in self.pools.items() if pool.final}


def manifest_text(manifest: Manifest) -> bytes:
    return msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"


def write_manifest(data: Path, manifest: Manifest) -> None:
    """Raises OSError."""
    write_whole(data / MANIFEST, manifest_text(manifest))


def read_manifest(data: Path) -> Manifest:
    """The defaults if there is none."""
    path = data / MANIFEST
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=Manifest)
    except FileNotFoundError:
        return Manifest()
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise UsageError(f"cannot read {path}: {error}; `arena serve` writes it anew") from None
