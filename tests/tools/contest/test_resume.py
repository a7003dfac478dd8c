import json
import os
import shutil
import signal
import sys
from collections import Counter
from pathlib import Path

import pytest
import trio
from click.testing import CliRunner

from arena.cli import arena as cli
from arena.runtime.programs.files import fingerprint_with_helpers
from arena.runtime.programs.resolving import resolve
from tests.runtime.programs.helpers import Lifeline, write
from tests.support.tools import arena
from tests.tools.contest.helpers import ROGUE, SHORT, logged, play_of, records, report, under_way

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="these use POSIX signals and FIFOs"),
]


def refusal(*args):
    return str(CliRunner().invoke(cli, list(map(str, args))).exception)


@pytest.mark.parametrize("number", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_an_interruption_leaves_no_process_and_logs_no_forfeit(tmp_path, number):
    lifeline, log = Lifeline(tmp_path / "lifeline"), tmp_path / "log"
    script = f"(trap '' TERM INT HUP; exec sleep 600 3>lifeline) &\n'{sys.executable}' '{ROGUE}'\n"
    command = (
        "match",
        write(tmp_path / "start.sh", script),
        "house-odds",
        "-n",
        100_000,
        "--log",
        log,
        "--json",
    )
    with under_way(command, lambda: logged(log)) as process:
        assert "another run is writing" in refusal(*command, "--resume")
        os.killpg(process.pid, getattr(signal, number))
        stdout, stderr = process.communicate()
    trio.run(lifeline.wait_until_dropped)
    assert {record["reason"] for record in records(log)} == {"played"}
    if number == "SIGKILL":
        assert stderr == ""
    else:
        assert stderr == f"arena: interrupted by {number}; to go on, run the same command with --resume\n"
        partial = json.loads(stdout)
        assert (process.returncode, partial["complete"], partial["matches"]) == (1, False, logged(log))


def test_resuming_a_torn_log_plays_just_what_is_missing_unless_something_changed(tmp_path):
    bot, log = Path(shutil.copy(ROGUE, "mine.py")), tmp_path / "log"
    command = "match", bot, "house-bluffer", "-n", 20, "--seed", 3, "--log", log, *SHORT
    report(*command)
    whole = records(log)
    lines = log.read_bytes().splitlines(keepends=True)
    foreign = json.dumps(whole[-1] | {"match": "anotherrun00"}).encode() + b"\n"
    log.write_bytes(b"".join([foreign, *lines[:7], lines[7][:50]]))

    assert "--seed was one with hash" in refusal(*command, "--resume", "--seed", 4)
    assert "--matches was 20, and is now 22" in refusal(*command, "--resume", "-n", 22)
    assert "the clock was" in refusal(*command, "--resume", "--no-clock")
    bot.write_bytes(ROGUE.read_bytes() + b"\n")
    assert refusal(*command, "--resume") == "cannot resume: the files or command of mine have changed"
    shutil.copy(ROGUE, bot)

    assert report(*command, "--resume", "--jobs", 1)["matches"] == 20
    log.write_bytes(log.read_bytes().replace(foreign, b"").replace(lines[7][:50] + b"\n", b""))
    assert play_of(records(log)) == play_of(whole)


@pytest.mark.parametrize(
    ("changed", "counts"),
    [("odds.py", True), ("tables/low.py", True), ("rival.py", False), ("learnt.txt", False)],
)
def test_the_sources_that_a_bot_uses_are_among_its_files(tmp_path, changed, counts):
    files = {"bot.py": "import odds; open('learnt.txt')", "odds.py": "from tables import low", changed: "#"}
    (tmp_path / "tables").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    before = fingerprint_with_helpers(resolve("bot.py", tmp_path))
    (tmp_path / changed).write_text("# changed")
    assert (fingerprint_with_helpers(resolve("bot.py", tmp_path)) != before) == counts


def test_a_killed_run_with_no_log_or_seed_finishes_its_deals_with_their_own_dice(tmp_path):
    command = "match", "house-odds", "house-random", "-n", 3000, "-j", 1, "--rules", "classic,start_dice=1"
    runs = tmp_path / "cache" / "arena" / "runs"
    with under_way(command, lambda: any(map(logged, runs.glob("*.jsonl")))) as process:
        process.kill()
        process.communicate()
    (cached,) = runs.glob("*.jsonl")
    log = tmp_path / "log"
    log.hardlink_to(cached)
    assert 0 < logged(log) < 3000
    shutil.copy(f"{cached}.run", "log.run")
    cached.rename(aside := tmp_path / "aside")
    assert "add --resume, or delete the file" in refusal(*command, "--log", log)
    aside.rename(cached)

    done = arena(*command, "--resume")
    assert done.returncode == 0, done.stderr
    assert [record["fixture"] for record in records(log)] == list(range(3000))
    assert set(Counter(record["seed"] for record in records(log)).values()) == {2}
    assert not list(runs.iterdir())
