from random import Random

import pytest

from arena.core.lobby.watchers import Watchers
from tests.support.lobby import Hall, codes, duel, noise, pieces, pool, verbs


def said_to(chunks, rules="classic"):
    hall = Hall(pool(rules))
    alice, bob = hall.join("alice"), hall.connect()
    for chunk in (*chunks, b""):
        bob.send(chunk)
    alice.read()
    return alice.text, bob.text


def test_a_dialogue_is_the_same_byte_by_byte_as_in_one_packet():
    data = b"\xef\xbb\xbf\xff\xfb\x1fhello bob\r\n\r\nPLAY\r\nPING\nbid\t2x4  ID=1\r\nRESIGN"
    whole = said_to([data])
    assert said_to(bytes([byte]) for byte in data) == whole
    said = "ARENA WELCOME QUEUED MATCH ROUND TURN PONG MOVE LEFT END"
    assert " ".join(text.split()[0] for text in whole[1]) == said


@pytest.mark.parametrize("rules", ["tavern", "stacked", "common-hand"])
def test_no_bytes_crash_the_dialogue_and_splitting_changes_nothing(rules, caplog):
    rng = Random(rules)
    for _ in range(150):
        data = rng.choice([b"", b"HELLO bob\nPLAY\n"]) + noise(rng, 60)
        whole = said_to([data], rules)
        assert said_to(pieces(data, rng), rules) == whole, data
        assert all(text.isascii() and text.isprintable() for text in whole[1]), data
    assert not caplog.records


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (b"HELLO caf\xe9\n", "bad-encoding"),
        ("PLAY", "not-signed-in"),
        ("HELLO a\nHELLO b", "signed-in"),
        ("HELLO a\nPLAY dual", "unknown-pool"),
        ("HELLO a\nPLAY matches=0", "bad-syntax"),
        ("HELLO a tables=257", "bad-syntax"),
        ("RESIGN", "unknown-match"),
        ("WATCH nothing", "unknown-match"),
        ("LIAR", "missing-id"),
        ("PLYA", "unknown-verb"),
    ],
)
def test_a_mistake_gets_its_code_and_advice(text, code):
    lines = Hall().connect().send(text)
    assert codes(lines) == [code]
    assert all(line.comment for line in lines if "code" in line.keys)


def test_done_comes_once_after_the_last_match():
    hall = Hall()
    alice, bob = hall.join("alice tables=2", "matches=3"), hall.join("bob tables=2", "")
    hall.play_out(alice, bob)
    assert (len(alice.heard("END")), len(alice.heard("DONE")), alice.text[-1]) == (3, 1, "DONE")
    assert not bob.heard("DONE")
    assert verbs(bob.send("STOP")) == ["DONE"]


def test_a_refused_play_in_mid_match_gets_its_done_after_the_match():
    _, alice, bob = duel()
    assert verbs(alice.send("PLAY nowhere\nSTOP")) == ["ERROR"]
    bob.send("QUIT")
    assert verbs(alice.read()) == ["LEFT", "END", "DONE"]


def test_a_seat_that_is_out_is_done_and_hears_no_more():
    hall = Hall(pool(seats=3))
    alice, *others = (hall.join(name) for name in ("alice", "bob", "carol"))
    alice.read()
    assert verbs(alice.send("RESIGN")) == ["LEFT", "OUT", "DONE"]
    hall.play_out(*others)
    assert (alice.read(), hall.records[0].places[0]) == ([], 3)


def test_a_flood_is_dropped_but_a_steady_talker_is_not():
    hall = Hall(lines_per_second=10)
    peer = hall.connect()
    for _ in range(30):
        assert not codes(peer.send("PING\n" * 8))
        hall.wait(1, step=1)
    assert codes(peer.send("PING\n" * 500)) == ["flood"]


def test_one_request_with_a_long_answer_is_no_flood_but_a_few_are():
    hall = Hall(lines_per_second=1)
    for number in range(250):
        hall.connect().send(f"HELLO bot{number}")
    peer = hall.connect()
    assert verbs(peer.send("WHO"))[-1] == "OK"
    assert codes(peer.send("WHO\nWHO")) == ["flood"]


def test_a_watcher_follows_only_so_many_matches_at_once():
    hall = Hall(tables_per_account=100)
    for name in ("carol", "dave"):
        hall.join(f"{name} tables=100", "")
    watcher = hall.connect()
    watcher.send("WATCH\nWATCH\nWATCH")
    assert len(watcher.heard("MATCH")) == Watchers.MOST_AT_ONCE < len(hall.lobby.tables.live)


def test_a_watchers_time_to_sign_in_starts_when_its_match_ends():
    hall, alice, _ = duel(Hall(pool(move_ms=None), sign_in_s=10))
    watcher = hall.connect()
    watcher.send("WATCH matches=1")
    hall.wait(60, step=1)
    alice.send("RESIGN")
    hall.wait(9, step=1)
    assert verbs(watcher.read()) == ["LEFT", "END"]
    hall.wait(3, step=1)
    assert codes(watcher.read()) == ["sign-in-timeout"]
