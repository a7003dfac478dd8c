"""Whatever goes wrong with the report, the results reach their files or can be had again."""

import csv
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.tools import ARENA
from tests.tools.contest.helpers import ROGUE, SHORT

COMMAND = [*ARENA, "tournament", "class", "-n", "2", "-j", "1", *SHORT]


@pytest.fixture(autouse=True)
def submissions(own_folders):
    Path("class").mkdir()
    for name in ("ada", "Zoë 骰子"):
        shutil.copy(ROGUE, f"class/{name}.py")


def marked():
    with Path("marks.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["submission"]: row["matches"] for row in csv.DictReader(file)}


def test_the_marks_are_written_though_nobody_reads_stdout_or_stderr():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "--csv", "marks.csv"], stdout=writer, stderr=writer, check=False)
    os.close(writer)
    assert done.returncode == 0
    assert marked() == {"ada.py": "2", "Zoë 骰子.py": "2"}
    assert Path("marks.csv").read_bytes().startswith(b"\xef\xbb\xbfplace,")


def test_a_name_that_the_console_cannot_encode_is_escaped_there_and_whole_in_the_file(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    done = subprocess.run([*COMMAND, "--csv", "marks.csv"], capture_output=True, check=True)
    assert b"Zo\xeb \\u9ab0\\u5b50.py" in done.stdout
    assert "Zoë 骰子.py" in marked()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.slow
def test_results_that_could_not_be_saved_are_printed_and_can_be_saved_by_resuming():
    done = subprocess.run([*COMMAND, "--csv", "/dev/full"], capture_output=True, text=True, check=False)
    assert (done.returncode, "Standings" in done.stdout) == (1, True)
    assert "cannot write /dev/full: No space left on device; to go on" in done.stderr
    done = subprocess.run([*COMMAND, "--csv", "marks.csv", "--resume"], capture_output=True, check=True)
    assert b"resuming after 2 matches" in done.stderr
    assert set(marked().values()) == {"2"}
