import gzip
import io
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from arena.results.index import database, load, update
from arena.results.index.build import build_index, catch_up, copy_index, reindex
from arena.results.index.database import INDEX
from arena.results.index.load import load_results
from arena.results.index.query import Index, MatchFilter
from arena.results.log.files import gzipped, pack
from arena.results.log.read import read_results
from arena.results.log.write import encode
from arena.results.ratings.rank import rank
from arena.results.ratings.results import Results
from arena.results.ratings.selection import Selection
from tests.support.logs import append, day_file, ladder_records, text_of

MATCHES = ladder_records(24)
MORE = text_of(MATCHES[16:])
SWAPPED = replace(MATCHES[1], places=MATCHES[1].places[::-1])
BARE = b'{"players":["ALICE","zed"],"places":[1,1],"deal":"d"}\n'


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setattr(update, "_BATCH", 5)
    monkeypatch.setattr(load, "_BATCH", 7)
    day_file(tmp_path, 2).write_bytes(text_of(MATCHES[:8]) + b"rubbish\n" + BARE)
    day_file(tmp_path, 4).write_bytes(text_of(MATCHES[8:16]))
    assert sum(catch_up(tmp_path / INDEX, [tmp_path], pytest.fail)) == 17
    return tmp_path


def standings_and_warnings(data, *, indexed):
    warnings = []
    if indexed:
        results = load_results(data / INDEX, [data], warnings.append)
    else:
        results = Results(read_results([data], warnings.append))
    return rank(results, Selection(window=3)), warnings


def answers(path):
    index = Index(path)
    matches = index.matches(MatchFilter(), limit=99)
    return (
        sorted((row.match or "", row.players, row.places) for row in matches),
        {row.match: index.record(row.match) for row in matches if row.match},
        sorted(index.entry("alice"), key=lambda row: row.pool),
        index.opponents("duel", "alice"),
    )


def run_sql(data, statement):
    with closing(sqlite3.connect(data / INDEX)) as db, db:
        db.execute(statement)


def edit(path, old, new):
    path.write_bytes(path.read_bytes().replace(old, new))


def scribble(data):
    with (data / INDEX).open("r+b") as file:
        file.seek(3 * 4096)
        file.write(b"\xff" * 15 * 4096)


READ_ON = {
    "nothing": lambda data: None,
    "grown": lambda data: append(day_file(data, 4), MORE),
    "older file grown": lambda data: append(day_file(data, 2), MORE),
    "torn": lambda data: append(day_file(data, 4), MORE[:-40]),
    "no last newline": lambda data: append(day_file(data, 4), MORE[:-1]),
    "new file": lambda data: day_file(data, 5).write_bytes(MORE + BARE + MORE),
    "earlier file added": lambda data: day_file(data, 1).write_bytes(text_of(MATCHES[12:])),
    "clash": lambda data: day_file(data, 5).write_bytes(encode(SWAPPED)),
    "utf-16": lambda data: day_file(data, 5).write_bytes(MORE.decode().encode("utf-16")),
    "cut gzip": lambda data: gzipped(day_file(data, 5)).write_bytes(gzip.compress(MORE)[:-99]),
    "gzipped": lambda data: pack(day_file(data, 2)),
    "grown and gzipped": lambda data: (append(day_file(data, 4), MORE), pack(day_file(data, 4))),
    "index deleted": lambda data: (data / INDEX).unlink(),
}
START_ANEW = {
    "file removed": lambda data: day_file(data, 2).unlink(),
    "file shortened": lambda data: day_file(data, 4).write_bytes(text_of(MATCHES[8:10])),
    "file edited": lambda data: edit(day_file(data, 2), encode(MATCHES[1]), encode(SWAPPED) + b"\n"),
    "earlier clash": lambda data: day_file(data, 1).write_bytes(encode(SWAPPED)),
    "other version": lambda data: run_sql(data, "PRAGMA user_version = 99"),
    "table dropped": lambda data: run_sql(data, "DROP TABLE files"),
    "not a database": lambda data: (data / INDEX).write_bytes(b"rubbish" * 999),
    "scribbled on": scribble,
}


@pytest.mark.parametrize("change", READ_ON | START_ANEW)
def test_the_index_agrees_with_the_log_before_and_after_it_catches_up(data, tmp_path_factory, change):
    (READ_ON | START_ANEW)[change](data)
    expected = standings_and_warnings(data, indexed=False)
    assert standings_and_warnings(data, indexed=True) == expected
    notes = []
    list(catch_up(data / INDEX, [data], notes.append, check=True))
    assert len(notes) == (change in START_ANEW)
    assert standings_and_warnings(data, indexed=True) == expected
    fresh = tmp_path_factory.mktemp("fresh") / INDEX
    list(catch_up(fresh, [data], pytest.fail))
    assert answers(data / INDEX) == answers(fresh)


@pytest.mark.parametrize("change", READ_ON | START_ANEW)
@pytest.mark.slow
def test_an_index_that_starts_as_a_copy_equals_a_fresh_one(data, tmp_path_factory, change):
    (READ_ON | START_ANEW)[change](data)
    copy, fresh = (tmp_path_factory.mktemp(name) / INDEX for name in ("copy", "fresh"))
    copy_index(data, copy)
    assert build_index(copy, [data], lambda _: None) == build_index(fresh, [data], lambda _: None)
    assert (answers(copy), Index(copy).standings()) == (answers(fresh), Index(fresh).standings())


def test_a_copied_index_reads_only_what_is_new_and_leaves_the_original(data, tmp_path_factory, monkeypatch):
    append(day_file(data, 4), MORE)
    before, copy = (data / INDEX).read_bytes(), tmp_path_factory.mktemp("copy") / INDEX
    monkeypatch.chdir(data.parent)
    copy_index(Path(data.name), copy)
    assert sum(catch_up(copy, [data.name], pytest.fail)) == 8
    assert (data / INDEX).read_bytes() == before


def test_a_line_that_arrives_in_pieces_is_indexed_once(data):
    line = encode(MATCHES[20])
    added = []
    for piece in (line[:50], line[50:-1], line[-1:], b"more rubbish\n"):
        append(day_file(data, 4), piece)
        added.append(sum(catch_up(data / INDEX, [data], pytest.fail)))
        assert standings_and_warnings(data, indexed=True) == standings_and_warnings(data, indexed=False)
    assert added == [0, 1, 0, 0]


def test_indexing_goes_on_from_wherever_it_was_stopped(data):
    expected = answers(data / INDEX)
    (data / INDEX).unlink()
    added = []
    for _ in range(5):
        with closing(catch_up(data / INDEX, [data], pytest.fail)) as steps:
            added.append(next(steps, 0))
    assert added == [5, 4, 5, 3, 0]
    assert answers(data / INDEX) == expected


def test_a_moved_folder_that_cannot_be_written_is_ranked_from_its_index(data, tmp_path_factory, monkeypatch):
    expected = standings_and_warnings(data, indexed=False)[0]
    moved = shutil.copytree(data, tmp_path_factory.mktemp("moved") / "a b?#%")
    # Permissions do not hold for root, so refuse what SQLite would be refused.
    real = database._open
    monkeypatch.setattr(database, "_open", lambda path, how: real(path, how) if "immutable" in how else None)
    monkeypatch.setattr(load, "read_results", pytest.fail)
    before = set(moved.iterdir())
    assert standings_and_warnings(moved, indexed=True)[0] == expected
    assert set(moved.iterdir()) == before


def test_a_reindex_brings_back_standings_and_their_history(data):
    assert reindex(data, lambda _: None) == 17
    index = Index(data / INDEX)
    assert index.standings() == rank(Results(read_results([data], lambda _: None)), Selection())
    now = next(row for row in index.standings("duel") if row.name == "house-odds")
    history = index.history("duel", "house-odds")
    assert len(history) > 2
    assert (history[-1].played, history[-1].low) == (now.played, now.low)


def test_an_index_can_be_built_anywhere_from_standard_input(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(MORE))))
    assert build_index(tmp_path / "site.sqlite", ["-"], pytest.fail) == 8
    assert Index(tmp_path / "site.sqlite").record(MATCHES[20].match) == MATCHES[20]


@pytest.mark.slow
def test_a_pool_of_20000_entries_is_indexed_and_ranked_beside_a_small_one(tmp_path):
    log = tmp_path / "log.jsonl"
    line = '{"pool":"big","players":["a%d","b%d"],"places":[1,2]}\n'
    log.write_bytes("".join(line % (n // 2, (n + 1) // 2 % 10_000) for n in range(20_000)).encode() + BARE)
    build_index(tmp_path / INDEX, [log], pytest.fail)
    index = Index(tmp_path / INDEX)
    assert (len(index.standings("big")), len(index.standings("default"))) == (20_000, 2)
