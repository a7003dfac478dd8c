"""A real server that is stalled, while real replies wait in its sockets."""

import signal
import sys
import time

import pytest

from tests.support.serving import serving

CONFIG = "[pools.duel]\nmove_ms = 1000\nbank_ms = 0\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs the kernel's receive timestamps")
def test_of_two_replies_read_after_a_stall_only_the_one_that_came_in_time_is_played(tmp_path):
    with serving(tmp_path, config=CONFIG) as server:
        wires = {}
        for name, rival in ("ab", "ba", "cd", "dc"):
            wires[name] = server.connect(f"HELLO {name}\nPLAY duel matches=1 vs={rival}")
        openers = []
        for pair in ("ab", "cd"):
            players = wires[pair[0]].until("MATCH").keys["players"].split(",")
            opener = wires[players[int(wires[pair[0]].until("ROUND").keys["opener"])]]
            openers.append((opener, f"RAISE id={opener.until('TURN').keys['id']}"))
        server.connect("PING").until("PONG")  # By now it has started both clocks.
        server.process.send_signal(signal.SIGSTOP)
        for opener, reply in openers:
            time.sleep(0.05)
            opener.send(reply)
            time.sleep(1.2)
        server.process.send_signal(signal.SIGCONT)
        assert [opener.until("MOVE", "FAULT").verb for opener, _ in openers] == ["MOVE", "FAULT"]
