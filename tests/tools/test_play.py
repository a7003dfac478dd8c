import os
import re

import pytest

from arena.core.game import new_game
from arena.core.game.moves import RAISE, IllegalMove
from arena.core.game.presets import PRESETS, parse_rules
from arena.core.narration.typed import read_move
from arena.core.protocol.messages import decode
from arena.core.protocol.moves import format_move
from arena.tools.play.screen import Screen
from tests.support.lobby import SEED, Hall, pool
from tests.support.serving import serving
from tests.support.tools import arena
from tests.tools.helpers import altered

MOVES = "liar\nraise\n" * 200


def after_the_lowest_bid(rules):
    game = new_game(parse_rules(rules), 2, SEED)
    game.start()
    game.play(RAISE)
    return game.view()


@pytest.mark.parametrize(
    ("rules", "typed", "move"),
    [
        *(("classic", text, "BID 3 6") for text in ("3 6", "3x6", "BID 3 6", " three sixes ", "3 6's")),
        ("classic", "Liar!", "LIAR"),
        ("perudo", "spot on", "EXACT"),
        ("stacked", "2 6 keep 66", "REROLL 2 6 keep=6,6"),
        ("classic,start_dice=1,sum_round=true", "seven", "SUM 7"),
        ("common-hand", "a pair of sixes", "CLAIM pair-6"),
        ("common-hand", "two pairs 2 5", "CLAIM two-pairs-5-2"),
        ("common-hand", "three 4s", "CLAIM three-4"),
        ("common-hand", "full house, 3s over 2s", "CLAIM full-house-3-2"),
    ],
)
def test_a_move_may_be_typed_as_it_is_said(rules, typed, move):
    assert format_move(read_move(typed, after_the_lowest_bid(rules))) == move


@pytest.mark.parametrize("typed", ["", "what", "1 1", "3 7", "exact", "2 6 keep 1", "2 6 keep", "keep 6"])
def test_what_the_referee_would_refuse_is_not_sent(typed):
    with pytest.raises(IllegalMove):
        read_move(typed, after_the_lowest_bid("stacked"))


@pytest.mark.parametrize(
    "rules", [*PRESETS, "tavern,start_dice=2,reveal=one-by-one", "common-hand,reveal=one-by-one"]
)
def test_every_variant_is_told_and_every_suggested_move_is_legal(rules):
    hall, screen, story, told = Hall(pool(rules)), Screen(plain=True), [], 0
    me, other = hall.join("me"), hall.join("other")
    while me.turn or other.turn:
        story += [text for line in me.text[told:] for text in screen.tell(decode(line))]
        told = len(me.text)
        if me.turn:
            suggested = story[-1].split('"')[1::2]
            me.move(
                format_move(read_move(suggested[len(story) % len(suggested)], screen.view(decode(me.turn))))
            )
        else:
            other.move("RAISE" if "raise" in other.turn.keys["can"] and len(story) % 3 else None)
    story += [text for line in me.text[told:] for text in screen.tell(decode(line))]
    assert not me.heard("ERROR")
    assert "the match" in story[-1]


def test_a_person_plays_local_bots_with_ascii_dice_where_nothing_else_can_be_shown():
    done = arena(
        "play", "house-odds", "house-odds", input=MOVES, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "+-------+ +-------+" in done.stdout
    assert "the match" in done.stdout.splitlines()[-1] or "You are out" in done.stdout


def test_a_bot_that_cannot_start_is_named(tmp_path):
    done = arena("play", altered(tmp_path, ("import os", "import nonsense")), input=MOVES)
    assert done.returncode == 1
    assert "nonsense" in done.stderr
    assert "altered exited with status 1" in done.stderr
    assert "trying again" not in done.stderr


def test_on_a_server_a_person_gets_the_practice_pool(tmp_path):
    with serving(tmp_path, house=True) as server:
        done = arena("play", "--server", f"127.0.0.1:{server.port}", "--name", "ann", input=MOVES)
    assert "You have 300 s a move" in done.stdout
    assert "the match" in done.stdout.splitlines()[-1]


@pytest.mark.parametrize("command", ["play", "check"])
@pytest.mark.slow
def test_a_bot_has_as_long_to_start_as_the_option_says(command):
    done = arena(command, "sleep 60", "--startup", 0.2, input=MOVES)
    assert done.returncode == 1
    assert re.search(r"within 0\.2 s.* --startup", done.stdout + done.stderr)


def test_the_complaints_of_a_build_are_shown_line_by_line(tmp_path):
    (tmp_path / "build").write_text("echo first; echo second; exit 1", encoding="utf-8")
    done = arena("play", f"bot={tmp_path}", input=MOVES)
    assert done.stderr == "first\nsecond\narena: the build of bot failed (exited with status 1)\n"
