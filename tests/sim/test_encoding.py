from itertools import combinations

import numpy as np
import pytest

from arena.bots import ACCEPT, EXACT, LIAR, Bid, Claim, Reroll, Sum
from arena.core.game.presets import PRESETS
from arena.sim import Game, IllegalMove, move_of, observe
from tests.sim.test_game import walk


def marked(numbers):
    return {int(place): round(float(numbers[place]), 3) for place in np.flatnonzero(numbers)}


@pytest.mark.parametrize("preset", PRESETS)
def test_the_mask_holds_each_legal_move_once(preset):
    for game, _ in walk(f"{preset},start_dice=3" if preset == "stacked" else preset, 1):
        turn = game.turn
        keeps = {keep for size in range(6) for keep in combinations(turn.dice, size)}
        rerolls = [
            Reroll(keep, bid) for keep in keeps for bid in (None, *turn.raises()) if "reroll" in turn.can
        ]
        legal = {move for move in (*turn.raises(), LIAR, EXACT, ACCEPT, *rerolls) if turn.allows(move)}
        if turn.kind == "common":
            legal = {move for move in legal if not (isinstance(move, Reroll) and move.bid)}
        moves = [move_of(turn, action) for action in np.flatnonzero(observe(turn)["action_mask"])]
        assert (set(moves), len(moves)) == (legal, len(legal))


def test_actions_keep_their_documented_numbers():
    def moves(turn, *actions):
        return [move_of(turn, action) for action in actions]

    turn = Game("stacked,exact=true", cups=[(6,), (2, 4, 4)], moves=[Bid(1, 2)]).turn
    assert moves(turn, 9, 60, 61, 62 + 0b011 * 60 + 9) == [Bid(2, 4), LIAR, EXACT, Reroll((2, 4), Bid(2, 4))]
    assert moves(Game("tavern", counts=(1, 1), moves=[Sum(2)]).turn, 66, 72) == [Sum(7), LIAR]
    common = Game("common-hand", cups=[(1, 2, 3, 5, 6)], moves=[Claim(0)])
    assert moves(common.turn, 70, 71, 72) == [Claim.parse("five-6"), LIAR, ACCEPT]
    common.play(ACCEPT)
    assert moves(common.turn, 73, 73 + 0b11000) == [Reroll(()), Reroll((5, 6))]


def test_observations_keep_their_documented_layout():
    turn = Game("stacked", seed=1, cups=[(3, 6), (4, 4, 5)], moves=[Reroll((6,), Bid(1, 4))]).turn
    numbers = observe(turn)["observation"]
    assert (numbers.shape, numbers.dtype) == ((30 + 3 * 60,), np.float32)
    table = {3: 0.4, 4: 0.2, 6: 0.6, 7: 0.4, 8: 1, 11: 1, 11 + turn.favoured: 1, 29: 0.2}
    assert marked(numbers) == table | {30 + 3: 1, 30 + 120 + 3: 1}
    moves = [Claim(0), ACCEPT, Reroll((1, 2)), Claim(5)]
    turn = Game("common-hand", cups=[(1, 2, 3, 5, 6)], counts=(3, 1), moves=moves).turn
    rows = {12 + 5: 1, 12 + 71: 1, 12 + 142 + 5: 1, 12 + 213 + 5: 0.6}
    assert marked(observe(turn)["observation"]) == {6: 1, 7: 0.333, 11: round(turn.chance(), 3)} | rows


def test_an_action_outside_the_mask_is_refused():
    with pytest.raises(IllegalMove, match="action_mask"):
        move_of(Game().turn, 60)
    for action in (-1, 62):
        with pytest.raises(ValueError, match="0 to 61"):
            move_of(Game().turn, action)
