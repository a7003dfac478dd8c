import csv
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from tests.runtime.programs.helpers import write
from tests.support.tools import arena, need_program
from tests.tools.contest.helpers import ROGUE, SHORT, causes, faults, records, report, rogue


def submit(*habits):
    Path("class").mkdir()
    for habit in habits:
        shutil.copy(ROGUE, f"class/{habit}.py")


def test_broken_submissions_are_reported_and_the_rest_play_fresh_deals():
    submit("ada", "Zoë B", "cheat", "stillborn")
    write(Path("class/=cmd().txt"), "my essay")
    write(Path("class/unbuilt/run"), "true")
    write(Path("class/unbuilt/build"), "echo 'syntax error'; exit 3")
    done = arena("tournament", "class", "-n", 3, "--log", "log", "--csv", "marks.csv", *SHORT)
    assert done.returncode == 0, done.stderr
    for expected in (
        r"placed above each column",
        r"Renamed\n  Zoe-B is Zo.+ B\.py\n\n",
        r"cheat: \d+ rounds lost to illegal moves\n  illegal in match \w{12}: a bid on face 6 needs",
        r"stillborn exited with status 1 before it said HELLO\n +\| ImportError",
        r"the build of unbuilt failed \(exited with status 3\)\n +\| syntax error",
        r"=cmd\(\).txt: there is no source file",
    ):
        assert re.search(expected, done.stdout), done.stdout
    played = records("log")
    assert list(Counter(tuple(record["players"]) for record in played).values()) == [2] * 6
    assert len({record["seed"] for record in played}) == 12
    with Path("marks.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["name"]: row for row in csv.DictReader(file)}
    assert set(rows) == {"ada", "Zoe-B", "cheat", "stillborn", "unbuilt", "'=cmd().txt"}
    assert (rows["Zoe-B"]["submission"], rows["stillborn"]["submission"]) == ("Zoë B.py", "stillborn.py")
    assert (rows["cheat"]["place"], rows["ada"]["matches"], rows["ada"]["above cheat"]) == ("3", "8", "4")


def test_sandboxed_submissions_get_duplicate_deals_and_cannot_read_the_log(tmp_path):
    need_program("bwrap")
    submit("ada")
    shutil.copy(
        ROGUE,
        write(Path("class/spy/run"), f"test -e {tmp_path}/log && exit; exec python bot.py").with_name(
            "bot.py"
        ),
    )
    result = report("tournament", "class", "--sandbox", "-n", 4, "--log", "log", *SHORT)
    assert (result["faults"], result["left_out"]) == ([], [])
    assert list(Counter(record["seed"] for record in records("log")).values()) == [2, 2]


def test_a_bot_that_always_crashes_is_given_up_on():
    result = report("tournament", rogue("crasher"), "house-odds", "-n", 100, "-j", 1, *SHORT)
    crasher = faults(result)["crasher"]
    assert (crasher["crash"], crasher["absent"]) == (20, 80)
    assert result["crosstable"] == {"house-odds": {"crasher": 100}, "crasher": {"house-odds": 0}}


@pytest.mark.slow
def test_a_bot_that_flushes_only_its_hello_times_out_and_is_given_up_on():
    result = report(
        "match", rogue("hoarder"), "house-odds", "-n", 40, "-j", 1, "--move-ms", 150, "--bank-ms", 0, *SHORT
    )
    hoarder = faults(result)["hoarder"]
    assert hoarder["timeout"] > 0
    assert hoarder["absent"] >= 30
    assert "answered no turn: flush stdout" in causes(hoarder)


@pytest.mark.slow
def test_a_gauntlet_at_tables_of_three_leaves_out_a_bot_that_never_says_hello():
    bots = "house-odds", "house-random", "house-bluffer", rogue("mute"), "house-random"
    result = report("tournament", *bots, "--gauntlet", "--seats", 3, "-n", 3, "--startup", 2, *SHORT)
    assert "flush" in result["left_out"][0]["reason"]
    assert {row["name"]: row["matches"] for row in result["standings"]} == {
        "house-odds": 9,
        "house-random": 6,
        "house-bluffer": 6,
        "house-random-2": 6,
    }


def test_the_runoff_orders_the_table_and_the_csv_and_gives_each_bots_chance():
    bots = "house-random", "house-odds"
    done = arena("tournament", *bots, "-n", 20, "--seed", 1, "--method", "runoff", "--csv", "marks.csv")
    assert re.search(r"Chance.*\n.*\n1 +house-odds +>?\d+%", done.stdout), done.stdout
    with Path("marks.csv").open(encoding="utf-8", newline="") as file:
        first, second = csv.DictReader(file)
    assert float(first["chance"]) > 0.9 > float(second["chance"])
