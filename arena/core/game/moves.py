"""What a player can do. Whether a move is legal is for the game to say."""

from enum import Enum

from msgspec import Struct

from arena.core.game.dice import Dice
from arena.core.game.hands import Claim


class IllegalMove(Exception):
    """A well-formed move that the rules forbid now. The message says what would be allowed."""


class Bid(Struct, frozen=True, order=True, cache_hash=True):
    """At least `quantity` of all the dice show `face`."""

    quantity: int
    face: int

    def __str__(self) -> str:
        return f"{self.quantity}x{self.face}"


class Sum(Struct, frozen=True, order=True):
    """In a sum round: all the dice add up to at least `total`."""

    total: int

    def __str__(self) -> str:
        return str(self.total)


Wager = Bid | Sum | Claim
"""Something said about the dice, which the next player must raise or call."""


class Reroll(Struct, frozen=True):
    """Keep these hidden dice and roll the others: with a `bid`, or without in the common-hand game."""

    keep: Dice
    bid: Bid | None = None


class Action(Enum):
    """The moves that take no arguments."""

    LIAR = "liar"
    EXACT = "exact"
    ACCEPT = "accept"
    RAISE = "raise"

    __hash__ = object.__hash__  # Moves are looked up at every turn, and Enum's own hash is written in Python.


LIAR, EXACT, ACCEPT, RAISE = Action.LIAR, Action.EXACT, Action.ACCEPT, Action.RAISE

Move = Wager | Reroll | Action

_VERBS = {Bid: "bid", Sum: "sum", Claim: "claim", Reroll: "reroll"}


def verb_of(move: Move) -> str:
    """The move's name in `can`."""
    return move.value if isinstance(move, Action) else _VERBS[type(move)]


def tally(wager: Wager, dice: Dice, wild: bool) -> int:
    """How far these dice go towards a bid or a sum."""
    if isinstance(wager, Bid):
        return dice.count(wager.face) + (dice.count(1) if wild and wager.face != 1 else 0)
    return sum(dice)


def target(wager: Wager) -> int:
    """The tally that makes a bid or a sum true."""
    if isinstance(wager, Bid):
        return wager.quantity
    assert isinstance(wager, Sum)
    return wager.total


def parse_wager(text: str) -> Wager:
    """The inverse of `str` for `3x4`, `7` and `pair-3`. Raises ValueError."""
    if not text[:1].isdigit():
        return Claim.parse(text)
    quantity, times, face = text.partition("x")
    return Bid(int(quantity), int(face)) if times else Sum(int(quantity))
