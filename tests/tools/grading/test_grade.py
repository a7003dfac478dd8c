"""`arena grade`, as a lecturer runs it on a folder or a download."""

import csv
import json
import signal
import sys
from pathlib import Path

import pytest

from arena.runtime.programs.samples import write_starter
from tests.support.cluster import dask_cluster
from tests.support.tools import arena, need_module, need_program
from tests.support.zips import lay_out
from tests.tools.contest.helpers import ROGUE, SAMPLE, SHORT, logged, records, report, under_way

GOOD = SAMPLE.read_text(encoding="utf-8").replace("< -3", "< -2")
CRASHER = ROGUE.read_text(encoding="utf-8").replace('HABIT == "crasher"', "True")
FREE = (*SHORT, "--no-sandbox")


def rubric(*goals):
    lines = (f"[[goal]]\nagainst = {json.dumps(bot)}\nwin = {win}\npoints = {n}\n" for bot, win, n in goals)
    Path("rubric.toml").write_text("".join(lines), encoding="utf-8")
    return "rubric.toml"


def copies(count, text=GOOD):
    """Each differs in a comment, so each is really played."""
    return {f"s{number:02}.py": f"{text}# {number}\n" for number in range(count)}


def marks(*args):
    return {mark["account"]: mark for mark in report("grade", *args)}


def tallies(mark):
    return [(goal["wins"], goal["matches"]) for goal in mark["goals"]]


def test_a_download_becomes_marks_feedback_and_a_filled_gradebook():
    files = {
        "leeann_101_9001_bot.py": "old",
        "leeann_101_9002_bot-1.py": GOOD,
        "damsbo_LATE_102_9003_mine.py": GOOD,
        "foxcy_103_9004_bot.py": GOOD + "# mine",
        "raydee_104_9005_bot.py": "raise SystemExit('my mistake')",
        "eastev_105_9006_essay.pdf": "",
    }
    export = "Student;ID;Dice (7)\r\n" + "".join(f"S{id};{id};{{}}\r\n" for id in (101, 102, 103, 104, 106))
    Path("book.csv").write_bytes(export.format(*[""] * 5).encode("utf-8-sig"))
    goals = rubric(("house-random", 0.3, 2.5), ("house-random", 0.4, 5))
    outputs = "--csv", "marks.csv", "--feedback", "back", "--into", "book.csv", "--column", "Dice"
    done = arena("grade", goals, lay_out(Path("class.zip"), files), *outputs, *FREE)
    assert done.returncode == 0, done.stderr

    assert Path("book.csv").read_bytes() == export.format("7,5", "7,5", "7,5", "0", "").encode("utf-8-sig")
    for remark in ("leeann_101_9001_bot.py", "not entered: eastev, with 0", "no mark for S106"):
        assert remark in done.stderr
    with Path("marks.csv").open(encoding="utf-8") as file:
        rows = {row["account"]: (row["ID"], row["points"], row["note"]) for row in csv.DictReader(file)}
    assert rows["leeann"] == ("101", "7.5", "the same files as damsbo, the same moves as foxcy")
    assert rows["damsbo"][2].startswith("late, ")
    assert rows["raydee"] == ("104", "0", "the bot exited with status 1 before it said HELLO")
    assert "only essay.pdf" in rows["eastev"][2]
    assert all(account in done.stdout for account in rows)

    assert "my mistake" in Path("back/raydee.txt").read_text(encoding="utf-8")
    feedback = "".join(path.read_text(encoding="utf-8") for path in Path("back").glob("leeann.*"))
    assert "leeann: 7.5 of 7.5 points" in feedback
    assert "damsbo" not in feedback


@pytest.mark.slow
def test_lost_matches_replay_and_a_crash_is_explained():
    write_starter("python", Path("class/ann.py"))
    lay_out(Path("class"), {"bo.py": CRASHER})
    found = marks(rubric(("house-odds", 0.9, 1)), "class", "--feedback", "back", *FREE)
    assert found["ann"]["note"] == "the unchanged sample"
    assert "matches lost to crashes: exited with status 1" in found["bo"]["note"]
    assert "ValueError: no dice" in Path("back/bo.txt").read_text(encoding="utf-8")
    command = Path("back/ann.txt").read_text(encoding="utf-8").splitlines()[-1].split()
    assert "ann" in arena(*command[1:], cwd="back").stdout
    assert arena("verify", "back/ann.jsonl").returncode == 0


@pytest.mark.slow
def test_equal_work_gets_an_equal_mark_wherever_it_is_played(tmp_path):
    need_module("distributed")
    need_program("bwrap")
    command = (
        rubric(("house-reader", 0.5, 1), ("house-bluffer", 0.8, 2)),
        lay_out(Path("class"), copies(2)),
        "--seed",
        1,
        *SHORT,
    )
    runs = [marks(*command, "-j", 1), marks(*command, "-j", 2)]
    with dask_cluster(tmp_path) as (address, _):
        runs.append(marks(*command, "--scheduler", address))
    first, *others = (tallies(mark) for run in runs for mark in run.values())
    assert others == [first] * 5


@pytest.mark.slow
def test_marking_again_plays_only_what_is_missing():
    log, folder = Path("log"), lay_out(Path("class"), copies(1))
    command = rubric(("house-reader", 0.9, 1)), folder, "--seed", 1, *FREE
    first = marks(*command, "--log", log)
    assert logged(log) == first["s00"]["goals"][0]["matches"]
    before = log.read_bytes()
    assert (marks(*command, "--log", log), log.read_bytes()) == (first, before)

    rubric(("house-reader", 0.6, 1))
    lay_out(folder, copies(2))
    again = marks(*command, "--log", log)
    assert tallies(again["s00"]) == tallies(again["s01"]) != tallies(first["s00"])
    assert logged(log) == 2 * again["s00"]["goals"][0]["matches"]
    assert log.read_bytes().startswith(before)


@pytest.mark.slow
def test_an_interrupted_marking_goes_on():
    log = Path("log")
    command = rubric(("house-odds", 0.5, 1)), lay_out(Path("class"), copies(3)), "--log", log, "-j", 1, *FREE
    with under_way(("grade", *command), lambda: logged(log)) as process:
        process.send_signal(signal.SIGINT)
        printed, said = process.communicate()
    assert (process.returncode, printed, "run the same command to go on" in said) == (1, "", True)
    first, *others = map(tallies, marks(*command).values())
    assert (others, logged(log)) == ([first, first], 3 * first[0][1])


@pytest.mark.slow
def test_submissions_are_confined_and_no_process_meets_a_deal_twice():
    need_program("bwrap")
    spy = f"import os\nassert not os.path.exists({str(Path('log').absolute())!r})\n" + GOOD.replace(
        "from __future__", "# "
    ).replace(
        '        if verb == "TURN":',
        '        if verb == "MATCH":\n'
        '            commit = next(pair for pair in pairs if pair.startswith("commit="))\n'
        "            assert commit not in globals()\n"
        "            globals()[commit] = True\n"
        '        if verb == "TURN":',
    )
    command = (
        rubric(("house-random", 0.4, 1)),
        lay_out(Path("class"), {"spy.py": spy}),
        "--log",
        "log",
        *SHORT,
    )
    assert [marks(*command, *more)["spy"]["points"] for more in ((), ["--no-sandbox"])] == [1, 0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("habit", "cause"),
    [("stillborn", "an opponent cannot play"), ("crasher", "a free win"), ("cheat", "a free win")],
)
def test_a_broken_opponent_gives_no_marks(habit, cause):
    lay_out(Path(), {f"{habit}.py": ROGUE.read_text(encoding="utf-8")})
    done = arena("grade", rubric((f"{habit}.py", 0.5, 1)), lay_out(Path("class"), copies(1)), *FREE)
    assert (bool(done.returncode), done.stdout, cause in done.stderr) == (True, "", True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("class", "--into", "other.jsonl", "--column", "Dice"), "other.jsonl: it has no heading"),
        (("class", "--log", "other.jsonl"), "no readable other.jsonl.marking"),
        (("class", "--csv", "rubric.toml"), "a file of their own"),
        (("class/s00.py",), "to mark one bot, put it in a folder"),
    ],
)
def test_a_mistake_is_found_before_any_match(args, cause):
    lay_out(Path(), {"class/s00.py": GOOD, "other.jsonl": "{}\n"})
    done = arena("grade", rubric(("house-odds", 0.5, 1)), *args)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


@pytest.mark.slow
def test_a_bot_that_never_answers_is_waited_for_in_one_series_only():
    lay_out(
        Path("class"), {"ann.py": ROGUE.read_text(encoding="utf-8").replace('HABIT != "hoarder"', "False")}
    )
    goals = rubric(("house-random", 0.5, 1), ("house-odds", 0.5, 1))
    ann = marks(goals, "class", "-j", 1, "--move-ms", 100, "--bank-ms", 0, "--log", "log", *FREE)["ann"]
    assert (ann["points"], tallies(ann), "timeouts" in ann["note"]) == (0, [(0, 20), (0, 20)], True)
    waited = [record["players"] for record in records("log") if "timeout" in str(record)]
    assert {name for players in waited for name in players} == {"ann", "house-random"}


@pytest.mark.slow
def test_a_bot_is_built_once_however_many_sittings_it_plays(tmp_path):
    run = f"#!/bin/sh\nexec '{sys.executable}' bot.py"
    lay_out(Path("class/ann"), {"build": f"echo >>'{tmp_path}/builds'", "run": run, "bot.py": GOOD})
    assert marks(rubric(("house-random", 0.3, 1)), "class", *FREE)["ann"]["points"] == 1
    assert (tmp_path / "builds").read_text() == "\n"
