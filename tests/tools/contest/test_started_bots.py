"""What a bot's process may print, how long it lives, and how it ends."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.tools import ARENA, arena
from tests.tools.contest.helpers import (
    SHORT,
    causes,
    faults,
    habits,
    logged,
    play_of,
    records,
    report,
    under_way,
)

NOISE = {
    "start": "print('Hello from pygame\\nPlay fair\\nQuit with q\\nloading', end='\\r100%')",
    "turn": "print('got', line.strip(), flush=True); print('playing', reply, flush=True); print(reply);"
    "print('Stop it', flush=True); os.write(1, b'\\xff\\xfe' + b'x' * 90000 + b'\\n' + b'y\\n' * 500);"
    "print('\\r 50%|#', end='\\r100%|##|', flush=True)",
}
LEARNER = {
    "start": "runs = int(open('table').read().split()[0]); open('starts', 'a').write('.')",
    "end": "file = open('table', 'w'); time.sleep(2.2); print('saved' * 50000);"
    "file.write(str(runs + 1)); file.close()",
}
COUNTED = {"start": "open('starts', 'a').write('.')"}


def text(name):
    return Path(name).read_text(encoding="utf-8")


@pytest.mark.slow
def test_stray_text_of_every_kind_changes_no_move_and_is_reported():
    terms = "house-odds", "-n", 2, "--seed", 1, "-j", 1, *SHORT
    noisy = report("match", habits(**NOISE), *terms, "--log", "noisy")
    report("match", habits(), *terms, "--log", "clean")
    assert play_of(records("noisy")) == play_of(records("clean"))
    assert "belongs on stderr: Hello from pygame" in causes(faults(noisy)["bot"])


@pytest.mark.slow
def test_check_and_replay_pass_over_stray_text_and_report_it():
    report("match", habits(), "house-odds", "-n", 1, "--log", "log", *SHORT)
    replayed = arena("replay", "log", "--bot", habits(**NOISE))
    assert "plays the same on all" in replayed.stdout
    assert "bot sent stray text" in replayed.stderr
    checked = arena("check", habits(**NOISE), "--rules", "plain")
    assert "note  it sent stray text" in checked.stdout
    assert "bot passed" in checked.stdout


@pytest.mark.slow
def test_debug_text_with_the_id_before_a_long_think_costs_no_round():
    bot = habits(turn="print('thinking id=' + turn['id'], flush=True); time.sleep(0.25)")
    row = faults(report("match", bot, "house-odds", "-n", 1, *SHORT))["bot"]
    assert (row["timeout"], row["illegal"]) == (0, 0)


def test_a_word_that_is_no_move_is_still_an_illegal_move():
    bot = habits(turn="reply = 'FOLD id=' + turn['id']")
    row = faults(report("match", bot, "house-odds", "-n", 1, *SHORT))["bot"]
    assert (row["timeout"], row["illegal"] > 0) == (0, True)
    assert "'FOLD' is not a move" in causes(row)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        ("reply = move", "its reply had no id"),
        ("reply = move + ' id=0'", "its reply had the wrong id"),
        ("print(reply, end='', flush=True); time.sleep(9)", "its reply had no newline"),
    ],
)
def test_a_timeout_names_its_cause_in_the_log_the_report_and_the_replay(turn, cause):
    clock = "--move-ms", 700, "--bank-ms", 0, "--rules", "classic,start_dice=1"
    result = report("match", habits(turn=turn), "house-odds", "-n", 2, "--seed", 1, "--log", "log", *clock)
    assert cause in causes(faults(result)["bot"])
    assert "flush" not in causes(faults(result)["bot"])
    assert "no reply" not in text("log")
    assert cause in arena("replay", "log", "--faults").stdout


@pytest.mark.slow
@pytest.mark.parametrize("command", [("match",), ("tournament", "house-random")])
def test_each_process_of_a_learner_loads_what_the_last_one_saved(command):
    Path("table").write_text("0", encoding="utf-8")
    report(*command, habits(**LEARNER), "house-odds", "-n", 2, "-j", 1, *SHORT)
    assert (text("table"), text("starts")) == ("2", "..")


@pytest.mark.slow
def test_a_learner_saves_after_a_verdict_and_when_another_bot_cannot_start():
    Path("table").write_text("0", encoding="utf-8")
    assert arena("match", habits(**LEARNER), habits("dead", start="1 / 0"), "-j", 1).returncode == 1
    assert text("table") == "1"
    assert (
        report("match", habits(**LEARNER), "house-odds", "--sprt", "-j", 2, *SHORT)["sprt"]["verdict"]
        == "not better"
    )
    assert text("table") == "2"


@pytest.mark.slow
def test_too_little_time_to_save_is_reported():
    result = report("match", habits(end="time.sleep(600)"), "house-odds", "-n", 1, "--shutdown", 0.1, *SHORT)
    assert "killed 0.1 s after its input ended" in causes(faults(result)["bot"])


@pytest.mark.slow
def test_ctrl_c_does_not_wait_for_a_bot_that_will_not_exit():
    args = (
        "match",
        habits(end="time.sleep(600)"),
        "house-odds",
        "-n",
        100_000,
        "--shutdown",
        600,
        "--log",
        "log",
    )
    with under_way(args, lambda: logged(Path("log"))) as process:
        process.send_signal(signal.SIGINT)
        assert "bot was killed before it had exited" in process.communicate(timeout=60)[1]


@pytest.mark.parametrize("sprt", [(), ("--sprt", "--elo1", 0.001)])
@pytest.mark.slow
def test_a_process_lasts_through_many_batches_and_never_sees_a_deal_twice(sprt):
    short = "--rules", "classic,start_dice=1"
    result = report(
        "match", habits(**COUNTED), habits("old"), "-n", 600, "-j", 1, "--transcript", "said", *sprt, *short
    )
    assert (result["matches"], text("starts")) == (600, "..")
    dealt = [
        (line.split()[0], line.partition("commit=")[2][:64])
        for line in text("said").splitlines()
        if "> MATCH" in line
    ]
    assert len(set(dealt)) == len(dealt) == 1200


@pytest.mark.slow
def test_stderr_is_shown_only_on_request():
    command = "match", habits(turn="print('hmm \\x1b[2J', file=sys.stderr)"), "house-odds", "-n", 1, *SHORT
    assert "hmm" not in arena(*command).stderr
    assert "bot| hmm \\x1b[2J\n" in arena(*command, "--show-stderr").stderr


@pytest.mark.parametrize("stop", ["breakpoint()", "import pdb; pdb.set_trace()"])
@pytest.mark.slow
def test_without_a_clock_the_debugger_talks_at_the_terminal(stop):
    ours, theirs = os.openpty()
    bot = habits(turn=f"CODE.clear(); {stop}")
    argv = [*ARENA, "match", bot, "house-odds", "-n", "1", "--no-clock"]
    with (
        os.fdopen(ours, "r+b", 0) as terminal,
        subprocess.Popen(argv, stdin=theirs, stdout=subprocess.PIPE) as run,
    ):
        terminal.write(b"p 6 * 7\ncontinue\n")
        seen = b""
        while b"42" not in seen:
            seen += terminal.read(1000)
        assert b"Standings" in run.communicate(timeout=60)[0]
    os.close(theirs)
    assert b"(Pdb)" in seen
