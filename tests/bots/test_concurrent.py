"""Bots that answer several tables at once, as real processes."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.bots.test_script import EXAMPLES, python
from tests.bots.test_turn import MATCH, TURN
from tests.support.serving import serving
from tests.support.tools import arena

SCRIPTS = {
    "threads": """
import sys, threading, time
from arena.bots import LIAR, RAISE, run

together, met = threading.Barrier({tables}), set()

def play(turn):
    if turn.match not in met:
        met.add(turn.match)
        together.wait()
    if turn.id == "stuck":
        print("thinking", flush=True)
        time.sleep(600)
    {mistake}
    return LIAR if turn.bid else RAISE

run(play, tables={tables}, threads=True)
""",
    "async": """
import asyncio, sys
from arena.bots import LIAR, RAISE, run

together, met = asyncio.Barrier({tables}), set()

async def play(turn):
    if turn.match not in met:
        met.add(turn.match)
        await together.wait()
    if turn.id == "stuck":
        print("thinking", flush=True)
        try:
            await asyncio.sleep(600)
        finally:
            print("cancelled", flush=True)
    {mistake}
    return LIAR if turn.bid else RAISE

run(play, tables={tables})
""",
}
"""No table gets its first answer until all are being thought about."""

both = pytest.mark.parametrize("kind", SCRIPTS)


def script(kind, tables=1, mistake=""):
    return SCRIPTS[kind].format(tables=tables, mistake=mistake)


@contextmanager
def talking(code):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", code], text=True, bufsize=1, **pipes) as bot:
        try:
            assert [bot.stdout.readline()[:4] for _ in range(2)] == ["HELL", "PLAY"]
            print(MATCH, file=bot.stdin)
            yield bot
        finally:
            bot.kill()


@both
def test_a_turn_that_timed_out_is_given_up_and_holds_up_nothing(kind):
    with talking(script(kind)) as bot:
        print(TURN.format("stuck"), file=bot.stdin)
        assert bot.stderr.readline() == "thinking\n"
        print(f"FAULT match=m seat=0 reason=timeout\n{TURN.format(2)}", file=bot.stdin)
        assert bot.stdout.readline() == "LIAR id=2\n"
        print("DONE", file=bot.stdin)
        assert bot.wait(60) == 0
        cancelled = ["cancelled"] * (kind == "async")
        assert bot.stderr.read().splitlines() == [
            "arena: no move in time in match m, which loses the round",
            *cancelled,
        ]


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["END match=m", "OUT match=m place=2", "ARENA protocol=1 pools=duel"])
def test_a_turn_is_given_up_when_its_match_ends_or_the_connection_is_new(ending):
    with talking(script("async")) as bot:
        print(TURN.format("stuck"), file=bot.stdin)
        assert bot.stderr.readline() == "thinking\n"
        print(ending, file=bot.stdin)
        assert bot.stderr.readline() == "cancelled\n"


@pytest.mark.slow
@both
def test_ctrl_c_ends_a_bot_that_is_thinking_quietly(kind):
    with talking(
        f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{script(kind)}"
    ) as bot:
        print(TURN.format("stuck"), file=bot.stdin)
        assert bot.stderr.readline() == "thinking\n"
        bot.send_signal(signal.SIGINT)
        assert bot.wait(60) == 130
        assert bot.stderr.read() in ("", "cancelled\n")


@pytest.mark.slow
@both
@pytest.mark.parametrize(
    ("mistake", "status", "last_line"),
    [
        ("1 / 0", 1, "ZeroDivisionError"),
        ("return 3", 1, "TypeError: a bot must"),
        ("sys.exit('bye')", 1, "bye"),
    ],
)
def test_a_mistake_ends_the_program_at_once(kind, mistake, status, last_line):
    with talking(script(kind, mistake=mistake)) as bot:
        print(TURN.format(1), file=bot.stdin)
        assert bot.wait(60) == status
        errors = bot.stderr.read()
    assert errors.splitlines()[-1].startswith(last_line), errors
    assert errors.count("Traceback") <= 1, errors


@pytest.mark.slow
@both
def test_eight_tables_are_answered_at_once_over_tcp_and_on_pipes(kind, tmp_path):
    (path := tmp_path / "slow.py").write_text(script(kind, tables=8), encoding="utf-8")
    with serving(tmp_path, house=True, config="[pools.duel]\nmove_ms = 30000") as served:
        done = python(path, "127.0.0.1", served.port, "slow", "duel", 8, "--vs", "house-odds")
        assert (done.returncode, done.stderr) == (0, "")
        assert [record.reason for record in served.records()] == ["played"] * 8
    done = arena(
        "match", path, "house-odds", "-n", 16, "-j", 1, "--fresh-deals", "--move-ms", 30_000, "--json"
    )
    assert (done.returncode, bool(json.loads(done.stdout)["faults"])) == (0, False), done.stderr


@pytest.mark.slow
def test_the_documented_slow_bot_plays():
    (example,) = [text for text in EXAMPLES if "async" in text]
    with talking(example) as bot:
        print(TURN.format(1), file=bot.stdin)
        assert bot.stdout.readline() == "LIAR id=1\n"


def test_a_bot_that_is_late_at_several_tables_is_told_of_threads_once():
    late = "ERROR code=late id=1 # too late\n"
    done = python("-c", "from arena.bots import run; run(print, tables=8)", stdin=late * 2)
    assert done.stderr.count("threads=True") == 1
