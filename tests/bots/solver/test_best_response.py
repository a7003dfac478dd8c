from functools import cache
from random import Random

import numpy as np
import pytest

from arena.bots.solver.best_response import best_response
from arena.bots.solver.round import ENDINGS, Round
from arena.core.game.moves import LIAR, Bid
from arena.core.game.presets import parse_rules
from tests.support.brute_force import CALL, best_gain


def arbitrary(dice):
    """A strategy that mixes two moves, and heeds its hand and every bid."""

    @cache
    def policy(hand, said):
        rng = Random(f"{hand} {said}")
        raises = [(n, face) for n in range(1, dice + 1) for face in range(1, 7) if said[-1:] < ((n, face),)]
        moves = raises[dice - 2 :: dice - 1] + [CALL] * (4 * dice if said else 0)
        one, other, share = rng.choice(moves), rng.choice(moves), rng.random()
        return {one: 1} if one == other else {one: share, other: 1 - share}

    return policy


def as_arrays(round_, policy):
    def chances(history):
        said = tuple((round_.bids[bid].quantity, round_.bids[bid].face) for bid in history)
        array = np.zeros((round_.call + ENDINGS, len(round_.hands[0])), np.float32)
        for hand, number in round_.hands[0].items():
            for move, chance in policy(hand, said).items():
                array[round_.numbers[LIAR if move == CALL else Bid(*move)], number] = chance
        return array

    return chances


@pytest.mark.parametrize("opens", [True, False])
@pytest.mark.parametrize(
    ("counts", "wild"), [((1, 1), True), ((1, 1), False), ((2, 1), True), ((1, 2), True)]
)
def test_the_best_response_agrees_with_a_brute_force(counts, wild, opens):
    round_, policy = Round(parse_rules("classic"), counts, wild=wild), arbitrary(sum(counts))
    found = best_response(round_, as_arrays(round_, policy), opens=opens)
    assert found == pytest.approx(best_gain(policy, *counts, we_open=opens, wild=wild), abs=1e-5)


def test_leaving_out_rare_bids_gives_a_lower_bound():
    round_ = Round(parse_rules("classic"), (1, 1))
    policy = as_arrays(round_, arbitrary(2))
    assert best_response(round_, policy, opens=False, rarest=0.3) < best_response(round_, policy, opens=False)
