from collections import Counter

import pytest

from arena.core.record import Result
from arena.core.referee.match import Match
from arena.core.referee.rerun import verify
from tests.support.club import Club

FINAL = 'roster = ["Ann", "bob", "cy", "di"]\nstart = 2026-01-01T00:00:10Z\nmatches = 6\ngrace_s = 20\n'
PAIR = 'roster = ["ann", "bob"]\nstart = 2026-01-01T00:00:10Z\nmatches = 3\ngrace_s = 20\n'


def pairs(records):
    return Counter(frozenset(record.players) for record in main(records))


def main(records):
    """Without any play-off."""
    return [record for record in records if not record.round_robin]


def test_it_waits_for_the_start_then_plays_every_pair_from_both_seats_and_says_done():
    club = Club(FINAL)
    bots = [club.enter(name) for name in ("Ann", "bob", "cy", "di")]
    club.run(9.9)
    assert not club.lobby.tables.live
    assert club.waits(bots[0]) == {"start"}
    club.run(30)
    assert list(Counter(tuple(record.players) for record in main(club.records)).values()) == [3] * 12
    assert sorted(record.fixture for record in main(club.records)) == list(range(36))
    assert all(len(bot.heard("DONE")) == 1 for bot in bots)
    assert bots[0].send("PLAY")[0].keys["code"] == "final-over"


def test_larger_tables_give_everybody_every_seat_equally():
    club = Club(FINAL + "seats = 3")
    for name in ("Ann", "bob", "cy", "di"):
        club.enter(name, tables=2)
    club.run(25)
    seated = Counter(pair for record in main(club.records) for pair in enumerate(record.players))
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
    club.run(6)
    forfeits = main(club.records)[6:]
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
    assert [record.reason for record in main(club.records)] == ["played"] * 36


def test_after_a_restart_only_what_is_missing_is_played():
    club = Club(
        FINAL, played=[(["bob", "ann"], 6 * n) for n in range(6)] + [(["cy", "di"], n) for n in (5, 17)]
    )
    for name in ("Ann", "bob", "cy", "di"):
        club.enter(name)
    club.run(20)
    played = pairs(club.records)
    assert (played[frozenset(("Ann", "bob"))], played[frozenset(("cy", "di"))], played.total()) == (0, 4, 28)
    assert sorted(record.fixture for record in main(club.matches_of("cy", "di"))) == [11, 23, 29, 35]


def test_an_entrant_who_asks_for_one_match_at_a_time_is_not_absent_while_it_plays():
    club = Club(PAIR)
    ann = club.enter("ann", "matches=1", think=30)
    club.enter("bob", tables=2)
    club.run(35, step=0.25)
    ann.send("PLAY")
    club.run(100, step=0.25)
    assert [record.reason for record in main(club.records)] == ["played"] * 3


def test_an_entrant_who_stays_at_a_table_of_another_pool_cannot_hold_up_the_final():
    club = Club(PAIR + "[pools.slow]\nmove_ms = 86400000")
    staller = club.enter("ann", "slow matches=1", think=9999)
    club.run(2)
    staller.send("PLAY duel")
    bob = club.enter("bob")
    club.run(25, step=0.25)
    assert (club.records, club.waits(bob)) == ([], {"start", "opponent"})
    club.run(6, step=0.25)
    assert [record.players[record.places.index(1)] for record in main(club.records)] == ["bob"] * 3
    assert bob.heard("DONE")


def test_an_entrant_who_reconnects_in_mid_match_loses_nothing():
    club = Club(PAIR)
    ann = club.enter("ann secret=s", think=9999)
    club.enter("bob")
    club.run(11)
    ann.hang_up()
    club.run(30, step=0.25)
    back = club.enter("ann secret=s")
    club.run(2)
    assert [record.reason for record in main(club.records)] == ["played"] * 3
    assert len(back.heard("DONE")) == 1


def test_a_match_that_ends_with_no_record_is_played_again(monkeypatch, caplog):
    club = Club(PAIR)
    club.enter("ann")
    club.enter("bob")
    with monkeypatch.context() as patch:
        patch.setattr(Match, "record", None)
        club.run(10.5)
    assert "is void" in caplog.text
    club.run(2)
    assert sorted(record.fixture for record in main(club.records)) == [0, 1, 2]


def test_it_ends_by_showing_the_first_beat_the_second_once_the_standings_count_every_match():
    club = Club(FINAL.replace("= 6", "= 5") + "show_s = 5\nhost_starts = true")
    final, club.counts = club.finals["duel"], False
    club.enter("Ann")
    club.enter("bob")
    club.run(40, step=0.5)
    assert (club.records, final.state().stage) == ([], "waiting")
    final.start_round()
    club.run(24)
    assert (final.state().played, final.state().total, final.state().showing) == (25, 30, None)
    club.counts = True
    club.run(1)
    first, second, *absentees = club.standings()
    shown = next(record for record in club.records if record.match == final.state().showing.match)
    assert dict(zip(shown.players, shown.places, strict=True)) == {first.name: 1, second.name: 2}
    assert [row.place for row in absentees] == [0, 0]
    club.run(10, step=0.5)
    assert final.state().stage == "over"
    assert club.enter("cy").heard("ERROR")[0]["code"] == "final-over"


def test_the_barred_are_not_drawn():
    club = Club(FINAL)
    club.finals["duel"].set_field([], {"cy", "di"}.__contains__)
    club.enter("Ann")
    club.enter("bob")
    club.run(15)
    state = club.finals["duel"].state()
    assert ([entrant.name for entrant in state.entrants], state.total) == (["Ann", "bob"], 6)
    assert pairs(club.records) == {frozenset(("Ann", "bob")): 6}


LEVEL = [
    Result(
        pool="duel", players=["ann", "bob"], places=[1 + game % 2, 2 - game % 2], fixture=game, round_robin=0
    )
    for game in range(4)
]


@pytest.mark.parametrize("restart", [None, "with its state", "from the log alone"])
def test_those_who_share_a_medal_play_off(restart):
    def club_after(played, earlier=None):
        club = Club(PAIR.replace("= 3", "= 4") + "show_s = 0", played=played, earlier=earlier)
        club.peers = [club.enter(name) for name in ("ann", "bob")]
        return club

    club, before = club_after(LEVEL), []
    while len(club.records) < 2:
        club.run(0.05)
    assert not any(peer.heard("DONE") for peer in club.peers)
    if restart:
        before = club.records
        club = club_after(LEVEL + before, club.finals["duel"].state() if "state" in restart else None)
    club.run(25)
    assert sorted((r.round_robin, r.rated, r.fixture) for r in before + club.records) == [
        (1, False, n) for n in range(5)
    ]
    assert [(row.place, row.matches, row.tie_break.by) for row in club.standings()] == [
        (1, 4, "play-off"), (2, 4, "play-off"),
    ]  # fmt: skip
    assert club.finals["duel"].state().stage == "over"
    assert all(peer.heard("DONE") for peer in club.peers)
