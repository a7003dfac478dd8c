"""The limits of docs/reference/log.md, through every reader."""

import gzip
import tracemalloc

import pytest
from msgspec.json import decode

from arena.core.game.presets import parse_rules
from arena.core.record import Record
from arena.errors import ArenaError
from arena.results.index.build import build_index
from arena.results.index.load import load_results
from arena.results.index.query import Index
from arena.results.log import parse
from arena.results.log.lines import MAX_LINE
from arena.results.log.parse import MAX_WARNINGS
from arena.results.log.read import find_record, last_record, read_records, read_results
from arena.results.log.write import encode
from arena.results.replay.audit import audit
from arena.site.replay import replay_of
from tests.support.games import longest_record
from tests.support.logs import RECORDS, text_of

HEAD, TAIL = text_of(RECORDS[:3]), text_of(RECORDS[3:])
BARE = b'{"players":["a","b"],"places":[1,2],%s}'


def read_every_way(log, expected):
    """The warnings, on which all the readers must agree."""
    warnings, of_results, of_index = [], [], []
    assert list(read_records([log], warnings.append)) == expected
    assert len(list(read_results([log], of_results.append))) == len(expected)
    index = log.with_name("index.sqlite")
    assert build_index(index, [log], lambda _: None) == len(expected)
    load_results(index, [log], of_index.append)
    assert warnings == of_results == of_index
    last = expected[-1]
    assert Index(index).record(last.match) == find_record([log], last.match, lambda _: None) == last
    return warnings


BEYOND = {
    "long line": (lambda: b"x" * (MAX_LINE + 1), "longer than 16 MiB"),
    "deep nesting": (lambda: BARE % (b'"rules":{"a":' + b"[" * 200_000 + b"]" * 200_000 + b"}"), "garbled"),
    "huge number": (lambda: BARE % (b'"fixture":' + b"9" * 100_000), "not a match record"),
    "huge place": (lambda: b'{"players":["a","b"],"places":[1,%s]}' % (b"9" * 4000), "places must run"),
    "long name": (lambda: BARE % (b'"pool":"%s"' % (b"p" * 1001)), "more than 1,000 characters"),
}


@pytest.mark.parametrize(("line", "cause"), BEYOND.values(), ids=BEYOND)
def test_a_line_beyond_a_limit_is_skipped_with_one_short_warning(tmp_path, line, cause):
    log = tmp_path / "log.jsonl"
    log.write_bytes(HEAD + line() + b"\n" + TAIL)
    (warning,) = read_every_way(log, RECORDS)
    assert warning.startswith(f"{log}:4: ")
    assert cause in warning
    assert len(warning) < 1000
    assert last_record([log], lambda _: None) == RECORDS[-1]
    with pytest.raises(ArenaError, match="1 line could not be checked"):
        audit([log], lambda _: None, lambda _: None)


def test_a_line_of_the_greatest_length_loads(tmp_path):
    log = tmp_path / "log.jsonl"
    log.write_bytes(text_of(RECORDS[:1]).strip().ljust(MAX_LINE) + b"\n")
    assert list(read_records([log], pytest.fail)) == RECORDS[:1]


def test_a_huge_line_in_a_small_gzip_is_never_held_whole(tmp_path):
    log = tmp_path / "log.jsonl.gz"
    log.write_bytes(gzip.compress(HEAD) + gzip.compress(b"x" * MAX_LINE) * 4 + gzip.compress(b"\n" + TAIL))
    warnings = []
    tracemalloc.start()
    try:
        assert list(read_records([log], warnings.append)) == RECORDS
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert warnings == [f"{log}:4: the line is longer than 16 MiB, so it is left out"]
    assert peak < 2 * MAX_LINE


def test_only_so_many_damaged_lines_are_listed_however_the_log_grew(tmp_path):
    log = tmp_path / "log.jsonl"
    log.write_bytes(HEAD + b"rubbish\n" * 900)
    assert len(read_every_way(log, RECORDS[:3])) == 900
    with log.open("ab") as file:
        file.write(b"rubbish\n" * 600 + TAIL)
    warnings = read_every_way(log, RECORDS)
    assert len(warnings) == MAX_WARNINGS + 1
    assert "the rest are skipped unlisted" in warnings[-1]


@pytest.mark.parametrize("line", [b"\n", b"rubbish\n", b'{"players":[]}\n'])
def test_reading_stops_in_endless_lines_with_no_match(tmp_path, monkeypatch, line):
    monkeypatch.setattr(parse, "MAX_LINES_WITHOUT_MATCH", 2000)
    log = tmp_path / "log.jsonl"
    log.write_bytes(line * 1999 + HEAD + line * 2000 + TAIL)
    warnings = read_every_way(log, RECORDS[:3])
    assert warnings[-1] == f"{log}:4002: 2,000 lines in a row hold no match, so the rest is not read"


@pytest.mark.parametrize("end", [b"", b"\n"], ids=["one line", "many"])
def test_reading_stops_in_gigabytes_with_no_match(tmp_path, end):
    log = tmp_path / "log.jsonl.gz"
    log.write_bytes(gzip.compress(HEAD) + gzip.compress(b"x" * MAX_LINE + b"x" + end) * 128)
    warnings = []
    assert list(read_records([log], warnings.append)) == RECORDS[:3]
    assert len(warnings) < 10
    assert "128 MiB" in warnings[-1]
    assert warnings[-1].endswith("the rest is not read")


@pytest.mark.slow
def test_the_longest_match_loads_with_room_to_spare(tmp_path):
    record = decode(encode(longest_record(parse_rules("classic,start_dice=10"), 12)), type=Record)
    assert len(record.steps()) >= 43_660
    assert len(encode(record)) < MAX_LINE / 4
    log = tmp_path / "log.jsonl"
    log.write_bytes(text_of([record]))
    assert read_every_way(log, [record]) == []
    assert audit([log], pytest.fail, pytest.fail) == 1
    assert len(replay_of(record).for_page()) < 2_000_000
