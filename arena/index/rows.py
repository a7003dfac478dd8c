"""What queries of the index return. Names, reasons and details come from logs, so they are untrusted text."""

from typing import Literal

from msgspec import Struct


class PoolStats(Struct, frozen=True):
    name: str
    matches: int
    rated_matches: int
    seats: int
    last_played: str | None
    latest_match: str | None
    """Its record has the rules and the clock with which the pool last played."""


class Meeting(Struct, frozen=True):
    """How often `name` finished above, below and level with `opponent`."""

    name: str
    opponent: str
    wins: int
    losses: int
    ties: int


class Tally(Struct, frozen=True):
    matches: int = 0
    wins: int = 0


class Tallies(Struct, frozen=True):
    """An entry's matches in one pool. Each is of one kind."""

    rated: Tally = Tally()
    unrated: Tally = Tally()
    void: Tally = Tally()
    past: Tally = Tally()
    """Of closed seasons."""


class EntryStats(Struct, frozen=True):
    """An entry's matches of every kind in one pool. A rate is None while nothing was counted."""

    name: str
    pool: str
    matches: int
    wins: int
    bids: int
    bluffs: int
    calls: int
    right_calls: int
    turns: int
    thinking_ms: int
    faults: int
    longest_ms: int
    last_played: str | None

    @property
    def bluff_rate(self) -> float | None:
        """The share of its bids that were less likely true than not, as it saw them."""
        return self.bluffs / self.bids if self.bids else None

    @property
    def call_accuracy(self) -> float | None:
        return self.right_calls / self.calls if self.calls else None

    @property
    def mean_ms(self) -> float | None:
        return self.thinking_ms / self.turns if self.turns else None


class RatingPoint(Struct, frozen=True):
    time: str | None
    played: int
    rating: float
    low: float
    high: float


class FaultRow(Struct, frozen=True):
    match: str
    started: str | None
    round: int
    reason: str | None
    detail: str | None


class MatchRow(Struct, frozen=True):
    number: int
    """Its position in the index. Pass the last one of a page as `before` to get the next."""
    match: str | None
    pool: str
    rated: bool
    started: str | None
    players: list[str]
    places: list[int]
    reason: str | None
    rounds: int
    """0 for a bare result, which has no replay."""
    faults: int
    void: bool = False
    seat_faults: list[int] = []
    """Each seat's share of `faults`; empty if there were none."""


class MatchFilter(Struct, frozen=True, kw_only=True):
    pool: str | None = None
    entry: str | None = None
    opponent: str | None = None
    """Without `entry`, it is taken as the entry."""
    outcome: Literal["won", "lost"] | None = None
    """For `entry`, which won if it alone came first; with an `opponent`, if it finished above that one."""
    without: tuple[str, ...] = ()
    """Pools to leave out."""
    counted: bool = False
    """Only the matches that head-to-head counts are of."""
    fault: bool = False
    """Only matches with a fault or forfeit: by `entry` if there is one, else by anybody."""
