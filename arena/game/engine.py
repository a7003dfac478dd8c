"""The one way to make a game."""

from arena.game.common import CommonHand
from arena.game.rules import Rules
from arena.game.single import SingleHand
from arena.game.table import Game


def new_game(rules: Rules, seats: int, seed: str) -> Game:
    return (CommonHand if rules.game == "common" else SingleHand)(rules, seats, seed)
