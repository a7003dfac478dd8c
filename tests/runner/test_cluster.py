import json
import shutil
from importlib import import_module

import pytest
import trio

from arena.errors import UsageError
from tests.runner.helpers import SAMPLE, SHORT, logged, play_of, records, report, under_way
from tests.support.cluster import dask_cluster
from tests.support.tools import need_module


@pytest.mark.parametrize("address", ["bogus://127.0.0.1:1", "127.0.0.1", "127.0.0.1:port"])
def test_a_malformed_address_is_bad_usage(address):
    need_module("distributed")
    with pytest.raises(UsageError, match="takes an address such as"):
        trio.run(
            import_module("arena.runner.cluster").cluster_executor(address, None, print, print).__aenter__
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
