"""Dice in a terminal."""

import shutil
import sys

from arena.game.dice import Dice

_PIPS = {
    1: "   | o |   ",
    2: "o  |   |  o",
    3: "o  | o |  o",
    4: "o o|   |o o",
    5: "o o| o |o o",
    6: "o o|o o|o o",
}
_WIDTH = 10
_FANCY = "┌─┐│●└┘"


def can_draw() -> bool:
    """Whether standard output can carry more than ASCII."""
    try:
        _FANCY.encode(sys.stdout.encoding)
    except UnicodeEncodeError:
        return False
    return True


def draw(dice: Dice, *, plain: bool) -> list[str]:
    """The dice side by side, in as many rows as the terminal needs."""
    across = max(shutil.get_terminal_size().columns // _WIDTH, 1)
    pictures = [_picture(die, "+-+|o++" if plain else _FANCY) for die in dice]
    rows = (pictures[start : start + across] for start in range(0, len(pictures), across))
    return [" ".join(slices) for row in rows for slices in zip(*row, strict=True)]


def _picture(die: int, parts: str) -> list[str]:
    top_left, edge, top_right, side, pip, bottom_left, bottom_right = tuple(parts)
    middle = [f"{side} {' '.join(row).replace('o', pip)} {side}" for row in _PIPS[die].split("|")]
    return [top_left + edge * 7 + top_right, *middle, bottom_left + edge * 7 + bottom_right]
