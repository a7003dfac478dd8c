from collections import Counter

import msgspec
import pytest

from arena.core.referee.match import Match
from arena.core.referee.rerun import verify
from arena.core.standing import Standing
from arena.errors import UsageError
from arena.ladder.config import PoolConfig
from arena.ladder.finals.seeds import Qualifying, drawn
from arena.ladder.finals.state import FinalState, progress
from arena.results.state.decisions import Decision, Decisions
from tests.support.club import Club
from tests.support.submitted_club import SubmittedClub

NAMES = ["ann", "bob", "cy", "di", "ed", "flo"]
SEEDED = 'seed_from = "ladder"\n[pools.ladder]'


def terms(*keys, roster=NAMES, show_s=0, matches=3):
    keys = [f"roster = {roster}" if roster else "", f"show_s = {show_s}", f"matches = {matches}", *keys]
    return "knockout = true\nstart = 2026-01-01T00:00:01Z\ngrace_s = 5\n" + "\n".join(keys)


def club_of(config, names=NAMES, tables=1, **options):
    club = Club(config, house=(), **options)
    club.peers = {name: club.enter(name, tables=tables) for name in names}
    return club


def state(club):
    """As it comes back from the database."""
    return msgspec.json.decode(msgspec.json.encode(club.finals["duel"].state()), type=FinalState)


def run_until(club, condition, step=0.25):
    for _ in range(2000):
        if condition(state(club)):
            return state(club)
        club.run(step, step)
    raise AssertionError(state(club))


def ending(club):
    return run_until(club, lambda final: final.stage == "over")


def seed(club, *names, barred=()):
    club.finals["duel"].set_field(names, set(barred).__contains__)


def places(club):
    return {row.name: row.place for row in club.standings()}


def check(final, records, needed=2):
    """The bracket against the raw log: each tie stops at the win that decides it."""
    wins = Counter((r.knockout.tie, r.players[r.places.index(1)]) for r in records)
    ties = [tie for tie in final.ties if not tie.bye]
    for tie in ties:
        assert tie.score.wins == tuple(wins[tie.number, final.entrants[seed - 1].name] for seed in tie.seeds)
        assert min(tie.score.wins) < max(tie.score.wins) == needed
        assert tie.score.match == [r.match for r in records if r.knockout.tie == tie.number][-1]
    assert len({r.fixture for r in records}) == len(records) == sum(sum(tie.score.wins) for tie in ties)


@pytest.mark.parametrize(
    ("entrants", "expected"), [(2, [1, 2]), (3, [1, 2, 3]), (4, [1, 2, 3, 4]), (6, [1, 2, 3, 4, 5, 5])]
)
def test_it_plays_down_to_a_champion_and_the_log_alone_gives_the_same_places(entrants, expected):
    club = club_of(terms(roster=NAMES[:entrants], matches=7), NAMES[:entrants], tables=8)
    final = ending(club)
    check(final, club.records, needed=4)
    assert list(places(club).values()) == expected
    club.run(1)
    assert all(len(peer.heard("DONE")) == 1 for peer in club.peers.values())
    openers = Counter(r.players[0] for r in club.records if r.knockout.tie == 1).values()
    assert len(openers) == 2
    assert max(openers) - min(openers) <= 1
    verify(club.records[0])


def test_no_result_is_given_before_its_match_has_had_its_time_and_the_final_comes_last():
    club = club_of(terms(show_s=10))
    slots = {}

    def watch(final):
        if final.showing:
            slots[final.showing.tie] = final.showing
        assert all(slots[tie].ends <= club.wall_time() for tie in final.shown)
        out = {final.entrants[seed - 1].name for tie in final.ties if tie.score for seed in tie.seeds}
        assert {name for name, peer in club.peers.items() if peer.heard("DONE")} <= out
        return final.stage == "over"

    final = run_until(club, watch)
    assert final.shown[-2:] == (0, 1)
    assert {tie: slot.match for tie, slot in slots.items()} == {
        tie.number: tie.score.match for tie in final.ties if tie.score
    }
    assert {slot.ends - slot.begins for slot in slots.values()} == {10}


def test_the_host_starts_each_round_and_the_grace_counts_from_then():
    club = club_of(terms("host_starts = true", roster=NAMES[:4]), NAMES[:3])
    knockout = club.finals["duel"]
    with pytest.raises(UsageError, match="starts at 2026-01-01 00:00:01"):
        knockout.start_round()
    club.run(20, 0.5)
    assert (club.records, progress(state(club))) == ([], "waiting for the host to start the semi-finals")
    knockout.start_round()
    with pytest.raises(UsageError, match="round 1 of duel is still being played"):
        knockout.start_round()
    club.run(4, 0.25)
    club.enter("di")
    run_until(club, lambda final: final.stage == "waiting")
    club.run(20, 0.5)
    assert {(r.knockout.tie, r.reason) for r in club.records} == {(2, "played"), (3, "played")}
    knockout.start_round()
    check(ending(club), club.records)
    with pytest.raises(UsageError, match="is over"):
        knockout.start_round()


def test_an_absentee_forfeits_and_of_two_the_better_seed_goes_through_to_no_medal():
    club = club_of(terms(roster=NAMES[:4]), ["ann"])
    final = ending(club)
    check(final, club.records)
    assert [tie.seeds for tie in final.ties[2:]] == [(4, 3), (1, 2)]
    assert places(club) == {"ann": 1, "bob": 0, "cy": 0, "di": 0}
    assert all(tie.score.forfeit for tie in final.ties)


def test_it_waits_while_nobody_at_all_has_come():
    club = club_of(terms(), [])
    club.run(20, 0.5)
    assert not club.records


@pytest.mark.parametrize("kept", ["the last state", "an old state", "only the log"])
@pytest.mark.parametrize("logged", [1, 6, 11])
def test_after_a_restart_it_goes_on_with_the_same_draw_though_the_standings_have_changed(logged, kept):
    config = terms(SEEDED, roster=[], show_s=1, matches=5)
    club = club_of(config)
    seed(club, *NAMES)
    old = run_until(club, lambda final: final.drawn)
    last = run_until(club, lambda final: final.played >= logged, step=0.05)
    earlier = {"the last state": last, "an old state": old}.get(kept)
    again = club_of(config, played=club.records, earlier=earlier)
    seed(again, *(NAMES[::-1] if earlier else NAMES))
    final = ending(again)
    assert [entrant.name for entrant in final.entrants] == NAMES
    check(final, club.records + again.records, needed=3)


def test_a_finished_knockout_comes_back_from_its_log_with_no_standings():
    club = club_of(terms(SEEDED, roster=[]))
    seed(club, *NAMES)
    final = ending(club)
    again = club_of(terms(SEEDED, roster=[]), [], played=club.records)
    assert (ending(again).ties, again.records) == (final.ties, [])


def test_a_match_that_was_on_show_at_a_restart_is_shown_again_in_full():
    config = terms(roster=NAMES[:2], show_s=20)
    club = club_of(config, NAMES[:2])
    before = run_until(club, lambda final: final.showing)
    again = club_of(config, [], played=club.records, earlier=before)
    after = run_until(again, lambda final: final.showing)
    assert (after.showing.match, after.shown) == (before.showing.match, ())
    assert after.showing.begins >= again.wall_time() + 8


def test_a_match_that_ends_with_no_record_is_played_again(monkeypatch, caplog):
    club = club_of(terms(roster=NAMES[:2]), NAMES[:2])
    with monkeypatch.context() as patch:
        patch.setattr(Match, "record", None)
        club.run(1.6)
    assert "is void" in caplog.text
    check(ending(club), club.records)


def test_with_no_standings_it_says_so_and_whoever_misses_the_cut_is_told():
    club = club_of(terms("top = 2", SEEDED, roster=[]), NAMES[:3])
    club.run(3)
    assert club.finals["duel"].trouble() == "duel cannot be drawn: ladder has too few in its standings"
    seed(club, "di", "cy", "ann", "bob", barred=["di"])
    assert [entrant.name for entrant in ending(club).entrants] == ["cy", "ann"]
    bob = club.peers["bob"]
    assert (bob.heard("ERROR")[0]["code"], len(bob.heard("DONE"))) == ("not-on-roster", 1)


def test_each_seed_goes_to_the_entry_that_will_play_for_its_account():
    seeds = ["gone@1", "cy@new", "ann@3", "bob@old"]
    versions = {"ann": "ann@2", "ann@2": "ann@2", "gone@1": "gone@1"}.get
    config = PoolConfig(knockout=True, seed_from="ladder")
    assert drawn(config, seeds, versions, ["bob@new"], Qualifying().is_barred) == [
        "cy@new",
        "ann@2",
        "bob@new",
    ]
    config = PoolConfig(knockout=True, seed_from="ladder", roster=("zed", "Bob@old", "cy@unseen", "ann"))
    assert drawn(config, seeds, versions, [], Qualifying().is_barred) == [
        "cy@unseen",
        "ann@2",
        "Bob@old",
        "zed",
    ]


@pytest.mark.parametrize("roster", [(), ("ann", "bob@1", "cy", "di@2", "ed", "flo")])
def test_nobody_who_is_banned_retired_or_void_is_drawn_or_keeps_another_out(roster):
    voids = Decisions([Decision("void", account="cy"), Decision("void", entry="di@2")])
    qualifying = Qualifying(voids, banned=frozenset({"ann"}), retired=frozenset({"bob@1"}))
    config = PoolConfig(knockout=True, seed_from="ladder", top=2, roster=roster)
    seeds = ["Ann", "bob@1", "cy", "di@2", "ed", "flo"]
    assert drawn(config, seeds, {}.get, [], qualifying.is_barred) == ["ed", "flo"]


def test_the_seeds_are_the_list_of_accounts_and_then_those_whose_version_has_yet_to_play():
    rows = [
        Standing("ladder", name, rating, 0, 0, 99, 1, current=current)
        for name, rating, current in [("parked@1", 1900, False), ("bob", 1400, True), ("ann@2", 1600, True)]
    ]
    qualifying = Qualifying(versions={"parked@1": "table", "ann@2": "ladder", "new@1": "ladder"})
    assert qualifying.seeds(PoolConfig(seed_from="ladder"), {"ladder": rows}) == ["ann@2", "bob", "new@1"]


def test_the_champion_waits_for_standings_that_count_the_last_match():
    club = club_of(terms(roster=NAMES[:2]), NAMES[:2])
    club.counts = False
    club.run(10, 0.25)
    assert (len(club.records) > 1, state(club).stage, state(club).showing) == (True, "playing", None)
    club.counts = True
    ending(club)


def test_submitted_bots_are_woken_a_tie_at_a_time():
    club = SubmittedClub(terms(), at_once=2, house=())
    club.submit(*(f"{name}@1" for name in NAMES), pool=None)
    check(ending(club), club.records)
    assert ({record.reason for record in club.records}, club.most_awake) == ({"played"}, 2)
