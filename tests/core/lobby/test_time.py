"""A reply is judged by when it arrived, and the house is not on the clock."""

import pytest

from arena.core.protocol.usage import Usage, usage_line
from arena.core.referee.match import HOUSE_PATIENCE_S
from tests.support.lobby import Hall, codes, duel, pool, verbs


def quick_duel(**names):
    return duel(Hall(pool(move_ms=200, bank_ms=0)), **names)


def test_a_reply_that_came_in_time_is_played_and_charged_no_lag():
    hall, alice, bob = quick_duel()
    hall.now = 5.1
    assert "MOVE" in verbs(bob.send(f"BID 1 2 id={bob.turn.keys['id']}", waited=4.95))
    alice.send("RESIGN")
    assert hall.records[0].rounds[0].moves[0].ms in (149, 150)


@pytest.mark.parametrize("move", ["BID 1 2", "bid 1x2 ", "BID 99 9"])
def test_a_reply_that_came_late_is_a_timeout_though_no_tick_has_ruled(move):
    hall, alice, bob = quick_duel()
    hall.now = 5.1
    heard = bob.send(f"{move} id={bob.turn.keys['id']}", waited=4.8)
    assert "MOVE" not in verbs(heard)
    assert codes(heard) == ["late"]
    alice.send("RESIGN")
    step = hall.records[0].rounds[0].moves[0]
    assert step.reason == "timeout"
    assert step.detail == "the reply came 100 ms after the deadline; it had 200 ms for the move, and no bank"


def test_an_illegal_reply_buys_no_time_but_is_charged_no_lag():
    hall, _, bob = quick_duel()
    hall.now = 3
    turn = bob.send(f"BID 99 9 id={bob.turn.keys['id']}", waited=2.85)[-1]
    assert int(turn.keys["move_ms"]) in (50, 51)
    hall.wait(0.08)
    assert bob.heard("FAULT")


class Timer:
    """Says whatever the test has set, of the turn that it names."""

    def __init__(self, client):
        client.timer, self.usages = self, []

    def heard(self, lines, lag):
        return self.usages

    def at_least(self):
        return self.usages

    at_most = at_least


def timed_duel():
    hall = Hall(pool(move_ms=200, bank_ms=0))
    alice, bob = hall.join("alice"), hall.connect()
    timer = Timer(bob.client)
    bob.send("HELLO bob\nPLAY")
    return hall, alice, bob, timer


def test_a_timed_bot_is_charged_what_its_timer_says_and_the_record_has_the_rest():
    hall, alice, bob, timer = timed_duel()
    timer.usages = [Usage(bob.turn.keys["id"], charged=0.1505, cpu=0.125, wait=2.85)]
    hall.wait(3)
    assert "MOVE" in verbs(bob.move())
    alice.send("RESIGN")
    (record,) = hall.records
    assert (record.steps()[0].ms, record.cpu_ms, record.wait_ms) == (150, (None, 125), (None, 2850))


def test_a_timed_bots_lateness_is_its_own_time_however_long_it_was_stopped():
    hall, alice, bob, timer = timed_duel()
    missed = bob.turn.keys["id"]
    timer.usages = [Usage(missed, charged=0.25, cpu=0.125, wait=1)]
    hall.wait(0.35)
    hall.now += 5
    timer.usages = [Usage(missed, charged=0.5, cpu=0.4, wait=6)]
    assert "came 300 ms after" in bob.send(f"RAISE id={missed}")[-1].comment
    alice.send("RESIGN")
    step = hall.records[0].steps()[0]
    assert (step.cpu_ms, step.wait_ms) == (125, 1000)
    assert step.detail.endswith("no bank; it used 125 ms of CPU, and was not charged for 1000 ms of waiting")


def test_a_timeout_is_ruled_on_the_least_that_a_turn_took_which_is_asked_for_only_in_doubt():
    hall, _, bob, timer = timed_duel()
    turn_id = bob.turn.keys["id"]
    timer.at_most, timer.at_least = lambda: [Usage(turn_id, 0.1, 0, 0)], lambda: pytest.fail("it was asked")
    hall.wait(1)
    timer.at_most, timer.at_least = lambda: [Usage(turn_id, 1, 0, 0)], lambda: [Usage(turn_id, 0.1, 0, 0)]
    hall.wait(1)
    assert not bob.heard("FAULT")
    timer.at_least = timer.at_most
    hall.wait(0.3)
    assert bob.heard("FAULT")


def test_a_reply_that_comes_while_its_timer_is_asked_is_read_before_a_timeout_is_ruled():
    hall, _, bob, timer = timed_duel()
    turn_id, asked = bob.turn.keys["id"], []
    timer.at_most = timer.at_least = lambda: asked.append(True) or [Usage(turn_id, 1, 0, 0)]
    timer.usages = [Usage(turn_id, 0.1, 0, 0)]
    hall.now += 1
    hall.lobby.tables.expire(hall.now - 0.01, hall.now, lambda client: asked and bob.move())
    assert bob.heard("MOVE")
    assert not bob.heard("FAULT")


def test_only_a_worker_can_say_what_a_turn_took():
    hall, _, bob = quick_duel()
    hall.wait(0.15)
    assert codes(bob.send(usage_line(Usage(bob.turn.keys["id"], 0, 0, 0)).strip())) == ["unknown-verb"]
    hall.wait(0.1)
    assert bob.heard("FAULT")


def test_a_reply_with_no_newline_is_named_in_the_log():
    hall, alice, bob = quick_duel()
    bob.send(f"RAISE id={bob.turn.keys['id']}".encode())
    hall.wait(0.25)
    alice.send("RESIGN")
    assert (
        hall.records[0]
        .steps()[0]
        .detail.startswith("its reply had no newline at the end, so it made no move")
    )


def test_a_house_bot_that_is_slow_or_dies_loses_nothing_and_resumes():
    hall, alice, house = quick_duel(bob="the-house")
    hall.wait(20, step=0.5)
    house.hang_up()
    hall.wait(20, step=0.5)
    hall.play_out(alice, hall.join("the-house"))
    assert not alice.heard("FAULT")
    assert [record.reason for record in hall.records] == ["played"]


def test_a_match_whose_house_bot_never_returns_counts_for_nobody():
    hall, alice, house = quick_duel(bob="the-house")
    house.hang_up()
    hall.wait(HOUSE_PATIENCE_S + 2, step=1)
    assert codes(alice.read()) == ["internal-error"]
    assert not hall.records


def test_leaving_while_the_house_is_down_is_still_a_loss():
    hall, alice, house = quick_duel(bob="the-house")
    house.hang_up()
    alice.hang_up()
    assert [record.places for record in hall.records] == [[2, 1]]


def test_strangers_are_metered_by_address_and_accounts_there_are_not():
    hall = Hall(lines_per_second=10)
    alice = hall.join("alice")
    verdicts = [codes(hall.connect().send("NONSENSE\n" * 89 + "NONSENSE"))[-1] for _ in range(15)]
    assert verdicts[0] == "unknown-verb"
    assert verdicts[-1] == "flood"
    assert verbs(alice.send("PING")) == ["PONG"]
    assert hall.join("bob").heard("MATCH")
    hall.wait(30, step=1)
    assert verbs(hall.connect().send("PING")) == ["ARENA", "PONG"]
