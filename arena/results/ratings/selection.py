"""The terms of a ranking: which matches count, who has a place, and which entry an account stands on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from arena.core.protocol.names import account_of, is_house
from arena.core.standing import DEFAULT_WINDOW, FEWEST_MATCHES, Apart, Method, Standing
from arena.core.times import NO_TIME, to_ms
from arena.results.ratings.results import Game

_STILL_PLAYING_MS = 600_000
"""An entry is in play if its last match was at most this long before its account's."""


class PoolTerms(Struct, frozen=True):
    window: int = DEFAULT_WINDOW
    method: Method = "rating"
    final: bool = False
    game: Game | None = None
    """By default, that of its latest match."""
    closed: bool = False
    """It has left the config, so nobody drops off its list as retired or idle."""


class Selection(Struct, frozen=True, kw_only=True):
    """Accounts, entries and all of `versions` are in lower case, and times in milliseconds since 1970."""

    window: int = DEFAULT_WINDOW
    """How many of each pairing's latest matches count; 0 for all."""
    pools: dict[str, PoolTerms] = {}
    """Those that have terms of their own."""
    pool: str | None = None
    since: int | None = None
    until: int | None = None
    """`since` <= start < `until`. Either leaves out matches with no time."""
    voided: frozenset[str] = frozenset()
    """Accounts whose matches are left out."""
    voided_entries: frozenset[str] = frozenset()
    voided_matches: frozenset[str] = frozenset()
    unrated: bool = False
    complete: bool = False
    """Whether a fixed schedule was played, so that nobody waits for more matches."""
    retired: frozenset[str] = frozenset()
    idle_before: int = NO_TIME
    versions: dict[str, str] = {}
    """By each entry that was handed in, the pool that it plays in now; empty if none."""

    def terms(self, pool: str) -> PoolTerms:
        return self.pools.get(pool) or PoolTerms(self.window)

    def period(self) -> tuple[int, int]:
        unbounded = NO_TIME if self.until is None else NO_TIME + 1
        return unbounded if self.since is None else self.since, -NO_TIME if self.until is None else self.until

    def is_void(self, entry: str) -> bool:
        return account_of(entry) in self.voided or entry.lower() in self.voided_entries


def judged(rows: Sequence[Standing], terms: PoolTerms, selection: Selection) -> list[Standing]:
    """Return one pool's rows, saying of each whether it has a place and whether its account stands on it."""
    busiest = max((row.played for row in rows), default=0)
    is_complete = terms.final or selection.complete

    def apart(row: Standing) -> Apart | None:
        if is_complete:
            return row.apart
        if row.name.lower() in selection.retired and not terms.closed:
            return "retired"
        if to_ms(row.last_played) < selection.idle_before and not terms.closed:
            return "idle"
        return "few matches" if row.played < FEWEST_MATCHES and 2 * row.played < busiest else None

    rows = [
        replace(
            row,
            account=account_of(row.name),
            method=terms.method,
            provisional=row.provisional and not terms.final,
            apart=apart(row),
            submitted=row.name.lower() in selection.versions,
        )
        for row in rows
    ]
    current = set(_current(rows, {} if is_complete else selection.versions))
    return [replace(row, current=row.name in current) for row in rows]


def _current(rows: Sequence[Standing], versions: dict[str, str]) -> Iterator[str]:
    """The entry that each account has playing in this pool, if that has a standing.

    That is the version that it has handed in for the pool, or else its newest connected entry in play.
    So no account can stand on a lucky start by taking that entry out of play.
    """
    handed_in = {account_of(name) for name, pool in versions.items() if rows and pool == rows[0].pool.lower()}
    connected = defaultdict(list)
    for row in rows:
        if row.apart == "retired" or is_house(row.name):
            continue
        if versions.get(row.name.lower()) == row.pool.lower():
            yield row.name
        elif row.name.lower() not in versions and row.account not in handed_in:
            connected[row.account].append(row)
    for own in connected.values():
        recently = max(to_ms(row.last_played) for row in own) - _STILL_PLAYING_MS
        in_play = (row for row in own if to_ms(row.last_played) >= recently)
        # With no times to go by, `ann@10` is newer than `ann@9`.
        yield max(in_play, key=lambda row: (row.first_played or "", len(row.name), row.name.lower())).name
