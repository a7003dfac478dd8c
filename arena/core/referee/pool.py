"""The terms on which matches are played."""

from msgspec import Struct

from arena.core.game.rules import Rules
from arena.core.record import InKnockout


class Pool(Struct, frozen=True, kw_only=True):
    name: str
    seats: int = 2
    rules: Rules = Rules()
    move_ms: int | None = 1000
    """The free time of each turn; None for no clock."""
    bank_ms: int = 10_000
    rated: bool = True
    coach: bool = False
    """Lines carry comments in plain English, and moves need no `id`."""

    @property
    def clock_bank_ms(self) -> int | None:
        return None if self.move_ms is None else self.bank_ms


class MatchSpec(Struct, frozen=True, kw_only=True):
    """One match, as it is fixed before the first move."""

    match: str
    pool: Pool
    players: tuple[str, ...]
    seed: str
    started: str
    deal: str | None = None
    """Set where the same dice will be played again, which also keeps the seed from the seats."""
    fixture: int | None = None
    knockout: InKnockout | None = None
    round_robin: int | None = None
