import random

import pytest

from arena.core.game.explain import explain, say
from arena.core.game.hands import CLAIMS
from arena.core.game.moves import Bid, parse_wager
from arena.core.game.presets import PRESETS, parse_rules
from tests.support.games import random_rules
from tests.support.tools import arena


@pytest.mark.parametrize(
    ("wager", "words"),
    [
        ("1x4", "one 4"),
        ("3x4", "three 4s"),
        ("20x1", "twenty 1s"),
        ("47x6", "forty-seven 6s"),
        ("113x2", "one hundred and thirteen 2s"),
        ("7", "a sum of 7"),
        ("full-house-3-2", "a full house, 3s over 2s"),
    ],
)
def test_a_wager_is_said_in_words(wager, words):
    assert say(parse_wager(wager)) == words


def test_no_two_wagers_of_a_game_sound_alike():
    for wagers in (CLAIMS, [Bid(quantity, face) for quantity in range(1, 121) for face in range(1, 7)]):
        assert len(set(map(say, wagers))) == len(wagers)


def test_any_rules_are_explained_in_ascii_sentences():
    rng = random.Random(0)
    for point in {point for _ in range(300) for point in explain(random_rules(rng))}:
        assert point.isascii()
        assert point.isprintable()
        assert (point[0].isupper(), point[-1]) == (True, ".")


def test_every_option_changes_the_explanation():
    texts = [
        *PRESETS,
        *("start_dice=3", "bid_ones=false", "exact=true", "palifico=true", "sum_round=true", "reroll=true"),
        *("wild=until-loss", "wild=after-loss", "wild=until-round-2", "wild=until-round-3"),
        *("raise=climb", "raise=reset", "raise=perudo", "reveal=one-by-one", "weights=1,1,1,1,1,2"),
        *("perudo,palifico_two=true", "perudo,palifico_exact=true", "loaded=2", "common-hand,counters=1"),
    ]
    assert len({tuple(explain(parse_rules(text))) for text in texts}) == len(texts)


def test_the_command_lists_the_presets_and_explains_one_with_overrides():
    assert [line.split()[0] for line in arena("rules").stdout.splitlines()] == list(PRESETS)
    assert "any quantity of a higher face" in arena("rules", "classic,raise=reset").stdout


def test_the_command_refuses_a_misspelling_with_a_suggestion():
    run = arena("rules", "perudoo")
    assert (run.returncode, run.stderr) == (2, "arena: there is no preset 'perudoo'; did you mean perudo?\n")
