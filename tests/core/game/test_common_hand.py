"""The rulings of the common-hand game, one by one."""

from itertools import combinations_with_replacement

import pytest

from arena.core.game.events import Moved
from arena.core.game.hands import CLAIMS, best_claim
from arena.core.game.moves import IllegalMove
from tests.core.game.oracle import CLAIM_NAMES, best_hand
from tests.core.game.tables import play, showdown, table


def cup(dice="2,2,3,3,6", seats=2):
    return table("common-hand", dice, seats)


def test_there_are_71_claims_in_the_order_of_the_rules():
    assert len(CLAIMS) == 71
    assert [str(claim) for claim in sorted(CLAIMS)] == CLAIM_NAMES
    assert CLAIM_NAMES.index("straight-5") < CLAIM_NAMES.index("straight-6")
    assert CLAIM_NAMES.index("full-house-2-6") < CLAIM_NAMES.index("full-house-3-1")


def test_every_roll_makes_the_best_hand_that_it_holds():
    for dice in combinations_with_replacement(range(1, 7), 5):
        assert str(best_claim(dice) or "nothing") == best_hand(dice)


def test_the_opener_looks_and_must_claim():
    game = cup()
    assert [sight.dice for sight in game.sights] == [(2, 2, 3, 3, 6), ()]
    assert game.offer.can == ("claim", "raise")


def test_the_next_player_sees_the_dice_only_by_giving_up_the_call():
    game = cup()
    play(game, "CLAIM pair-2")
    assert (game.view().dice, game.offer.can) == ((), ("claim", "raise", "liar", "accept"))
    play(game, "ACCEPT")
    assert (game.view().dice, game.offer.can) == ((2, 2, 3, 3, 6), ("claim", "raise", "reroll"))


def test_a_claim_made_without_looking_accepts_the_cup_as_it_is():
    game = cup()
    play(game, "CLAIM pair-2", "CLAIM three-2")
    assert game.sights[1].dice == ()
    assert showdown(game, "LIAR").loser == 1


def test_there_is_one_reroll_and_only_its_size_is_public():
    game = cup()
    events = play(game, "CLAIM pair-2", "ACCEPT", "REROLL keep=3,3")
    assert events[-1] == Moved(1, "reroll", rerolled=3)
    assert game.offer.can == ("claim", "raise")
    assert game.view().dice.count(3) >= 2
    play(game, "RAISE")
    assert game.view().rerolled == (0, 3)


@pytest.mark.parametrize(
    "move", ["REROLL keep=2,2,3,3,6", "REROLL keep=5", "REROLL 2 3 keep=3", "CLAIM pair-2"]
)
def test_an_accepted_cup_needs_a_real_reroll_or_a_higher_claim(move):
    game = cup()
    play(game, "CLAIM pair-2", "ACCEPT")
    with pytest.raises(IllegalMove):
        play(game, move)


@pytest.mark.parametrize(("claim", "loser"), [("pair-6", 1), ("two-pairs-3-2", 1), ("two-pairs-4-1", 0)])
def test_a_claim_is_true_if_the_dice_are_at_least_that_good(claim, loser):
    game = cup()
    revealed = showdown(game, f"CLAIM {claim}", "LIAR")
    assert (revealed.found, revealed.loser, revealed.counts[loser]) == ("two-pairs-3-2", loser, 2)
    assert game.turn == loser


def test_dice_that_make_nothing_fail_the_lowest_claim():
    revealed = showdown(cup("1,2,3,4,6"), "CLAIM pair-1", "LIAR")
    assert (revealed.found, revealed.loser) == ("nothing", 0)


def test_the_top_claim_must_be_challenged_unseen():
    game = cup()
    play(game, "CLAIM five-6")
    assert (game.offer.can, game.view().dice) == (("liar",), ())


def test_a_leavers_reroll_is_undone():
    game = cup("6,6,6,6,6", seats=3)
    play(game, "CLAIM four-6", "ACCEPT", "REROLL keep=-")
    game.leave(1, "resign")
    revealed = showdown(game, "LIAR")
    assert (revealed.cups, revealed.loser) == (((6, 6, 6, 6, 6),), 2)
