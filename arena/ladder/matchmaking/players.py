"""What the matchmaker remembers of accounts, entries and connections."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from arena.core.lobby.client import Client, Request
from arena.core.referee.pool import Pool
from arena.core.standing import ANCHOR_RATING

LONGEST_GAP = 8
"""The most matches that two accounts can be made to play elsewhere before they meet again."""

_FREE_FORFEITS = 2
_FIRST_BACKOFF_S = 2
_LONGEST_BACKOFF_S = 600


@dataclass(eq=False)
class AccountState:
    """Kept across connections, so that reconnecting or renaming an entry resets nothing."""

    touched: float
    tables: int = 0
    last_start: float = 0.0
    rest_until: dict[str, float] = field(default_factory=dict)
    """By pool, when a settled entry may next start."""
    met: dict[str, deque[frozenset[str]]] = field(default_factory=dict)
    """By pool, the accounts at its latest tables, newest first."""
    forms: dict[tuple[str, str, bool], "EntryState"] = field(default_factory=dict)
    """By entry, pool and whether the play is rated."""
    waiting: dict["Seeker", None] = field(default_factory=dict)
    """Its entries that wait for one of its matches to end."""

    def form(self, entry: str, pool: Pool, now: float) -> "EntryState":
        form = self.forms.setdefault((entry.lower(), pool.name, pool.rated), EntryState())
        self.touched = form.touched = now
        return form

    def met_within(self, pool: str, other: str, matches: int) -> bool:
        return any(other in table for table, _ in zip(self.met.get(pool, ()), range(matches), strict=False))


@dataclass(eq=False)
class EntryState:
    """One entry's recent play in one pool."""

    touched: float = 0.0
    played: int = 0
    met_house: dict[str, int] = field(default_factory=dict)
    """By house bot, what `played` was after they last met."""
    forfeits: int = 0
    """In a row."""
    last_forfeit: float = -1.0
    backoff_until: float = 0.0

    def forfeit(self, now: float) -> None:
        if now == self.last_forfeit or now < self.backoff_until:
            return  # The matches that one crash loses together count as one.
        self.forfeits += 1
        self.last_forfeit = now
        if self.forfeits > _FREE_FORFEITS:
            doublings = min(self.forfeits - _FREE_FORFEITS - 1, 10)
            self.backoff_until = now + min(_FIRST_BACKOFF_S * 2**doublings, _LONGEST_BACKOFF_S)


@dataclass(eq=False)
class ConnectionState:
    """One connection's play so far. It outlasts a `PLAY`, as some bots ask for one match at a time."""

    started: int = 0
    paced: int = 0
    """The matches that it started after it had settled."""
    house_run: int = 0
    """Its latest matches in a row with only house bots."""
    last_start: float = 0.0
    last_length: float = 0.0


@dataclass(eq=False)
class Seeker:
    """A connection in a queue."""

    client: Client
    request: Request
    account: AccountState
    form: EntryState
    habits: ConnectionState
    rating: float = ANCHOR_RATING
    settled: bool = False
    owed_house: Sequence[str] = ()
    """The house bots that it is due to meet."""
    owed_leader: bool = False
    """Whether it is a leader whose next match should be with another."""
    ready_since: float | None = None
    """None while it is playing or resting."""
    alarm: float = 0.0
    """When it is next looked at, if it is resting."""
