"""Whole commands, which `.ci/smoke` runs on the lowest versions of the dependencies and the newest Python."""

import json
import subprocess
from urllib.request import urlopen

import pytest

from tests.support.serving import eventually, serving
from tests.support.tools import arena, need_program

pytestmark = pytest.mark.slow


def test_a_match_is_played_reported_and_verified(tmp_path):
    log = tmp_path / "log.jsonl"
    played = arena("match", "house-reader", "house-odds", "--matches", 4, "--jobs", 1, "--log", log)
    assert "Standings" in played.stdout, played.stderr
    assert "4 matches verified" in arena("verify", log).stdout


def test_a_ladder_rates_a_match_and_its_site_outlives_a_request_for_http2(tmp_path):
    def get(path):
        with urlopen(server.web + path, timeout=30) as response:
            return response.read().decode()

    with serving(tmp_path, web=True) as server:
        ann, bob = (server.connect(f"HELLO {name}\nPLAY duel matches=1") for name in ("ann", "bob"))
        ann.until("MATCH")
        ann.send("RESIGN")
        match = bob.until("END").keys["match"]
        eventually(lambda: len(bob.ask("RANK duel")) == 2)
        curl = [
            need_program("curl"),
            "-sSf",
            "--noproxy",
            "*",
            "--http2",
            f"{server.web}/api/matches/{match}",
        ]
        assert json.loads(subprocess.check_output(curl, timeout=30))["match"] == match
        for path in ("/", "/pools/duel", "/entries/ann", f"/matches/{match}"):
            assert "ann" in get(path)
        assert "arena_" in get("/metrics")
        assert "the site" not in server.stderr.partition("trouble:")[2]
