"""Seasons, standings by account, and the marks."""

import csv
import json
import shutil

import pytest
from click.testing import CliRunner

from arena.cli import rank
from arena.core.record import InKnockout, Result
from arena.core.standing import listed
from arena.core.times import from_ms
from arena.errors import ArenaError
from arena.results.ratings.rank import standings_of
from arena.results.state.manifest import Manifest
from tests.ladder.test_admin import admin
from tests.ladder.test_reloading import final, finish, pair, pool, reload
from tests.site.visiting import get
from tests.support.logs import append, day_file, text_of
from tests.support.serving import eventually, serving
from tests.support.state import set_versions, write_manifest

CLASS = "Username,Name,Note\ncy,Cy Ito,=1+1\nann,Änn Lee,\nbob,Bob Roy,\ndee,Dee Orr,resit\n"
BEATS = [("ann@old", "bob"), ("bob", "house-odds"), ("house-odds", "cy"), ("cy", "ann@new")]
FUTURE = 4e12


def duels(pairs, start=0):
    """The first of each pair wins nine in ten."""
    games = [(pair, [1, 2] if game else [2, 1]) for pair in pairs for game in range(10)]
    return text_of(
        Result(match=f"m{ms}", pool="duel", started=from_ms(ms), players=list(pair), places=places)
        for ms, (pair, places) in enumerate(games, int(start))
    )


@pytest.fixture
def data(tmp_path):
    (tmp_path / "class.csv").write_text(CLASS, encoding="utf-8")
    admin(data := tmp_path / "data", "invite", "--file", tmp_path / "class.csv", "--column", "Username")
    day_file(data, 1).write_bytes(duels(BEATS))
    return data


def ranked(data, *flags):
    return json.loads(
        CliRunner().invoke(rank.command, [str(data), "--json", *flags], catch_exceptions=False).stdout
    )


def names(data, *flags):
    return [row["name"] for row in ranked(data, *flags)]


def marks(data, *flags):
    return list(csv.DictReader(admin(data, "marks", *flags).removeprefix("\ufeff").splitlines()))


def test_an_account_stands_on_its_newest_entry_or_on_its_best(data):
    assert names(data, "--by", "account") == ["bob", "cy", "ann@new"]
    assert names(data, "--by", "best") == ["ann@old", "bob", "cy"]
    set_versions(data, {"ann@old": "Duel"})
    assert names(data, "--by", "account") == ["ann@old", "bob", "cy"]


def test_with_no_times_the_highest_number_is_the_newest():
    results = [Result(players=[name, "house-odds"], places=[1, 2]) for name in ("ann@9", "ann@10", "ann")]
    assert [row.name for row in listed(standings_of(results), "account")] == ["ann@10"]


def test_where_bots_are_handed_in_only_a_version_that_plays_there_earns_marks(data):
    append(day_file(data, 1), duels([("cy@1", "bob"), ("dee@1", "cy@1")], 100))
    set_versions(data, {"ann@old": "table", "cy@1": "duel", "dee@1": ""})
    assert [(row["account"], row["place"], row["note"]) for row in marks(data)] == [
        ("cy", "1", ""),
        ("ann", "", "it has no version playing here"),
        ("bob", "", "a connected entry earns no marks"),
        ("dee", "", "it has no version playing here"),
    ]
    admin(data, "close-season", "Autumn")
    set_versions(data, {"dee@1": "duel"})
    assert [row["place"] for row in marks(data, "--season", "Autumn")] == ["1", "", "", ""]


def test_the_marks_have_a_row_for_everybody_on_the_class_list(data):
    keys = ("account", "Name", "Note (class list)", "place", "entry", "matches", "note")
    assert [tuple(row[key] for key in keys) for row in marks(data)] == [
        ("cy", "Cy Ito", "'=1+1", "2", "cy", "20", ""),
        ("ann", "Änn Lee", "", "3", "ann@new", "10", ""),
        ("bob", "Bob Roy", "", "1", "bob", "20", ""),
        ("dee", "Dee Orr", "resit", "", "", "0", "no rated match"),
    ]
    assert [row["place"] for row in marks(data, "--by", "best")] == ["3", "1", "2", ""]
    admin(data, "void", "cy")
    assert [row["note"] for row in marks(data)] == ["void", "", "", "no rated match"]


def test_an_account_that_its_last_member_has_left_has_a_row_only_if_it_has_a_standing(data):
    for person in ("dee", "cy"):
        admin(data, "move", person, "bob")
    assert [(row["account"], row["Name"], row["place"]) for row in marks(data)] == [
        *(("bob", "Cy Ito", "1"), ("ann", "Änn Lee", "3"), ("bob", "Bob Roy", "1"), ("bob", "Dee Orr", "1")),
        ("cy", "", "2"),
    ]


def test_one_entry_or_one_match_can_be_voided(data):
    before = ranked(data)
    admin(data, "void", "ANN@old")
    admin(data, "void", "m39")
    played = {row["name"]: row["played"] for row in ranked(data)}
    assert played == {"bob": 10, "house-odds": 20, "cy": 19, "ann@new": 9}
    assert json.loads(admin(data, "status", "--json"))["voided"] == ["ann@old", "m39"]
    admin(data, "unvoid", "ann@old")
    admin(data, "unvoid", "m39")
    assert ranked(data) == before


def test_a_closed_season_outlasts_voids_configs_and_its_logs(data):
    first, first_marks = ranked(data), marks(data)
    admin(data, "close-season", "Autumn")
    assert ranked(data) == []
    append(day_file(data, 1), duels([("cy", "bob")], FUTURE))
    assert [(row["name"], row["played"]) for row in ranked(data)] == [("cy", 10), ("bob", 10)]
    assert sum(row["played"] for row in ranked(data, "--season", "all")) == 100
    admin(data, "void", "ann@old")
    write_manifest(data, Manifest(window=1))
    shutil.rmtree(data / "matches")
    assert ranked(data, "--season", "autumn") == ranked(data, "--season", "1") == first
    assert marks(data, "--season", "Autumn") == first_marks


def test_a_knockout_that_was_abandoned_is_in_no_season(data):
    mark = InKnockout(tie=5, seeds=(4, 5), entrants=5, best_of=1)
    tie = Result(pool="cup", players=["bob", "cy"], places=[1, 2], started=from_ms(99), knockout=mark)
    append(day_file(data, 1), text_of([tie]))
    assert [(row["place"], row["apart"]) for row in ranked(data, "--pool", "cup")] == [(0, "unfinished")] * 2
    admin(data, "close-season")
    assert {row["pool"] for row in ranked(data, "--season", "1")} == {"duel"}


def test_a_season_that_was_closed_by_mistake_can_be_reopened(data):
    before = ranked(data)
    admin(data, "close-season")
    assert admin(data, "reopen-season") == "Season 1 is open again\n"
    assert ranked(data) == before


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["close-season", "autumn"], "closed already"),
        (["close-season", "all"], "is not `all`"),
        (["close-season"], "nothing to close"),
        (["marks"], "--season"),
        (["marks", "--season", "Autum"], "did you mean Autumn"),
        (["void", "ann@nwe"], "did you mean ann@new"),
        (["void", "m999"], "no account or match m999"),
        (["hide", "house-odds"], "house bot"),
        (["unhide", "ann"], "not hidden"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(data, args, cause):
    admin(data, "close-season", "Autumn")
    before = admin(data, "history", "--json")
    with pytest.raises(ArenaError, match=cause):
        admin(data, *args)
    assert admin(data, "history", "--json") == before


@pytest.mark.slow
def test_a_running_match_opens_the_next_season_and_both_outlast_a_restart(tmp_path):
    def played(path):
        return [row["played"] for row in get(server.web, path).json["standings"]]

    with serving(tmp_path, config=pool("duel"), web=True) as server:
        opener, other = pair(server, "duel")
        finish(opener, other)
        running = opener.until("MATCH").keys["match"]
        eventually(lambda: played("/api/pools/duel") == [1, 1])
        admin(server.data, "close-season", "Autumn")
        assert server.connect().ask("RANK duel") == []
        eventually(lambda: played("/api/pools/duel") == [])
        opener.send("STOP").send(f"RESIGN match={running}").until("END")
        eventually(lambda: played("/api/pools/duel") == [1, 1])
        counted = get(server.web, "/api/matches?counted=yes").json["matches"]
        assert [row["match"] for row in counted] == [running]
    for name in ("accounts.sqlite", "index.sqlite"):
        (server.data / name).unlink()
    with serving(tmp_path, config=pool("duel"), web=True) as server:
        eventually(lambda: played("/api/pools/duel") == [1, 1])
        assert played("/api/seasons/1") == [1, 1]
        assert len(server.records()) == 2
        assert "Autumn" in get(server.web, "/accounts/ann").text


@pytest.mark.slow
def test_a_season_does_not_close_in_the_midst_of_a_final(tmp_path):
    with serving(tmp_path, config=final()) as server:
        pair(server, "cup")
        with pytest.raises(ArenaError, match="the final cup is being played"):
            admin(server.data, "close-season")


@pytest.mark.slow
def test_a_roster_name_with_no_account_is_warned_of_until_it_has_one(tmp_path):
    config = 'auth = "invite"\n' + final()
    admin(tmp_path / "data", "invite", "ann", "bobb")
    with serving(tmp_path, config=config) as server:
        (warning,) = reload(server, config)["warnings"]
        assert warning.startswith("bob is on the roster of cup but has no account")
        assert warning.endswith("did you mean bobb?")
        assert server.stderr.count(warning) == 2
        assert warning in admin(server.data, "status")
        admin(server.data, "invite", "bob")
        assert json.loads(admin(server.data, "status", "--json"))["warnings"] == []
