"""The Python client library: write one function from a turn to a move, and pass it to `run`.

The names in `__all__` are public and stable. The modules of this package are not.
"""

from arena.bots.script import run
from arena.bots.turn import Turn
from arena.core.game.hands import Claim
from arena.core.game.moves import ACCEPT, EXACT, LIAR, RAISE, Bid, Move, Reroll, Sum
from arena.core.protocol.lines import Line

__all__ = [
    "ACCEPT",
    "EXACT",
    "LIAR",
    "RAISE",
    "Bid",
    "Claim",
    "Line",
    "Move",
    "Reroll",
    "Sum",
    "Turn",
    "run",
]
