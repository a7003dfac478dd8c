"""The raise rules. Each gives the lowest quantity of `face` that beats `last`, or None."""

from collections.abc import Callable

from arena.game.moves import Bid
from arena.game.rules import FACES, Rules

Minimums = tuple[int | None, ...]
"""The lowest legal quantity for the faces 1 to 6; None where a face cannot be bid."""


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


def minimums(rules: Rules, kind: str, wild: bool, last: Bid | None, in_play: int) -> Minimums:
    """What may be bid after `last`, in a round of this kind with `in_play` dice."""
    name = "standard" if rules.raise_ == "perudo" and not wild else rules.raise_
    rule = _palifico if kind == "palifico" else _RULES[name]
    lowest = [rule(last, face) if last else 1 for face in FACES]
    if (wild and not rules.bid_ones) or (name == "perudo" and last is None):
        lowest[0] = None
    return tuple(quantity if quantity and quantity <= in_play else None for quantity in lowest)
