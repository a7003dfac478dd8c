import json
import sqlite3
import subprocess
import sys
from itertools import count

import pytest

from arena.ladder.index import update
from arena.ladder.index.build import reindex, writer_lock
from arena.ladder.index.database import INDEX
from arena.ladder.index.query import Index
from arena.ladder.index.upkeep import Upkeep
from arena.ladder.manifest import Manifest, write_manifest
from arena.ladder.voids import append_void
from tests.support.logs import append, day_file, ladder_records, text_of
from tests.support.tools import arena

MATCHES = ladder_records(30)


class Kept:
    """A data folder's upkeep, on a clock that jumps an hour whenever it is read unless it is stopped."""

    def __init__(self, data):
        self.data, self.published, self.warnings = data, [], []
        self.hours = count()
        self.upkeep = Upkeep(
            data, self.published.append, self.warnings.append, lambda: 3600 * next(self.hours)
        )
        day_file(data, 1).write_bytes(text_of(MATCHES[:10]))
        self.work()

    def work(self):
        list(self.upkeep.work())

    def add(self):
        append(day_file(self.data, 1), text_of(MATCHES[10:]))

    def played(self):
        return sum(row.played for row in self.published[-1])


def seats(records):
    return sum(len(record.players) for record in records if record.rated)


@pytest.fixture
def kept(tmp_path):
    return Kept(tmp_path)


def test_an_idle_keeper_writes_and_says_nothing(kept):
    def files():
        return {path: path.stat().st_mtime_ns for path in [kept.data, *kept.data.rglob("*")]}

    before = files()
    kept.work()
    assert (files(), len(kept.published), kept.warnings) == (before, 1, [])


def test_new_matches_wait_for_the_rest_after_a_refit_but_a_void_does_not(kept):
    kept.hours = iter(int, 1)
    kept.add()
    kept.work()
    assert kept.played() == seats(MATCHES[:10])
    assert Index(kept.data / INDEX).record(MATCHES[-1].match) == MATCHES[-1]
    append_void(kept.data, "void", "ALICE")
    kept.work()
    assert kept.played() == seats(record for record in MATCHES if "Alice" not in record.players)
    assert Index(kept.data / INDEX).standings() == kept.published[-1]


def test_all_but_the_newest_file_are_gzipped(kept):
    for day in (2, 3):
        day_file(kept.data, day).write_bytes(text_of(MATCHES[10 * day - 10 : 10 * day]))
    for _ in range(3):
        kept.work()
    assert [path.suffix for path in Index(kept.data / INDEX).log_files()] == [".gz", ".gz", ".jsonl"]
    assert (kept.played(), kept.warnings) == (seats(MATCHES), [])


def test_a_deleted_index_comes_back(kept):
    (kept.data / INDEX).unlink()
    kept.work()
    assert Index(kept.data / INDEX).standings() == kept.published[0]


def test_the_keeper_waits_for_a_reindex(kept):
    kept.add()
    with writer_lock(kept.data / INDEX):
        kept.work()
    assert kept.played() == seats(MATCHES[:10])
    reindex(kept.data, pytest.fail)
    kept.work()
    assert (kept.played(), kept.warnings) == (seats(MATCHES), [])


def test_a_full_disk_is_reported_once_and_nothing_is_counted_twice(kept, monkeypatch):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    kept.add()
    with monkeypatch.context() as patch:
        patch.setattr(update._Batch, "_save_progress", full)
        kept.work()
        kept.work()
    (warning,) = kept.warnings
    assert "disk is full" in warning
    kept.work()
    assert kept.played() == seats(MATCHES)
    assert sum(pool.matches for pool in Index(kept.data / INDEX).pools()) == len(MATCHES)


def test_the_process_prints_what_rank_does_and_ends_with_its_input(tmp_path):
    write_manifest(tmp_path, Manifest(window=2))
    command = [sys.executable, "-m", "arena.ladder.keeper", tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as keeper:
        assert json.loads(keeper.stdout.readline()) == []
        append(day_file(tmp_path, 1), text_of(MATCHES))
        live = next(rows for rows in map(json.loads, keeper.stdout) if rows)
        keeper.stdin.close()
        keeper.stdout.read()
    assert keeper.returncode == 0
    assert any(row["matches"] < row["played"] for row in live)
    assert json.loads(arena("rank", tmp_path, "--json").stdout) == live
