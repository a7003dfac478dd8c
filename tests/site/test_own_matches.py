"""With `public = "standings"`: every route and listing, as a stranger and as an account."""

import re
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from types import SimpleNamespace

import pytest

from arena.core.lobby.listings import LISTINGS
from tests.ladder.test_reloading import pool, reload
from tests.site.test_gate import resign, routes, visit
from tests.site.visiting import get
from tests.support.serving import eventually, serving
from tests.support.submitted import hand_in, shell_bot
from tests.support.tools import arena, need_program

pytestmark = pytest.mark.slow

SECRET = "a-secret-of-some-length"
CONFIG = 'auth = "secret"\n[submissions]\n' + pool("duel") + pool("uploads")
QUERIES = ("", "entry=bob&player=bob", "entry=bob&player=bob&opponent=cy", "pool=duel&faults=no&last=9")
BASIC = {"authorization": "Basic " + b64encode(f"ann:{SECRET}".encode()).decode()}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Ann has played bob, who has played cy and is playing cy now. All was public until a moment ago."""
    need_program("bwrap")
    folder = tmp_path_factory.mktemp("own")
    hand_in(folder / "data", "dee", shell_bot(), pool="uploads")
    with serving(folder, config=CONFIG, web=True) as server:
        ann, bob, cy = (server.connect(f"HELLO {name} secret={SECRET}") for name in ("ann@live", "bob", "cy"))
        own, theirs = resign(ann, bob, "duel"), resign(bob, cy, "duel")
        for wire in (bob, cy):
            wire.send("PLAY duel matches=1")
        running = bob.until("MATCH").keys["match"]
        eventually(lambda: len(get(server.web, "/api/pools/duel").json["standings"]) == 3)
        for path in ("/api/entries/bob/analysis", f"/matches/{running}"):  # The site now holds both.
            assert get(server.web, path).status == 200
        reload(server, 'public = "standings"\n' + CONFIG)
        form = {"content-type": "application/x-www-form-urlencoded", "origin": server.web}
        signed = get(
            server.web, "/my/sign-in", method="POST", headers=form, body=f"account=ann&secret={SECRET}"
        )
        cookie = {"cookie": signed.headers["set-cookie"].partition(";")[0]}
        yield SimpleNamespace(server=server, own=own, theirs=theirs, running=running, cookie=cookie, ann=ann)


@pytest.mark.parametrize("who", ["a stranger", "ann"])
def test_no_route_shows_the_matches_of_others(course, who):
    server, headers = course.server, course.cookie if who == "ann" else {}
    kept = [course.theirs, course.running, *([] if who == "ann" else [course.own])]
    logs = [path.name for path in server.data.glob("matches/*")]
    paths = {
        f"{re.sub('{.*?}', subject, route.path)}?{query}"
        for route, subject, query in product(routes(), ["duel", "bob", "cy", *logs, *kept], QUERIES)
        if not query or subject in ("duel", "bob")
    } | {f"/api/log?match={match[:3]}" for match in kept}
    with ThreadPoolExecutor(8) as threads:
        answers = dict(
            zip(paths, threads.map(lambda path: visit(server.web, path, headers), paths), strict=True)
        )
    seeds = [record.seed for record in server.records() if record.match in kept]
    for path, (status, text) in answers.items():
        assert status < 500, path
        assert not [each for each in (*kept, *seeds) if each in text and each not in path], path
        if any(match in path for match in kept):
            assert status != 200 or text.startswith("event: gone"), path
    assert answers["/api/entries/bob/analysis?"][0] == answers["/entries/bob/analysis?"][0] == 403
    assert "Bluff rate" not in answers["/entries/bob?"][1]
    assert all(
        "cy" in answers[path][1] for path in ("/?", "/pools/duel?", "/api/standings?", "/entries/bob?")
    )


def test_an_account_sees_its_own(course, monkeypatch):
    site, own = course.server.web, course.own
    for path in ("/matches", f"/matches/{own}", "/entries/ann@live", "/entries/bob", "/api/log"):
        assert own in visit(site, path, course.cookie)[1], path
    listed = get(site, "/api/matches?entry=bob", headers=BASIC)
    assert ([row["match"] for row in listed.json["matches"]], listed.json["total"]) == ([own], 1)
    assert listed.headers["cache-control"] == "no-store"
    assert get(site, "/api/entries/ann@live/analysis", headers=BASIC).status == 200
    assert "ACCOUNT@HOST" in arena("verify", site).stderr
    monkeypatch.setenv("ARENA_SECRET", SECRET)
    assert "1 match" in arena("verify", site.replace("//", "//ann@")).stdout
    assert "cannot be counted anew" in arena("rank", site.replace("//", "//ann@"), "--window", "1").stderr


def test_no_listing_shows_a_match_and_nobody_else_may_challenge_a_submitted_bot(course):
    wire = course.server.connect()
    for verb, target in product(LISTINGS, ["", "duel", course.running]):
        wire.send(f"{verb} {target}").until("OK", "ERROR")
    assert {line.verb for line in wire.heard} & {"RANK", "LIVE", "MATCH"} == {"RANK"}
    assert course.ann.send("PLAY uploads vs=dee@1").until("ERROR", "MATCH").keys["code"] == "not-public"
    assert "dee@1" not in get(course.server.web, "/play").text
