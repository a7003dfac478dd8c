"""Data folders and backups of earlier releases open whole. Each folder here is named after its release.

`2805cdd/backup` is of `v1/data`. `e30f87e/data` is of a server that was killed with an upload of ann's in its
queue, and in a knockout's first round: bob had lost to cy, and ann had played two of five against di, who
connects. `answers.json` and `status.json` are what that release then printed.
"""

import json
import shutil
from itertools import takewhile
from pathlib import Path

import pytest

from tests.releases.contest import ask
from tests.site.visiting import browsing, get
from tests.support.serving import eventually, serving
from tests.support.tools import arena, need_program
from tests.support.uploads import Student

HERE = Path(__file__).parent
CONTEST = HERE / "e30f87e"
CONNECTED = ("di", "mallory")
REDEFINED = {"place", "runoff", "chance", "knockout"}


def printed(name):
    return json.loads((CONTEST / f"{name}.json").read_text(encoding="utf-8"))


def assert_alike(rows, expected):
    """More may have been added. The order and `REDEFINED` follow today's rules, as the changelog says."""

    def identity(row):
        return row.get("pool"), row.get("name") or row.get("account")

    assert expected
    for row, old in zip(sorted(rows, key=identity), sorted(expected, key=identity), strict=True):
        if old.get("entry") in CONNECTED and "note" in old:  # Bots were handed in, so it earns no marks.
            assert (row["place"], row["rating"]) == ("", "")
            old = {key: old[key] for key in takewhile(lambda key: key != "pool", old)}
        for key in old.keys() - REDEFINED:
            value = old[key]
            assert row[key] == (pytest.approx(value, rel=0.001) if isinstance(value, float) else value), key


def assert_status_is_as_it_was(data):
    assert_alike([ask("admin status --json --data", data)], [printed("status")])


@pytest.fixture(params=["data", "backup"])
def data(request, tmp_path):
    return shutil.copytree(CONTEST / request.param, tmp_path / "data")


@pytest.mark.slow
def test_a_contest_is_ranked_and_marked_as_it_was_before_and_after_its_upgrade(data):
    for _ in ("before", "after"):
        for question, expected in printed("answers").items():
            assert_alike(ask(question, data), expected)
        assert_status_is_as_it_was(data)
        assert not (data / "voids.jsonl").exists()
    actions = [row["action"] for row in ask("admin history --json --data", data)]
    assert actions == ["void", "close-season", "hide", "void"]
    assert arena("verify", data).returncode == 0


@pytest.mark.slow
def test_a_contest_is_browsed_with_its_hidden_name_and_its_season_and_is_not_upgraded_by_that(data):
    database = (data / "accounts.sqlite").read_bytes()
    with browsing(data) as (site, _):
        eventually(lambda: get(site, "/entries/di").status != 503)
        season = get(site, "/seasons/1").text
        assert "hidden~1@2" in season
        assert "cy@" not in season
        assert get(site, "/finals/cup").status == 200
    assert (data / "accounts.sqlite").read_bytes() == database


@pytest.mark.slow
def test_a_contest_is_served_and_its_queue_and_its_knockout_go_on(data, tmp_path):
    need_program("bwrap")
    secrets, was_queued = printed("secrets"), (data / "submissions/.incoming").exists()
    with serving(tmp_path, config=(CONTEST / "arena.toml").read_text(), web=True) as server:
        before = server.records()
        assert (
            server.connect(f"HELLO mallory secret={secrets['mallory']}").until("BYE").keys["code"] == "banned"
        )
        ann = Student(server.web, "ann", secrets["ann"])
        current = "ann@2" if was_queued else "ann@1"  # That release left the queue out of its backups.
        eventually(lambda: ann.ask().json.get("current") == current)
        server.connect(f"HELLO di secret={secrets['di']}\nPLAY cup").play_until("DONE")
        eventually(lambda: len(server.connect().ask("RANK cup")) == 4)
        eventually(lambda: get(server.web, "/healthz").status == 200)
    cup = [record for record in server.records() if record.pool == "cup"]
    assert {record.match for record in before if record.pool == "cup"} < {record.match for record in cup}

    def wins(*names):
        tie = [record for record in cup if set(record.players) == set(names)]
        return [sum(record.players[record.places.index(1)] == name for record in tie) for name in names]

    assert wins("bob@1", "cy@2") == [0, 3]
    assert max(wins("ann@1", "di")) == 3
    assert all(record.reason == "played" for record in cup)


@pytest.mark.slow
def test_the_first_releases_backup_has_its_ratings_secrets_bans_and_voids(tmp_path):
    data = shutil.copytree(HERE / "2805cdd/backup", tmp_path / "data")
    original = shutil.copytree(HERE / "v1/data", tmp_path / "original")
    for question in ("rank --json", "admin status --json --data"):
        assert ask(question, data) == ask(question, original)
    status = ask("admin status --json --data", data)
    assert (status["banned"], status["voided"], status["retired"]) == (["mallory"], ["mallory"], ["ann@v2"])
    with browsing(data) as (site, _):
        eventually(lambda: get(site, "/entries/bob").status == 200)
    with serving(tmp_path) as server:
        hellos = ["ann secret=open-sesame", "bob secret=wrong", "mallory"]
        verdicts = [server.connect(f"HELLO {hello}").until("WELCOME", "BYE") for hello in hellos]
        assert [line.keys.get("code") for line in verdicts] == [None, "bad-secret", "banned"]
