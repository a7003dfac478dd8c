"""Submitted bots in the sandbox of a real server."""

import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from tests.support.serving import eventually, serving
from tests.support.submitted import forfeits, hand_in, played, private_log, shell_bot, troubles
from tests.support.tools import arena, need_program
from tests.support.uploads import invite, taking_uploads
from tests.support.zips import zipped

DUEL = '[pools.duel]\nrules = "classic,start_dice=2"\n'


@pytest.fixture
def data(tmp_path):
    need_program("bwrap")
    return tmp_path / "data"


def test_more_bots_than_places_all_play_and_a_crash_is_its_bots_loss_and_in_its_log(tmp_path, data):
    chatty = hand_in(data, "ann", shell_bot(on_turn="echo thinking >&2"))
    hand_in(data, "bob", shell_bot())
    crasher = hand_in(data, "cy", shell_bot(on_turn="echo my last words >&2; exit 3"))
    with serving(tmp_path, config=f"[submissions]\nat_once = 2\n{DUEL}") as server:
        eventually(lambda: len(played(server)) == 3 and private_log(data, crasher, "crashes"))
        eventually(lambda: "thinking" in private_log(data, chatty, "stderr"))
    assert set(forfeits(server)) == {"cy@1"}
    lost = next(record.match for record in server.records() if record.reason != "played")
    assert f"cy@1 exited with status 3 in match {lost}\nmy last words" in private_log(
        data, crasher, "crashes"
    )
    first = next(record.match for record in server.records() if "ann@1" in record.players)
    assert f" match {first} of " in private_log(data, chatty, "stderr")
    assert not private_log(data, chatty, "crashes")


@pytest.mark.slow
def test_a_slow_start_is_off_the_clock_but_a_hang_is_a_loss_and_ends_the_run(tmp_path, data):
    hand_in(data, "slow", "sleep 3\n" + shell_bot())
    hung = hand_in(data, "hung", shell_bot(on_turn="echo stuck >&2; sleep 1000"))
    pool = "[pools.duel]\nmove_ms = 500\nbank_ms = 0\n"
    with serving(tmp_path, config=f"[submissions]\n{pool}") as server:
        eventually(
            lambda: private_log(data, hung, "crashes").count("by its timeouts or illegal moves\nstuck") > 1
        )
    assert set(forfeits(server)) == {"hung@1"}


@pytest.mark.slow
def test_a_flood_on_stdout_costs_no_match_and_is_in_the_bots_log(tmp_path, data):
    flooder = hand_in(data, "ann", shell_bot(on_turn="seq 50000"))
    hand_in(data, "bob", shell_bot())
    with serving(tmp_path, config=f"[submissions]\n{DUEL}") as server:
        eventually(lambda: played(server)["ann@1"] and "stray text" in private_log(data, flooder, "stderr"))
    assert [step for record in server.records() for step in record.steps() if step.reason] == []


@pytest.mark.slow
def test_a_replaced_or_banned_version_stops_after_its_match(tmp_path, data):
    for account in ("ann", "bob", "cy"):
        hand_in(data, account, shell_bot(on_turn="sleep 0.1"))
    with serving(tmp_path, config=f"[submissions]\n{DUEL}") as server:
        looker = server.connect()
        eventually(lambda: len(played(server)) == 3)
        hand_in(data, "ann", shell_bot(on_turn="sleep 0.2"))
        assert arena("admin", "ban", "bob", "--data", data).returncode == 0
        eventually(lambda: {row["name"] for row in looker.ask("WHO")} == {"ann@2", "cy@1"})
        eventually(lambda: played(server)["ann@2"])
    assert not forfeits(server)


@pytest.mark.slow
def test_a_replaced_version_gives_up_its_build_and_is_built_again_to_come_back(tmp_path, data):
    first = hand_in(data, "ann", shell_bot())
    bob = hand_in(data, "bob", shell_bot())

    def built():
        return {folder.name for folder in (data / "builds" / "submitted").iterdir()}

    with serving(tmp_path, config=f"[submissions]\n{DUEL}") as server:
        eventually(lambda: played(server)["ann@1"])
        second = hand_in(data, "ann", shell_bot(on_match="true"))
        eventually(lambda: built() == {second.key, bob.key})
        before = played(server)["ann@1"]
        assert arena("admin", "use", "ann@1", "--data", data).returncode == 0
        eventually(lambda: played(server)["ann@1"] > before and built() == {first.key, bob.key})
    assert not forfeits(server)
    assert not private_log(data, first, "crashes")


@pytest.mark.slow
def test_a_bot_that_the_server_cannot_start_is_a_trouble_and_no_loss(tmp_path, data):
    version = hand_in(data, "ann", shell_bot())
    hand_in(data, "bob", shell_bot())
    shutil.move(data / "submissions" / "ann", tmp_path / "away")
    with serving(tmp_path, config=f"[submissions]\n{DUEL}") as server:
        trouble = "the server cannot start the submitted bot ann@1, and keeps trying"
        eventually(lambda: trouble in troubles(server))
        assert "by the server's fault" in private_log(data, version, "crashes")
        shutil.move(tmp_path / "away", data / "submissions" / "ann")
        eventually(lambda: played(server)["ann@1"] and not troubles(server))
    assert not forfeits(server)


@pytest.mark.slow
def test_a_final_seats_the_versions_of_the_deadline(tmp_path, data):
    for account in ("ann", "bob", "cy"):
        hand_in(data, account, shell_bot())
    deadline = datetime.now(UTC).isoformat()
    time.sleep(0.01)
    hand_in(data, "ann", shell_bot(on_match="true"))
    start = datetime.now(UTC).isoformat()
    final = f'[pools.final]\nroster = ["Ann", "bob", "cy@1"]\nstart = {start}\nmatches = 4\n'
    with serving(
        tmp_path, config=f"[submissions]\nat_once = 2\ndeadline = {deadline}\n{DUEL}{final}"
    ) as server:
        eventually(lambda: sum(record.pool == "final" for record in server.records()) == 12)
    seated = Counter(name for record in server.records() if record.pool == "final" for name in record.players)
    assert seated == {"ann@1": 8, "bob@1": 8, "cy@1": 8}
    assert not forfeits(server)


@pytest.mark.slow
def test_a_final_waits_for_an_upload_that_met_the_deadline(tmp_path, data):
    def closing_at(time):
        final = f'[pools.final]\nroster = ["ann", "bob"]\nstart = {time}\nmatches = 2\n'
        return f"deadline = {time}\n{DUEL}{final}"

    def in_the_final():
        return [set(record.players) for record in server.records() if record.pool == "final"]

    far = "2099-01-01T00:00:00Z"
    with taking_uploads(tmp_path, submissions=closing_at(far)) as server, ThreadPoolExecutor() as threads:
        ann, _ = invite(server, "ann", "bob")
        for account in ("ann", "bob"):
            hand_in(data, account, shell_bot())
        slow = zipped({"build": "#!/bin/sh\nsleep 8", "run": f"#!/bin/bash\n{shell_bot()}"})
        verdict = threads.submit(ann.upload, slow, "slow.zip")
        eventually(lambda: ann.ask().json["building"])
        config = tmp_path / "arena.toml"
        config.write_text(config.read_text().replace(far, datetime.now(UTC).isoformat()))
        assert arena("admin", "reload", "--data", data).returncode == 0
        assert verdict.result().json["entry"] == "ann@2"
        eventually(lambda: len(in_the_final()) == 2)
    assert in_the_final() == [{"ann@2", "bob@1"}] * 2


def test_a_visitor_plays_a_submitted_bot_by_name_and_can_come_back_to_the_seat(tmp_path, data):
    for text in ("# an earlier one", ""):
        hand_in(data, "zed", shell_bot() + text)
    with serving(tmp_path, config=f'auth = "invite"\n[submissions]\n{DUEL}') as server:
        first = server.connect("HELLO me guest=yes secret=s\nPLAY vs=zed@1")
        name = first.until("WELCOME").keys["name"]
        assert "not on the ladder" in first.until("ERROR").comment
        first.send("PLAY vs=ZED@2 matches=1").until("TURN")
        assert server.connect(f"HELLO {name} secret=s").until("BYE").keys["code"] == "name-taken"
        assert server.connect("HELLO me guest=yes secret=t").until("WELCOME").keys["name"] != name
        first.close()
        server.connect("HELLO me guest=yes secret=s").play_until("END")
    (record,) = server.records()
    assert (sorted(record.players), record.rated, record.reason) == ([name, "zed@2"], False, "played")
