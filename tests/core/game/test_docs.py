"""docs/reference/rules.md, run on the engine."""

import re
from pathlib import Path

import pytest

from arena.core.game.hands import CLAIMS
from arena.core.game.moves import IllegalMove
from arena.core.game.presets import PRESETS, option_value, parse_rules
from arena.core.game.rules import DEFAULTS
from arena.core.protocol.messages import keys_text
from arena.core.protocol.play import event_line
from tests.core.game.tables import play, table

PAGE = (Path(__file__).parents[3] / "docs/reference/rules.md").read_text(encoding="utf-8")
EXAMPLES = [
    example.splitlines()
    for block in re.findall(r"```example\n(.*?)```", PAGE, re.DOTALL)
    for example in block.split("\n\n")
]
ROWS = dict(re.findall(r"^\| `([\w-]+)` \| `(\S+)` \|", PAGE, re.MULTILINE))


def happen(game, what):
    if leaver := re.fullmatch(r"\(seat (\d+) resigns\)", what):
        return game.leave(int(leaver[1]), "resign")
    return game.fault() if what == "(fault)" else play(game, what)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example[0].split()[0])
def test_the_example_plays_as_written(example):
    game = table(*example[0].split())
    for line in example[1:]:
        what, _, outcome = map(str.strip, line.partition("->"))
        if outcome == "refused":
            with pytest.raises(IllegalMove):
                happen(game, what)
        else:
            told = "".join(event_line("m", event) for event in happen(game, what)) + keys_text(game.offer)
            assert set(outcome.split()) <= set(told.split()), line


def test_every_option_is_listed_with_its_default_and_has_an_example():
    assert {key: option_value(key, ROWS[key]) for key in DEFAULTS} == DEFAULTS
    assert len(EXAMPLES) > 10
    assert [key for key in DEFAULTS if not re.search(rf"\b{key}=", PAGE)] == []


def test_the_presets_are_as_listed():
    assert {name: parse_rules(ROWS.get(name, "")) for name in PRESETS} == PRESETS


def test_the_table_of_hands_gives_the_lowest_and_highest_of_each():
    names = {}
    for claim in CLAIMS:
        names.setdefault(claim.hand, []).append(str(claim))
    assert re.findall(r"^\| [A-Z].* \| `(\S+)` \| `(\S+)` \|$", PAGE, re.MULTILINE) == [
        (claims[0], claims[-1]) for claims in names.values()
    ]


def test_a_die_loaded_with_3_shows_its_face_three_times_in_eight():
    assert parse_rules("loaded=3").loaded_weights(2) == (1, 3, 1, 1, 1, 1)
