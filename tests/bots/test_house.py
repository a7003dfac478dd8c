from hashlib import sha256

import pytest

from arena.bots import ACCEPT, EXACT, LIAR, Bid, Reroll
from arena.bots.house import bluffer, odds, random_play
from arena.bots.player import Player
from arena.core.game.presets import PRESETS, parse_rules
from arena.core.protocol.names import SEED_VARIABLE
from tests.bots.table import play_match, turn_of

VARIANTS = [*PRESETS, "classic,weights=0,1,1,1,2,5,bid_ones=false", "common-hand,weights=0,0,0,0,1,3"]


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    monkeypatch.setenv(SEED_VARIABLE, "test")


def seat(*bots):
    return {f"bot{number}": Player(bot.play) for number, bot in enumerate(bots)}


def replies(rules, players, matches):
    return [reply for number in range(matches) for reply in play_match(rules, players, number)[1]]


@pytest.mark.parametrize(
    ("preset", "digest"),
    [
        ("classic", "a0e0124d9d977168"),
        ("plain", "cbedb52e6b533aaf"),
        ("perudo", "d04c382f31759604"),
        ("tavern", "a14bbbd639b8698e"),
        ("stacked", "4941b83bda7c4860"),
        ("common-hand", "fb0c0dd2cfd31b98"),
    ],
)
def test_the_anchor_plays_as_it_always_has(preset, digest):
    """Ratings are measured from house-odds. If this fails, mend the bot: never change a digest."""
    played = [
        *replies(PRESETS[preset], seat(odds, odds), 10),
        *replies(PRESETS[preset], seat(*[odds] * 4), 2),
    ]
    assert sha256("\n".join(played).encode()).hexdigest()[:16] == digest


def test_in_classic_the_anchor_calls_below_even_odds_and_else_makes_the_lowest_likeliest_raise():
    def checked(turn):
        chances = {bid: turn.chance(bid) for bid in turn.raises()}
        best = [bid for bid, chance in chances.items() if chance == max(chances.values())]
        calls = not best or (turn.bid and turn.chance() < 0.5)
        assert odds.play(turn) == (LIAR if calls else min(best))
        return bluffer.play(turn)

    players = {"a": Player(checked), "b": Player(odds.play), "c": Player(random_play.play)}
    assert len(replies(PRESETS["classic"], players, 10)) > 100


@pytest.mark.parametrize(
    ("rules", "keys", "move"),
    [
        ("plain,weights=1,1,1,1,2,2", "wild=no counts=1,2 dice=2 history=1:1x6", LIAR),
        ("plain,weights=1,1,1,1,1,5", "wild=no counts=1,1 dice=2 history=1:1x6", Bid(2, 2)),
        ("classic,exact=true", "counts=1,1 dice=6 history=1:1x6 can=bid,raise,liar,exact", EXACT),
        ("stacked", "dice=1,2,3,5,5 shown=-/- history=1:3x3 can=bid,raise,liar,reroll", Bid(3, 5)),
        ("stacked", "dice=1,2,3,5,5 shown=-/- history=1:3x5 can=bid,reroll", Reroll((1, 5, 5), Bid(4, 5))),
    ],
)
def test_the_anchor_uses_weights_exact_calls_and_rerolls(rules, keys, move):
    assert odds.play(turn_of(keys, rules)) == move


@pytest.mark.parametrize(
    ("keys", "move"),
    [
        ("dice=- history=1:three-2 rerolled=0 can=claim,liar,accept min=three-3", LIAR),
        ("dice=- history=0:pair-1,1:three-2 rerolled=3,3 can=claim,liar,accept min=three-3", ACCEPT),
        ("dice=1,2,4,4,4 history=1:three-4 rerolled=0 can=claim,reroll min=three-5", Reroll((4, 4, 4))),
    ],
)
def test_the_anchor_allows_for_rerolls_and_keeps_its_sets_in_common_hand(keys, move):
    assert odds.play(turn_of(f"kind=common max=five-6 {keys}", "common-hand")) == move


@pytest.mark.parametrize("rules", VARIANTS)
def test_every_bot_plays_legally_and_the_thinking_ones_beat_chance(rules):
    places = [play_match(parse_rules(rules), seat(odds, bluffer, random_play), n)[0] for n in range(15)]
    assert sum(random_place == 1 for *_, random_place in places) <= 3


@pytest.mark.parametrize("bot", [bluffer, random_play])
@pytest.mark.parametrize(
    ("preset", "verbs"),
    [("perudo", {"EXACT"}), ("stacked", {"REROLL"}), ("common-hand", {"ACCEPT", "REROLL", "CLAIM"})],
)
def test_the_moves_of_the_variants_are_used(bot, preset, verbs):
    assert verbs < {reply.split()[0] for reply in replies(PRESETS[preset], seat(bot, bot), 10)}


@pytest.mark.parametrize("bot", [bluffer, random_play])
def test_a_seed_fixes_the_play_whatever_the_turn_ids_and_its_absence_does_not(bot, monkeypatch):
    def played():
        return replies(PRESETS["classic"], seat(bot, bot), 5)

    first = played()
    assert played() == first
    monkeypatch.setenv(SEED_VARIABLE, "other")
    assert played() != first
    monkeypatch.delenv(SEED_VARIABLE)
    assert played() != played()
