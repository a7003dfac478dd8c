"""The rules engine: dice, legal moves and what each seat may see.

`new_game` starts a `Game` under some `rules`, which `presets` reads from text. A game takes `moves`, judges
them by its `offer`, and returns public `events`; a seat's own dice leave it only in a `view`. `odds` gives a
bid's chance, and `explain` puts rules and bids into words.
"""

from arena.core.game.common_hand import CommonHand
from arena.core.game.game import Game
from arena.core.game.rules import Rules
from arena.core.game.single_hand import SingleHand


def new_game(rules: Rules, seats: int, seed: str) -> Game:
    return (CommonHand if rules.game == "common" else SingleHand)(rules, seats, seed)
