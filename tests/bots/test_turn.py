import subprocess
import sys

import numpy as np
import pytest

import arena.bots
from arena.bots import EXACT, LIAR, RAISE, Bid, Claim, Reroll, Sum
from arena.bots.player import Player
from tests.bots.table import turn_of

MATCH = "MATCH match=m seat=0 players=me,you game=single exact=yes novelty=7"
TURN = (
    "TURN id={} match=m seat=0 kind=normal wild=yes counts=2,1 dice=1,4 bid=1x4 history=1:1x4 "
    "can=bid,raise,liar min=2,2,2,2,1,1 max=3 move_ms=1000 bank_ms=- novelty=7 # your move"
)


def test_the_public_names_stay():
    assert set(arena.bots.__all__) == {
        *("run", "Turn", "Line", "Move", "Bid", "Sum", "Claim", "Reroll"),
        *("LIAR", "EXACT", "ACCEPT", "RAISE"),
    }


def test_the_library_and_the_simple_house_bots_import_nothing_heavy():
    code = "import sys, arena.bots.house.__main__; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "arena.bots.client.blocking" in modules.split()
    assert not {"trio", "numpy", "click", "ssl"} & set(modules.split())


def test_a_turn_joins_its_line_to_its_match_and_ignores_unknown_keys():
    turns = []
    list(Player(lambda turn: turns.append(turn) or LIAR).replies([MATCH, "NEWS today=1", TURN.format(7)]))
    (turn,) = turns
    assert (turn.id, turn.match, turn.players, turn.move_ms, turn.bank_ms) == (
        "7",
        "m",
        ("me", "you"),
        1000,
        None,
    )
    assert (turn.rules.exact, turn.dice, turn.bid, turn.raises()[0]) == (True, (1, 4), Bid(1, 4), Bid(1, 5))


def test_odds_are_of_the_standing_bid_unless_another_is_given():
    turn = turn_of("counts=2,1 dice=1,4 history=1:3x4")
    assert (turn.chance(), turn.chance(Bid(2, 4)), turn.chance_exact(Bid(2, 4))) == (1 / 3, 1, 2 / 3)
    with pytest.raises(ValueError, match="nobody has bid"):
        turn_of().chance()


def test_allows_judges_bids_verbs_and_the_dice_that_a_reroll_keeps():
    turn = turn_of("dice=1,3,3,5,6 shown=6/- history=1:2x4 can=bid,raise,liar,reroll", "stacked")
    bid = Bid(2, 5)
    assert all(map(turn.allows, [bid, LIAR, RAISE, Reroll((3, 3), bid)]))
    rerolls = [Reroll((6,), bid), Reroll((), bid), Reroll((1, 3, 3, 5), bid), Reroll((3,))]
    assert not any(map(turn.allows, [Bid(2, 4), Bid(11, 4), EXACT, Sum(7), *rerolls]))


def test_replies_share_a_write_unless_the_strategy_is_slow(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("arena.bots.player.monotonic", lambda: now[0])

    def slow(turn):
        now[0] += 1
        return LIAR

    lines = [MATCH, TURN.format(1), TURN.format(2)]
    assert list(Player(lambda turn: LIAR).replies(lines)) == ["LIAR id=1\nLIAR id=2\n"]
    assert list(Player(slow).replies(lines)) == ["LIAR id=1\n", "LIAR id=2\n"]


def test_a_reroll_may_keep_a_list():
    player = Player(lambda turn: Reroll([4], Bid(2, 4)))
    assert list(player.replies([MATCH, TURN.format(1)])) == ["REROLL 2 4 keep=4 id=1\n"]


@pytest.mark.parametrize("number", [float, np.int64, np.uint8, np.float32, np.array, int])
def test_a_move_is_sent_in_whole_numbers_whatever_they_were_made_of(number):
    moves = {
        "BID 3 4": Bid(number(3), number(4)),
        "BID 1 4": Bid(True, number(4)),
        "SUM 7": Sum(number(7)),
        "CLAIM pair-1": Claim(number(0)),
        "REROLL keep=4,4": Reroll(np.array([number(4), number(4)])),
        "REROLL 2 4 keep=4": Reroll((number(4),), Bid(number(2), 4)),
        "BID 3.5 4": Bid(3.5, number(4)),
    }
    for line, move in moves.items():
        assert list(Player(lambda turn, move=move: move).replies([MATCH, TURN.format(1)])) == [
            f"{line} id=1\n"
        ]


def test_a_strategy_that_returns_no_move_is_told_so():
    with pytest.raises(TypeError, match=r"must return a move.*not None"):
        list(Player(lambda turn: None).replies([MATCH, TURN.format(1)]))


def test_the_hook_hears_all_but_turns_and_errors_reach_stderr_as_text(capsys):
    heard = []
    lines = [MATCH, "", TURN.format(1), "ERROR code=late id=1 # too \x1b[2J late", "NEWS today=1"]
    list(Player(lambda turn: LIAR, heard.append).replies(lines))
    assert [line.verb for line in heard] == ["MATCH", "ERROR", "NEWS"]
    assert capsys.readouterr() == ("", "arena: the server says ERROR late: too \\x1b[2J late\n")


@pytest.mark.parametrize(
    "ending", ["END match=m", "OUT match=m place=2", "ERROR code=internal-error match=m", "WELCOME"]
)
def test_a_match_is_forgotten_however_it_ends(ending):
    with pytest.raises(KeyError):
        list(Player(lambda turn: LIAR).replies([MATCH, ending, TURN.format(1)]))
