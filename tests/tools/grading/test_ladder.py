"""`arena grade` on a ladder's data folder."""

import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from arena.errors import UsageError
from arena.ladder.admin import actions, control
from arena.results.marks import unpacked
from arena.tools.grading.ladder import from_ladder
from tests.support.serving import eventually, serving
from tests.support.submitted import hand_in
from tests.support.tools import arena, need_program
from tests.tools.contest.helpers import records
from tests.tools.grading.test_grade import CRASHER, GOOD, marks, rubric

CONFIG = """
auth = "invite"
[submissions]
deadline = {}
[pools.trio]
seats = 3
rules = "plain,start_dice=1"
[[bots]]
name = "reference"
command = "house-random"
"""


@pytest.mark.slow
def test_each_account_is_marked_as_of_its_deadline_on_its_pools_terms(tmp_path):
    need_program("bwrap")
    data = tmp_path / "data"
    Path("class.csv").write_text("Account,Email\nann,ann@example.edu\nbo,bo@example.edu\ncy,cy@example.edu\n")
    Path("book.csv").write_text("Email address,Dice\ncy@example.edu,-\nann@example.edu,-\n")
    assert arena("admin", "invite", "--file", "class.csv", "--data", data).returncode == 0
    hand_in(data, "ann", GOOD, "bot.py", "trio")
    deadline = datetime.fromtimestamp(time.time(), UTC).isoformat()
    for account in ("ann", "bo"):
        hand_in(data, account, CRASHER, "bot.py", "trio")
    with serving(tmp_path, config=CONFIG.format(deadline)):
        found = marks(
            rubric(("reference", 0.2, 4)), data, "--log", "log", "--into", "book.csv", "--column", "Dice"
        )
    assert [(name, mark["points"], mark["note"]) for name, mark in found.items()] == [
        ("ann", 4, "ann@2 came after its deadline"),
        ("bo", 0, "it had no version at its deadline; bo@1 came after its deadline"),
        ("cy", 0, "nothing was handed in"),
    ]
    assert Path("book.csv").read_text() == "Email address,Dice\ncy@example.edu,0\nann@example.edu,4\n"
    played = records("log")
    assert [record["players"].index("ann") for record in played[:4]] == [0, 1, 2, 0]
    assert {len(record["rounds"][0]["dice"][0]) for record in played} == {1}

    ask(data, actions.Use("bo@1"))
    assert from_ladder(data, None, print).candidates[1].submission == "bo@1 (bot.py)"


@pytest.mark.slow
def test_an_earlier_releases_folder_is_marked():
    need_program("bwrap")
    shutil.copytree(Path(__file__).parents[2] / "releases/v2/contest", "data")
    found = marks(rubric(("house-random", 0.05, 1)), "data")
    assert (
        sum(mark["points"] for mark in found.values())
        == sum(bool(mark["submission"]) for mark in found.values())
        > 0
    )


def ask(data, action):
    return control.perform(data, action, print)


def finished(data):
    return eventually(lambda: not (shown := ask(data, actions.ShowMarking())).progress and shown)


@pytest.mark.slow
def test_the_server_marks_each_member_of_a_team_as_of_its_own_deadline(tmp_path):
    need_program("bwrap")
    data, goal = tmp_path / "data", '[[goal]]\nagainst = "reference"\nwin = 0.2\npoints = 4\n'
    Path("class.csv").write_text("Username,Team\nann,red\nbo,red\ncy,blue\n")
    assert arena("admin", "invite", "--file", "class.csv", "--team", "Team", "--data", data).returncode == 0
    deadline = datetime.now(UTC).isoformat()
    hand_in(data, "red", GOOD, "bot.py", "trio")
    hand_in(data, "blue", CRASHER, "bot.py", "trio")
    with serving(tmp_path, config=CONFIG.format(deadline)):
        with pytest.raises(UsageError, match="no house bot, nor one of the config's"):
            ask(data, actions.StartMarking(goal.replace("reference", "touch escaped")))
        ask(data, actions.Extend("red", "1d"))
        ask(data, actions.StartMarking(goal))
        red, blue = finished(data).marks
        assert [(red.points, red.note[:4]), (blue.points, blue.note[:17])] == [
            (4, "late"),
            (0, "it had no version"),
        ]
        filled = ask(data, actions.FillGradebook(b"Username,Dice\ncy,\nbo,\nann,\n", "Dice"))
        assert filled == (b"Username,Dice\ncy,0\nbo,4\nann,4\n", 3, ["red has points despite a note: late"])

        (log,) = (data / "marking").glob("*.jsonl")
        before = log.read_bytes()
        ask(data, actions.Extend("blue", "1d"))
        ask(data, actions.StartMarking(goal))
        assert finished(data).marks[0] == red
        assert b'"red"' not in log.read_bytes().removeprefix(before)
        assert "no dice" in unpacked(ask(data, actions.ShowFeedback("blue"))).text

        ask(data, actions.Forget(("blue",)))
        assert ask(data, actions.ShowMarking()).marks == [red]
        assert not any(b"no dice" in path.read_bytes() for path in (data / "marking").iterdir())
    assert not list(tmp_path.glob("arena-*"))


@pytest.mark.slow
def test_no_version_is_dealt_what_feedback_had_shown_before_it_came(tmp_path):
    need_program("bwrap")
    data, goals = tmp_path / "data", rubric(("house-random", 0.1, 1))
    hand_in(data, "ann", GOOD, "bot.py", "trio")
    with serving(tmp_path, config=CONFIG.format(datetime.now(UTC).isoformat())):
        first = marks(goals, data, "--log", "log", "--publish")
        shown = [record["seed"] for record in records("log")]
    hand_in(data, "al", GOOD, "bot.py", "trio")
    hand_in(data, "bo", f"{GOOD}# late", "bot.py", "trio")
    for account in ("al", "bo"):
        ask(data, actions.Extend(account, "1d"))
    again = marks(goals, data, "--log", "log")
    assert again["ann"]["goals"] == again["al"]["goals"] == first["ann"]["goals"]
    later = [record for record in records("log") if "bo" in record["players"]]
    assert len(records("log")) - len(shown) == len(later) == again["bo"]["goals"][0]["matches"] > 0
    assert not {record["seed"] for record in later}.intersection(shown)
