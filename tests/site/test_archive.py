"""The site for saved logs, over plain HTTP."""

import json
import os
import re
import signal
import time
from functools import partial
from pathlib import Path

import pytest

from arena.results.index.build import build_index
from arena.results.index.live_ratings import Upkeep
from arena.results.index.losses import LogLosses
from arena.results.index.query import Index
from arena.results.log.write import encode
from arena.results.state.manifest import Manifest, PoolManifest
from arena.site import api, finals, pages, play, start, streams, websocket
from arena.site.archive import Archive
from arena.site.templating import link
from tests.site.samples import ALL, LADDER, ODD_NAMES
from tests.site.visiting import browsing, deaf_visitor, get, metric
from tests.support.logs import day_file, text_of
from tests.support.serving import eventually
from tests.support.state import write_manifest
from tests.support.tools import arena


def test_the_leaderboard_is_that_of_arena_rank(site, data):
    ranked = json.loads(arena("rank", data, "--json", "--pool", "duel").stdout)
    shown = get(site, "/api/pools/duel").json["standings"]
    assert len(ranked) == 4
    assert {row["name"]: row["rating"] for row in shown} == {row["name"]: row["rating"] for row in ranked}
    assert [row["place"] for row in shown] == [1, 2, 3, 4]


def test_a_search_keeps_places_and_narrows_the_heat_map(site):
    everyone = get(site, "/api/pools/duel").json["standings"]
    found = get(site, "/api/pools/duel?q=ALICE,+v2").json
    assert found["standings"] == [row for row in everyone if row["name"] in ("Alice", "bob@v2")]
    duels = [r for r in LADDER if r.rated and sorted(r.players) == ["Alice", "bob@v2"]]
    wins = sum(record.places[record.players.index("Alice")] == 1 for record in duels)
    met = {row["name"]: (row["wins"], row["losses"]) for row in found["head_to_head"]}
    assert met == {"Alice": (wins, len(duels) - wins), "bob@v2": (len(duels) - wins, wins)}
    assert get(site, "/api/pools/duel?limit=3&page=2").json["standings"] == everyone[3:]


def test_pages_of_filtered_matches_hold_each_one_once(site):
    listed, before = [], ""
    while before is not None:
        page = get(site, f"/api/matches?pool=duel&entry=alice&outcome=lost&limit=4&before={before}").json
        listed += [row["match"] for row in page["matches"]]
        before = page["before"]
    played = [record for record in reversed(LADDER) if record.pool == "duel" and "Alice" in record.players]
    assert listed == [record.match for record in played if record.places[record.players.index("Alice")] > 1]
    assert len(listed) > 8


@pytest.mark.parametrize("query", ["", "entry=bob&outcome=lost", "entry=alice&opponent=bob&counted=yes"])
def test_each_page_of_matches_says_where_it_stands_and_leads_back(site, query):
    def page(before):
        return get(site, f"/api/matches?{query}&limit=3&before={before or ''}").json

    pages = [page(None)]
    while pages[-1]["before"]:
        pages.append(page(pages[-1]["before"]))
        assert page(pages[-1]["newer_before"]) == pages[-2]
    total = sum(len(each["matches"]) for each in pages)
    assert [(each["newer"], each["total"]) for each in pages] == [(n, total) for n in range(0, total, 3)]
    second = get(site, f"/matches?{query}&limit=3&before={pages[0]['before']}").text
    assert f"4 to 6 of {total} matches" in second
    assert 'rel="prev"' in second


def test_a_record_comes_back_as_it_was_logged(site):
    assert get(site, f"/api/matches/{LADDER[5].match}").json == json.loads(encode(LADDER[5]))


@pytest.mark.parametrize("name", ODD_NAMES)
def test_any_name_has_an_address(site, name):
    assert get(site, link("/api/entries/*", name)).json["name"] == name


@pytest.mark.parametrize("prefix", ["", "/api"])
@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/matches?before=x", 400, "before must be a whole number"),
        ("/matches?before=" + "9" * 30, 400, "before must be a whole number"),
        ("/matches?limit=0", 400, "from 1 to 200"),
        ("/matches?entry=alice&outcome=drew", 400, "won or lost"),
        ("/matches?outcome=won", 400, "give an entry"),
        ("/matches?faults=1", 400, "yes or no"),
        ("/pools/duel?page=%C2%B2", 400, "page must be"),
        ("/pools/duel?q=" + "a" * 1001, 400, "at most 1000"),
        ("/pools/duel?page=2", 404, "the last is 1"),
        ("/pools/none", 404, "no pool called none"),
        ("/entries/%00%ff", 404, "has not finished a match here"),
        ("/entries/alice?pool=variants", 404, "in the pool variants"),
        ("/matches/none", 404, "No finished match"),
        ("/live", 404, "nothing on it is live"),
        ("/nowhere", 404, "no page at this address"),
    ],
)
def test_a_bad_request_is_explained(site, prefix, path, status, words):
    answer = get(site, prefix + path)
    assert answer.status == status
    assert words in (answer.json["error"] if prefix else answer.text)


def test_parameters_that_mean_nothing_here_are_ignored(site):
    assert get(site, "/matches?path=x&name=y&self=z&limit=2&pool=").status == 200


@pytest.mark.parametrize(("match", "words"), [("forged", "the places should be"), ("bare", "only a result")])
def test_a_record_that_cannot_be_replayed_says_why(site, match, words):
    for path in (f"/matches/{match}", f"/matches/{match}/download", f"/api/matches/{match}/replay"):
        answer = get(site, path)
        assert answer.status == 422
        assert words in answer.text


def test_every_answer_has_the_strict_policy(site):
    for path in ("/", "/nowhere", "/api/pools", "/static/base.css", "/logs/2026-01-01-001.jsonl"):
        policy = get(site, path).headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
    assert get(site, "/", method="POST").status == 405


def test_a_log_can_be_downloaded_and_nothing_else_of_the_folder(site):
    (log,) = get(site, "/api/logs").json
    assert get(site, f"/logs/{log['name']}").body == text_of(ALL)
    names = ["accounts.sqlite", "notes.txt", "../accounts.sqlite", "..%2Faccounts.sqlite"]
    for path in [
        *(f"/logs/{name}" for name in names),
        "/logs/-?name=../accounts.sqlite",
        "/static/../app.py",
    ]:
        assert get(site, path).status == 404, path


def test_only_a_current_ladder_hides_the_idle_and_any_hides_the_retired(tmp_path):
    day_file(tmp_path, 1).write_bytes(text_of(LADDER[:20]))
    idle_days, pools = time.time() / 86_400 - 9, {"duel": PoolManifest(2, True, {}, 1, 1)}
    write_manifest(tmp_path, Manifest(idle_days=idle_days, retired=("ALICE",), pools=pools))

    def listed(current):
        if current:
            list(Upkeep(tmp_path, lambda *_: None, pytest.fail, LogLosses()).work())
        else:
            build_index(tmp_path / "index.sqlite", [tmp_path], pytest.fail)
        board = Archive(Index(tmp_path / "index.sqlite"), tmp_path, current=current).pool("duel", "", 1, 20)
        return {row.name for row in board.standings}

    assert listed(current=False) == {"bob@v1", "bob@v2", "house-odds"}
    assert listed(current=True) == set()


def test_ctrl_c_is_not_held_up_by_an_unread_download_and_leaves_no_index(tmp_path):
    log, scratch = tmp_path / "big.jsonl", tmp_path / "scratch"
    log.write_bytes(text_of(LADDER[:2]) + (b" " * 9999 + b"\n") * 300)
    scratch.mkdir()
    with (
        browsing(log, env=os.environ | {"TMPDIR": str(scratch)}) as (site, process),
        deaf_visitor(site, "/logs/big.jsonl"),
    ):
        eventually(lambda: metric(site, "arena_web_streams") == 1)
        assert list(scratch.iterdir())
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 0
    assert not list(scratch.iterdir())


def test_closing_the_terminal_leaves_no_index(tmp_path):
    log, scratch = tmp_path / "log.jsonl", tmp_path / "scratch"
    log.write_bytes(text_of(LADDER[:2]))
    scratch.mkdir()
    heeding = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)  # The tests may be run under nohup.
    with browsing(log, env=os.environ | {"TMPDIR": str(scratch)}, preexec_fn=heeding) as (site, process):
        assert metric(site, "arena_web_streams") == 0
        assert list(scratch.iterdir())
        process.send_signal(signal.SIGHUP)
        assert process.wait(20) == 0
    assert not list(scratch.iterdir())


def test_a_missing_log_is_one_line(tmp_path):
    done = arena("web", tmp_path / "none.jsonl", "--port", 0)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_the_manual_has_every_route():
    docs = Path(__file__).parents[2] / "docs"
    manual = "".join(
        (docs / name).read_text(encoding="utf-8") for name in ("reference/site.md", "reference/api.md")
    )
    documented = {re.sub(r"[A-Z]+", "{name}", path) for path in re.findall(r"`(/[\w/]*)`", manual)}
    routes = pages.ROUTES + start.ROUTES + api.ROUTES + finals.ROUTES + finals.STREAMS + streams.ROUTES
    routes += play.ROUTES + websocket.ROUTES
    public = {path for path in documented if not path.startswith(("/my", "/api/my", "/admin"))}
    assert public == {route.path for route in routes} - {"/{any:path}"}  # The WebSocket itself.
