import csv
import io
import json
import re
import subprocess
from pathlib import Path

import pytest

from arena.core.game.presets import PRESETS, parse_rules
from arena.core.protocol.lines import parse_line
from arena.results.replay.export import COLUMNS
from arena.results.replay.script import script_for
from tests.site.samples import HOSTILE, VARIANTS
from tests.support.games import random_record
from tests.support.logs import RECORDS, as_logged, text_of
from tests.support.tools import ARENA, need_module
from tests.tools.helpers import invoke


def exported(tmp_path, records, *args):
    (log := tmp_path / "log.jsonl").write_bytes(text_of(records))
    return invoke("export", log, *args)


def rows_of(tmp_path, records, *args):
    return list(csv.DictReader(io.StringIO(exported(tmp_path, records, *args).stdout)))


@pytest.mark.parametrize("name", PRESETS)
def test_a_row_has_what_the_seat_was_sent(tmp_path, name):
    record = VARIANTS[name]
    rows = rows_of(tmp_path, [record], "--player", "seat1")
    turns = [parse_line(cue.text.splitlines()[-1]).keys for cue in script_for(record, 1).cues]
    assert len(rows) == len(turns) > 0
    for row, turn in zip(rows, turns, strict=True):
        for key in ("dice", "counts"):
            assert (",".join(map(str, json.loads(row[key]))) or "-") == turn[key]
        for key in ("history", "bid"):
            assert (row[key].replace("sum-", "").replace(" ", ",") or "-") == turn[key]
        assert row["move"] in [*row["legal"].split(), "fault"]


def test_the_truth_and_the_outcome_are_those_of_the_log(tmp_path):
    records = list(VARIANTS.values())
    rows = rows_of(tmp_path, records)
    turns = [
        (record, played, step)
        for record in records
        for played in record.rounds
        for step in played.moves
        if step.action not in ("resign", "forfeit")
    ]
    for row, (record, played, step) in zip(rows, turns, strict=True):
        assert (row["player"], row["action"]) == (record.players[step.seat], step.action)
        assert row["won"] == str(int(record.places[step.seat] == 1))
        if step.action == "liar":
            assert row["bid_true"] == row["round_lost"] == str(int(played.loser == step.seat))


def test_a_name_is_never_a_formula_and_keeps_to_its_line(tmp_path):
    record = random_record(PRESETS["classic"], ['=cmd|"x"', "two\nlines"], pool="+1")
    rows = rows_of(tmp_path, [record])
    assert {row["player"] for row in rows} == {'\'=cmd|"x"', "two\\nlines"}
    assert rows[0]["pool"] == "'+1"


def test_a_file_gets_what_stdout_would_or_is_left_as_it_was(tmp_path):
    table = tmp_path / "turns.csv"
    assert exported(tmp_path, RECORDS, "--csv", table).stdout == ""
    assert exported(tmp_path, RECORDS, "--csv", table, "--player", "nobody").exception
    assert table.read_bytes() == exported(tmp_path, RECORDS).stdout_bytes
    assert "named like a log" in str(exported(tmp_path, RECORDS, "--csv", tmp_path / "log.jsonl").exception)


def test_the_manual_has_every_column():
    manual = Path(__file__).parents[3].joinpath("docs/reference/analysis.md").read_text(encoding="utf-8")
    cells = re.findall(r"^\| (`.*?) \|", manual.partition("## Export")[2], re.MULTILINE)
    assert tuple(re.findall(r"`(\w+)`", " ".join(cells))) == COLUMNS


@pytest.mark.slow
def test_a_reader_that_stops_early_is_no_error(tmp_path):
    (log := tmp_path / "log.jsonl").write_bytes(text_of(RECORDS + list(VARIANTS.values())))
    with subprocess.Popen([*ARENA, "export", log], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.slow
def test_pandas_and_duckdb_read_it_with_no_options(tmp_path):
    """Both guess the types from the first rows, which here have only sums and plain names."""
    pandas, duckdb = need_module("pandas"), need_module("duckdb")
    sums = parse_rules("start_dice=1,sum_round=true")
    records = [
        *(as_logged(random_record(sums, number=n)) for n in range(10_000)),
        *VARIANTS.values(),
        HOSTILE,
    ]
    records.append(random_record(PRESETS["classic"], ['say "Zoë", now', "bob"], match="last"))
    exported(tmp_path, records, "--csv", table := tmp_path / "turns.csv")
    with table.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) > 25_000
    for frame in (pandas.read_csv(table), duckdb.sql(f"SELECT * FROM '{table}'").df()):
        assert tuple(frame.columns) == COLUMNS
        for column in ("player", "move", "dice", "legal"):
            assert list(frame[column]) == [row[column] for row in rows]
        assert frame["bid_true"].sum() == sum(row["bid_true"] == "1" for row in rows)
        assert frame["move_odds"].sum() == pytest.approx(sum(float(row["move_odds"] or 0) for row in rows))
