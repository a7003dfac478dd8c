"""From what a person types to a move, in `arena play` and in a coached pool."""

import re
from contextlib import suppress

from arena.core.game.dice import without
from arena.core.game.explain import say, say_dice
from arena.core.game.hands import Claim
from arena.core.game.moves import (
    ACCEPT,
    EXACT,
    LIAR,
    RAISE,
    Bid,
    IllegalMove,
    Move,
    Reroll,
    Sum,
    Wager,
    verb_of,
)
from arena.core.game.view import View, hidden_dice

_ACTIONS = {
    **dict.fromkeys(["l", "liar", "lie", "call", "dudo", "challenge"], LIAR),
    **dict.fromkeys(["e", "exact", "spot on", "calza"], EXACT),
    **dict.fromkeys(["a", "accept", "look"], ACCEPT),
    **dict.fromkeys(["r", "raise"], RAISE),
}
_NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: number for number, word in enumerate(_NUMBER_WORDS.split(), 1)}
_HANDS = {2: "pair", 3: "three", 4: "four", 5: "five"}


def typed_move(text: str, kind: str) -> Move | None:
    """The move that the words spell in this kind of round, legal or not."""
    words = re.findall(r"[a-z]+|[0-9]{1,4}", text.lower())
    if action := _ACTIONS.get(" ".join(words)):
        return action
    if any(len(word) > 1 and _ACTIONS.get(word) in (LIAR, EXACT) for word in words):
        return None  # "call 3 4" is no bid.
    if "keep" not in words:
        return _wager(words, kind)
    cut = words.index("keep")
    keep = tuple(int(digit) for number in _numbers(words[cut:]) for digit in str(number))
    bid = None if kind == "common" else _wager(words[:cut], kind)
    return Reroll(keep, bid if isinstance(bid, Bid) else None) if bid or kind == "common" else None


def read_move(text: str, view: View) -> Move:
    """Raises IllegalMove, with advice, for anything that the referee would refuse."""
    if (move := typed_move(text, view.kind)) is None:
        raise IllegalMove(f"type {choices(view)}")
    if verb_of(move) not in view.can:
        raise IllegalMove(f"you cannot do that now; type {choices(view)}")
    view.offer.check(move)
    if isinstance(move, Reroll) and not (
        without(hidden_dice(view), move.keep) and (move.keep or not move.bid)
    ):
        held = say_dice(hidden_dice(view))
        raise IllegalMove(f"keep some, but not all, of your hidden dice: {held}")
    return move


def choices(view: View) -> str:
    """What may be typed now."""
    options = []
    if "raise" in view.can:
        lowest = view.offer.smallest_raise()
        typed = re.sub("[x-]", " ", str(lowest))
        options.append(f'"{typed}" ({say(lowest)}) or higher')
        if "reroll" in view.can:
            bid = f"{typed} " if isinstance(lowest, Bid) else ""
            options.append(f'"{bid}keep {max(hidden_dice(view))}" to reroll the rest')
    options += [f'"{verb}"' for verb in ("liar", "exact", "accept") if verb in view.can]
    return ", or ".join(options)


def _numbers(words: list[str]) -> list[int]:
    """`4`, `four`, `fours` and `sixes` are all numbers."""
    stems = ("six" if word == "sixes" else word.removesuffix("s") for word in words)
    return [
        int(stem) if stem.isdigit() else _NUMBERS[stem]
        for stem in stems
        if stem.isdigit() or stem in _NUMBERS
    ]


def _wager(words: list[str], kind: str) -> Wager | None:
    match kind, _numbers(words):
        case "common", numbers:
            with suppress(ValueError):
                return Claim.parse(_claim_name(" ".join(words), numbers))
        case "sum", [total]:
            return Sum(total)
        case "normal" | "palifico", [quantity, face]:
            return Bid(quantity, face)
    return None


def _claim_name(text: str, numbers: list[int]) -> str:
    if "full" in text:
        hand, faces = "full-house", numbers
    elif "straight" in text:
        hand, faces = "straight", numbers[-1:]
    elif "pair" in text:
        two = len(numbers) > 2 or "pairs" in text
        hand, faces = ("two-pairs", sorted(numbers[-2:], reverse=True)) if two else ("pair", numbers)
    else:
        hand, faces = _HANDS.get(numbers[0], "") if numbers else "", numbers[1:]
    return "-".join([hand, *map(str, faces)])
