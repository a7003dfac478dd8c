"""Which versions may play: each account's current one, and those that a final needs just now."""

from collections.abc import Callable, Sequence
from itertools import chain

from arena.core.protocol.names import account_of
from arena.ladder.accounts.accounts import Accounts
from arena.ladder.finals.final import SubmittedEntries
from arena.ladder.matchmaking.rotation import Rotation
from arena.ladder.submissions.config import SubmissionsConfig
from arena.ladder.submissions.deadlines import Deadlines
from arena.ladder.submissions.versions import Versions
from arena.results.state.database import Database


class Entries(SubmittedEntries):
    """Tells the rotation and the finals which versions play. It keeps its answers until `follow`."""

    def __init__(self, db: Database, rotation: Rotation, now: Callable[[], float]) -> None:
        self._versions = Versions(db)
        self._accounts = Accounts(db)
        self._rotation = rotation
        self._now = now
        self._db = db
        self._deadlines = Deadlines(db, None)
        self._on_ladder: dict[str, str | None] = {}
        """By current version, its pool, if the config has that."""
        self._needed: dict[str, set[str]] = {}
        """By final, the versions that its round has called for."""
        self.in_play: set[str] = set()
        """Both kinds."""
        self._shut_out: set[str] = set()
        self._known: dict[tuple[str, float], str | None] = {}

    def follow(self, config: SubmissionsConfig, pools: Sequence[str]) -> dict[str, str]:
        """Read the database again. Returns the troubles, by key."""
        self._deadlines = Deadlines(self._db, config.due)
        self._shut_out = {*self._accounts.banned(), *map(str.lower, self._accounts.retired())}
        self._needed = {pool: names for pool, names in self._needed.items() if pool in pools}
        self._known = {}
        spelt, everybody = {pool.lower(): pool for pool in pools}, self._versions.everybody().values()
        self._on_ladder = {version.entry: spelt.get(pool.lower()) for version, pool in everybody}
        self._tell_rotation()
        lost = (pool for _, pool in everybody if pool.lower() not in spelt)
        return {pool: f"bots were submitted to the pool {pool}, which is not in the config" for pool in lost}

    def version_for(self, name: str, start: float) -> str | None:
        if (name, start) not in self._known:
            current = self._versions.current(name, min(start, self._deadline(name)))
            version = current.version if current else self._versions.version(name)
            self._known[name, start] = version and version.entry
        return self._known[name, start]

    def awaits_verdicts(self, start: float) -> bool:
        return any(self._deadline(upload.account) <= start for upload, _ in self._versions.queue())

    def need(self, pool: str, tables: Sequence[Sequence[str]]) -> None:
        needed = self._needed.setdefault(pool, set())
        if new := set(filter(self._is_version, set(chain(*tables)) - needed)):
            needed |= new
            self._tell_rotation()
        self._rotation.need(pool, tables)

    def release(self, pool: str) -> None:
        if self._needed.pop(pool, None):
            self._rotation.need(pool, ())
            self._tell_rotation()

    def will_come(self, entry: str) -> bool:
        return self._is_version(entry) and self._may_play(entry) and not self._rotation.has_given_up(entry)

    def ladder_pool(self, entry: str) -> str | None:
        """Return where a version plays, if it is its account's current one and may play."""
        return self._on_ladder.get(entry) if self._may_play(entry) else None

    def _deadline(self, account: str) -> float:
        return self._deadlines.of(account) or float("inf")

    def _is_version(self, entry: str) -> bool:
        return self.version_for(entry, 0) == entry

    def _may_play(self, entry: str) -> bool:
        return self._shut_out.isdisjoint((entry, account_of(entry)))

    def _tell_rotation(self) -> None:
        self.in_play = {*self._on_ladder, *chain(*self._needed.values())}
        pools = {entry: self._on_ladder.get(entry) for entry in sorted(self.in_play) if self._may_play(entry)}
        self._rotation.set_entries(pools, self._now())
