import gzip
import json
import sqlite3
from itertools import count

import msgspec
import pytest
import trio

from arena.core.standing import listed
from arena.ladder import indexer
from arena.results.index import live_ratings, update
from arena.results.index.build import reindex, writer_lock
from arena.results.index.database import INDEX
from arena.results.index.live_ratings import Upkeep
from arena.results.index.losses import LogLosses, log_troubles
from arena.results.index.query import Index
from arena.results.state.decisions import Decision
from arena.results.state.manifest import Manifest
from arena.runtime.channel import Handlers
from arena.runtime.children import start_child
from tests.support.logs import append, day_file, ladder_records, text_of
from tests.support.mishaps import MISHAPS
from tests.support.state import database, decide, write_manifest
from tests.support.tools import arena

MATCHES = ladder_records(30)


class Kept:
    """A data folder's upkeep, on a clock that jumps an hour whenever it is read unless it is stopped."""

    def __init__(self, data):
        self.data, self.published, self.warnings = data, [], []
        self.hours = count()
        self.upkeep = Upkeep(
            data, self.publish, self.warnings.append, LogLosses(), lambda: 3600 * next(self.hours)
        )
        day_file(data, 1).write_bytes(text_of(MATCHES[:10]))
        self.work()

    def publish(self, standings, _):
        self.published.append(standings)

    def work(self):
        list(self.upkeep.work())

    def troubles(self):
        with database(self.data) as db:
            db.keep(self.upkeep.losses)
            return [*self.upkeep.troubles().values(), *log_troubles(db, self.upkeep.losses).values()]

    def add(self):
        append(day_file(self.data, 1), text_of(MATCHES[10:]))

    def played(self):
        return sum(row.played for row in self.published[-1])


def seats(records):
    return sum(len(record.players) for record in records if record.rated)


@pytest.fixture
def kept(tmp_path):
    return Kept(tmp_path)


def test_an_idle_indexer_writes_and_says_nothing(kept):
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
    decide(kept.data, Decision("void", "ALICE"))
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


@pytest.mark.parametrize("mishap", MISHAPS)
def test_an_index_that_is_spoilt_while_nothing_is_played_is_announced_and_rebuilt(kept, mishap):
    MISHAPS[mishap](kept.data / INDEX)
    kept.work()
    assert Index(kept.data / INDEX).standings() == kept.published[0]
    assert ["anew from the log" in warning for warning in kept.warnings] == [True]


@pytest.mark.parametrize("mishap", sorted(MISHAPS.keys() - {"gzip"}))
def test_an_old_log_that_is_spoilt_is_a_trouble_until_it_is_back_even_if_the_index_goes_too(kept, mishap):
    day_file(kept.data, 2).write_bytes(text_of(MATCHES[10:]))
    kept.work()
    (old,) = kept.data.glob("matches/*.gz")
    backup = old.read_bytes()
    MISHAPS[mishap](old)
    (kept.data / INDEX).unlink()
    kept.upkeep = Upkeep(kept.data, kept.publish, kept.warnings.append, kept.upkeep.losses)
    kept.work()
    assert old.stem in kept.troubles()[0]
    old.write_bytes(backup)
    kept.work()
    assert not kept.troubles()


@pytest.mark.parametrize("mishap", MISHAPS)
def test_an_index_that_is_spoilt_in_the_midst_of_a_refit_is_rebuilt_too(kept, mishap):
    def publish(standings, _):
        if not kept.published:
            MISHAPS[mishap](kept.data / INDEX)
        kept.published.append(standings)

    kept.published, kept.upkeep = (
        [],
        Upkeep(kept.data, publish, kept.warnings.append, LogLosses(), lambda: 3600 * next(kept.hours)),
    )
    for _ in range(3):
        kept.work()
    assert sum(pool.matches for pool in Index(kept.data / INDEX).pools()) == 10
    assert Index(kept.data / INDEX).standings() == kept.published[0]
    assert "anew from the log" in kept.warnings[0]


def test_a_log_that_the_host_gzips_is_no_loss_and_one_moved_away_can_be_accepted(kept):
    old = day_file(kept.data, 1)
    old.with_suffix(".jsonl.gz").write_bytes(gzip.compress(old.read_bytes()))
    old.unlink()
    kept.work()
    assert not kept.troubles()
    old.with_suffix(".jsonl.gz").unlink()
    kept.work()
    assert kept.troubles()
    assert "matches have gone" in arena("admin", "status", "--data", kept.data).stdout
    assert arena("admin", "accept", "log", "--data", kept.data).returncode == 0
    assert not kept.troubles()


def test_a_pool_whose_fit_fails_keeps_its_standings_and_the_others_go_on(kept, monkeypatch):
    failing, rank = kept.published[0][0].pool, live_ratings.rank

    def fail(results, selection):
        if selection.pool in (None, failing):
            raise MemoryError
        return rank(results, selection)

    def rows(standings, of_failing):
        return [row for row in standings if (row.pool == failing) == of_failing]

    kept.add()
    with monkeypatch.context() as patch:
        patch.setattr(live_ratings, "rank", fail)
        kept.work()
    assert kept.troubles() == [
        f"the ratings of {failing} stand still, as their fit fails: there is too little memory"
    ]
    decide(kept.data, Decision("void", "nobody"))
    kept.work()
    before, during, after = kept.published
    assert rows(during, True) == rows(before, True) != rows(after, True)
    assert rows(during, False) == rows(after, False) != rows(before, False)
    assert not kept.troubles()


def test_the_indexer_waits_for_a_reindex(kept):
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
    (trouble,) = kept.troubles()
    assert "disk is full" in trouble
    kept.work()
    assert not kept.troubles()
    assert kept.played() == seats(MATCHES)
    assert sum(pool.matches for pool in Index(kept.data / INDEX).pools()) == len(MATCHES)


async def test_the_process_reports_what_rank_does_and_ends_with_its_input(tmp_path):
    def rated(report: indexer.Rated):
        reports.append(msgspec.json.decode(msgspec.json.encode(listed(report.standings))))
        if report.standings:
            scope.cancel()

    write_manifest(tmp_path, Manifest(window=2))
    append(day_file(tmp_path, 1), text_of(MATCHES))
    reports = []
    async with start_child(indexer, Handlers(rated, found), exit_s=60) as (channel, process):
        with trio.CancelScope() as scope:
            await channel.ask(indexer.KeepIndex(tmp_path, LogLosses()))
    assert process.returncode == 0
    assert any(row["matches"] < row["played"] for row in reports[-1])
    assert json.loads(arena("rank", tmp_path, "--json").stdout) == reports[-1]


def found(report: indexer.Found):
    assert not report.troubles
