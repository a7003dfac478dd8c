"""A class's download becomes marks with one command."""

import csv
import json
import unicodedata
from pathlib import Path

import pytest

from tests.support.cluster import dask_cluster
from tests.support.tools import arena, need_module, need_program
from tests.support.zips import lay_out, zipped
from tests.tools.contest.helpers import SHORT, logged, records, report, under_way

LOOP = """\
echo "I am $me" >&2
printf 'HELLO bot\\nPLAY\\n'
while read -r verb fields; do
  id=" $fields"; id=${id##* id=}; id=${id%% *}
  case "$verb $fields" in
    TURN*can=*liar*) echo "LIAR id=$id" ;;
    TURN*) echo "RAISE id=$id" ;;
    DONE*|BYE*) exit ;;
  esac
done
"""
NAMES = [
    "Ann Lee",
    "Ann Lee",
    unicodedata.normalize("NFD", "Zoë Müller"),
    "李明",
    "=Pat O'Neil",
    "Иван",
    "محمد",
]
BROKEN = {
    "there is no source file": {"essay.pdf": "%PDF"},
    "could be the bot": {"one.sh": LOOP, "two.sh": LOOP},
    "damaged": {"hw.zip": zipped({"bot.sh": LOOP})[:-9]},
    "leads outside": {"hw.zip": zipped({"../bot.sh": LOOP})},
    "before it said HELLO": {"bot.sh": "echo 'my mistake' >&2; exit 1"},
    "the build of": {"run": "", "build": "echo 'my mistake'; exit 1"},
}


def working(number):
    bot = f"me=number{number}.\n{LOOP}"
    return [
        {"bot.sh": bot},
        {"main.sh": ". ./loop.sh", "loop.sh": bot},
        {"hw.zip": zipped({"hw/agent.sh": bot, "hw/notes.txt": "", "__MACOSX/hw/._agent.sh": ""})},
        {"run": "exec sh built", "build": "cp source built; echo 'a warning'", "source": bot},
    ][number % 4]


def moodle(student, number, files):
    return {f"{student}_{number}_assignsubmission_file/{name}": text for name, text in files.items()}


def canvas(student, number, files):
    late = "LATE_" * (number % 5 == 0)
    return {
        f"{student}_{late}{number}_{number}0{index}_{name.replace('.', '-1.')}": text
        for index, (name, text) in enumerate(files.items())
    }


def download(path, shape, size):
    """Returns each student's name, and the cause that leaves them out, by id."""
    causes = [*[""] * (size - len(BROKEN)), *BROKEN]
    roll = {
        100 + index: (NAMES[index] if index < len(NAMES) else f"Student {index}", cause)
        for index, cause in enumerate(causes)
    }
    files = {}
    for number, (student, cause) in roll.items():
        files |= shape(student, number, BROKEN.get(cause) or working(number))
    lay_out(Path(path), files)
    return roll


@pytest.mark.parametrize(
    ("path", "shape", "size"),
    [
        ("Week 3", canvas, 10),
        pytest.param("Week 3.zip", moodle, 40, marks=pytest.mark.slow),
        pytest.param("Week 3.zip", canvas, 40, marks=pytest.mark.slow),
    ],
)
def test_every_student_gets_a_row_of_marks_and_a_file_of_their_own(path, shape, size):
    roll = download(path, shape, size)
    outputs = "--csv", "marks.csv", "--feedback", "back", "--json", "--no-sandbox"
    done = arena("tournament", path, "-n", 2, *outputs, *SHORT)
    assert done.returncode == 0, done.stderr
    with Path("marks.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert sorted(int(row["id"]) for row in rows) == list(roll)
    students = json.loads(done.stdout)["students"]
    for row in rows:
        student, cause = roll[number := int(row["id"])]
        student = unicodedata.normalize("NFC", student)
        assert (row["student"], students[row["name"]]["student"]) == (student.replace("=", "'="), student)
        assert bool(row["late"]) == (shape is canvas and number % 5 == 0)
        feedback = Path("back", f"{row['name']}.txt").read_text(encoding="utf-8")
        if cause:
            assert (row["place"], cause in row["problem"], cause in feedback) == ("", True, True)
            assert ("my mistake" in feedback) == ("my mistake" in str(BROKEN[cause]))
        else:
            assert (row["problem"], int(row["matches"])) == ("", 2 * (size - len(BROKEN) - 1))
            assert {line for line in feedback.splitlines() if "I am" in line} == {f"I am number{number}."}
            assert ("== the build\na warning" in feedback) == ("build" in working(number))


@pytest.mark.slow
def test_an_interrupted_run_of_a_zip_goes_on_with_a_cluster_and_keeps_its_feedback(tmp_path):
    need_module("distributed")
    download("class.zip", canvas, 10)
    command = (
        "tournament",
        "class.zip",
        "-n",
        200,
        "--log",
        "log",
        "--feedback",
        "back",
        "--no-sandbox",
        *SHORT,
    )
    with under_way((*command, "-j", 1), lambda: logged(Path("log"))) as process:
        process.terminate()
        process.communicate()
    assert logged(Path("log")) < 1200
    before = Path("back/Ann-Lee-100.txt").read_text(encoding="utf-8")
    with dask_cluster(tmp_path) as (address, _):
        result = report(*command, "--resume", "--scheduler", address)
    assert [record["fixture"] for record in records("log")] == list(range(1200))
    assert (result["faults"], len(result["left_out"]), len(result["students"])) == ([], 6, 10)
    after = Path("back/Ann-Lee-100.txt").read_text(encoding="utf-8")
    assert after.startswith(before)
    assert after.count("I am number100") > before.count("I am number100") > 0


@pytest.mark.slow
def test_a_download_is_confined_unless_the_user_says_not(tmp_path):
    need_program("bwrap")
    bot = f"touch {tmp_path}/escaped\n{LOOP}"
    lay_out(Path("class"), {"ann_1_101_bot.sh": bot, "bo_2_102_bot.sh": bot, ".notes": ""})
    result = report("tournament", "class", "-n", 2, *SHORT)
    assert (result["matches"], result["passed_over"], Path("escaped").exists()) == (
        2,
        {".notes": "hidden"},
        False,
    )
    report("tournament", "class", "-n", 2, "--no-sandbox", *SHORT)
    assert Path("escaped").exists()
