"""The watchers. They get the public lines of a match, and nothing else.

Lines are copied to a watcher when its turn comes, a few watchers each tick. So however many there are, they
cost a move nothing, and the server a fixed share of its time.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice

from arena.core.lobby.client import Client
from arena.core.lobby.tables import Table

_LOOKS_A_TICK = 128
_WRITES_A_TICK = 16
_LINES_A_TICK = 10_000


@dataclass
class _Watcher:
    tables: dict[Table, int | None] = field(default_factory=dict)
    """How much of each it has been told."""
    pools: dict[str, int | None] = field(default_factory=dict)
    """How many more matches to follow in each; None for no end."""


class Watchers:
    MOST_AT_ONCE = 64
    """Matches that start while a watcher has yet to hear the end of this many pass it by."""

    def __init__(self, urgent: set[Client]) -> None:
        self._urgent = urgent
        self._watchers: dict[Client, _Watcher] = {}
        self._following: dict[Client, None] = {}
        """Those with a match to hear of, in the order of their turns."""
        self._wanting: dict[str, dict[Client, None]] = {}
        """By pool, those who may have room for its next match."""

    def __contains__(self, client: Client) -> bool:
        watcher = self._watchers.get(client)
        return watcher is not None and bool(watcher.tables or watcher.pools)

    def follow_match(self, client: Client, table: Table) -> None:
        self._follow(client, self._watchers.setdefault(client, _Watcher()), table)
        self.catch_up(client)

    def follow_pool(self, client: Client, pool: str, matches: int | None, live: Iterable[Table]) -> None:
        """`live` has its running matches, newest first."""
        self._watchers.setdefault(client, _Watcher()).pools[pool] = matches
        for table in live:
            if not self._offer(client, table):
                break
        self.catch_up(client)

    def unfollow(self, client: Client, target: str | None = None) -> None:
        """Stop following a pool and its matches, one match, or everything."""
        if watcher := self._watchers.get(client):
            self.catch_up(client)
            for table in [t for t in watcher.tables if target in (None, t.id, t.match.spec.pool.name)]:
                del watcher.tables[table]
            for pool in [pool for pool in watcher.pools if target in (None, pool)]:
                del watcher.pools[pool]
                self._stop_wanting(client, pool)
            self.catch_up(client)

    def match_began(self, table: Table) -> None:
        pool = table.match.spec.pool.name
        for client in list(self._wanting.get(pool, ())):
            if not self._offer(client, table):
                self._stop_wanting(client, pool)

    def catch_up(self, client: Client) -> None:
        """Put all that a watcher is owed in its outbox, and send it to the back of the line."""
        if not (watcher := self._watchers.get(client)):
            return
        for table, told in list(watcher.tables.items()):
            watcher.tables[table] = table.match.announcer.tell_watcher(client.outbox, told)
            if table.cleared:
                del watcher.tables[table]
        self._following.pop(client, None)
        if watcher.tables:
            self._following[client] = None
        elif not watcher.pools:
            del self._watchers[client]
        for pool in watcher.pools:
            self._wanting.setdefault(pool, {})[client] = None

    def tick(self, is_blocked: Callable[[Client], bool]) -> None:
        """Of those that are not reading, only one a tick is sent more, which in the end drops it."""
        writes = lines = blocked = 0
        for client in list(islice(self._following, _LOOKS_A_TICK)):
            if is_blocked(client) and (blocked := blocked + 1) > 1:
                self._following[client] = self._following.pop(client)
                continue
            self.catch_up(client)
            if client.outbox:
                self._urgent.add(client)
                writes, lines = writes + 1, lines + len(client.outbox)
                if writes >= _WRITES_A_TICK or lines >= _LINES_A_TICK:
                    return

    def _offer(self, client: Client, table: Table) -> bool:
        """Whether it would take another match of this pool."""
        watcher, pool = self._watchers[client], table.match.spec.pool.name
        if self._follow(client, watcher, table) and (left := watcher.pools[pool]) is not None:
            watcher.pools[pool] = left - 1
            if left == 1:
                del watcher.pools[pool]
                self._stop_wanting(client, pool)
        return pool in watcher.pools and self._has_room(client, watcher)

    def _follow(self, client: Client, watcher: _Watcher, table: Table) -> bool:
        """Whether the client follows it now, and did not before. A seat hears its own match already."""
        if table in watcher.tables or table.id in client.seats or not self._has_room(client, watcher):
            return False
        watcher.tables[table] = self._following[client] = None
        return True

    def _has_room(self, client: Client, watcher: _Watcher) -> bool:
        return len(watcher.tables) < self.MOST_AT_ONCE or client.trusted

    def _stop_wanting(self, client: Client, pool: str) -> None:
        if wanting := self._wanting.get(pool):
            wanting.pop(client, None)
            if not wanting:
                del self._wanting[pool]
