import gc
from collections import Counter

import numpy as np
import pytest

from arena.bots import LIAR, RAISE, Bid
from arena.bots.house import bluffer, odds, random_play
from arena.bots.house.reader import bot
from arena.bots.house.reader.features import SIZE, Story, seat_of
from arena.bots.house.reader.grid import board_of
from arena.bots.house.reader.habits import Forecast, PlayHabits
from arena.bots.player import Player
from arena.core.game.presets import PRESETS, parse_rules
from arena.core.protocol.lines import parse_line
from arena.core.protocol.names import SEED_VARIABLE
from tests.bots.table import play_match, turn_of

CLASSIC = PRESETS["classic"]


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    monkeypatch.setenv(SEED_VARIABLE, "test")


def seated(reader):
    return Player(reader.play, reader.hear)


def answer(reader, opponent, history="-"):
    """Its move in the first round of a duel."""
    lines = [f"MATCH seat=0 players=me,{opponent}", "ROUND round=1 opener=0 kind=normal wild=yes counts=5,5"]
    lines += [f"MOVE seat=1 action=bid bid={history[2:]}"] if history != "-" else []
    for line in lines:
        reader.hear(parse_line(f"{line} match=m"))
    return reader.play(turn_of(f"dice=2,2,3,4,6 history={history}"))


@pytest.mark.parametrize(
    ("rules", "seats"),
    [
        *((preset, seats) for preset in PRESETS for seats in (2, 4)),
        ("perudo,start_dice=2", 12),
        ("classic,start_dice=8,raise=climb,wild=after-loss,reveal=one-by-one", 2),
        ("tavern,weights=0,0,0,1,0,9,bid_ones=false", 3),
        ("classic,loaded=5", 2),
    ],
)
def test_it_plays_every_variant_legally(rules, seats):
    others = [bluffer, random_play, odds] * 4
    players = {"me": seated(bot.Reader())} | {f"bot{n}": Player(others[n].play) for n in range(seats - 1)}
    assert sorted(play_match(parse_rules(rules), players)[0]) == list(range(1, seats + 1))


def test_it_beats_the_anchor_nearly_always():
    players = {"me": seated(bot.Reader()), "them": Player(odds.play)}
    assert sum(play_match(CLASSIC, players, number)[0][0] == 1 for number in range(15)) >= 13


@pytest.mark.parametrize(("honest", "liar"), [("ann", "house-odds"), ("house-odds", "ann")])
def test_it_calls_the_opponent_that_it_has_seen_lie_whatever_its_name(honest, liar):
    def opener(pick):
        def play(turn):
            face = pick(range(6, 1, -1), key=turn.dice.count)
            return LIAR if turn.bid else Bid(1 + sum(turn.counts) // 4, face)

        return play

    reader = bot.Reader()
    for name, pick in ((honest, max), (liar, min)):
        # A stand-in opens and calls for it, so that every round is a quick lesson.
        players = {
            "me": Player(lambda turn: LIAR if turn.bid else RAISE, reader.hear),
            name: Player(opener(pick)),
        }
        for number in range(30):
            play_match(CLASSIC, players, number)
    assert answer(reader, liar, "1:3x6") is LIAR
    assert answer(reader, honest, "1:3x6") is not LIAR


def test_it_mixes_its_play(monkeypatch):
    reader, openings = bot.Reader(), Counter()
    for seed in range(40):
        monkeypatch.setenv(SEED_VARIABLE, str(seed))
        openings[answer(reader, "stranger").face] += 1
    assert len(openings) >= 3


def test_the_dice_of_a_seat_that_left_still_count():
    reader = bot.Reader()
    for line in (
        "MATCH seat=0 players=me,gone,you",
        "ROUND round=1 opener=0 kind=normal wild=yes counts=1,5,1",
        "LEFT seat=1 place=3 reason=resign",
        "MOVE seat=2 action=bid bid=2x6",
    ):
        reader.hear(parse_line(f"{line} match=m"))
    assert reader.play(turn_of("counts=1,5,1 dice=6 history=2:2x6")) is not LIAR


def test_it_remembers_only_so_many_opponents(monkeypatch):
    def remembered():
        gc.collect()
        return sum(type(thing) is PlayHabits for thing in gc.get_objects())

    monkeypatch.setattr(bot, "MOST_OPPONENTS", 5)
    before, reader = remembered(), bot.Reader()
    for number in range(50):
        reader.hear(parse_line(f"MATCH match=m{number} seat=0 players=me,bot{number}"))
        reader.hear(parse_line(f"END match=m{number}"))
    assert remembered() - before == 5


@pytest.mark.parametrize("move", [None, Bid(2, 5), Bid(4, 2)])
def test_forecasts_sum_to_one_and_the_gradient_is_that_of_their_logarithm(move):
    board = board_of(CLASSIC, "normal", True, 7)
    seat, story = seat_of(board, 3), Story(np.eye(6, dtype=int)[4], np.zeros(6, int), 1)
    standing, hand = np.array([board.number(Bid(2, 3))]), np.array([seat.hands.number[1, 2, 5]])

    def chances(weights):
        forecast = Forecast(weights, seat, story, standing, hand)
        call, (faces, quantities) = forecast.calls()[0, 0], forecast.raises()
        raises = faces[:, 0] * quantities[range(6), 0, :, forecast.counts[:, 0]]
        return np.append((1 - call) * raises, call)  # So a call has the number that stands for no bid.

    weights, nudge = np.random.default_rng(1).normal(size=(2, SIZE)) * [[0.3], [1e-6]]
    assert chances(weights).sum() == pytest.approx(1)
    change = np.log(chances(weights + nudge)[board.number(move)] / chances(weights)[board.number(move)])
    gradient = Forecast(weights, seat, story, standing, hand).gradient(move and board.number(move))
    assert gradient @ nudge == pytest.approx(change, rel=1e-3)
