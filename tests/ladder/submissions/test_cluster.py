"""A ladder whose submitted bots run on real Dask workers."""

import json
import os
import signal
import time

import psutil
import pytest

from tests.support.cluster import dask_cluster, with_version
from tests.support.serving import eventually, serving
from tests.support.submitted import forfeits, hand_in, played, private_log, shell_bot, troubles
from tests.support.tools import arena, need_module, need_program

CONFIG = '[submissions]\nscheduler = "{}"\nat_once = 4\n[pools.duel]\nmove_ms = 2000\nbank_ms = 0\n'
LOST = "a worker was lost, and its matches count for nobody"


@pytest.fixture
def data(tmp_path):
    need_module("distributed")
    need_program("bwrap")
    return tmp_path / "data"


def sandboxes(process):
    return [child for child in psutil.Process(process.pid).children() if child.name() == "bwrap"]


@pytest.mark.slow
def test_a_malformed_scheduler_is_refused_at_the_start(tmp_path, data):
    (config := tmp_path / "arena.toml").write_text(CONFIG.format("nowhere"))
    result = arena("serve", "--port", 0, "--no-web", "--data", data, "--config", config)
    assert result.returncode == 2
    assert "submissions.scheduler takes an address such as" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("number", ["SIGKILL", "SIGSTOP"])
def test_a_worker_lost_in_mid_run_costs_nobody_a_match(tmp_path, data, number):
    for account in ("ann", "bob", "cy", "di"):
        hand_in(data, account, shell_bot(on_turn="sleep 0.2"))
    with (
        dask_cluster(tmp_path) as (address, workers),
        serving(tmp_path, config=CONFIG.format(address)) as server,
    ):
        looker = server.connect()
        eventually(lambda: len(played(server)) == 4)
        assert [bool(sandboxes(process)) for process in (*workers, server.process)] == [True, True, False]
        workers[0].send_signal(signal.SIGSTOP)
        time.sleep(1)  # For its bots' matches to reach their turns, and so be sure to be running.
        running = looker.ask("LIVE")
        workers[0].send_signal(getattr(signal, number))
        eventually(lambda: LOST in server.stderr)
        workers[0].kill()
        before = played(server)
        eventually(lambda: len(played(server) - before) == 4 and not troubles(server))
        workers[1].kill()
        eventually(lambda: "submitted bots wait, as the Dask cluster has no worker" in troubles(server))
    records = server.records()
    assert {row["match"] for row in running} - {record.match for record in records}
    assert not forfeits(server)
    assert {step.action for r in records for each in r.rounds for step in each.moves} <= {"bid", "liar"}


@pytest.mark.slow
def test_on_a_worker_a_bots_own_failure_is_its_loss_and_it_plays_only_as_itself(tmp_path, data):
    ways = {
        "exits": "echo my last words >&2; exit 3",
        "killed": "kill -9 $$",
        "hangs": "sleep 1000",
        "closes": "exec >&-; sleep 1000",
        "floods": "yes",
        "pesters": "yes PING",
        "quits": "echo QUIT",
    }
    versions = {name: hand_in(data, name, shell_bot(on_turn=way)) for name, way in ways.items()}
    ann = hand_in(data, "ann", "echo HELLO bob\n" + shell_bot(on_match="echo $rest >&2"))
    with dask_cluster(tmp_path, 1) as (address, _):
        config = CONFIG.format(address).replace("at_once = 4", "at_once = 8").replace("2000", "1000")
        with serving(tmp_path, config=config) as server:
            eventually(lambda: all(private_log(data, version, "crashes") for version in versions.values()))
            eventually(lambda: "players=" in private_log(data, ann, "stderr"))
            impostor = server.connect("HELLO ann@1 secret=00112233445566778899aabbccddeeff")
            assert impostor.until("BYE", "WELCOME").verb == "BYE"
    assert LOST not in server.stderr
    assert set(forfeits(server)) == {f"{name}@1" for name in ways}
    assert set(played(server)) == {"ann@1", *forfeits(server)}
    assert "exited with status 3 in match" in private_log(data, versions["exits"], "crashes")
    assert "my last words" in private_log(data, versions["exits"], "crashes")


@pytest.mark.slow
def test_a_worker_with_another_arena_is_a_trouble_and_plays_nobody(tmp_path, data):
    for account in ("ann", "bob"):
        hand_in(data, account, shell_bot())
    with (
        dask_cluster(tmp_path, 1, with_version(tmp_path, "liars-dice-arena")) as (address, _),
        serving(tmp_path, config=CONFIG.format(address)) as server,
    ):
        eventually(lambda: "a Dask worker is left idle" in "".join(troubles(server)))
    assert "has version 0.9 of the arena" in server.stderr
    assert not played(server)


@pytest.mark.slow
def test_an_upload_is_built_and_checked_on_a_worker(tmp_path, data):
    (tmp_path / "bot.sh").write_text(shell_bot())
    (tmp_path / "broken.c").write_text("int main( {")
    need_program("cc")
    with (
        dask_cluster(tmp_path, 1) as (address, _),
        serving(tmp_path, config=CONFIG.format(address), web=True) as server,
    ):

        def submit(file, account):
            env = os.environ | {"ARENA_SECRET": "a-long-secret"}
            return arena("submit", server.web, tmp_path / file, "--name", account, "--json", env=env)

        refused = submit("broken.c", "ann")
        assert refused.returncode == 1
        assert "broken.c:1" in json.loads(refused.stdout)["build"]
        for name in ("ann", "bob"):
            assert json.loads(submit("bot.sh", name).stdout)["entry"] == f"{name}@1"
        eventually(lambda: len(played(server)) == 2)
        assert arena("admin", "withdraw", "ann", "--data", data).returncode == 0
        eventually(lambda: [path.name[:5] for path in tmp_path.glob("dask/*/*/arena/*")] == ["bob@1"])
    assert not list(data.rglob("built"))
