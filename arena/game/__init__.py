"""Rules, dice, legal moves and each seat's view. Pure: no I/O, no clock, no global random."""

from arena.game.common_hand import CommonHand
from arena.game.game import Game
from arena.game.rules import Rules
from arena.game.single_hand import SingleHand


def new_game(rules: Rules, seats: int, seed: str) -> Game:
    return (CommonHand if rules.game == "common" else SingleHand)(rules, seats, seed)
