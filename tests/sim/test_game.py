import copy
import pickle
import random
from collections import Counter

import numpy as np
import pytest
from msgspec.structs import replace

import arena.sim
from arena.bots import ACCEPT, EXACT, LIAR, RAISE, Bid, Claim, Reroll
from arena.core.game.presets import PRESETS
from arena.sim import Game, IllegalMove, RulesError
from tests.support.games import random_move, random_rules


def walk(rules, seed, seats=3):
    """A game at each of its turns, with the move that comes next."""
    game, rng = Game(rules, seats, seed), random.Random(seed)
    while not game.over:
        move = random_move(game.turn, rng)
        yield game, move
        game.play(move)


def test_the_public_names_stay():
    assert set(arena.sim.__all__) == {
        "Game",
        "IllegalMove",
        "RulesError",
        "move_of",
        "observe",
        "play_matches",
    }


def test_a_seed_repeats_a_game_and_no_seed_does_not():
    assert Game(seed=0).cups == Game(seed="0").cups != Game(seed=1).cups
    assert Game(seats=12).cups != Game(seats=12).cups


@pytest.mark.parametrize(
    "copier", [Game.copy, copy.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_a_copy_goes_its_own_way(copier):
    game = Game("stacked", seed=1, moves=[RAISE])
    game.play(RAISE)
    twin, before = copier(game), game.turn
    twin.play(LIAR)
    assert (game.turn, game.counts) == (before, (5, 5))
    game.play(LIAR)
    assert (game.turn, game.cups) == (twin.turn, twin.cups)


def change_hidden_dice(engine, seat, rng):
    """Roll again every die that the seat cannot see. Returns whether that changed any."""
    before, seen = engine.cups, engine.view(seat)
    shown = seen.shown or [()] * len(before)
    cups = [
        (*shown[n], *rng.choices(range(1, 7), k=len(cup) - len(shown[n]))) for n, cup in enumerate(before)
    ]
    if seen.dice:
        cups[0 if seen.kind == "common" else seat] = None
    engine.set_cups(cups)
    return engine.cups != before


@pytest.mark.parametrize("preset", PRESETS)
def test_no_turn_depends_on_a_hidden_die(preset):
    rng, changed = random.Random(preset), 0
    for seed in range(5):
        for game, _ in walk(preset, seed):
            if "raise" in game.turn.can:
                real, other = game.copy(), game.copy()
                real.play(RAISE)
                changed += change_hidden_dice(other._engine, real.turn.seat, rng)
                other.play(RAISE)
                assert other.turn == real.turn
    assert changed > 30


@pytest.mark.parametrize("rules", [*PRESETS, *(random_rules(random.Random(n)) for n in range(30))], ids=None)
def test_a_game_from_a_turn_shows_that_turn_and_with_the_true_dice_goes_on_alike(rules):
    for game, move in walk(rules, "from a turn"):
        turn = game.turn
        drawn = Game.from_turn(turn, seed=1)
        assert (drawn.turn, drawn._engine.view()) == (turn, game._engine.view())
        assert [*map(len, drawn.cups)] == [*map(len, game.cups)]
        assert all(Counter(shown) <= Counter(drawn.cups[seat]) for seat, shown in enumerate(turn.shown or ()))
        guessed, real = Game.from_turn(turn, game.cups), game.copy()
        guessed.play(move)
        real.play(move)
        assert (guessed.counts, guessed.over) == (real.counts, real.over)
        if real.turn.history and not isinstance(move, Reroll):
            unknown = {"id": "", "favoured": None, "rerolled": None}
            assert replace(guessed.turn, **unknown) == replace(real.turn, **unknown)


def test_a_turn_from_after_the_last_round_with_exact_calls_gets_none():
    game = Game.from_turn(Game("perudo", round_number=201, moves=[RAISE]).turn)
    game.play(RAISE)
    assert not game.turn.allows(EXACT)


def test_unseen_dice_are_drawn_with_the_odds_that_the_turn_gives():
    moves = [Reroll((6, 6), Bid(5, 6))]
    turn = Game("stacked,weights=1,1,1,1,1,3", cups=[(2, 3, 6, 6), (2, 6)], moves=moves).turn
    dice = [sum(Game.from_turn(turn, seed=seed).cups, ()) for seed in range(1500)]
    assert np.mean([each.count(6) + each.count(1) >= 5 for each in dice]) == pytest.approx(
        turn.chance(), abs=0.04
    )


def test_a_guess_may_be_of_some_cups_and_cannot_change_what_the_seat_sees():
    turn = Game(cups=[(1, 2), None, (5,)], counts=(2, 3, 1)).turn
    assert Game.from_turn(turn, [None, (6, 3, 3), None]).cups[:2] == ((1, 2), (3, 3, 6))
    with pytest.raises(RulesError, match=r"can see that it holds \(1, 2\)"):
        Game.from_turn(turn, [(4, 4), None, None])
    with pytest.raises(RulesError, match=r"must hold \[2, 3, 1\] dice"):
        Game.from_turn(turn, [None, (3,), None])


@pytest.mark.parametrize(
    ("cups", "call", "places", "counts"),
    [
        ([(2, 2), (3, 3)], LIAR, (1, 2), (2, 1)),
        ([(2, 4), (3,), (5, 5)], LIAR, (3, 1, 1), (1, 1, 2)),
        ([(2, 2), (3,), (), (5,)], LIAR, (1, 3, 4, 1), (2, 0, 0, 1)),
        ([(2, 2), (3,)], LIAR, (1, 2), (2, 0)),
        ([(2, 2), (3, 3)], EXACT, (1, 1), (2, 3)),
    ],
)
def test_one_round_ends_at_the_call_with_its_loser_last(cups, call, places, counts):
    game = Game("perudo", cups=cups, moves=[Bid(2, 2)], one_round=True)
    game.play(call)
    assert (game.over, game.places, game.counts, game.cups) == (True, places, counts, tuple(cups))
    with pytest.raises(IllegalMove, match="is over"):
        game.play(RAISE)
    with pytest.raises(RulesError, match="offers no move"):
        Game.from_turn(game.turn)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"rules": "clasic"}, "did you mean classic"),
        ({"rules": 3}, "give the rules as text"),
        ({"rules": {"exact": True}}, "give the rules as text"),
        ({"seats": 1}, "2 to 12 seats"),
        ({"seats": 3, "counts": (1, 2)}, "3 seats need a count each"),
        ({"cups": (1, 2, 3)}, "a list of cups"),
        ({"cups": [(0,), (1,)]}, "from 1 to 6"),
    ],
)
def test_what_cannot_be_is_refused_with_its_cause(options, problem):
    with pytest.raises(RulesError, match=problem):
        Game(**options)


@pytest.mark.parametrize(
    "move", [Bid(1, 2), Bid(3.5, 4), Bid(-1, 4), Bid(3, 0), ACCEPT, Claim(3), Claim(99), Claim(-1)]
)
def test_an_illegal_move_changes_nothing(move):
    game = Game(moves=[Bid(2, 2)])
    before = game.turn
    with pytest.raises(IllegalMove):
        game.play(move)
    assert game.turn == before


@pytest.mark.parametrize("move", [None, "LIAR", (3, 4), [3, 4], 7])
def test_what_is_no_move_is_named(move):
    with pytest.raises(TypeError, match="such as Bid"):
        Game().play(move)


def test_any_kind_of_number_will_do_as_it_does_on_the_wire():
    game = Game("stacked", cups=np.array([[1, 2, 3], [4, 5, 6]]))
    game.play(Reroll([np.int64(2)], Bid(2.0, np.uint8(4))))
    game.play(Bid(np.float32(5), 4))
    assert str((game.turn.history, game.turn.shown)) == str((((0, Bid(2, 4)), (1, Bid(5, 4))), ((2,), ())))
