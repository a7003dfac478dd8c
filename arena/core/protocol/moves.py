"""Moves as lines."""

import re
from contextlib import suppress
from functools import lru_cache

from arena.core.game.hands import Claim
from arena.core.game.moves import Action, Bid, Move, Reroll, Sum
from arena.core.protocol.errors import Refusal
from arena.core.protocol.lines import Line, format_value, parse_line

_SYNTAX = {
    "BID": "send BID QUANTITY FACE, such as BID 3 4 for three fours",
    "SUM": "send SUM TOTAL, such as SUM 7",
    "CLAIM": "send CLAIM HAND: pair-3, two-pairs-5-2, three-4, straight-6, full-house-3-2, four-2 or five-6",
    "REROLL": "send the bid and the dice to keep, such as REROLL 3 4 keep=4,4; in common hand, no bid",
    **{action.name: f"send {action.name} with no arguments" for action in Action},
}
MOVE_VERBS = frozenset(_SYNTAX)

_BID = re.compile(r"([0-9]{1,4}) ?[ xX] ?([0-9]{1,4})")
_SUM = re.compile(r"[0-9]{1,4}")
_DICE = re.compile(r"-|[1-6](,[1-6]){0,9}")


def parse_move(line: Line) -> Move:
    """The move on a line whose verb is one of MOVE_VERBS. Raises Refusal if it is malformed."""
    text = " ".join(line.args)
    found = _BID.fullmatch(text)
    bid = Bid(int(found[1]), int(found[2])) if found else None
    match line.verb:
        case "BID" if bid:
            return bid
        case "SUM" if _SUM.fullmatch(text):
            return Sum(int(text))
        case "REROLL" if (bid or not text) and _DICE.fullmatch(keep := line.keys.get("keep", "")):
            return Reroll(tuple(map(int, filter(str.isdigit, keep))), bid)
        case "CLAIM":
            with suppress(ValueError):
                return Claim.parse("-".join(line.args).lower())
        case verb if verb in Action.__members__ and not text:
            return Action[verb]
    raise Refusal("bad-syntax", _SYNTAX[line.verb])


@lru_cache(maxsize=2048)
def plain_move(text: str) -> Move | None:
    """The move that `text` spells with no comment, if any: a shortcut for the lines that bots send most."""
    line = parse_line(text)
    if line.verb not in MOVE_VERBS or "#" in text or not text.isascii():
        return None
    try:
        return parse_move(line)
    except Refusal:
        return None


def format_move(move: Move) -> str:
    """The line for a move, without its `id` or newline. Moves that are equal have the same line."""
    match move:
        case Bid(quantity, face):
            return f"BID {_whole(quantity)} {_whole(face)}"
        case Reroll(keep, bid):
            said = format_move(bid).removeprefix("BID") if bid else ""
            return f"REROLL{said} keep={format_value([_whole(die) for die in keep])}"
        case Sum(total):
            return f"SUM {_whole(total)}"
        case Claim(rank):
            return f"CLAIM {Claim(_whole(rank))}"
    return move.name


_move_text = lru_cache(maxsize=1024)(format_move)


def reply_line(move: Move, turn_id: str) -> str:
    try:
        return f"{_move_text(move)} id={turn_id}\n"
    except TypeError:  # A reroll that keeps a list cannot be looked up.
        return f"{format_move(move)} id={turn_id}\n"


def _whole(number: int) -> int:
    """Bots pass 3.0, True and numpy's numbers. What equals no integer is left for the referee to refuse."""
    with suppress(TypeError, ValueError, OverflowError):
        if number == int(number):
            return int(number)
    return number
