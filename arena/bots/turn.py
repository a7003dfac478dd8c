"""What a bot is given when it must move."""

from arena.core.game import odds
from arena.core.game.dice import without
from arena.core.game.moves import IllegalMove, Move, Reroll, Wager
from arena.core.game.view import View, hidden_dice


class Turn(View, frozen=True, kw_only=True):
    """All that the seat on turn knows. Lists are by seat, from seat 0."""

    id: str
    match: str
    players: tuple[str, ...]
    move_ms: int | None
    """The free time left for this move; None where there is no clock."""
    bank_ms: int | None
    """The time left to overrun by in this match; None where there is no clock."""

    def chance(self, wager: Wager | None = None) -> float:
        """The chance that a bid, sum or claim is true, by default the standing one.

        Every unseen die counts as freshly rolled: nothing is read into the bidding.
        """
        return odds.chance(self, wager or self._standing())

    def chance_exact(self, wager: Wager | None = None) -> float:
        """The chance that a bid or sum is exactly right, by default the standing one."""
        return odds.chance_exact(self, wager or self._standing())

    def allows(self, move: Move) -> bool:
        """Whether the move is legal now."""
        try:
            self.offer.check(move)
        except IllegalMove:
            return False
        if not isinstance(move, Reroll):
            return True
        complete = self.kind == "common" or bool(move.bid and move.keep)
        return complete and bool(without(hidden_dice(self), move.keep))

    def _standing(self) -> Wager:
        if self.bid is None:
            raise ValueError("nobody has bid yet: check `turn.bid` first, or pass the bid that you mean")
        return self.bid
