"""Who may be first in a pool. A run-off is decided by their matches with each other."""

from collections.abc import Iterator, Sequence

from arena.protocol.names import is_house
from arena.ratings.standing import Standing
from arena.records.times import from_ms, to_ms

LEADERS = 4
_ACTIVE_MS = 600_000


def leaders_of(standings: Sequence[Standing]) -> list[str]:
    """In lower case: the best that still play, by run-off and by rating, and the house bots among them."""
    latest = max((row.last_played or "" for row in standings), default="")
    since = from_ms(to_ms(latest) - _ACTIVE_MS) if latest else None
    active = [row for row in standings if (row.last_played or "") >= (since or "")]
    by_rating = sorted(active, key=lambda row: -row.rating)
    by_runoff = sorted(by_rating, key=lambda row: row.runoff or 0)
    return sorted({*_best(by_runoff), *_best(by_rating)})


def _best(rows: Sequence[Standing]) -> Iterator[str]:
    entrants = 0
    for row in rows:
        yield row.name.lower()
        entrants += not is_house(row.name)
        if entrants == LEADERS:
            return
