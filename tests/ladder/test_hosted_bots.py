"""The bots that a real server runs, killed and frozen."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest

from tests.support.serving import eventually, serving
from tests.tools.contest.helpers import habits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds the server's children in /proc")
CONFIG = '[pools.duel]\nrules = "classic,start_dice=2"\nmove_ms = 1000\nbank_ms = 0\npace = 0\n'


def children(server, word):
    pid = server.process.pid
    pids = [
        child
        for task in Path(f"/proc/{pid}/task").iterdir()
        for child in (task / "children").read_text().split()
    ]
    return [int(child) for child in pids if word in Path(f"/proc/{child}/cmdline").read_text()]


def troubles(wire):
    start = len(wire.heard)
    wire.ask("STATUS")
    return [line.comment for line in wire.heard[start:] if line.verb == "TROUBLE"]


@pytest.mark.slow
@pytest.mark.parametrize("number", ["SIGKILL", "SIGSTOP"])
def test_a_house_bot_that_fails_is_restarted_and_finishes_its_match(tmp_path, number):
    with serving(tmp_path, config=CONFIG, house=True) as server:
        alice, looker = server.connect("HELLO alice\nPLAY matches=1"), server.connect()
        house = next(name for name in alice.until("MATCH").keys["players"].split(",") if name != "alice")
        turn = alice.until("TURN")
        for pid in children(server, "bots.house"):
            os.kill(pid, getattr(signal, number))
        alice.send(f"{'LIAR' if 'liar' in turn.keys['can'] else 'RAISE'} id={turn.keys['id']}")
        assert alice.play_until("END").keys["reason"] == "played"
        assert not [line for line in alice.heard if line.verb == "FAULT"]
        assert f"the bot {house} has failed, and is being restarted" in troubles(looker)
        eventually(lambda: not troubles(looker))
    assert [record.rated for record in server.records()] == [True]


@pytest.mark.slow
def test_a_hosted_bot_that_hangs_is_restarted(tmp_path):
    (tmp_path / "sleepy.py").write_text(
        "import pathlib, time\nfrom arena.bots import LIAR, RAISE, run\n"
        "def decide(turn):\n"
        "    if not (mark := pathlib.Path('slept')).exists():\n"
        "        mark.touch()\n"
        "        time.sleep(1000)\n"
        "    return LIAR if turn.bid else RAISE\n"
        "run(decide)\n"
    )
    with serving(tmp_path, config=CONFIG + '[[bots]]\nname = "sleepy"\ncommand = "sleepy.py"') as server:
        alice = server.connect("HELLO alice\nPLAY matches=1")
        alice.play_until("DONE")
        eventually(lambda: "sleepy stopped answering" in server.stderr)
        alice.send("PLAY matches=1").play_until("MATCH")
        start = len(alice.heard)
        alice.play_until("END")
        assert not [line for line in alice.heard[start:] if line.verb == "FAULT"]


@pytest.mark.slow
def test_a_hosted_bot_may_flood_its_stdout_and_saves_its_state_when_the_server_stops(tmp_path):
    bot = habits(
        start="print('Hello from pygame')",
        turn="print(line, 'Stop it\\n' * 5000)",
        end="time.sleep(6); open('saved', 'w').close()",
    ).partition("=")[2]
    config = CONFIG.replace("bank_ms = 0", "bank_ms = 30000")
    with serving(tmp_path, config=f'{config}[[bots]]\nname = "loud"\ncommand = {json.dumps(bot)}') as server:
        server.connect("HELLO alice\nPLAY matches=1").play_until("DONE")
        server.process.terminate()
        assert server.process.wait(60) == 0
    assert [step for step in server.records()[0].steps() if step.reason] == []
    assert "loud sent stray text, which belongs on stderr: Hello from pygame" in server.stderr
    assert (tmp_path / "saved").exists()
