"""What one seat may know. Everything sent or shown to a seat is made from these values and public events."""

from msgspec import Struct

from arena.core.game.dice import Dice, without
from arena.core.game.moves import Wager
from arena.core.game.offer import Offer
from arena.core.game.rules import Rules


class Sight(Struct, frozen=True, gc=False):
    """The table as one seat sees it. It changes only when dice are dealt, shown or passed on."""

    kind: str
    wild: bool
    counts: tuple[int, ...]
    dice: Dice
    """All of the seat's dice, shown ones too. Empty in the common-hand game unless it holds the cup."""
    shown: tuple[Dice, ...] | None = None
    """Under `reroll`, each seat's dice on show."""
    favoured: int | None = None
    """Under `loaded`, the face that this seat's first die favours."""
    rerolled: tuple[int, ...] | None = None
    """In the common-hand game, how many dice were rerolled before each claim of the round."""


class View(Sight, frozen=True, kw_only=True):
    """All that one seat knows. The fields are those of a `TURN` line."""

    rules: Rules
    seat: int
    history: tuple[tuple[int, Wager], ...]
    """The round's bids, each after its seat."""
    offer: Offer

    @property
    def bid(self) -> Wager | None:
        """The standing bid, sum or claim; None for the opener."""
        return self.history[-1][1] if self.history else None

    @property
    def can(self) -> tuple[str, ...]:
        """The legal verbs, in lower case."""
        return self.offer.can

    def raises(self) -> tuple[Wager, ...]:
        """Every legal bid, sum or claim, from the smallest."""
        return self.offer.raises()


def hidden_dice(view: View) -> Dice:
    """The seat's dice that are not on show."""
    return without(view.dice, view.shown[view.seat] if view.shown else ()) or ()
