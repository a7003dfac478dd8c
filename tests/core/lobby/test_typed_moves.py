"""In a coached pool, a person may type a move as in `arena play`."""

import pytest

from tests.support.lobby import Hall, codes, duel, pool, verbs


@pytest.mark.parametrize(
    ("rules", "typed", "bid"),
    [
        ("classic", "3 4", "3x4"),
        ("classic", "3x4", "3x4"),
        ("classic", " Three  fours", "3x4"),
        ("classic", "3,4 id=1", "3x4"),
        ("stacked", "3 4 keep=5", "3x4"),
        ("stacked", "3 4 keep 5", "3x4"),
        ("classic,start_dice=1,sum_round=true", "7", "7"),
        ("common-hand", "two pairs 5 2", "two-pairs-5-2"),
    ],
)
def test_a_move_typed_in_short_is_played(rules, typed, bid):
    _, alice, bob = duel(Hall(pool(rules, coach=True)))
    bob.send(typed)
    (move,) = alice.heard("MOVE")
    assert move["bid"] == bid
    assert (move["action"] == "reroll") == ("keep" in typed)
    assert "REVEAL" in verbs(alice.send("call"))


def test_what_is_illegal_out_of_turn_or_no_move_is_explained_and_not_played():
    _, alice, bob = duel(Hall(pool(coach=True)))
    assert codes(alice.send("3 4")) == ["late"]
    assert codes(bob.send("30 4")) == ["illegal-move"]
    for text in ("3", "what now?", "call 3 4", "keep 3"):
        lines = bob.send(text)
        assert (verbs(lines), codes(lines)) == (["ERROR"], ["unknown-verb"])
    assert not alice.heard("MOVE")


def test_a_pool_with_no_coach_takes_only_the_protocol():
    _, _, bob = duel()
    assert codes(bob.send(f"3 4 id={bob.turn.keys['id']}")) == ["unknown-verb"]
