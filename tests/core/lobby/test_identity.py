import pytest

from tests.support.lobby import Hall, codes, duel, pool, verbs


@pytest.mark.parametrize("hello", ["bob", "BOB", "bob secret=mine"])
def test_nobody_takes_over_a_name_that_plays_without_a_secret(hello):
    hall, _, bob = duel()
    thief = hall.join(hello)
    assert [text.split(" #")[0] for text in thief.text[1:]] == ["BYE code=name-taken"]
    assert verbs(bob.move()) == ["MOVE"]


def test_a_secret_replaces_a_lingering_connection_and_the_clock_runs_on():
    hall, alice, old = duel(bob="bob secret=s")
    stale = old.turn.keys["id"]
    hall.wait(3, step=1)
    new = hall.connect()
    lines = new.send("HELLO Bob secret=s")
    assert verbs(lines) == ["ARENA", "WELCOME", "MATCH", "ROUND", "TURN"]
    assert (lines[2].keys["resumed"], lines[3].keys) == ("yes", old.heard("ROUND")[0])
    assert (new.turn.keys["move_ms"], new.turn.keys["bank_ms"]) == ("0", "8000")
    assert old.text[-1].startswith("BYE code=replaced")
    old.hang_up()
    assert codes(new.send(f"RAISE id={stale}")) == ["late"]
    hall.play_out(alice, new)
    assert hall.records[0].reason == "played"


def test_reconnecting_forgives_no_illegal_replies():
    hall, _, bob = duel(bob="bob secret=s")
    bob.move("LIAR")
    bob.move("LIAR")
    assert "FAULT" in verbs(hall.join("bob secret=s").move("LIAR"))


def test_a_held_seat_forfeits_when_its_clock_runs_out():
    hall, _, bob = duel(bob="bob secret=s")
    bob.hang_up()
    hall.wait(10, step=1)
    assert not hall.records
    hall.wait(3, step=1)
    assert (hall.records[0].places, hall.records[0].reason) == ([1, 2], "forfeit")
    assert not hall.lobby.account_in_use("bob")


@pytest.mark.parametrize(("bob", "move_ms"), [("bob", 1000), ("bob secret=s", None)])
def test_a_seat_with_no_secret_or_no_clock_forfeits_at_once(bob, move_ms):
    _, alice, bob = duel(Hall(pool(move_ms=move_ms)), bob=bob)
    bob.hang_up()
    assert verbs(alice.read()) == ["LEFT", "END", "DONE"]


def test_being_replaced_forfeits_nothing_where_there_is_no_clock():
    hall, *_ = duel(Hall(pool(move_ms=None)), bob="bob secret=s")
    assert verbs(hall.join("bob secret=s").move()) == ["MOVE"]


def test_a_watcher_that_takes_its_seat_back_hears_each_line_once():
    hall, *_ = duel(bob="bob secret=s")
    bob = hall.connect()
    bob.send("WATCH\nHELLO bob secret=s")
    assert verbs(bob.move()) == ["MOVE"]


@pytest.mark.parametrize(
    "text",
    [
        "secret=hunter2",
        "HELO a secret=hunter2",
        "HELLO a hunter2",
        "HELLO a\nHELLO a hunter2",
        "HELO a secret hunter2",
    ],
)
def test_a_misplaced_secret_is_neither_echoed_nor_kept(text):
    peer = Hall().connect()
    assert codes(peer.send(text))
    assert "hunter2" not in repr([peer.text, peer.client.refused, peer.client.bye]).lower()
