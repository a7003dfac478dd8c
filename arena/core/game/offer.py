"""The moves open to the seat on turn: `can`, `min` and `max`."""

from functools import cache, lru_cache

from msgspec import Struct

from arena.core.game.hands import CLAIMS, Claim
from arena.core.game.moves import Bid, IllegalMove, Move, Reroll, Sum, Wager, verb_of

Minimums = tuple[int | None, ...]
"""The lowest legal quantity for the faces 1 to 6; None where a face cannot be bid."""

_bid = cache(Bid)
"""Offers share their bids, which keeps them small, and quick to look up."""


class Offer(Struct, frozen=True, cache_hash=True):
    """The engine judges moves by the same offer that it shows, so the two cannot disagree."""

    can: tuple[str, ...]
    min: Minimums | Sum | Claim | None
    """Per face for bids; otherwise the lowest sum or claim, or None if the highest has been said."""
    max: int | Sum | Claim
    """The highest quantity, sum or claim; 0 once the match is over."""

    @lru_cache(maxsize=1024)  # noqa: B019 - an offer is a small value, and equal ones share an entry
    def raises(self) -> tuple[Wager, ...]:
        """Every legal bid, sum or claim, from the smallest."""
        match self.min, self.max:
            case tuple() as lowest, int() as top:
                faces = [(face, low) for face, low in enumerate(lowest, 1) if low]
                return tuple(_bid(n, face) for n in range(1, top + 1) for face, low in faces if n >= low)
            case Sum(low), Sum(top):
                return tuple(map(Sum, range(low, top + 1)))
            case Claim(low), Claim(top):
                return CLAIMS[low : top + 1]
        return ()

    @lru_cache(maxsize=4096)  # noqa: B019 - as above
    def smallest_raises(self) -> tuple[Wager, ...]:
        """The lowest legal bid on each face, from the smallest; or the lowest sum or claim."""
        if isinstance(self.min, tuple):
            return tuple(sorted(_bid(low, face) for face, low in enumerate(self.min, 1) if low))
        return (self.min,) if self.min else ()

    def smallest_raise(self) -> Wager:
        """What `RAISE` plays."""
        if "raise" not in self.can:
            raise IllegalMove(self._only("RAISE"))
        return self.smallest_raises()[0]

    def has_bid(self, bid: Bid) -> bool:
        if type(self.min) is not tuple or type(self.max) is not int or not 1 <= bid.face <= 6:
            return False
        lowest = self.min[bid.face - 1]
        return lowest is not None and lowest <= bid.quantity <= self.max

    def check(self, move: Move) -> None:
        """Raise IllegalMove unless the move is on offer. Which dice a reroll keeps is not judged here."""
        verb = verb_of(move)
        if verb not in self.can:
            raise IllegalMove(self._only(verb.upper()))
        match move.bid if isinstance(move, Reroll) else move:
            case Bid() as bid if not self.has_bid(bid):
                raise IllegalMove(self._fault_in(bid))
            case Sum() | Claim() as wager if wager not in self.raises():
                raise IllegalMove(f"the {verb} must be from {self.min} to {self.max}, not {wager}")

    def _fault_in(self, bid: Bid) -> str:
        if not isinstance(self.min, tuple):
            return "this game has no bids: send REROLL keep=DICE alone"
        if not 1 <= bid.face <= len(self.min):
            return f"a die has no face {bid.face}: the quantity comes first, then a face from 1 to 6"
        lowest = self.min[bid.face - 1]
        if lowest is None:
            return f"face {bid.face} cannot be bid now; the smallest bid is {self.smallest_raises()[0]}"
        return f"a bid on face {bid.face} needs a quantity from {lowest} to {self.max}"

    def _only(self, verb: str) -> str:
        if not self.can:
            return "it is another seat's turn" if self.max else "the match is over"
        return f"{verb} is not allowed now; send {' or '.join(map(str.upper, self.can))}"
