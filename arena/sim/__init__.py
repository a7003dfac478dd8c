"""The simulator: the server's own engine in your process, for tests, search and training.

The names in `__all__` are public and stable, and so is `env` in `pettingzoo` and in `gymnasium`.
"""

from arena.core.game.moves import IllegalMove
from arena.core.game.rules import RulesError
from arena.sim.encoding import move_of, observe
from arena.sim.game import Game
from arena.sim.matches import play_matches

__all__ = ["Game", "IllegalMove", "RulesError", "move_of", "observe", "play_matches"]
