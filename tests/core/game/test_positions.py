"""Copying a game, setting one up at a position, and viewing it from any seat."""

import copy
import pickle
import random

import pytest

from arena.core.game import new_game
from arena.core.game.events import Moved
from arena.core.game.moves import ACCEPT, LIAR, RAISE, Bid, IllegalMove, Reroll
from arena.core.game.odds import chance, chance_in_hindsight
from arena.core.game.presets import PRESETS, parse_rules
from arena.core.game.rules import RulesError
from tests.support.games import random_move

COPIERS = [lambda game: game.copy(), copy.copy, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))]


def at(rules, seats, *position, **options):
    game = new_game(parse_rules(rules), seats, "seed")
    game.start_at(*position, **options)
    return game


def play_on(game, seed, moves=25):
    rng, seen = random.Random(seed), []
    while not game.over and len(seen) < moves:
        leaves = rng.random() < 0.03
        events = game.leave(game.turn, "resign") if leaves else game.play(random_move(game.view(), rng))
        seen.append((events, game.cups, game.view(), list(game.places)))
    return seen


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_plays_on_as_the_original_does_and_leaves_it_alone(preset, copier):
    for depth in range(12):
        game, untouched = at(preset, 3), at(preset, 3)
        assert play_on(game, depth, depth) == play_on(untouched, depth, depth)
        play_on(copier(game), "another way")
        assert play_on(copier(game), "on") == play_on(game, "on") == play_on(untouched, "on")


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_made_between_two_rerolls_rolls_the_same_dice(copier):
    game = at("stacked,start_dice=9", 2, [(1,) * 9, (2,)], [Reroll((1,), Bid(1, 2)), RAISE])
    twin = copier(game)
    for each in (twin, game):
        each.play(Reroll((1,), Bid(5, 2)))
    assert twin.cups == game.cups


@pytest.mark.parametrize("preset", PRESETS)
def test_any_position_of_a_match_can_be_set_up_from_its_dice_and_moves(preset):
    game, rng = new_game(PRESETS[preset], 3, "other"), random.Random(preset)
    (dealt,), moves = game.start(), []
    while not game.over:
        twin = new_game(game.rules, 3, "seed")
        twin.favoured = game.favoured
        where = {"counts": dealt.counts, "opener": dealt.opener, "round_number": dealt.number}
        twin.start_at(game.cups, moves, palifico=game.kind == "palifico", **where)
        assert [twin.view(seat) for seat in range(3)] == [game.view(seat) for seat in range(3)]
        move = random_move(game.view(), rng)
        mover = game.turn
        moved, *rest = game.play(move)
        assert (type(moved), moved.seat) == (Moved, mover)
        if rest:
            dealt, moves = rest[-1], []
        elif game.kind == "common":  # The kept dice may be gone, but only their number is public.
            moves = [
                Reroll(game.cups[0][: len(made.keep)]) if isinstance(made, Reroll) else made
                for made in (*moves, move)
            ]
        else:
            moves.append(move)


def test_unequal_cups_are_rolled_from_the_seed_and_an_empty_one_is_out():
    game = at("perudo,wild=after-loss", 4, counts=(3, 0, 1, 5), opener=2)
    assert ([*map(len, game.cups)], game.kind, game.wild) == ([3, 0, 1, 5], "normal", True)
    assert game.places == [0, 4, 0, 0]
    assert [game.play(RAISE)[0].seat for _ in range(4)] == [2, 3, 0, 2]


@pytest.mark.parametrize(
    ("rules", "position", "problem"),
    [
        ("classic", {"cups": [(1,), (2,), (3,)]}, "2 seats need a count each"),
        ("classic", {"cups": [(1,) * 6, (2,)]}, "up to 5"),
        ("classic", {"counts": (0, 2), "opener": 1}, "two above 0"),
        ("classic", {"cups": [(7,), (2,)]}, "from 1 to 6"),
        ("classic", {"cups": [(1,), (2,)], "counts": (2, 1)}, r"must hold \[2, 1\] dice"),
        ("classic", {"opener": 2}, "seat 2 cannot open"),
        ("classic", {"counts": (1, 2), "palifico": True}, "no palifico round"),
        ("classic", {"moves": [Bid(3, 3), Bid(2, 3)]}, "needs a quantity from 4"),
        ("classic", {"moves": [RAISE, LIAR]}, "cannot end its round"),
        ("common-hand", {"cups": [(1, 2, 3)]}, r"must hold \[5\] dice"),
    ],
)
def test_a_position_that_cannot_be_is_refused(rules, position, problem):
    with pytest.raises((RulesError, IllegalMove), match=problem):
        at(rules, 2, **position)


def test_a_guess_at_the_cups_must_keep_the_dice_on_show():
    game = at("stacked", 2, [(2, 4, 4), (3, 3)], [Reroll((4, 4), Bid(2, 4))])
    with pytest.raises(RulesError, match="has shown"):
        game.set_cups([(2, 2, 4), (3, 3)])
    game.set_cups([(6, 4, 4), (3, 3)])
    assert game.view(0).dice == (4, 4, 6)


def test_a_seat_off_turn_sees_its_own_dice_and_has_no_move():
    view = at("classic", 2, [(1, 4), (2, 6)], [Bid(2, 4)]).view(0)
    assert (view.seat, view.dice, view.bid, view.can, view.raises()) == (0, (1, 4), Bid(2, 4), (), ())
    with pytest.raises(IllegalMove, match="another seat's turn"):
        view.offer.check(LIAR)
    common = at("common-hand", 2, [(1, 1, 2, 3, 6)], [RAISE, ACCEPT])
    assert [common.view(seat).dice for seat in (0, 1)] == [(), (1, 1, 2, 3, 6)]


@pytest.mark.parametrize("rules", ["classic", "plain", "stacked", "tavern"])
def test_open_cups_give_the_odds_that_each_seat_saw(rules):
    game = at(rules, 4, counts=(1, 0, 1, 1) if "tavern" in rules else (2, 0, 5, 1))
    for seat in (0, 2, 3):
        for wager in game.offer.raises():
            seen = chance(game.view(seat), wager)
            assert chance_in_hindsight(game.rules, game.wild, game.cups, seat, wager) == seen
