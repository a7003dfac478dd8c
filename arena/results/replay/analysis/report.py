"""What an analysis found. The fields are the keys of its JSON."""

from collections import defaultdict
from typing import Any, NamedTuple

from msgspec import Struct

FEWEST = 30
"""Of anything, before a share of it is shown."""
NO_HABIT = (
    "No habit stands out from luck and sound play. More matches may show one: a small habit takes thousands."
)


def counts() -> dict[Any, int]:
    """A count for any key, as a field of a tally. It is quicker than a Counter."""
    return defaultdict(int)


class Example(Struct, frozen=True):
    match: str | None
    entry: str
    seat: int
    round: int
    turn: int | None
    """The move's number in the match, from 1; None for leaving it."""
    text: str


class Habit(Struct, frozen=True, kw_only=True):
    kind: str
    one_die: bool
    """Whether it is a habit of rounds in which the player has one die or counter left."""
    title: str
    evidence: str
    advice: str
    rounds: int
    lost: int
    """The dice that those rounds cost."""
    cost: int
    """How many of them another move would have saved, by estimate."""
    cost_per_round: float
    """The same for each round in which the habit could arise. Habits are ordered by it."""
    odds: float | None
    """For a habit of calling, the odds of a bid under which it should be called."""
    example: Example


class Losses(Struct):
    """Some of the player's rounds, and how it lost those that it did."""

    label: str
    rounds: int = 0
    lost: int = 0
    wrong_calls: int = 0
    caught_bids: int = 0
    faults: int = 0

    @property
    def share(self) -> float | None:
        return self.lost / self.rounds if self.rounds >= FEWEST else None


class Rate(Struct):
    """How often something happened, beside how often chance alone would have it."""

    label: str
    cases: int = 0
    hits: int = 0
    expected_hits: float = 0

    def add(self, hit: bool, chance: float, times: int) -> None:
        self.cases += times
        self.hits += times * hit
        self.expected_hits += times * chance

    @property
    def share(self) -> float | None:
        return self.hits / self.cases if self.cases >= FEWEST else None

    @property
    def expected(self) -> float | None:
        return self.expected_hits / self.cases if self.cases >= FEWEST else None


class Tells(NamedTuple):
    """What a bid's face says of the cup, beside what it would say if the face were picked blind."""

    best: Rate
    lacks: Rate
    supports: Rate
    repeats: Rate


class Analysis(Struct, frozen=True, kw_only=True):
    entries: list[str]
    rules: list[str]
    """Both are in order of how much they were played."""
    matches: int
    wins: int
    habits: list[Habit]
    losses: Losses
    by_dice: list[Losses]
    by_opening: list[Losses]
    by_opponent: list[Losses]
    calls: list[Rate]
    """By the odds of being right, as the player saw them; `bids` likewise."""
    bids: list[Rate]
    tells: list[Rate]
