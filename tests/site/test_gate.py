"""In the midst of two finals, with a hidden name: every route of the site, and every protocol listing."""

import gzip
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import UTC, datetime
from http.client import HTTPConnection
from itertools import product
from types import SimpleNamespace
from unittest import mock
from urllib.parse import urlsplit

import pytest

from arena.core.lobby.listings import LISTINGS
from arena.site import app
from tests.ladder.test_admin import admin
from tests.ladder.test_reloading import pool, reload
from tests.site.visiting import events, get
from tests.support.serving import eventually, serving
from tests.support.submitted import hand_in, shell_bot
from tests.support.tools import arena, need_program

pytestmark = pytest.mark.slow

HIDDEN, UNKNOWN = "rudeword", "nobodyxx"
FINALS = ("cup", "league")
QUERIES = (
    "",
    "pool=cup&by=account&opponent=ann",
    "pool=league&method=runoff",
    "entry=ann&player=ann&outcome=won",
)
_RESULT = re.compile(
    r'"pool":"(cup|league)"[^{}]*"(places|wins|rating)"|"type":"end"|pool=(cup|league)"><bdi>'
)


def routes():
    """The app's own list."""
    with mock.patch.object(app, "Starlette") as made:
        app.make_app(mock.MagicMock())
    return made.call_args.kwargs["routes"]


def resign(winner, loser, name):
    """Play one match, and return its id."""
    for wire in (winner, loser):
        wire.send(f"PLAY {name} matches=1")
    match = loser.until("MATCH").keys["match"]
    loser.send(f"RESIGN match={match}").until("END")
    winner.until("END")
    return match


@pytest.fixture(scope="module")
def midst(tmp_path_factory):
    """The name has played in a closed season, the open one and both finals, and is playing in three pools."""
    need_program("bwrap")
    folder, ladder = tmp_path_factory.mktemp("gate"), "[submissions]\n" + pool("duel") + pool("uploads")
    hand_in(folder / "data", HIDDEN, shell_bot(), pool="uploads")
    with serving(folder, config=ladder, web=True) as server:
        ann, rude, bob, cy = (
            server.connect(f"HELLO {n} tables=4") for n in ("ann", f"{HIDDEN}@live", "bob", "cy")
        )
        resign(rude, ann, "duel")
        admin(server.data, "close-season")
        public = resign(ann, rude, "duel")
        start = f"start = {datetime.now(UTC).isoformat()}"
        keys = f'roster = ["ann", "bob", "cy", "{HIDDEN}@live"]', start, "grace_s = 600", "show_s = 3600"
        cup, league = pool("cup", *keys, "knockout = true", "matches = 1"), pool("league", *keys)
        reload(server, ladder + cup + league)
        decided = [resign(ann, rude, "cup"), resign(rude, ann, "league")]
        running = {}
        for name, wires in (("cup", (bob, cy)), ("league", (rude, bob)), ("duel", (rude, ann))):
            for wire in wires:
                wire.send(f"PLAY {name} matches=1")
            for wire in wires:
                while (line := wire.until("MATCH")).keys["pool"] != name:
                    pass
            running[name] = line.keys["match"]
        eventually(lambda: sum(row["pool"]["matches"] for row in get(server.web, "/api/pools").json) == 4)
        with events(server.web, f"/api/live/matches/{running['duel']}") as stream:
            assert HIDDEN in str(next(stream))  # The site now holds a match with the name in it.
            assert HIDDEN in get(server.web, "/api/live").text
            admin(server.data, "hide", HIDDEN)
        yield SimpleNamespace(server=server, public=public, decided=decided, running=running)


def visit(site, path, headers=None):
    """The status and all the text. Of a stream that stays open, what comes at once."""
    with closing(HTTPConnection(urlsplit(site).netloc, timeout=60)) as connection:
        connection.request("GET", path, headers=headers or {})
        link, response, body = connection.sock, connection.getresponse(), b""
        if response.headers.get_content_type() == "text/event-stream":
            link.settimeout(0.5)
        with closing(response), suppress(socket.timeout):
            while block := response.read1():
                body += block
    return response.status, (gzip.decompress(body) if body[:2] == b"\x1f\x8b" else body).decode(
        errors="replace"
    )


def test_no_route_gives_a_result_or_the_name(midst):
    server = midst.server
    logs = [log["name"] for log in get(server.web, "/api/logs").json]
    matches = [midst.public, *midst.decided, *midst.running.values()]
    subjects = ["duel", *FINALS, "ann", "hidden~1", "1", *logs, *matches]
    patterns = [route.path for route in routes()]
    paths = {
        f"{re.sub('{.*?}', subject, pattern)}?{query}"
        for pattern, subject, query in product(patterns, subjects, QUERIES)
        if not query or subject in ("duel", *FINALS, "ann", "1")
    }
    with ThreadPoolExecutor(8) as threads:
        answers = dict(zip(paths, threads.map(lambda path: visit(server.web, path), paths), strict=True))
    records = [record for record in server.records() if record.pool in FINALS]
    secrets = [HIDDEN, *(text for record in records for text in (record.seed, record.commit))]
    unshown = [midst.decided[1], *(midst.running[name] for name in FINALS)]
    for path, (status, text) in answers.items():
        assert status < 500, path
        assert not [each for each in secrets if each in text.lower()], path
        assert not [match for match in unshown if match in text and match not in path], path
        if any(match in path for match in (*midst.decided, *unshown)):
            assert status != 200 or text.startswith("event: gone"), path
        if midst.public not in path:
            assert not _RESULT.search(text), path
    # The same search does find what is public.
    assert '"type":"end"' in answers[f"/api/matches/{midst.public}/replay?"][1]
    assert all(
        "hidden~1" in answers[f"{path}?"][1] for path in ("/seasons/1", "/api/log", "/api/finals/cup/show")
    )


def test_no_answer_confirms_a_guess_at_the_name(midst):
    asked = [
        "/api/pools/duel?q={}",
        "/pools/duel?q={},ann",
        "/matches?entry={}",
        "/api/matches?entry=ann&opponent={}",
    ]
    asked += ["/api/log?player={}", "/api/log?player=ann&opponent={}", "/entries/ann/analysis?opponent={}"]
    asked += [re.sub("{.*?}", "{}", route.path) for route in routes() if "{" in route.path]
    for path in asked:
        guess, other = (visit(midst.server.web, path.replace("{}", name)) for name in (HIDDEN, UNKNOWN))
        assert (guess[0], guess[1].replace(HIDDEN, UNKNOWN)) == other, path


def test_no_listing_gives_a_result_or_the_name(midst):
    wire = midst.server.connect()
    for verb, target in product(LISTINGS, ["", "duel", *FINALS, *midst.running.values()]):
        wire.send(f"{verb} {target}").until("OK", "ERROR")
    assert {"ENTRY", "LIVE", "RANK", "MATCH", "STATUS"} <= {line.verb for line in wire.heard}
    assert "hidden~1" in str(wire.heard)
    assert HIDDEN not in str(wire.heard)
    assert {line.keys["pool"] for line in wire.heard if line.verb in ("LIVE", "RANK", "MATCH")} == {"duel"}


def test_a_served_log_still_verifies(midst, tmp_path):
    (log,) = get(midst.server.web, "/api/logs").json
    for path in (f"/logs/{log['name']}", "/api/log"):
        (tmp_path / "log").write_bytes(get(midst.server.web, path).body)
        verified = arena("verify", tmp_path / "log")
        assert (verified.returncode, "2 matches" in verified.stdout) == (0, True)


def test_an_opponent_is_told_the_alias_and_its_owner_the_name(midst):
    wires = [midst.server.connect(f"HELLO {name}\nPLAY duel") for name in (f"{HIDDEN}@2", "dee")]
    heard = [set(wire.until("MATCH").keys["players"].split(",")) for wire in wires]
    assert heard == [{f"{HIDDEN}@2", "dee"}, {"hidden~1@2", "dee"}]
