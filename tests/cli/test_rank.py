import codecs
import json

import pytest
from click.testing import CliRunner

from arena.cli.rank import command
from arena.errors import ArenaError, UsageError
from arena.results.state.decisions import Decision
from arena.results.state.manifest import Manifest
from tests.support.logs import append, day_file, ladder_records, text_of
from tests.support.state import database, decide, write_manifest

MATCHES = ladder_records(60)


@pytest.fixture
def data(tmp_path):
    day_file(tmp_path, 1).write_bytes(text_of(MATCHES))
    return tmp_path


def run(*args, **options):
    return CliRunner().invoke(command, list(map(str, args)), catch_exceptions=False, **options)


def rows(*args):
    return json.loads(run(*args, "--json").stdout)


def duels(*args):
    return sum(row["matches"] for row in rows(*args, "--pool", "duel")) / 2


def test_csv_is_printed_or_saved_and_never_overwrites_a_log(data):
    log = day_file(data, 1)
    table = run(log, "--csv").stdout
    assert table.startswith("pool,")
    assert run(log, "--csv", "-").stdout == run("--csv", log).stdout == table
    assert log.read_bytes() == text_of(MATCHES)
    assert "house-odds" in run(log, "--csv", data / "marks.CSV").stdout
    assert (data / "marks.CSV").read_text() == table
    assert "Missing argument 'LOG...'" in run("--csv").stderr


def test_json_is_best_first_in_each_pool(data):
    found = rows(data)
    assert list(found[0])[:7] == ["pool", "name", "rating", "low", "high", "matches", "wins"]
    assert found == sorted(found, key=lambda row: (row["pool"], -row["rating"]))
    assert [row["rating"] for row in found if row["name"] == "house-odds"] == [1500, 1500]


def test_unrated_matches_are_left_out_with_a_word(data):
    assert run(data).stderr == "Left out 9 unrated matches; --unrated counts them.\n"
    assert (duels(data), duels(data, "--unrated")) == (34, 40)


def test_a_day_is_included_at_either_end(data):
    assert duels(data, "--unrated", "--since", "1970-01-02", "--until", "1970-01-02") == 16
    assert duels(data, "--unrated", "--until", "1970-01-01T04:00+02:00") == 1
    assert "write it as" in run(data, "--since", "01/02/2026").stderr


def test_a_data_folder_brings_its_own_window(data):
    write_manifest(data, Manifest(window=2))
    assert (duels(data), duels(data, "--window", 0), duels(day_file(data, 1))) == (12, 34, 34)
    assert "--window 0 counts all" in run(data).stderr


def test_a_void_is_honoured_until_it_is_taken_back(data):
    before = rows(data)
    (data / "voids.jsonl").write_bytes(codecs.BOM_UTF8 + b'\r\n{"action":"vo')
    decide(data, Decision("void", "Bob"))
    assert {row["name"] for row in rows(data)} == {"Alice", "house-odds"}
    assert "voided accounts: bob" in run(data).stderr
    assert "line 2 of voids.jsonl cannot be read" in run(data).stderr
    decide(data, Decision("unvoid", "bob"))
    assert rows(data) == before


def test_damage_is_reported_and_the_rest_is_ranked(data):
    before = rows(data)
    append(day_file(data, 1), b'{"v":1,"ma')
    assert rows(data) == before
    assert f"{day_file(data, 1)}:61: " in run(data).stderr


def test_no_matches_are_an_empty_list():
    result = run("-", "--json", input="")
    assert (json.loads(result.stdout), result.exit_code) == ([], 0)


def test_a_file_that_is_no_log_fails():
    with pytest.raises(ArenaError, match="no line of the log"):
        run("-", input="alice,bob,1,2\n")


def test_a_misspelt_pool_is_bad_usage(data):
    with pytest.raises(UsageError, match="did you mean duel"):
        run(data, "--pool", "deul")


def test_a_newer_database_is_refused_by_name(data):
    with database(data) as db:
        db.run("PRAGMA user_version = 4")
    with pytest.raises(ArenaError, match=r"accounts\.sqlite has format version 4"):
        run(data)
