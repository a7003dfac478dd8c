"""Scripts on the library, as real processes."""

import itertools
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from arena.core.protocol.names import HOUSE_BOTS
from tests.bots.test_turn import MATCH, TURN
from tests.support.serving import eventually, serving

CHATTY = """
import os
from arena.bots import LIAR, RAISE, run

def play(turn):
    print("thinking")
    os.write(1, b"from a C library")
    return LIAR if turn.bid else RAISE

print("loading")
run(play, pool="duel", matches=9)
"""
MANUAL = (Path(__file__).parents[2] / "docs/play/python.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
HOUSE = ("-m", "arena.bots.house")


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "my bot.py"
    path.write_text(CHATTY, encoding="utf-8")
    return path


def python(*args, stdin="", **variables):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONUNBUFFERED"} | variables
    command = [sys.executable, *map(str, args)]
    return subprocess.run(command, input=stdin, env=environment, capture_output=True, text=True, timeout=60)


def test_on_a_pipe_only_the_protocol_reaches_stdout_and_the_secret_does_not(script):
    done = python(script, stdin=f"{MATCH}\r\n{TURN.format(4)}\nDONE\n", ARENA_SECRET="hush")
    assert (done.returncode, done.stdout) == (0, "HELLO my-bot tables=1\nPLAY duel matches=9\nLIAR id=4\n")
    assert all(text in done.stderr for text in ("loading", "thinking", "from a C library"))


def test_the_command_line_overrides_the_keywords_and_the_secret_claims_the_name(script, tmp_path):
    with serving(tmp_path, house=True) as served:
        address = ("127.0.0.1", served.port, "alice")
        done = python(
            script, *address, "table", 3, "--tables", 2, "--vs", "house-reader", ARENA_SECRET="hush"
        )
        assert (done.returncode, done.stderr) == (0, "")
        eventually(lambda: len(served.records()) >= 3, "the matches that it is out of to end")
        records = served.records()
        assert [(record.pool, record.reason) for record in records] == [("table", "played")] * 3
        assert all({"alice", "house-reader"} < set(record.players) for record in records)
        assert served.connect("HELLO alice secret=hush").until("WELCOME", "BYE").verb == "WELCOME"
        refused = python(script, *address, ARENA_SECRET="wrong")
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert "bad-secret" in refused.stderr


def test_a_port_with_no_server_is_one_line(script):
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        done = python(script, *unserved.getsockname())
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "cannot sign in at 127.0.0.1" in done.stderr


@pytest.mark.parametrize(
    ("args", "cause"),
    [(["house-ods"], "did you mean house-odds?"), (["house-odds", "127.0.0.1", "70000"], "from 1 to 65535")],
)
def test_bad_usage_is_one_line(args, cause):
    done = python(*HOUSE, *args)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


@pytest.mark.parametrize("example", [text for text in EXAMPLES if "async" not in text], ids=itertools.count())
def test_the_documented_examples_play(example):
    ending = "REVEAL match=m loser=1\nEND match=m\nDONE\n"
    done = python("-c", example, stdin=f"{MATCH}\n{TURN.format(4)}\n{ending}")
    assert done.returncode == 0, done.stderr
    assert re.search(r"\n(LIAR|BID 1 5) id=4\n$", done.stdout)


@pytest.mark.parametrize("name", HOUSE_BOTS)
def test_a_house_bot_that_is_restarted_takes_up_a_match_in_progress(name):
    so_far = [
        *("ARENA protocol=1 pools=duel", f"WELCOME name={name}", f"{MATCH} resumed=yes"),
        "ROUND match=m round=1 kind=normal wild=yes counts=2,2 opener=1 dice=2,3",
        *("MOVE match=m seat=1 action=bid bid=4x6", "MOVE match=m seat=0 action=liar"),
        "REVEAL match=m cups=2,3/5,6 found=1 loser=1 counts=2,1",
        "ROUND match=m round=2 kind=normal wild=yes counts=2,1 opener=1 dice=1,4",
        *(
            "MOVE match=m seat=1 action=bid bid=1x4",
            TURN.format(9),
            "QUEUED pool=duel",
            "BYE code=shutdown\n",
        ),
    ]
    done = python(*HOUSE, name, stdin="\n".join(so_far))
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r"\nPLAY\n(LIAR|RAISE|BID . .) id=9\n$", done.stdout)
