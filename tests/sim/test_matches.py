import subprocess
import sys

import pytest

from arena.bots import LIAR, RAISE, Bid
from arena.core.game.presets import PRESETS
from arena.core.protocol.names import HOUSE_BOTS
from arena.sim import IllegalMove, RulesError, play_matches


def reckless(turn):
    return turn.raises()[-1] if turn.raises() else LIAR


def test_bots_take_each_seat_in_turn_and_places_follow_the_bot():
    seats = {}

    def loser(turn):
        seats[turn.match] = turn.seat
        assert turn.players[turn.seat] == "player_1"
        return reckless(turn)

    results = play_matches(["house-odds", loser, "house-odds"], matches=6, seed=1)
    assert [places[1] for places in results] == [3] * 6
    assert [*seats.values()] == [1, 2, 0] * 2


@pytest.mark.parametrize("preset", PRESETS)
def test_every_house_bot_plays(preset):
    rules = preset if preset == "common-hand" else f"{preset},start_dice=2"
    assert sorted(play_matches(HOUSE_BOTS, rules)[0]) == [1, 2, 3, 4, 5]


def test_house_reader_hears_the_match_and_so_wins():
    assert play_matches(["house-reader", "house-odds"], matches=8, seed=1).count((1, 2)) >= 7


@pytest.mark.slow
def test_a_seed_repeats_the_luck_of_house_bots_in_another_process():
    call = "play_matches(['house-random', 'house-bluffer', 'house-random'], matches=12, seed=5)"
    code = f"from arena.sim import play_matches; print({call})"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed == f"{eval(call)}\n" != f"{eval(call.replace('seed=5', 'seed=6'))}\n"


def test_a_bot_may_listen():
    lines = []
    play_matches([(lambda turn: LIAR if turn.bid else RAISE, lines.append), "house-odds"], matches=2)
    assert [line.verb for line in lines if line.verb in ("MATCH", "END")] == ["MATCH", "END"] * 2


async def waits(turn):
    return LIAR


@pytest.mark.parametrize(
    ("bots", "error", "problem"),
    [
        (["house-ods", reckless], ValueError, "did you mean house-odds"),
        ("house-odds", TypeError, "as a list"),
        ([], RulesError, "2 to 12 seats"),
        ([waits, reckless], TypeError, "plain function"),
        ([lambda turn: None] * 2, TypeError, "<lambda> played None at Turn"),
        ([lambda turn: Bid(99, 2)] * 2, IllegalMove, r"(?s)needs a quantity.*played Bid\(quantity=99"),
    ],
)
def test_a_mistake_is_named(bots, error, problem):
    with pytest.raises(error, match=problem):
        play_matches(bots)
