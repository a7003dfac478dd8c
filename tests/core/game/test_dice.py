from collections import Counter
from hashlib import sha256
from math import sqrt

import pytest

from arena.core.game import new_game
from arena.core.game.dice import Draws, commitment
from arena.core.game.moves import Bid, Reroll
from arena.core.game.presets import parse_rules

FAIR = (1,) * 6


def assert_distributed(values, weights):
    """`weights` maps each possible value to its weight. The seeds are fixed, so this cannot flake."""
    seen, weights = Counter(values), {value: weight for value, weight in weights.items() if weight}
    assert set(seen) == set(weights)
    for value, weight in weights.items():
        share = weight / sum(weights.values())
        deviation = sqrt(seen.total() * share * (1 - share))
        assert abs(seen[value] - seen.total() * share) < 3.5 * deviation, value


def by_face(weights):
    return dict(enumerate(weights, 1))


def started(rules, seats, count):
    rules = parse_rules(rules)
    games = [new_game(rules, seats, f"seed {number}") for number in range(count)]
    for game in games:
        game.start()
    return games


def test_the_commitment_is_the_hash_of_the_seeds_text():
    assert commitment("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"


def test_dice_come_from_hashes_of_the_seed_purpose_round_seat_and_counter():
    digests = b"".join(sha256(f"abc:cup:3:1:{counter}".encode()).digest() for counter in (0, 1))
    expected = [1 + int.from_bytes(digests[at : at + 4]) % 6 for at in range(0, 40, 4)]
    assert Draws("abc", "cup", 3, 1).roll(10, FAIR) == expected


def test_words_that_would_bias_a_draw_are_rejected():
    digests = b"".join(sha256(f"abc:cup:0:0:{counter}".encode()).digest() for counter in range(4))
    words = [int.from_bytes(digests[at : at + 4]) for at in range(0, len(digests), 4)]
    fit = [word for word in words if word < 6 << 29]
    assert fit[:12] != words[:12]
    draws, weights = Draws("abc", "cup"), (1 << 29,) * 6
    assert draws.roll(5, weights) + draws.roll(7, weights) == [1 + (word >> 29) for word in fit[:12]]


@pytest.mark.parametrize("weights", [FAIR, (1, 0, 2, 3, 0, 10)])
@pytest.mark.parametrize("preset", ["classic", "common-hand"])
def test_dealt_dice_follow_the_weights(preset, weights):
    games = started(f"{preset},weights={','.join(map(str, weights))}", 4, 1500)
    assert_distributed((die for game in games for cup in game.cups for die in cup), by_face(weights))


def test_one_seats_die_says_nothing_of_anothers():
    pairs = {((a,), (b,)): 1 for a in range(1, 7) for b in range(1, 7)}
    assert_distributed((game.cups for game in started("start_dice=1", 2, 2000)), pairs)


def test_every_seat_is_as_likely_to_open():
    assert_distributed((game.turn for game in started("start_dice=1", 5, 1500)), dict.fromkeys(range(5), 1))


def test_rerolled_dice_follow_the_weights():
    rolled = Counter()
    for game in started("reroll=true,weights=1,2,3,4,5,6", 2, 1000):
        seat = game.turn
        keep = game.cups[seat][:1]
        game.play(Reroll(keep, Bid(1, 2)))
        rolled += Counter(game.cups[seat]) - Counter(keep)
    assert_distributed(rolled, by_face(range(1, 7)))


def test_one_die_of_each_cup_favours_a_face_that_is_drawn_evenly():
    games = started("loaded=4,start_dice=2", 4, 1500)
    assert_distributed((face for game in games for face in game.favoured), by_face(FAIR))
    hits = (cup.count(face) for game in games for cup, face in zip(game.cups, game.favoured, strict=True))
    assert_distributed(hits, {0: 5 * 5, 1: 4 * 5 + 5 * 1, 2: 4 * 1})  # 4 in 9, and 1 in 6.
