"""The watchers. They get the public lines of a match, and nothing else."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from arena.lobby.client import Client
from arena.lobby.tables import Table


@dataclass
class _Watcher:
    tables: set[Table] = field(default_factory=set)
    pools: dict[str, int | None] = field(default_factory=dict)
    """How many more matches to follow in each; None for no end."""


class Gallery:
    MOST_AT_ONCE = 64
    """Matches that start while a watcher follows this many pass it by."""

    def __init__(self) -> None:
        self._watchers: dict[Client, _Watcher] = {}

    def __contains__(self, client: Client) -> bool:
        watcher = self._watchers.get(client)
        return watcher is not None and bool(watcher.tables or watcher.pools)

    def follow_match(self, client: Client, table: Table) -> bool:
        """Whether the client follows it now, and did not before."""
        watcher = self._watchers.setdefault(client, _Watcher())
        # A seat hears its own match already.
        if table in watcher.tables or table in client.seats:
            return False
        if self._is_full(client):
            return False
        watcher.tables.add(table)
        table.match.announcer.watch(client.outbox)
        return True

    def follow_pool(self, client: Client, pool: str, matches: int | None, live: Iterable[Table]) -> None:
        """`live` has the running matches, newest first."""
        pools = self._watchers.setdefault(client, _Watcher()).pools
        pools[pool] = matches
        for table in live:
            if pool not in pools or self._is_full(client):
                break
            self._offer(client, table)

    def unfollow(self, client: Client, target: str | None = None) -> None:
        """Stop following a pool and its matches, one match, or everything."""
        watcher = self._watchers.get(client) or _Watcher()
        for table in [t for t in watcher.tables if target in (None, t.id, t.match.billing.pool.name)]:
            watcher.tables.remove(table)
            table.match.announcer.unwatch(client.outbox)
        if target is None:
            self._watchers.pop(client, None)
        else:
            watcher.pools.pop(target, None)

    def match_began(self, table: Table) -> None:
        for client in self._watchers:
            self._offer(client, table)

    def match_ended(self, table: Table) -> None:
        for watcher in self._watchers.values():
            watcher.tables.discard(table)

    def _is_full(self, client: Client) -> bool:
        return len(self._watchers[client].tables) >= self.MOST_AT_ONCE and not client.trusted

    def _offer(self, client: Client, table: Table) -> None:
        pools, pool = self._watchers[client].pools, table.match.billing.pool.name
        if pool in pools and self.follow_match(client, table) and (left := pools[pool]) is not None:
            pools[pool] = left - 1
            if left == 1:
                del pools[pool]
