"""The raise rules of the single-hand game, and what they leave on offer after each bid."""

from collections.abc import Callable
from functools import lru_cache

from arena.core.game.moves import Bid, Sum, Wager
from arena.core.game.offer import Minimums, Offer
from arena.core.game.rules import FACES, Rules


def _standard(last: Bid, face: int) -> int:
    return last.quantity if face > last.face else last.quantity + 1


def _climb(last: Bid, face: int) -> int | None:
    return _standard(last, face) if face >= last.face else None


def _reset(last: Bid, face: int) -> int | None:
    return 1 if face > last.face else _climb(last, face)


def _perudo(last: Bid, face: int) -> int:
    if face == 1 != last.face:
        return (last.quantity + 1) // 2
    if last.face == 1 != face:
        return last.quantity * 2 + 1
    return _standard(last, face)


def _palifico(last: Bid, face: int) -> int | None:
    return last.quantity + 1 if face == last.face else None


_RULES: dict[str, Callable[[Bid, int], int | None]] = {
    "standard": _standard,
    "climb": _climb,
    "reset": _reset,
    "perudo": _perudo,
}
"""Each gives the lowest quantity of `face` that beats `last`, or None."""


def minimums(rules: Rules, kind: str, wild: bool, last: Bid | None, in_play: int) -> Minimums:
    """What may be bid after `last`, in a round of this kind with `in_play` dice."""
    name = "standard" if rules.raise_ == "perudo" and not wild else rules.raise_
    rule = _palifico if kind == "palifico" else _RULES[name]
    lowest = [rule(last, face) if last else 1 for face in FACES]
    if (wild and not rules.bid_ones) or (name == "perudo" and last is None):
        lowest[0] = None
    return tuple(quantity if quantity and quantity <= in_play else None for quantity in lowest)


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
