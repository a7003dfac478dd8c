from random import Random

import pytest

from arena.core.game.hands import CLAIMS
from arena.core.game.moves import Action, Bid, Reroll, Sum
from arena.core.protocol.errors import Refusal
from arena.core.protocol.lines import Line, format_value, parse_line
from arena.core.protocol.moves import MOVE_VERBS, format_move, parse_move, plain_move
from arena.core.protocol.requests import Hello, parse_hello, parse_play
from tests.support.lobby import noise


def test_case_spacing_and_comments_do_not_matter():
    assert parse_line(" bid\t3  4 ID=7 k=a#b # why\r") == Line(
        "BID", ["3", "4"], {"id": "7", "k": "a#b"}, "why"
    )


def test_values_have_one_spelling():
    assert list(map(format_value, [None, (), True, ((1, 2), ())])) == ["-", "-", "yes", "1,2/-"]


def test_every_kind_of_move_survives_being_written_and_read():
    for move in [Bid(3, 4), Sum(7), Reroll((), None), Reroll((2, 6), Bid(1, 2)), *Action, *CLAIMS]:
        assert parse_move(parse_line(format_move(move))) == plain_move(format_move(move).lower()) == move
    assert plain_move("BID 3x4") == Bid(3, 4)


@pytest.mark.parametrize("name", ["-a", "a@", "a@b@c", "é", "a,b", "x" * 33, "a\x1b"])
def test_a_name_outside_the_rule_is_refused(name):
    with pytest.raises(Refusal, match="a name is"):
        parse_hello(parse_line(f"HELLO {name}"))


def test_a_secret_is_not_in_the_repr_of_a_hello():
    hello = parse_hello(parse_line("HELLO alice@v2 secret=hunter2 tables=3"))
    assert hello == Hello("alice@v2", "hunter2", 3)
    assert "hunter2" not in repr(hello)


def test_any_text_parses_or_is_refused_in_printable_ascii():
    rng, refused = Random(2), set()
    for _ in range(4000):
        line = parse_line(f"{rng.choice(sorted(MOVE_VERBS))} {noise(rng, 4).decode(errors='replace')}")
        for parse in (parse_move, parse_hello, parse_play):
            try:
                parse(line)
            except Refusal as refusal:
                refused.add((refusal.code, refusal.advice))
    assert {code for code, _ in refused} == {"bad-syntax", "bad-name"}
    assert all(advice.isascii() and advice.isprintable() for _, advice in refused)
