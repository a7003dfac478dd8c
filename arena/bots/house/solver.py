"""house-solver: plays close to an equilibrium in classic duels, and as house-odds anywhere else."""

from arena.bots.house import odds
from arena.bots.house.random_play import luck
from arena.bots.solver.strategy import advice
from arena.bots.turn import Turn
from arena.core.game.moves import Move


def play(turn: Turn) -> Move:
    percents = advice(turn)
    return luck(turn).choices([*percents], [*percents.values()])[0] if percents else odds.play(turn)
