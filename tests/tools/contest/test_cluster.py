import json
import shutil
from importlib import import_module

import pytest
import trio

from arena.errors import UsageError
from tests.support.cluster import dask_cluster, with_version
from tests.support.tools import arena, need_module
from tests.tools.contest.helpers import SAMPLE, SHORT, logged, play_of, records, report, under_way


@pytest.mark.parametrize("address", ["bogus://127.0.0.1:1", "127.0.0.1", "127.0.0.1:port"])
def test_a_malformed_address_is_bad_usage(address):
    need_module("distributed")
    with pytest.raises(UsageError, match="takes an address such as"):
        trio.run(
            import_module("arena.tools.contest.cluster").cluster_executor(address, None, print).__aenter__
        )


@pytest.mark.slow
def test_losing_one_of_two_workers_changes_no_result(tmp_path):
    need_module("distributed")
    bot, log = shutil.copy(SAMPLE, tmp_path / "bot.py"), tmp_path / "cluster.jsonl"
    command = "match", bot, "house-bluffer", "--matches", 900, "--seed", 5, *SHORT
    with dask_cluster(tmp_path) as (address, workers):
        local = report(*command, "--log", "local.jsonl")
        remote = *command, "--scheduler", address, "--log", log, "--json"
        with under_way(remote, lambda: logged(log)) as process:
            workers[0].kill()
            assert logged(log) < 900
            stdout, stderr = process.communicate()
    assert process.returncode == 0, stderr
    assert json.loads(stdout)["crosstable"] == local["crosstable"]
    assert play_of(records(log)) == play_of(records("local.jsonl"))


@pytest.mark.slow
def test_a_batch_that_outlives_four_workers_fails_alone(tmp_path):
    need_module("distributed")
    with dask_cluster(tmp_path, 5) as (address, workers):
        # It ends the worker that runs it, which is one of those that this test has started.
        (tmp_path / "deadly.py").write_text(
            "import psutil\nfrom arena.bots import run\n"
            "def decide(turn):\n"
            f"    next(p for p in psutil.Process().parents() if p.pid in {[w.pid for w in workers]}).kill()\n"
            "    psutil.Process().parent().wait()\n"
            "run(decide)\n"
        )
        bots = "house-odds", "house-random", tmp_path / "deadly.py"
        done = arena("match", *bots, "-n", 1, "-j", 1, "--scheduler", address, *SHORT)
        assert sum(worker.poll() is None for worker in workers) == 1
    assert "4 workers died in a batch of deadly, house-odds, house-random, so play goes on" in done.stderr
    assert (done.returncode, "some matches have no result" in done.stderr) == (1, True)


@pytest.mark.slow
def test_the_loss_of_the_last_worker_is_announced(tmp_path):
    need_module("distributed")
    log = tmp_path / "cluster.jsonl"
    with dask_cluster(tmp_path, workers=1) as (address, (worker,)):
        command = (
            "match",
            "house-odds",
            "house-random",
            "--matches",
            90_000,
            "--scheduler",
            address,
            "--log",
            log,
        )
        with under_way(command, lambda: logged(log)) as process:
            worker.kill()
            news = next(line for line in process.stderr if "worker" in line)
    assert (
        f"the last worker has gone, so play waits for another; start one with: dask worker {address}" in news
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("package", "status", "news"),
    [
        ("liars-dice-arena", 1, "has version 0.9 of the arena"),
        ("msgpack", 0, "has msgpack 0.9, and this machine"),
    ],
)
def test_another_version_in_the_cluster_gets_one_line(tmp_path, package, status, news):
    need_module("distributed")
    with dask_cluster(tmp_path, 1, with_version(tmp_path, package)) as (address, _):
        done = arena("match", "house-odds", "house-random", "--matches", 2, "--scheduler", address)
    assert (done.returncode, done.stderr.count(news)) == (status, 1), done.stderr
    assert "Mismatch" not in done.stderr
