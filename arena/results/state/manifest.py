"""What the server that last ran on a data folder tells the folder's other readers."""

from collections.abc import Iterable
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from arena.core.standing import DEFAULT_WINDOW, Method, Standing, closed_up, ladder_order
from arena.core.times import DAY_MS, NO_TIME, to_ms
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


class Judging(msgspec.Struct, frozen=True):
    """How a pool's standings are made."""

    window: Annotated[int, msgspec.Meta(ge=0)]
    method: Method
    final: bool


class Certificate(msgspec.Struct, frozen=True):
    """Where its files are, and when the server last read them."""

    cert: str
    key: str
    read: float


class Manifest(Fact, tag="manifest", frozen=True, kw_only=True):
    title: str = ""
    announcement: str = ""
    window: Annotated[int, msgspec.Meta(ge=0)] = DEFAULT_WINDOW
    idle_days: float | None = None
    auth: str | None = None
    public_address: str | None = None
    practice: str | None = None
    """The pool in which a person gets a match at once."""
    site_certificate: Certificate | None = None
    retired: tuple[str, ...] = ()
    submitted: tuple[str, ...] = ()
    """The current version of each account that has handed one in. This and `retired` come from the tables."""
    hosted: tuple[str, ...] = ()
    """The accounts of the config's own bots."""
    pools: dict[str, PoolManifest] = {}
    limits: dict[str, int] | None = None
    """On each submitted bot, by their keys in the config. None if the ladder takes no uploads."""
    closed: dict[str, Judging] = {}
    """The pools that have left the config, whose standings no later config may change."""

    def judging(self) -> dict[str, Judging]:
        """By pool, open or closed."""
        return self.closed | {
            name: Judging(0 if pool.final else self.window, pool.method, pool.final)
            for name, pool in self.pools.items()
        }

    def following(self, earlier: "Manifest") -> "Manifest":
        """This one, remembering the pools that only `earlier` knows."""
        return replace(
            self, closed={n: terms for n, terms in earlier.judging().items() if n not in self.pools}
        )

    def judged(self, standings: Iterable[Standing]) -> list[Standing]:
        """With each pool's method. Nothing in a final is provisional, as no more matches will come."""
        judging = self.judging()
        return [
            replace(row, method=terms.method, provisional=row.provisional and not terms.final)
            if (terms := judging.get(row.pool))
            else row
            for row in standings
        ]

    def listed(self, standings: Iterable[Standing], now: float | None) -> list[Standing]:
        """What the ladder shows, in order. Only an open ladder leaves out the retired and the long idle.

        With no `now`, nobody is idle.
        """
        oldest = NO_TIME if self.idle_days is None or now is None else now * 1000 - self.idle_days * DAY_MS
        retired = {name.lower() for name in self.retired}
        ladders = {name for name, pool in self.pools.items() if not pool.final}
        return closed_up(
            row
            for row in ladder_order(self.judged(standings))
            if row.pool not in ladders
            or (row.name.lower() not in retired and to_ms(row.last_played) >= oldest)
        )


def manifest_in(db: Database) -> Manifest:
    return with_entries(db.fact(Manifest), db)


def with_entries(manifest: Manifest, db: Database) -> Manifest:
    retired = tuple(name for (name,) in db.run("SELECT name FROM entries WHERE retired ORDER BY name"))
    submitted = tuple(name for (name,) in db.run("SELECT entry FROM current ORDER BY account"))
    return replace(manifest, retired=retired, submitted=submitted)
