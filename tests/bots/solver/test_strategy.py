from collections import Counter
from random import Random

import pytest

from arena.bots.house import odds, random_play, solver
from arena.bots.player import Player
from arena.bots.solver.scope import CLASSIC, ROUNDS, is_solved
from arena.bots.solver.strategy import TABLES, advice
from arena.core.game import new_game
from arena.core.game.moves import LIAR, Bid
from arena.core.game.presets import PRESETS, parse_rules
from arena.core.protocol.names import SEED_VARIABLE
from tests.bots.table import play_match, turn_of


def test_the_tables_take_under_five_megabytes():
    sizes = [path.stat().st_size for path in TABLES.iterdir()]
    assert len(sizes) == len(ROUNDS) == 25
    assert sum(sizes) < 5_000_000


@pytest.mark.parametrize("counts", ROUNDS)
def test_after_any_bids_the_advice_is_legal_and_adds_up(counts):
    rng = Random(str(counts))
    for number in range(20):
        game = new_game(CLASSIC, 2, f"{number}")
        game.start_at(counts=counts[:: 1 - 2 * (number % 2)], opener=number % 2)
        while True:
            percents = advice(game.view())
            assert sum(percents.values()) == 100
            for move in percents:
                game.offer.check(move)
            if not (raises := game.offer.raises()):
                break
            game.play(rng.choice(raises[: rng.choice([2, 8, 60])]))


@pytest.mark.parametrize(
    ("rules", "seats", "solved"),
    [
        ("classic", 2, True),
        ("classic,start_dice=2,reveal=one-by-one,weights=3,3,3,3,3,3", 2, True),
        ("classic", 3, False),
        ("classic,start_dice=6", 2, False),
        ("classic,weights=1,1,1,1,1,2", 2, False),
        ("classic,bid_ones=false", 2, False),
        ("classic,start_dice=1,sum_round=true", 2, False),
        *((preset, 2, False) for preset in PRESETS if preset != "classic"),
    ],
)
def test_only_duels_that_play_like_classic_count_as_solved(rules, seats, solved):
    assert is_solved(parse_rules(rules), seats) == solved


def test_it_calls_a_hopeless_bid_and_raises_over_a_sure_one():
    assert advice(turn_of("dice=2,2,3,3,4 history=1:7x6")) == {LIAR: 100}
    assert LIAR not in advice(turn_of("dice=1,4,4,4,4 history=1:3x4"))


def test_the_last_two_at_a_larger_table_are_a_duel():
    duel = advice(turn_of("counts=2,3 dice=4,5 history=1:1x4"))
    assert advice(turn_of("counts=2,0,3 dice=4,5 history=2:1x4")) == duel != {}
    assert advice(turn_of("counts=2,1,3 dice=4,5 history=2:1x4")) == {}


def test_the_house_bot_makes_each_move_as_often_as_advised(monkeypatch):
    turn, made = turn_of("counts=1,1 dice=4"), Counter()
    for seed in range(2000):
        monkeypatch.setenv(SEED_VARIABLE, str(seed))
        made[solver.play(turn)] += 1 / 20
    assert len(made) > 1
    assert all(isinstance(move, Bid) for move in made)
    assert {move: made[move] for move in advice(turn)} == pytest.approx(advice(turn), abs=4)


@pytest.mark.parametrize("rules", [*PRESETS, "classic,start_dice=7"])
@pytest.mark.parametrize("seats", [2, 3])
def test_the_house_bot_plays_any_game_to_its_end(rules, seats, monkeypatch):
    monkeypatch.setenv(SEED_VARIABLE, "test")
    players = {bot.__name__: Player(bot.play) for bot in (solver, random_play, odds)[:seats]}
    for number in range(3):
        assert sorted(play_match(parse_rules(rules), players, number)[0]) == [*range(1, seats + 1)]
