"""The engine against OpenSpiel's Liar's Dice, and against two published game values."""

import random
from functools import cache

import numpy as np
import pytest

from arena.core.game import new_game
from arena.core.game.moves import LIAR, Bid
from arena.core.game.presets import parse_rules
from tests.support.tools import need_module

FACES = range(1, 7)


@cache
def their_game(rule, dice, sides):
    """OpenSpiel's game, and its action for each of our moves but bids on 7."""
    options = {"bidding_rule": rule, "numdice": dice, "dice_sides": sides}
    game = need_module("pyspiel").load_game("liars_dice", options)
    state = their_deal(game, [1] * 2 * dice)
    actions = {}
    for action in range(game.num_distinct_actions()):
        text = state.action_to_string(0, action)
        actions[LIAR if text == "Liar" else Bid(*map(int, text.split("-")))] = action
    return game, {move: action for move, action in actions.items() if move is LIAR or move.face < 7}


def their_deal(game, dice):
    state = game.new_initial_state()
    for die in dice:
        state.apply_action(die - 1)
    return state


def our_deal(rules, seed):
    game = new_game(rules, 2, seed)
    opener = game.start()[0].opener
    return game, opener, game.cups[opener] + game.cups[1 - opener]


@pytest.mark.parametrize(("ours", "theirs"), [("standard", "reset-face"), ("reset", "reset-quantity")])
def test_ten_thousand_rounds_agree_with_openspiel(ours, theirs):
    rng = random.Random(ours)
    plain = {dice: parse_rules(f"plain,raise={ours},start_dice={dice}") for dice in range(1, 6)}
    wild = {dice: parse_rules(f"classic,raise={ours},start_dice={dice}") for dice in range(1, 6)}
    for number in range(10_000):
        dice, seed = 1 + number % 5, f"{ours} {number}"

        # Their highest face is wild, so seven sides with no 7 dealt is our game without wilds.
        (game, opener, dealt), (spiel, actions) = our_deal(plain[dice], seed), their_game(theirs, dice, 7)
        state, known = their_deal(spiel, dealt), set(actions.values())
        while not state.is_terminal():
            legal = [*game.offer.raises(), *[LIAR] * ("liar" in game.offer.can)]
            assert {actions[move] for move in legal} == known.intersection(state.legal_actions())
            assert state.current_player() == (game.turn != opener)
            move = rng.choice(legal)
            game.play(move)
            state.apply_action(actions[move])
        assert state.returns()[0] == (1 if game.counts[opener] == dice else -1)

        # With wilds their faces are ours turned by one, which reorders bids but not showdowns.
        (game, opener, dealt), (spiel, actions) = our_deal(wild[dice], seed), their_game(theirs, dice, 6)
        state, bid = their_deal(spiel, [die - 1 or 6 for die in dealt]), rng.choice(game.offer.raises())
        for our_move, their_move in ((bid, Bid(bid.quantity, bid.face - 1 or 6)), (LIAR, LIAR)):
            game.play(our_move)
            state.apply_action(actions[their_move])
        assert state.returns()[0] == (1 if game.counts[opener] == dice else -1)


def value_to_opener(rules):
    """Of one round with one die each, by the sequence-form linear program over the engine's game tree."""
    sparse, optimize = need_module("scipy.sparse"), need_module("scipy.optimize")
    parsed = parse_rules(rules)

    def after(bids, cups=((1,), (1,))):
        game = new_game(parsed, 2, "seed")
        game.start_at(cups)
        for bid in bids:
            game.play(bid)
        return game

    @cache
    def bidder_wins(bid, bidders_die, callers_die):
        game = after([bid, LIAR], ((bidders_die,), (callers_die,)))
        return game.places[0] == 1

    # A sequence is a player's die and the moves so far, the last being that player's. 0 is the empty one.
    sequences, constraints, payoffs = ({(): 0}, {(): 0}), ([(0, 0, 1)], [(0, 0, 1)]), []
    rows, histories = [1, 1], [()]

    def index(player, die, moves):
        return sequences[player].setdefault((die, moves) if moves else (), len(sequences[player]))

    while histories:
        bids = histories.pop()
        player, offer = len(bids) % 2, after(bids).offer
        moves = [*offer.raises(), *[LIAR] * ("liar" in offer.can)]
        histories += [(*bids, bid) for bid in offer.raises()]
        for die in FACES:
            constraints[player].append((rows[player], index(player, die, bids[:-1]), -1))
            constraints[player].extend((rows[player], index(player, die, (*bids, m)), 1) for m in moves)
            rows[player] += 1
            for other in FACES if LIAR in moves else ():
                caller, bidder = index(player, die, (*bids, LIAR)), index(1 - player, other, bids)
                won = (1 if bidder_wins(bids[-1], other, die) else -1) / 36
                payoffs.append((bidder, caller, won) if player else (caller, bidder, -won))

    def matrix(entries, shape):
        row, column, value = zip(*entries, strict=True)
        return sparse.csr_array((value, (row, column)), shape=shape)

    sizes = [len(known) for known in sequences]
    mine, theirs = (matrix(constraints[player], (rows[player], sizes[player])) for player in (0, 1))
    result = optimize.linprog(
        c=-np.eye(1, sizes[0] + rows[1], sizes[0])[0],
        A_ub=sparse.hstack([-matrix(payoffs, sizes).T, theirs.T]),
        b_ub=np.zeros(sizes[1]),
        A_eq=sparse.hstack([mine, sparse.csr_array((rows[0], rows[1]))]),
        b_eq=np.eye(1, rows[0])[0],
        bounds=[(0, None)] * sizes[0] + [(None, None)] * rows[1],
    )
    return -result.fun


@pytest.mark.parametrize(("rules", "value"), [("plain", -1 / 9), ("classic,bid_ones=false", -7 / 327)])
@pytest.mark.slow
def test_one_die_each_has_the_value_published_in_thomasahle_snyd(rules, value):
    assert value_to_opener(f"{rules},start_dice=1") == pytest.approx(value, abs=1e-6)
