"""The odds against a count of every way in which the unseen dice can fall."""

from fractions import Fraction
from itertools import product
from math import prod

import pytest

from arena.core.game.hands import CLAIMS, Claim
from arena.core.game.moves import Bid, Sum
from arena.core.game.odds import chance, chance_exact, claim_chances
from tests.core.game.oracle import CLAIM_NAMES, FACES, best_hand
from tests.core.game.tables import play, table


def die(weights):
    return {face: Fraction(weight, sum(weights)) for face, weight in enumerate(weights, 1)}


def loaded_die(weights, strength):
    dice = [die([w * strength if face == best else w for face, w in enumerate(weights, 1)]) for best in FACES]
    return {face: sum(one[face] for one in dice) / 6 for face in FACES}


def outcomes(seen, unseen):
    for faces in product(FACES, repeat=len(unseen)):
        yield seen + faces, prod(one[face] for one, face in zip(unseen, faces, strict=True))


FAIR, HEAVY = die([1] * 6), die([3, 0, 1, 1, 2, 5])


@pytest.mark.parametrize(
    ("rules", "cups", "moves", "seen", "unseen"),
    [
        ("classic", "1,4/2,2,2", [], (1, 4), [FAIR] * 3),
        ("plain", "1,4/2/2,2", [], (1, 4), [FAIR] * 3),
        ("weights=3,0,1,1,2,5", "1,4/3,3,3", [], (1, 4), [HEAVY] * 3),
        ("reroll=true", "1,4,5/2,6", ["REROLL 1 4 keep=1,4"], (1, 4, 2, 6), [FAIR]),
        ("sum_round=true,weights=3,0,1,1,2,5", "4/3/3/3", [], (4,), [HEAVY] * 3),
        (
            "loaded=5,weights=3,1,1,1,2,5",
            "1,4/3,3/3",
            [],
            (1, 4),
            [die([3, 1, 1, 1, 2, 5]), *[loaded_die([3, 1, 1, 1, 2, 5], 5)] * 2],
        ),
    ],
)
def test_the_odds_of_bids_and_sums_are_exact(rules, cups, moves, seen, unseen):
    game = table(rules, cups)
    play(game, *moves)
    view, rolls = game.view(), list(outcomes(seen, unseen))
    if game.kind == "sum":
        cases = [(Sum(total), total, {face: face for face in FACES}) for total in range(26)]
    else:
        worth = {f: {face: face == f or (game.wild and face == 1) for face in FACES} for f in FACES}
        cases = [(Bid(q, f), q, worth[f]) for q in range(7) for f in FACES]
    for wager, goal, values in cases:
        found = [(sum(map(values.get, dice)), odds) for dice, odds in rolls]
        assert chance(view, wager) == float(sum(odds for total, odds in found if total >= goal))
        assert chance_exact(view, wager) == float(sum(odds for total, odds in found if total == goal))


def test_a_seats_own_shown_dice_count_once():
    game = table("plain,reroll=true,weights=0,0,0,0,1,1", "4,4,5/6,6")
    play(game, "REROLL 1 4 keep=4,4", "RAISE")
    assert [chance(game.view(), Bid(quantity, 4)) for quantity in (2, 3)] == [1, 0]


@pytest.mark.parametrize("keep", [(3, 3), (2, 3, 4), (1, 1, 6, 6)])
def test_the_odds_of_claims_after_a_reroll_are_exact(keep):
    rolls = [(best_hand(dice), odds) for dice, odds in outcomes(keep, [HEAVY] * (5 - len(keep)))]
    for claim, got in zip(CLAIMS, claim_chances((3, 0, 1, 1, 2, 5), keep), strict=True):
        assert got == float(sum(odds for best, odds in rolls if best in CLAIM_NAMES[claim.rank :]))


def test_a_claim_is_certain_to_whoever_has_looked_and_a_fresh_roll_to_others():
    game = table("common-hand", "2,2,3,3,6")
    assert [chance(game.view(), Claim.parse(name)) for name in ("pair-6", "three-1")] == [1, 0]
    play(game, "RAISE")
    assert chance(game.view(), Claim.parse("five-1")) == 6 / 6**5
    assert chance(game.view(), Claim.parse("pair-1")) == (6**5 - 480) / 6**5
