from collections import Counter

import pytest

from arena.core.referee.match import Match
from arena.ladder.matchmaking.queue import ANCHOR_EVERY
from tests.support.club import Club
from tests.support.lobby import verbs


def test_a_lone_newcomer_gets_a_house_bot_after_a_second_and_never_waits_again():
    club = Club()
    alice = club.enter("alice")
    club.run(0.95)
    assert not alice.heard("MATCH")
    club.run(0.15)
    assert alice.heard("MATCH")
    club.run(1)
    assert len(alice.heard("MATCH")) >= 9


def test_two_entries_meet_at_once_and_mostly_play_each_other():
    club = Club()
    alice = club.enter("alice")
    club.enter("bob")
    assert set(alice.heard("MATCH")[0]["players"].split(",")) == {"alice", "bob"}
    club.run(20)
    assert len(club.matches_of("alice", "bob")) > 0.8 * len(club.matches_of("alice"))


def test_a_house_only_pool_starts_at_once_and_keeps_people_apart():
    club = Club("house_only = true\nrated = false")
    assert club.enter("alice").heard("MATCH")
    club.enter("bob")
    club.run(3)
    assert club.matches_of("bob")
    assert not club.matches_of("alice", "bob")


def test_house_bots_alone_play_nothing():
    club = Club()
    club.run(10)
    assert not club.records
    assert not club.lobby.tables.live


@pytest.mark.parametrize("seats", [2, 4])
def test_everybody_meets_the_anchor_steadily(seats):
    club = Club(f"seats = {seats}")
    names = [f"bot{number}" for number in range(8)]
    for name in names:
        club.enter(name)
    club.run(25)
    for name in names:
        anchored = "".join("A" if "house-odds" in r.players else "." for r in club.matches_of(name))
        assert len(anchored) > 40
        assert "." * 21 not in anchored
    assert len(club.matches_of("house-odds")) < 0.5 * len(club.records)


def test_seats_openers_and_neighbours_balance():
    club = Club("seats = 3", house=())
    for name in "abc":
        club.enter(name, tables=20)
    club.run(15)
    total = len(club.records)
    assert total > 1000
    seats = Counter(record.players.index("a") for record in club.records)
    openers = Counter(record.players[record.rounds[0].moves[0].seat] for record in club.records)
    after_a = Counter(record.players[(record.players.index("a") + 1) % 3] for record in club.records)
    for counts, ways in ((seats, 3), (openers, 3), (after_a, 2)):
        assert [count / total for count in counts.values()] == pytest.approx([1 / ways] * ways, abs=0.07)


def test_entries_of_one_account_never_share_a_rated_table():
    club = Club("seats = 3")
    for name in ("alice", "alice@v2", "ALICE@v3", "bob"):
        club.enter(name)
    club.run(10)
    assert all(club.matches_of(name) for name in ("alice", "alice@v2", "ALICE@v3"))
    assert max(sum(name.lower().startswith("alice") for name in r.players) for r in club.records) == 1


def test_accomplices_who_queue_while_everyone_else_is_busy_cannot_keep_meeting():
    club = Club()
    for number in range(8):
        club.enter(f"slow{number}", think=30)
    club.run(2)
    club.enter("alice")
    club.enter("mallory")
    club.run(20)
    assert len(club.matches_of("alice", "mallory")) <= len(club.matches_of("alice")) / 5 + 1


def test_slow_bots_out_of_step_still_meet():
    club = Club()
    club.enter("alice", think=8)
    club.run(4)
    club.enter("bob", think=8)
    club.run(300, step=0.25)
    assert len(club.matches_of("alice", "bob")) > 0.6 * len(club.matches_of("alice"))


def test_opponents_are_varied_and_close_ones_more_likely():
    club = Club("pace = 0", house=())
    ratings = {f"{kind}{n}": rating for kind, rating in (("weak", 1000), ("good", 2000)) for n in range(6)}
    for name in ratings:
        club.enter(name, tables=4)
    club.settle(*ratings, ratings=ratings)
    club.run(8)
    assert len({frozenset(record.players) for record in club.records}) == 12 * 11 / 2
    close = sum(record.players[0][:4] == record.players[1][:4] for record in club.records) / len(club.records)
    assert 5 / 11 + 0.03 < close < 0.7


def test_new_entries_play_flat_out_and_settled_ones_at_the_pace():
    club = Club("pace = 20")
    club.settle("veteran", "veteran@b")
    veteran = club.enter("veteran", tables=8)
    club.enter("veteran@b")
    club.enter("novice")
    club.run(60)
    assert 10 <= len(club.matches_of("veteran")) + len(club.matches_of("veteran@b")) <= 20
    assert len(club.matches_of("novice")) > 200
    assert "pace" in club.waits(veteran)


def test_a_settled_entry_slows_further_while_it_stays():
    club = Club("pace = 60")
    club.enter("alice")
    club.settle("alice")
    club.run(200, step=0.25)
    early = len(club.records)
    club.run(1000, step=0.5)
    before = len(club.records)
    club.run(200, step=0.25)
    assert len(club.records) - before < 0.6 * early


def test_pace_zero_lifts_the_pace_and_the_budget():
    club = Club("pace = 0", "log_mb_per_day = 0.001")
    club.enter("alice")
    club.settle("alice")
    club.run(10)
    assert len(club.records) > 50


def test_a_low_budget_is_shared_by_account_however_many_tables_each_asks_for():
    club = Club("rated = false", "log_mb_per_day = 0.05")
    greedy = [club.enter(f"greedy@{number}", tables=8) for number in range(4)]
    club.run(5)
    spent = len(club.records)
    club.enter("alice")
    club.enter("bob")
    club.run(40_000, step=10)
    turns = Counter(name.partition("@")[0] for record in club.records[spent:] for name in set(record.players))
    assert min(turns["alice"], turns["bob"]) > 20
    assert turns["greedy"] <= 2 * min(turns["alice"], turns["bob"])
    assert len(club.records) * 110 < 50_000
    assert "pace" in club.waits(greedy[0])


def test_the_unsettled_go_first_when_tables_are_scarce_but_starve_nobody():
    club = Club("house_only = true", house=["house-odds"], house_tables=1)
    club.enter("first", "matches=1")
    club.enter("veteran")
    club.settle("veteran")
    club.enter("novice")
    club.run(10)
    assert "novice" in club.records[1].players
    assert len(club.matches_of("veteran")) >= 2


def test_a_bot_that_crashes_for_ever_is_backed_off_and_forgiven_after_a_whole_match():
    club = Club()
    club.enter("honest")
    for _ in range(600):
        crasher = club.join("crasher", "")
        club.run(0.1)
        crasher.hang_up()
    assert 3 <= sum(record.reason == "forfeit" for record in club.records) <= 8
    assert len(club.matches_of("honest")) > 100
    mended = club.enter("crasher")
    assert club.waits(mended) == {"backoff"}
    before = len(club.matches_of("crasher"))
    club.run(80, step=0.25)
    assert len(club.matches_of("crasher")) > before + 10


def test_one_client_cannot_take_every_table_of_a_house_bot():
    club = Club(house=["house-odds"], house_tables=32)
    hog = club.enter("hog", tables=64, think=1000)
    club.run(2)
    assert len(hog.client.seats) == 16
    alice = club.enter("alice", "vs=house-odds")
    club.run(0.1)
    assert alice.heard("MATCH")


def test_an_account_has_a_cap_on_tables_across_its_entries():
    club = Club(top="[limits]\ntables_per_account = 5")
    entries = [club.enter(f"alice@{number}", tables=4, think=1000) for number in range(3)]
    club.run(3)
    assert sum(len(entry.client.seats) for entry in entries) == 5


def test_vs_is_unrated_and_needs_to_be_named_back():
    club = Club()
    alice = club.enter("alice", "vs=bob")
    bob = club.enter("bob")
    club.run(3)
    assert not alice.heard("MATCH")
    assert club.waits(alice) == {"opponent"}
    bob.send("PLAY vs=ALICE matches=2")
    club.run(3)
    assert [record.rated for record in club.matches_of("alice")] == [False, False]
    assert club.matches_of("alice") == club.matches_of("alice", "bob")


def test_vs_seats_the_house_bots_named_and_fills_the_rest():
    club = Club("seats = 3")
    club.enter("alice", "vs=house-bluffer matches=10")
    club.run(5)
    assert len(club.matches_of("alice", "house-bluffer")) == 10


@pytest.mark.parametrize("vs", ["bob,carol", "alice", "house-ods"])
def test_an_impossible_vs_is_refused(vs):
    alice = Club().connect()
    *_, error, done = alice.send(f"HELLO alice\nPLAY vs={vs}")
    assert (error.keys["code"], done.verb) == ("bad-opponent", "DONE")


def test_without_house_bots_a_lone_entry_is_told_why_it_waits():
    club = Club(house=())
    alice = club.enter("alice")
    club.run(2)
    assert club.waits(alice) == {"opponent"}
    assert "MATCH" in verbs(club.connect().send("HELLO bob\nPLAY"))


def test_accounts_that_have_gone_are_forgotten():
    club = Club()
    club.enter("gone", "matches=1")
    club.enter("patient", "vs=nobody")
    club.run(2)
    club.run(5000, step=50)
    assert set(club.matchmaker._accounts) == {"patient"}


def test_entries_that_have_gone_are_forgotten_though_their_account_stays():
    club = Club()
    club.enter("alice@old", "matches=1")
    club.enter("alice", "vs=nobody")
    club.run(2)
    club.run(5000, step=50)
    assert [entry for entry, *_ in club.matchmaker._accounts["alice"].forms] == ["alice"]


def test_staying_away_does_not_shorten_a_long_rest():
    club = Club("pace = 0.001")
    club.settle("alice")
    alice = club.enter("alice", "matches=1")
    club.run(2)
    alice.hang_up()
    club.run(5000, step=50)
    club.enter("alice")
    club.run(2)
    assert len(club.records) == 1


def test_resigning_between_forfeits_does_not_dodge_the_back_off():
    club = Club("house_only = true")
    for farewell in [None, "QUIT"] * 3:
        crasher = club.join("crasher")
        club.run(0.1)
        if farewell:
            crasher.send(farewell)
        crasher.hang_up()
    assert club.waits(crasher) == {"backoff"}


def test_slow_bots_that_ask_for_one_match_at_a_time_still_meet():
    club = Club()
    bots = [club.enter("alice", "matches=1", think=8)]
    club.run(4)
    bots.append(club.enter("bob", "matches=1", think=8))
    for _ in range(1200):
        club.run(0.25, step=0.25)
        for bot in bots:
            if not bot.client.request:
                bot.send("PLAY matches=1")
    assert len(club.matches_of("alice", "bob")) > 0.6 * len(club.matches_of("alice"))


def test_void_matches_do_not_use_up_the_budget(monkeypatch, caplog):
    club = Club("house_only = true", "log_mb_per_day = 0.01")
    club.enter("alice")
    with monkeypatch.context() as patch:
        patch.setattr(Match, "record", None)
        club.run(2)
    assert "is void" in caplog.text
    club.run(1)
    assert club.records


def test_a_quiet_pool_gets_no_more_of_a_low_budget_than_a_crowded_one():
    quiet = '[pools.quiet]\nrules = "classic,start_dice=1"\nhouse_only = true'
    club = Club(f"house_only = true\n{quiet}", "log_mb_per_day = 50", spent=1e9)
    for number in range(5):
        club.enter(f"bot{number}", "duel")
    club.enter("loner", "quiet")
    club.run(20, step=0.004)
    assert len(club.records) > 24
    assert len(club.matches_of("loner")) <= len(club.records) / 6 + 2


def test_a_crowd_of_unanswered_challenges_hides_nobody_and_each_can_still_be_taken_up():
    club = Club()
    idlers = [club.join(f"idler{number}", f"vs=rival{number}") for number in range(100)]
    club.enter("alice")
    club.enter("bob")
    club.run(3)
    assert len(club.matches_of("alice", "bob")) > 0.8 * len(club.matches_of("alice"))
    assert [club.waits(idler) for idler in idlers] == [{"opponent"}] * 100
    club.join("rival57", "vs=idler57")
    club.run(0.5)
    assert [number for number, idler in enumerate(idlers) if idler.heard("MATCH")] == [57]


def test_unrated_play_cannot_take_every_table_of_the_anchor():
    club = Club(house=["house-odds"], house_tables=8)
    for number in range(10):
        club.join(f"sitter{number}", "vs=house-odds")
    alice = club.enter("alice")
    club.run(1.2)
    assert alice.heard("MATCH")


@pytest.mark.parametrize(
    ("pool", "joins"), [("", True), ("seats = 3", False), ('rules = "plain,start_dice=1"', False)]
)
def test_the_solver_fills_seats_only_in_pools_that_it_has_solved_and_comes_to_any_when_asked(pool, joins):
    club = Club(pool, house=("house-random", "house-odds", "house-solver"))
    club.enter("alice")
    club.run(30)
    assert len(club.matches_of("alice")) > 2 * ANCHOR_EVERY  # By then it is owed each house bot.
    assert bool(club.matches_of("house-solver")) == joins
    club.enter("bob", "duel vs=house-solver")
    club.run(2)
    assert club.matches_of("bob", "house-solver")
