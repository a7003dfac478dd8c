"""A full disk, a shutdown, and bugs in the server itself."""

import pytest

from arena.core.lobby.schedule import Pairing
from arena.core.referee.match import Match
from tests.support.lobby import FirstCome, Hall, codes, duel, verbs


def test_a_full_disk_holds_back_the_end_and_new_matches_until_there_is_room():
    hall = Hall()
    alice, bob = hall.join("alice", ""), hall.join("bob", "")
    hall.disk_full = True
    bob.send("RESIGN")
    hall.wait(2, step=1)
    assert not alice.heard("END")
    assert alice.heard("QUEUED")[-1]["waiting"] == "disk"
    hall.disk_full = False
    hall.wait(1, step=1)
    assert verbs(alice.read())[:2] == ["END", "MATCH"]
    assert len(hall.records) == 1


def test_a_walkover_that_waits_for_the_disk_has_no_turn_to_resign():
    class Walkover(FirstCome):
        def pairings(self, now):
            return (Pairing(each.spec, [each.clients[0], None]) for each in super().pairings(now))

    hall = Hall(schedule=Walkover())
    alice = hall.join("alice")
    hall.disk_full = True
    hall.join("bob")
    assert alice.heard("LEFT")
    assert codes(alice.send("RESIGN id=1")) == ["unknown-match"]


def test_shutting_down_saves_finished_matches_and_blames_nobody_for_the_rest():
    hall, alice, bob = duel()
    _, carol, _ = duel(hall, "carol", "dave")
    hall.disk_full = True
    bob.send("RESIGN")
    hall.disk_full = False
    hall.lobby.shut_down(hall.now)
    assert verbs(alice.read()) == ["LEFT", "END", "DONE", "BYE"]
    assert verbs(carol.read()) == ["BYE"]
    assert len(hall.records) == 1


@pytest.mark.parametrize(
    ("method", "provoke"),
    [
        ("play", lambda hall, bob: bob.move()),
        ("strike", lambda hall, bob: bob.move("LIAR")),
        ("leave", lambda hall, bob: bob.hang_up()),
        ("time_out", lambda hall, bob: hall.wait(13, step=1)),
        ("record", lambda hall, bob: bob.send("RESIGN")),
    ],
)
def test_a_bug_in_one_match_voids_it_and_no_other(monkeypatch, caplog, method, provoke):
    hall, alice, bob = duel()
    (table,) = hall.lobby.tables.live.values()
    hall.wait(5, step=1)
    _, *others = duel(hall, "carol", "dave")
    monkeypatch.setattr(table.match, method, lambda *args: 1 / 0)
    provoke(hall, bob)
    *_, error, done = alice.read()
    assert (error.keys, done.verb) == ({"code": "internal-error", "match": table.id}, "DONE")
    assert "ZeroDivisionError" in caplog.text
    hall.play_out(*others)
    assert [(record.players, record.reason) for record in hall.records] == [(["carol", "dave"], "played")]
    assert hall.lobby.tables.live == hall.lobby.tables.turns == {}


def test_a_match_that_cannot_start_frees_its_seats(monkeypatch):
    monkeypatch.setattr(Match, "start", lambda *args: 1 / 0)
    hall, alice, _ = duel()
    assert (alice.text[-1], hall.lobby.tables.live) == ("DONE", {})


def test_a_bug_in_the_schedule_costs_no_client_its_connection(monkeypatch, caplog):
    monkeypatch.setattr(FirstCome, "pairings", lambda *args: 1 / 0)
    assert verbs(Hall().join("alice").send("PING")) == ["PONG"]
    assert "ZeroDivisionError" in caplog.text
