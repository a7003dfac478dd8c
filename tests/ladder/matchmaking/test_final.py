from collections import Counter

from arena.referee.rerun import verify
from tests.support.club import Club

FINAL = 'roster = ["Ann", "bob", "cy", "di"]\nstart = 2026-01-01T00:00:10Z\nmatches = 6\ngrace_s = 20\n'


def pairs(records):
    return Counter(frozenset(record.players) for record in records)


def test_it_waits_for_the_start_then_plays_every_pair_from_both_seats_and_says_done():
    club = Club(FINAL)
    bots = [club.enter(name) for name in ("Ann", "bob", "cy", "di")]
    club.run(9.9)
    assert not club.lobby.tables.live
    assert club.waits(bots[0]) == {"start"}
    club.run(10)
    assert list(Counter(tuple(record.players) for record in club.records).values()) == [3] * 12
    assert sorted(record.fixture for record in club.records) == list(range(36))
    assert all(len(bot.heard("DONE")) == 1 for bot in bots)
    assert bots[0].send("PLAY")[0].keys["code"] == "final-over"


def test_larger_tables_give_everybody_every_seat_equally():
    club = Club(FINAL + "seats = 3")
    for name in ("Ann", "bob", "cy", "di"):
        club.enter(name, tables=2)
    club.run(25)
    seated = Counter(pair for record in club.records for pair in enumerate(record.players))
    assert list(seated.values()) == [6] * 12


def test_only_the_roster_may_join():
    club = Club(FINAL)
    assert club.enter("eve").heard("ERROR")[0]["code"] == "not-on-roster"


def test_absentees_forfeit_after_the_grace_and_never_play_each_other():
    club = Club(FINAL)
    ann = club.enter("Ann")
    club.enter("bob")
    club.run(29)
    assert pairs(club.records) == {frozenset(("Ann", "bob")): 6}
    club.run(3)
    forfeits = club.records[6:]
    assert len(forfeits) == 24
    for record in forfeits:
        verify(record)
        assert record.players[record.places.index(2)] in ("cy", "di")
        assert record.rounds[0].moves[0].reason == "absent"
    assert ann.heard("DONE")


def test_a_latecomer_within_the_grace_forfeits_nothing():
    club = Club(FINAL)
    for name in ("Ann", "bob", "cy"):
        club.enter(name)
    club.run(28)
    club.enter("di")
    club.run(10)
    assert [record.reason for record in club.records] == ["played"] * 36


def test_after_a_restart_only_what_is_missing_is_played():
    club = Club(FINAL, played=[["bob", "ann"]] * 6 + [["cy", "di"]] * 2)
    for name in ("Ann", "bob", "cy", "di"):
        club.enter(name)
    club.run(20)
    played = pairs(club.records)
    assert (played[frozenset(("Ann", "bob"))], played[frozenset(("cy", "di"))], played.total()) == (0, 4, 28)
