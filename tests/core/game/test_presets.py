import random

import pytest

from arena.core.game.presets import PRESETS, SUMMARIES, format_rules, parse_rules, rules_from_table
from arena.core.game.rules import Rules, RulesError
from tests.support.games import random_rules


def test_overrides_apply_to_the_preset():
    expected = Rules(wild="never", raise_="reset", exact=True, weights=(1, 1, 1, 1, 1, 2))
    assert parse_rules("Plain, raise=RESET,weights=1,1,1,1,1,2, exact=yes") == expected
    table = {"preset": "plain", "raise": "reset", "exact": True, "weights": [1, 1, 1, 1, 1, 2]}
    assert rules_from_table(table) == expected


def test_turning_palifico_off_drops_the_presets_sub_options():
    assert parse_rules("perudo,palifico=false") == Rules(raise_="perudo", exact=True)


def test_a_preset_is_written_as_its_name_and_has_a_summary():
    assert [format_rules(rules) for rules in PRESETS.values()] == list(PRESETS) == list(SUMMARIES)


def test_any_rules_survive_being_written_and_read():
    rng = random.Random(0)
    for rules in (random_rules(rng) for _ in range(500)):
        assert parse_rules(format_rules(rules)) == rules
        assert Rules.from_options(rules.options()) == rules


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("clasic", "did you mean classic?"),
        ("poker", "choose from classic, plain"),
        ("classic,exakt=true", "did you mean exact?"),
        ("classic,exakt", "did you mean exact?"),
        ("classic,exact", "write exact=VALUE"),
        ("sum-round=true", "did you mean sum_round?"),
        ("raise=rest", "did you mean reset?"),
        ("wild=allways", "did you mean always?"),
        ("wild=until-round-0", "a round from 1"),
        ("classic,plain", "preset is given twice"),
        ("exact=maybe", "true or false"),
        ("start_dice=five", "a whole number"),
        ("start_dice=0", "from 1 to 10"),
        ("start_dice=11", "from 1 to 10"),
        ("common-hand,counters=0", "from 1 to 10"),
        ("weights=1,2,3", "six whole numbers"),
        ("weights=1,1,1,1,1,-1", "six whole numbers"),
        ("weights=0,0,0,0,0,1", "at least two faces"),
        ("loaded=1", "give 2 to 100"),
        ("loaded=2,weights=0,1,1,1,1,1", "no face can have a weight of 0"),
        ("plain,bid_ones=false", "there are none"),
        ("perudo,bid_ones=false", "which bid_ones=false forbids"),
        ("palifico_two=false", "needs palifico=true"),
        ("palifico_exact=false", "needs palifico=true"),
        ("perudo,start_dice=1", "cannot happen with start_dice=1"),
        ("stacked,start_dice=1", "cannot happen with start_dice=1"),
        ("counters=2", "belongs to the common-hand game"),
        ("game=common", "use the preset common-hand"),
        ("common-hand,exact=true", "exact belongs to the single-hand game"),
    ],
)
def test_bad_rules_are_refused_with_the_reason(text, reason):
    with pytest.raises(RulesError) as error:
        parse_rules(text)
    assert reason in str(error.value)
