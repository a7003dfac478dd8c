"""What the server that last ran on a data folder tells the folder's other readers."""

from math import inf
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from arena.core.protocol.addresses import LOOPBACK_NETWORKS
from arena.core.standing import DEFAULT_WINDOW, Method
from arena.results.ratings.results import Game, rules_text
from arena.results.ratings.selection import PoolTerms
from arena.results.state.database import Database, Fact


class PoolManifest(msgspec.Struct, frozen=True):
    seats: int
    rated: bool
    rules: dict[str, Any]
    """As `Rules.options` gives them."""
    move_ms: int | None
    bank_ms: int | None
    final: bool = False
    method: Method = "rating"


class Manifest(Fact, tag="manifest", frozen=True, kw_only=True):
    title: str = ""
    announcement: str = ""
    window: Annotated[int, msgspec.Meta(ge=0)] = DEFAULT_WINDOW
    idle_days: float | None = None
    auth: str | None = None
    auth_afar: str | None = None
    """For visitors from other machines."""
    public_address: str | None = None
    public_url: str | None = None
    public: str = "all"
    trusted_proxies: tuple[str, ...] = LOOPBACK_NETWORKS
    practice: str | None = None
    """The pool in which a person gets a match at once."""
    house: tuple[str, ...] = ()
    challenges: bool = False
    """Whether visitors may play."""
    deadline: float | None = None
    """The config's, as a Unix time."""
    retired: tuple[str, ...] = ()
    """These come from their table."""
    hosted: tuple[str, ...] = ()
    """The accounts of the config's own bots."""
    pools: dict[str, PoolManifest] = {}
    limits: dict[str, int] | None = None
    """On each submitted bot, by their keys in the config. None if the ladder takes no uploads."""
    closed: dict[str, PoolTerms] = {}
    """The pools that have left the config, whose standings no later config may change."""
    count_wanted: float = 0
    """When a final last began to wait for standings that count all of its matches."""

    def judging(self) -> dict[str, PoolTerms]:
        """Return the terms by which each pool is ranked, open or closed."""
        return {name: replace(terms, game=None, closed=True) for name, terms in self.closed.items()} | {
            name: PoolTerms(
                0 if pool.final else self.window,
                pool.method,
                pool.final,
                Game(pool.seats, rules_text(pool.rules)),
            )
            for name, pool in self.pools.items()
        }

    def following(self, earlier: "Manifest") -> "Manifest":
        """This one, remembering the pools that only `earlier` knows."""
        return replace(
            self, closed={n: terms for n, terms in earlier.judging().items() if n not in self.pools}
        )


def manifest_in(db: Database) -> Manifest:
    return with_entries(db.fact(Manifest), db)


def with_entries(manifest: Manifest, db: Database) -> Manifest:
    retired = tuple(name for (name,) in db.run("SELECT name FROM entries WHERE retired ORDER BY name"))
    return replace(manifest, retired=retired)


def versions_in(db: Database, at: float = inf) -> dict[str, str]:
    """Return by each entry that was handed in the pool that it plays in, in lower case; empty if none."""
    versions = {entry.lower(): "" for (entry,) in db.run("SELECT entry FROM uploads WHERE entry != ''")}
    latest = "SELECT entry, pool, max(id) FROM choices WHERE time <= ? GROUP BY account"
    return versions | {entry.lower(): pool.lower() for entry, pool, _ in db.run(latest, at) if entry}
