"""Who is in a knockout, and in what order."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice

from arena.ladder.config import PoolConfig
from arena.protocol.names import account_of, is_house
from arena.ratings.standing import Standing
from arena.records.schema import MOST_IN_KNOCKOUT

VersionFor = Callable[[str], str | None]


def seeded(
    config: PoolConfig, standings: Sequence[Standing], version_for: VersionFor, queued: Collection[str]
) -> list[str]:
    """The entries that would play, best first. Empty while the standings that it needs are.

    An entry that is not in the standings takes the place of its account's best, or else comes last.
    """
    if config.seed_from and not standings:
        return []
    places = {row.name.lower(): place for place, row in enumerate(standings)}
    best = {account_of(name): place for name, place in reversed(places.items())}
    entries = [version_for(name.lower()) or name for name in config.roster] or list(
        islice(_one_for_each_account(standings, version_for, queued), MOST_IN_KNOCKOUT)
    )
    entries.sort(key=lambda name: places.get(name.lower(), best.get(account_of(name), len(places))))
    return entries[: config.top]


def _one_for_each_account(
    standings: Sequence[Standing], version_for: VersionFor, queued: Collection[str]
) -> Iterator[str]:
    """The version that it handed in, or else the entry that has come to play, or else its best."""
    come = {account_of(name): name for name in queued}
    seen = set()
    for row in standings:
        if (account := account_of(row.name)) in seen or is_house(row.name):
            continue
        entry = version_for(account) or come.get(account)
        # A submitted version that is not its account's was withdrawn, or came after the deadline.
        if entry or not version_for(row.name.lower()):
            seen.add(account)
            yield entry or row.name
