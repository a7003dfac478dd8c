"""Moves a second in `arena.sim`, each with its `Turn`, against OpenSpiel's `liars_dice` with its tensor.

Both play two cups of five dice, by the same policy, and their deals are timed too. OpenSpiel has only single
rounds. Short runs take turns, so that each ratio is of the same moment.
"""

import random
import time
from functools import partial
from statistics import median

import pyspiel

from arena.bots import LIAR
from arena.sim import Game

SPIEL = pyspiel.load_game("liars_dice", {"numdice": 5})
CALL = SPIEL.num_distinct_actions() - 1
SECONDS = 0.05
RUNS = 41


def our_game(choose, one_round=False):
    game, moves = Game("classic", one_round=one_round), 0
    while not game.over:
        turn = game.turn
        game.play(choose(turn.raises(), LIAR, len(turn.history)))
        moves += 1
    return moves


def their_game(choose):
    """The loop of OpenSpiel's examples, which asks at each step whether chance is to move."""
    state, moves = SPIEL.new_initial_state(), 0
    while not state.is_terminal():
        if state.is_chance_node():
            state.apply_action(random.choice(state.chance_outcomes())[0])
        else:
            state.information_state_tensor()
            legal = state.legal_actions()
            state.apply_action(choose(legal[:-1] if moves else legal, CALL, moves))
            moves += 1
    return moves


def their_game_trimmed(choose):
    """A loop that knows that the first ten steps are fair dice, and never asks."""
    state, moves = SPIEL.new_initial_state(), 0
    for _ in range(10):
        state.apply_action(int(random.random() * 6))
    while not state.is_terminal():
        state.information_state_tensor()
        legal = state.legal_actions()
        state.apply_action(choose(legal[:-1] if moves else legal, CALL, moves))
        moves += 1
    return moves


def any_move(raises, call, made):
    """Uniform among the legal moves, which makes rounds of under five."""
    pick = int(random.random() * (len(raises) + bool(made)))
    return raises[pick] if pick < len(raises) else call


def small_raises(raises, call, made):
    """One of the six smallest raises, and a call after eight bids, much as bots play."""
    return raises[int(random.random() * min(len(raises), 6))] if raises and made < 8 else call


def rate(game, choose):
    moves, began = 0, time.process_time()
    while (spent := time.process_time() - began) < SECONDS:
        moves += sum(game(choose) for _ in range(20))
    return moves / spent


def main():
    games = {
        "matches": our_game,
        "single rounds": partial(our_game, one_round=True),
        "OpenSpiel": their_game,
        "OpenSpiel, trimmed": their_game_trimmed,
    }
    for choose in (small_raises, any_move):
        runs = [{name: rate(game, choose) for name, game in games.items()} for _ in range(RUNS)]
        print(choose.__name__)
        for name in games:
            usual, trimmed = (median(run[name] / run[other] for run in runs) for other in [*games][2:])
            speed = median(run[name] for run in runs)
            print(
                f"  {name:20}{speed:9,.0f} moves a second: {usual:.2f} of OpenSpiel, {trimmed:.2f} of trimmed"
            )


if __name__ == "__main__":
    main()
