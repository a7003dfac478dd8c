import codecs
import gzip
import io
import json
import re
import sys
from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from arena.core.record import Record
from arena.errors import ArenaError, UsageError
from arena.results.log.files import gzipped
from arena.results.log.lines import GZIP_MAGIC, Lines
from arena.results.log.parse import Parser
from arena.results.log.read import find_record, last_record, read_records, read_results
from arena.results.log.write import encode
from tests.support.logs import RECORDS, load, text_of

CLEAN = text_of(RECORDS)
HEAD, TAIL = text_of(RECORDS[:3]), text_of(RECORDS[3:])
BOM = codecs.BOM_UTF8
POWERSHELL = CLEAN.decode().replace("\n", "\r\n").encode("utf-16")
RESAVED = "".join(json.dumps(json.loads(line), sort_keys=True) + "\n" for line in CLEAN.splitlines()).encode()
INDIA = timezone(timedelta(hours=5.5))


def through_a_tool(**options):
    return "".join(json.dumps(json.loads(line, **options)) + "\n" for line in CLEAN.splitlines()).encode()


def with_times(spell):
    return through_a_tool(
        object_hook=lambda it: it | {"started": spell(it["started"])} if "started" in it else it
    )


SAVED = {
    "bom": BOM + CLEAN,
    "bom in mid-file": BOM + HEAD + BOM + TAIL,
    "crlf": CLEAN.replace(b"\n", b"\r\n"),
    "cr": CLEAN.replace(b"\n", b"\r"),
    "blank lines": b"\n \n" + CLEAN.replace(b"\n", b"\n\r\n"),
    "no last newline": CLEAN[:-1],
    "glued": HEAD[:-1] + BOM + TAIL,
    "zeros": HEAD + bytes(100) + TAIL,
    "utf-16": POWERSHELL,
    "utf-16 twice": POWERSHELL * 2,
    "utf-16 big-endian": codecs.BOM_UTF16_BE + CLEAN.decode().encode("utf-16-be"),
    "overlapping": text_of(RECORDS[:4]) + TAIL,
    "overlapping and laid out anew": HEAD + RESAVED,
    "numbers as floats or text": CLEAN.replace(b'"v":1', b'"v":1.0').replace(b"[1,2]", b'["1","2"]'),
    "unknown fields": CLEAN.replace(b'{"v":1,', b'{"v":1,"venue":{"v":9},'),
    "all numbers as floats": through_a_tool(parse_int=float),
    "nulls for absent fields": through_a_tool(
        object_hook=lambda fields: {"kind": None, "deal": None} | fields
    ),
    "NaN for absent fields": through_a_tool(
        object_hook=lambda fields: {"deal": float("nan")} | fields if "v" in fields else fields
    ),
    "keys reversed": through_a_tool(object_pairs_hook=lambda pairs: dict(pairs[::-1])),
    "times as in SQL": with_times(lambda time: time.replace("T", " ").replace("Z", "+00")),
    "array": b"[" + b",".join(CLEAN.splitlines()) + b"]",
    "array by lines": b"[\n" + b",\n".join(CLEAN.splitlines()) + b"\n]\n",
    "overlapping in another zone": HEAD
    + with_times(lambda time: datetime.fromisoformat(time).astimezone(INDIA).isoformat()),
    "gzip": gzip.compress(CLEAN),
    "gzip members": gzip.compress(CLEAN[:99]) + gzip.compress(CLEAN[99:]) + bytes(9),
    "gzip of utf-16": gzip.compress(POWERSHELL),
}


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.jsonl"


@pytest.mark.parametrize("form", SAVED)
def test_a_log_reads_the_same_however_it_was_saved(log, form):
    log.write_bytes(SAVED[form])
    assert load(log) == (RECORDS, [])
    assert [result.match for result in load(log, read=read_results)[0]] == [r.match for r in RECORDS]
    assert last_record([log], pytest.fail) == RECORDS[-1]
    assert find_record([log], RECORDS[3].match, pytest.fail) == RECORDS[3]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (encode(RECORDS[0])[:200], "cut short"),
        (b"hello", "one JSON object on each line"),
        (b"[" * 100_000 + b"1", "one JSON object on each line"),
        (b'{"players":["a","b"],"places":[1,2],"started":1798196400}', "got `int` - at `$.started`"),
        (b'{"players":["a","b"]}', "`places`"),
        (b'{"players":["a","b"],"places":[1]}', "2 players but 1 places"),
        (b'{"players":["a"],"places":[1]}', "needs 2 to"),
        (b'{"players":["a","b"],"places":[1,0]}', "run from 1"),
        (b'{"players":["a","b"],"places":[1,7]}', "run from 1"),
        (b'{"players":["a",""],"places":[1,2]}', "no name"),
        (b'{"players":["a\\u001b","A\\u001b"],"places":[1,2]}', "two seats, among a\\x1b"),
        (b'{"players":["Jos\xe9","b"],"places":[1,2]}', "'utf-8' codec"),
        (b'{"v":2,"players":["a","b"],"places":[1,2]}', "log version 2"),
        (b'{"v":3,"players":{"a":1}}', "log version 3"),
        (encode(replace(RECORDS[0], pool="other"))[:-1], f"also has the match id {RECORDS[0].match}"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_line_is_named_and_the_rest_loads(log, line, cause):
    log.write_bytes(HEAD + line + b"\n" + TAIL)
    records, (warning,) = load(log)
    assert records == RECORDS
    assert warning.startswith(f"{log}:4: ")
    assert cause in warning


@pytest.mark.parametrize(
    "text",
    [
        "".join(json.dumps(json.loads(line), indent=2) + "\n" for line in CLEAN.splitlines()).encode(),
        json.dumps([json.loads(line) for line in CLEAN.splitlines()], indent=2).encode(),
        b"players,places\n" + b"ann bob,1 2\n" * 50,
        bytes(range(256)) * 50,
    ],
    ids=["indented", "indented array", "csv", "binary"],
)
def test_a_file_that_is_not_json_lines_gets_one_message(log, text):
    log.write_bytes(text)
    records, (warning,) = load(log)
    assert records == []
    assert re.match(r".*:[12]: this is not JSON Lines", warning)


def test_spaces_around_a_name_make_no_second_player_or_pool(log):
    log.write_bytes(b'{"players":[" ann","b b "],"places":[1,2],"pool":"duel "}\n')
    [result], _ = load(log, read=read_results)
    assert (result.players, result.pool) == (["ann", "b b"], "duel")


def test_a_name_is_one_in_either_normal_form(log):
    log.write_bytes(
        b'{"players":["Zo\\u00eb","a b"],"places":[1,2],"pool":"2026","rated":true}\n'
        b'{"players":["Zoe\\u0308","a\\u00a0b"],"places":[1,2],"pool":"2026","rated":1.0}\n'
    )
    (first, second), _ = load(log, read=read_results)
    assert first == second


def test_a_whole_record_glued_to_a_torn_one_is_kept(log):
    for cut in range(1, 700, 7):
        log.write_bytes(HEAD + HEAD[:cut] + TAIL)
        records, warnings = load(log)
        assert (records, len(warnings)) == (RECORDS, 1)


def test_results_from_elsewhere_may_tie_and_repeat(log):
    log.write_bytes(b'{"players":["a","b"],"places":[1,1]}\n' * 2)
    assert [result.places for result in load(log, log, read=read_results)[0]] == [[1, 1]] * 2


def test_a_truncated_gzip_gives_what_it_holds(log):
    log.write_bytes(gzip.compress(CLEAN)[:-60])
    records, warnings = load(log)
    assert records == RECORDS[:-1]
    assert warnings[0].startswith(f"{log}:6: the gzip data is cut short")


def test_a_corrupt_gzip_gives_the_members_before_the_damage(log):
    middle = bytearray(gzip.compress(text_of(RECORDS[2:4])))
    middle[10:30] = b"\xff" * 20
    log.write_bytes(gzip.compress(text_of(RECORDS[:2])) + middle + gzip.compress(text_of(RECORDS[4:])))
    records, (warning,) = load(log)
    assert records == RECORDS[:2]
    assert "corrupt" in warning


@given(st.sampled_from([b"", GZIP_MAGIC, codecs.BOM_UTF16_LE, b'{"v":']), st.binary())
def test_no_bytes_crash_the_reader(start, rest):
    parser = Parser(Record, lambda _: None)
    assert not [
        found for line in Lines(io.BytesIO(start + rest), lambda _: None) for found in parser.parse(line)
    ]


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN + b"x"))))
    records, (warning,) = load("-")
    assert records == RECORDS
    assert warning.startswith("<stdin>:7: ")


def test_a_missing_source_is_bad_usage(log):
    with pytest.raises(UsageError, match="there is no log file"):
        load(log)


@pytest.mark.parametrize("plain_removed", [True, False])
@pytest.mark.parametrize("records_read", [0, 1, 2])
def test_a_file_gzipped_during_a_read_is_neither_lost_nor_doubled(tmp_path, records_read, plain_removed):
    line = b'{"players":["a","b"],"places":[1,2]}\n'
    (tmp_path / "1.jsonl").write_bytes(line)
    (second := tmp_path / "2.jsonl").write_bytes(line * 2)
    reader = read_records([tmp_path], pytest.fail)
    records = [next(reader) for _ in range(records_read)]
    gzipped(second).write_bytes(gzip.compress(line * 2))
    if plain_removed:
        second.unlink()
    assert len([*records, *reader]) == 3


def test_a_gzip_that_only_shares_a_name_is_read_too(log):
    log.write_bytes(HEAD)
    gzipped(log).write_bytes(gzip.compress(TAIL))
    assert load(log.parent) == (RECORDS, [])


def test_the_last_record_is_the_last_whole_one(tmp_path):
    (tmp_path / "1.jsonl").write_bytes(CLEAN)
    (tmp_path / "2.jsonl").write_bytes(CLEAN[:50])
    warnings = []
    assert last_record([tmp_path], warnings.append) == RECORDS[-1]
    assert warnings == [f"{tmp_path / '2.jsonl'}:1: the record is cut short or garbled"]


def test_a_record_is_found_by_a_unique_start_of_its_id(log):
    log.write_bytes(text_of(replace(RECORDS[0], match=match) for match in ("abc1", "abc2", "abd1", "abd1")))
    assert find_record([log], "abd", pytest.fail).match == "abd1"
    with pytest.raises(ArenaError, match="such as abc1, abc2"):
        find_record([log], "abc", pytest.fail)
    with pytest.raises(ArenaError, match="no match whose id"):
        find_record([log], "alice", pytest.fail)
