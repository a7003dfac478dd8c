from collections import Counter
from itertools import combinations, pairwise

import pytest

from arena.ladder.matchmaking.rotation import RUN_MATCHES
from tests.support.submitted_club import SubmittedClub

FINAL = (
    '[pools.final]\nrules = "classic,start_dice=1"\nstart = 2026-01-01T00:00:02Z\nmatches = 2\ngrace_s = 5\n'
)


def meetings(club, pool="duel"):
    tables = (record.players for record in club.records if record.pool == pool)
    return Counter(pair for players in tables for pair in combinations(sorted(players), 2))


@pytest.mark.parametrize("at_once", [2, 4])
def test_few_run_at_once_yet_all_play_alike_and_everybody_meets_everybody(at_once):
    club = SubmittedClub(at_once=at_once)
    names = club.submit_many(10)
    club.run(80)
    played = [club.counts()[name] for name in names]
    assert club.most_awake == at_once
    assert max(played) < 2 * min(played)
    assert set(combinations(names, 2)) <= set(meetings(club))
    assert club.house_share(*names) < 0.3  # A newcomer is owed three in twenty.


def test_a_rematch_waits_as_long_as_if_all_were_awake():
    club = SubmittedClub(at_once=3)
    names = club.submit_many(20)
    club.run(30)
    for name in names:
        opponents = [next(p for p in record.players if p != name) for record in club.matches_of(name)]
        for other in set(opponents) & set(names):
            turns = [number for number, opponent in enumerate(opponents) if opponent == other]
            assert all(later - earlier > 8 for earlier, later in pairwise(turns))
    assert len(club.records) > 100


def test_with_room_for_all_nobody_is_started_twice():
    club = SubmittedClub(at_once=4)
    names = club.submit_many(4)
    club.run(10)
    assert sorted(club.woken) == names
    assert min(club.counts()[name] for name in names) > RUN_MATCHES


def test_a_new_version_is_woken_first_and_plays_on_among_settled_ones():
    club = SubmittedClub(at_once=4)
    club.settle(*club.submit_many(40))
    club.run(5)
    start = len(club.woken)
    club.submit("new@1")
    club.run(1)
    assert club.woken[start] == "new@1"
    club.run(30)
    assert club.counts()["new@1"] == max(club.counts().values()) > RUN_MATCHES
    assert club.house_share("new@1") < 0.3


def test_a_connected_entry_gets_submitted_opponents():
    club = SubmittedClub(at_once=2)
    names = club.submit_many(20)
    club.settle(*names)
    club.enter("laptop")
    club.run(15)
    assert sum(bool(club.matches_of("laptop", name)) for name in names) >= 15


def test_pools_share_the_places():
    club = SubmittedClub('[pools.other]\nrules = "classic,start_dice=1"', at_once=2)
    names = club.submit_many(4) + club.submit_many(4, "other", "other")
    club.run(60)
    played = [club.counts()[name] for name in names]
    assert max(played) < 3 * min(played)
    assert club.house_share(*names) < 0.35


def test_without_house_bots_two_do_not_keep_the_places_to_themselves():
    club = SubmittedClub(at_once=2, house=())
    club.submit_many(6)
    club.run(40)
    assert len(meetings(club)) == 15
    assert max(meetings(club).values()) < len(club.records) / 5


def test_a_settled_ladder_keeps_its_pace_and_starts_few_bots():
    club = SubmittedClub("pace = 6", at_once=16)
    names = club.submit_many(40)
    club.settle(*names)
    club.run(100, step=0.1)
    assert max(club.counts()[name] for name in names) <= 11
    assert len(club.woken) < len(club.records) / 2


def test_the_log_budget_holds_and_nobody_is_started_for_nothing():
    club = SubmittedClub(top="log_mb_per_day = 0.04", at_once=4)
    club.submit_many(12)
    club.run(30)
    matches, woken = len(club.records), len(club.woken)
    club.run(30)
    assert len(club.records) <= matches + 1 < 70
    assert len(club.woken) <= woken + 2


@pytest.mark.parametrize("fault", ["never_starts", "crashes", "unstartable"])
def test_a_bot_that_fails_at_once_is_backed_off_and_the_rest_play(fault):
    club = SubmittedClub(at_once=2)
    names = club.submit_many(3)
    getattr(club, fault).update(club.submit("broken@1"))
    club.run(60)
    assert 4 <= club.woken.count("broken@1") <= 12
    assert min(club.counts()[name] for name in names) > 2 * RUN_MATCHES
    assert bool(club.counts()["broken@1"]) == (fault == "crashes")


def test_a_withdrawn_version_finishes_its_match_and_gets_no_other_by_asking():
    club = SubmittedClub(at_once=2)
    club.think["ann@1"] = 1
    club.submit("ann@1", "bob@1")
    while not club.lobby.tables.live:
        club.run(0.05)
    club.withdraw("ann@1")
    next(peer for run, peer in club.runs.items() if run.entry == "ann@1").send("PLAY")
    club.run(10)
    assert [record.reason for record in club.matches_of("ann@1")] == ["played"]
    assert [run.entry for run in club.runs] == ["bob@1"]


@pytest.mark.parametrize(("seats", "at_once"), [(2, 2), (2, 4), (3, 2)])
def test_a_final_wakes_a_roster_larger_than_the_places(seats, at_once):
    roster = [f"bot{number}" for number in range(5)]
    club = SubmittedClub(f"{FINAL}seats = {seats}\nroster = {[*roster, 'laptop']}", at_once=at_once)
    names = club.submit_many(5)
    club.enter("laptop", "final")
    club.run(40)
    final = [record for record in club.records if record.pool == "final"]
    tables = Counter(tuple(sorted(record.players)) for record in final if not record.round_robin)
    assert tables == dict.fromkeys(combinations([*names, "laptop"], seats), 2)
    assert {record.reason for record in final} == {"played"}
    assert club.most_awake == max(seats, at_once)
    assert club.records[-1].pool == "duel"


def test_in_a_final_a_bot_that_never_starts_is_absent_but_one_that_the_arena_fails_is_waited_for():
    club = SubmittedClub(f"{FINAL}roster = ['ann', 'bob', 'broken', 'unlucky']", at_once=2)
    club.submit("ann@1", "bob@1", "broken@1", "unlucky@1", pool=None)
    club.never_starts.add("broken@1")
    club.unstartable.add("unlucky@1")
    club.run(30)
    assert meetings(club, "final") == {("ann@1", "bob@1"): 2}
    club.unstartable.clear()
    club.run(50)
    assert len(club.records) == 12
    assert all((record.reason == "played") == ("broken@1" not in record.players) for record in club.records)


def test_to_connect_is_no_way_round_the_deadline_of_a_final():
    club = SubmittedClub(f"{FINAL}roster = ['ann', 'bob']", at_once=2)
    club.submit("ann@1", "bob@1", pool=None)
    ann = club.enter("ann", "final")
    club.run(5)
    assert meetings(club, "final") == {("ann@1", "bob@1"): 2}
    assert ann.heard("DONE")
    assert ann.send("PLAY final")[0].keys["code"] == "not-on-roster"


def test_after_a_restart_a_final_goes_on_with_its_submitted_bots():
    played = [(["ann@1", "bob@1"], 0)]
    club = SubmittedClub(f"{FINAL}roster = ['ann', 'bob']", at_once=2, played=played)
    club.version_for = lambda name, start: name if "@" in name else f"{name}@2"
    club.submit("ann@1", "ann@2", "bob@1", pool=None)
    club.run(5)
    assert [(record.fixture, sorted(record.players)) for record in club.records] == [(1, ["ann@1", "bob@1"])]
