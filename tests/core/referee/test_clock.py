from arena.core.referee.rerun import verify
from tests.support.lobby import Hall, codes, duel, pool, verbs


def timed():
    return duel(Hall(pool(move_ms=100, bank_ms=200)))


def faults(hall):
    (record,) = hall.records
    verify(record)
    return [step for played in record.rounds for step in played.moves if step.action == "fault"]


def test_only_time_beyond_the_free_time_comes_from_the_bank():
    hall, alice, bob = timed()
    hall.wait(0.25, step=0.125)
    bob.move("RAISE")
    hall.wait(0.0625, step=0.0625)
    alice.move("RAISE")
    assert (bob.turn.keys["move_ms"], bob.turn.keys["bank_ms"]) == ("100", "50")
    bob.move("RAISE")
    assert alice.turn.keys["bank_ms"] == "200"


def test_a_silent_bot_times_out_and_forfeits_on_its_third_fault():
    hall, alice, _ = timed()
    hall.wait(1)
    spent = f"earlier turns of up to {faults(hall)[0].ms} ms had spent"
    assert [step.detail for step in faults(hall)] == [
        "no reply in 300 ms; it had 100 ms for the move, and a bank of 200 ms",
        *[f"no reply in 100 ms; it had 100 ms for the move, and {spent} its bank of 200 ms"] * 2,
    ]
    assert [(keys["seat"], keys["reason"]) for keys in alice.heard("FAULT")] == [("1", "timeout")] * 3
    assert [keys["found"] for keys in alice.heard("REVEAL")] == ["-"] * 3
    assert alice.heard("END")[0]["reason"] == "forfeit"


def test_a_late_bot_is_told_how_late_and_so_is_the_log():
    hall, _, bob = timed()
    missed = bob.turn.keys["id"]
    hall.wait(0.35)
    bob.read()
    (error,) = bob.send(f"RAISE id={missed}")
    assert error.keys == {"code": "late", "id": missed}
    bob.send("RESIGN")
    assert [step.detail.split(";")[0] for step in faults(hall)] == ["the reply came 50 ms after the deadline"]
    assert not bob.heard("MOVE")


def test_a_bot_that_is_always_slow_is_told_of_its_late_replies_and_its_bank():
    hall, alice, bob = timed()
    hall.wait(0.25, step=0.125)
    bob.move("RAISE")
    alice.move("RAISE")
    missed = bob.turn.keys["id"]
    hall.wait(0.2)
    bob.send(f"RAISE id={missed}")
    hall.wait(0.1)
    bob.send("RESIGN")
    first, second = (step.detail for step in faults(hall))
    assert first.startswith("the reply came 50 ms after the deadline")
    assert first.endswith("earlier turns of up to 250 ms had spent all but 50 ms of its bank of 200 ms")
    assert second.startswith("it was still answering an earlier turn, so it made no move in 100 ms")


def test_an_illegal_bot_gets_three_tries_on_one_running_clock():
    hall, _, bob = timed()
    hall.wait(0.125, step=0.125)
    assert verbs(bob.move("LIAR")) == ["ERROR", "TURN"]
    assert (bob.turn.keys["move_ms"], bob.turn.keys["bank_ms"]) == ("0", "175")
    assert verbs(bob.move("BID")) == ["ERROR", "TURN"]
    assert verbs(bob.move("BID 0 2")) == ["ERROR", "FAULT", "REVEAL", "ROUND", "TURN"]
    bob.send("RESIGN")
    assert [(step.reason, "quantity" in step.detail) for step in faults(hall)] == [("illegal", True)]


def test_a_reply_that_gets_in_before_the_ruling_is_played():
    hall, _, bob = timed()
    hall.wait(0.305, step=0.305)
    assert verbs(bob.move()) == ["MOVE"]


def test_a_repeated_reply_is_never_played_on_a_later_turn_or_match():
    hall = Hall()
    alice, bob = hall.join("alice", ""), hall.join("bob", "")
    reply = f"RAISE id={bob.turn.keys['id']}"
    bob.move()
    alice.move("RAISE")
    bob.read()
    assert [line.keys.get("code") for line in bob.send(reply)] == ["late"]
    bob.send("RESIGN")
    if alice.turn:
        alice.move()
    assert bob.turn.keys["match"] != hall.records[0].match
    assert [line.keys.get("code") for line in bob.send(reply)] == ["late"]


def test_nobody_can_answer_another_seats_turn():
    _, alice, bob = duel()
    assert codes(alice.send(f"RAISE id={bob.turn.keys['id']}")) == ["late"]
    assert verbs(bob.move()) == ["MOVE"]


def test_a_pool_without_a_clock_waits():
    hall, _, bob = duel(Hall(pool(move_ms=None)))
    hall.wait(10_000, step=1000)
    assert (bob.turn.keys["move_ms"], bob.turn.keys["bank_ms"]) == ("-", "-")
    assert verbs(bob.move()) == ["MOVE"]
