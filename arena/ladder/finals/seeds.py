"""Who may play in a final, and the order of a knockout's seeds."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from arena.core.protocol.names import account_of
from arena.core.record import MOST_IN_KNOCKOUT
from arena.core.standing import Standing, leaderboard
from arena.errors import UsageError
from arena.ladder.config import PoolConfig
from arena.results.state.decisions import Decisions

VersionFor = Callable[[str], str | None]


@dataclass(frozen=True)
class Qualifying:
    """What the host and the owners have decided. Names are in lower case."""

    decisions: Decisions = field(default_factory=Decisions)
    banned: frozenset[str] = frozenset()
    retired: frozenset[str] = frozenset()
    versions: Mapping[str, str] = field(default_factory=dict)
    """As in `Selection`."""

    def is_barred(self, entry: str) -> bool:
        return (
            account_of(entry) in self.banned or entry.lower() in self.retired or self.decisions.is_void(entry)
        )

    def seeds(self, terms: PoolConfig, standings: Mapping[str, Sequence[Standing]]) -> list[str]:
        """Return the entries in the list of accounts that seeds a knockout. It is empty until there is one.

        An account whose version has yet to play there comes last.
        """
        if not terms.seed_from:
            return []
        rows, waiting = standings.get(terms.seed_from, ()), self.versions
        if terms.seed_season:
            try:
                rows, waiting = self.decisions.season(terms.seed_season).of_pool(terms.seed_from), {}
            except UsageError:
                return []
        names = [row.name for row in leaderboard(rows, "account") if not self.decisions.is_void(row.name)]
        seen, pool = set(map(account_of, names)), terms.seed_from.lower()
        return names and names + [
            n for n, own in waiting.items() if own == pool and account_of(n) not in seen
        ]


def drawn(
    config: PoolConfig,
    seeds: Sequence[str],
    version_for: VersionFor,
    queued: Collection[str],
    is_barred: Callable[[str], bool],
) -> list[str]:
    """Return the entries that would play, best first. One on a roster whose account is no seed comes last."""
    if config.seed_from and not seeds:
        return []
    places = {account_of(name): place for place, name in enumerate(seeds)}
    roster = [version_for(name.lower()) or name for name in config.roster]
    entries = [name for name in roster or _playing_for(seeds, version_for, queued) if not is_barred(name)]
    entries.sort(key=lambda name: places.get(account_of(name), len(places)))
    return entries[: config.top or MOST_IN_KNOCKOUT]


def _playing_for(seeds: Sequence[str], version_for: VersionFor, queued: Collection[str]) -> Iterator[str]:
    """For each account, the version that it handed in, or else the entry that has come, or else the seed."""
    come = {account_of(name): name for name in queued}
    for name in seeds:
        entry = version_for(account_of(name)) or come.get(account_of(name))
        # A submitted version that is not its account's was withdrawn, or came after the deadline.
        if entry or not version_for(name.lower()):
            yield entry or name
