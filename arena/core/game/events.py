"""What happens in a match. Every event is public: hidden dice reach a seat only through its `Sight`."""

from msgspec import Struct

from arena.core.game.dice import Dice
from arena.core.game.moves import Wager


class RoundStarted(Struct, frozen=True, gc=False):
    number: int
    kind: str
    """normal, palifico, sum or common."""
    wild: bool
    counts: tuple[int, ...]
    """Each seat's dice, or its counters in the common-hand game."""
    opener: int


class Moved(Struct, frozen=True, gc=False, cache_hash=True):
    seat: int
    action: str
    """The move's verb. A `RAISE` appears as the bid, sum or claim that it stood for."""
    bid: Wager | None = None
    shown: Dice | None = None
    """The dice that a single-hand reroll put on show."""
    rerolled: int | None = None
    """How many dice a reroll rolled."""


class DieShown(Struct, frozen=True):
    """One die of a one-by-one reveal."""

    seat: int | None
    """None for the common cup."""
    die: int
    found: int | None
    """The count so far; None where there is no bid to count towards."""


class Revealed(Struct, frozen=True, gc=False):
    cups: tuple[Dice, ...]
    found: int | str | None
    """The count, the sum, or the best claim (`nothing` if none); None after a fault."""
    loser: int | None
    """None after an exact call that was right."""
    counts: tuple[int, ...]


class Placed(Struct, frozen=True):
    """A seat is out of the match. The winner gets no such event."""

    seat: int
    place: int
    reason: str
    """played, resign or forfeit."""


Event = RoundStarted | Moved | DieShown | Revealed | Placed
