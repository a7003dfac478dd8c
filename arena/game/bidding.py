"""What is on offer in a round of the single-hand game, after each bid."""

from functools import lru_cache

from arena.game.moves import Bid, Sum, Wager
from arena.game.offer import Offer
from arena.game.raises import minimums
from arena.game.rules import FACES, Rules


class Offers(dict[Wager | None, Offer]):
    """By the standing bid, or None for the opener. Each is worked out when it is first needed."""

    def __init__(self, rules: Rules, kind: str, wild: bool, in_play: int, exact: bool, reroll: bool) -> None:
        self._rules, self._kind, self._wild, self._in_play = rules, kind, wild, in_play
        self._calls = ("liar", "exact") if exact else ("liar",)
        self._reroll = ("reroll",) if reroll else ()

    def __missing__(self, last: Wager | None) -> Offer:
        self[last] = offer = self._after(last)
        return offer

    def _after(self, last: Wager | None) -> Offer:
        calls = self._calls if last else ()
        if self._kind == "sum":
            low, top = last.total + 1 if isinstance(last, Sum) else self._in_play, self._in_play * max(FACES)
            if low > top:
                return Offer(calls, None, Sum(top))
            return Offer(("sum", "raise", *calls), Sum(low), Sum(top))
        assert last is None or isinstance(last, Bid)
        lowest = minimums(self._rules, self._kind, self._wild, last, self._in_play)
        can = ("bid", "raise", *calls, *self._reroll) if any(lowest) else calls
        return Offer(can, lowest, self._in_play)


offers = lru_cache(maxsize=512)(Offers)
"""Rounds that are alike share their offers."""
