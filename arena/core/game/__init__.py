"""Rules, dice, legal moves and each seat's view. Pure: no I/O, no clock, no global random."""

from arena.core.game.common_hand import CommonHand
from arena.core.game.game import Game
from arena.core.game.rules import Rules
from arena.core.game.single_hand import SingleHand


def new_game(rules: Rules, seats: int, seed: str) -> Game:
    return (CommonHand if rules.game == "common" else SingleHand)(rules, seats, seed)
