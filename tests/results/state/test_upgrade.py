"""Taking in the small files of formats 1 and 2."""

import codecs
import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from arena.core.standing import listed
from arena.ladder.finals.state import finals_in
from arena.ladder.submissions.versions import Versions
from arena.results.state.database import FILE, Loss
from arena.results.state.decisions import history
from arena.results.state.manifest import manifest_in
from arena.results.state.reading import read
from arena.results.state.upgrade import INCOMING, OLD_FILES
from tests.fuzz.site import FINALS, MANIFEST, SMALL_FILES, VOIDS, folder
from tests.ladder.test_admin import admin
from tests.support.tools import missing

RELEASED = Path(__file__).parents[2] / "releases" / "v2" / "data"


@pytest.fixture
def old(tmp_path):
    (tmp_path / "matches").mkdir()
    for name, text in SMALL_FILES.items():
        (tmp_path / name).write_bytes(text)
    return tmp_path


def contents(data):
    db = read(data)
    return history(db), manifest_in(db), finals_in(db), Versions(db).versions(), db.fact(Loss)


def files(data):
    return {path: path.read_bytes() for path in data.rglob("*") if path.is_file()}


def test_a_reader_changes_nothing_and_finds_what_the_writer_then_stores(old):
    before, found = files(old), contents(old)
    assert files(old) == before
    assert ([row.action for row in found[0]][:2], found[1].title, list(found[2])) == (
        ["void", "hide"],
        "Club",
        ["cup"],
    )
    admin(old, "status")
    assert contents(old) == found
    assert not [name for name in OLD_FILES if (old / name).exists()]


@pytest.mark.parametrize("name", [VOIDS, MANIFEST, FINALS])
@pytest.mark.parametrize("text", ['{"action": "vo', '{"a":{"b":' + "[" * 100_000], ids=["cut", "deep"])
def test_what_cannot_be_read_is_kept_in_the_history_and_is_a_trouble_until_accepted(old, name, text):
    (old / name).write_bytes(codecs.BOM_UTF8 + b"\r\n" + text.encode())
    (trouble,) = json.loads(admin(old, "status", "--json"))["troubles"]
    assert f"{'line 2 of ' * (name == VOIDS)}{name} cannot be read" in trouble
    assert text in [row.get("detail") for row in json.loads(admin(old, "history", "--json"))]
    admin(old, "accept", "accounts")
    assert json.loads(admin(old, "status", "--json"))["troubles"] == []


def test_decisions_that_only_the_old_second_copy_has_are_taken(tmp_path):
    data = shutil.copytree(RELEASED, tmp_path / "data")
    decided = history(read(data))
    (data / VOIDS).unlink()
    assert history(read(data)) == decided != []


def test_an_upload_that_was_not_built_is_queued(old):
    (file := old / INCOMING / "ann-b-1767225600123456" / "bot.py").parent.mkdir(parents=True)
    file.write_text("print()")
    ((upload, _),) = (versions := Versions(read(old))).queue()
    assert (upload.account, versions.path(upload), versions.is_whole(upload)) == ("ann-b", file, True)


KILLED_AT_EACH_LINE = """
import itertools, os, pathlib, shutil, signal, sys, trio
from arena.ladder.store.store import Store

def trace(frame, event, arg):
    if frame.f_code.co_filename.endswith(("store.py", "upgrade.py")):
        if event == "line" and next(lines) == last:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

for last in itertools.count(0, 2):
    if os.fork() == 0:
        data = shutil.copytree(sys.argv[1], pathlib.Path(sys.argv[2], str(last)))
        store, lines = Store(data, print), itertools.count()
        sys.settrace(trace)
        trio.run(store.save)
        os._exit(0)
    if os.waitstatus_to_exitcode(os.wait()[1]) != -signal.SIGKILL:
        break
"""


@pytest.mark.slow
def test_a_kill_at_any_line_of_the_upgrade_leaves_the_old_format_or_the_whole_new_one(tmp_path):
    if not hasattr(signal, "SIGKILL"):
        missing("there is no SIGKILL on Windows")
    subprocess.run([sys.executable, "-c", KILLED_AT_EACH_LINE, RELEASED, tmp_path], check=True)
    expected, versions = contents(RELEASED), []
    for data in tmp_path.iterdir():
        with closing(sqlite3.connect(data / FILE)) as db:
            versions += db.execute("PRAGMA user_version").fetchone()
        assert contents(data) == expected
        admin(data, "status")
        assert contents(data) == expected
        assert not [name for name in OLD_FILES if (data / name).exists()]
    assert versions.count(2) > 10 < versions.count(3)


@pytest.mark.parametrize("key", [b"move_ms", b"bank_ms"])
def test_a_clock_too_large_for_a_float_breaks_no_page(key):
    text = SMALL_FILES[MANIFEST].replace(key + b'":', key + b'":' + b"9" * 400, 1)
    assert set(folder(MANIFEST.encode() + b"\n" + text)) == {200}


def test_a_season_that_has_lost_its_chances_is_still_shown():
    assert set(folder(VOIDS.encode() + b"\n" + SMALL_FILES[VOIDS].replace(b'"chance":0.5,', b""))) == {200}


def test_an_old_season_loses_its_unfinished_knockout_and_keeps_its_finished_one(tmp_path):
    figures = {"rating": 1500, "low": 0, "high": 0, "matches": 1, "wins": 0}
    reached = {"cup": [1, 2, 3, 5], "abandoned": [4, 4, 5, 5]}
    rows = [
        figures | {"pool": pool, "name": name, "knockout": place}
        for pool, places in reached.items()
        for name, place in zip("abcd", places, strict=True)
    ]
    season = {"name": "Autumn", "until": "2026-01-01T00:00:00Z", "standings": rows}
    (tmp_path / "voids.jsonl").write_text(
        json.dumps({"action": "close-season", "season": season}), encoding="utf-8"
    )
    (closed,) = history(read(tmp_path))
    assert [(row.pool, row.place) for row in listed(closed.season.standings)] == [
        ("cup", n) for n in (1, 2, 3, 4)
    ]
