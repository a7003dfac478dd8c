import os
import signal
import socket
import struct
import subprocess
from pathlib import Path

import pytest
import trio

from arena.core.game.presets import PRESETS
from arena.runtime.check.steps import check
from arena.runtime.programs.building import prepare
from arena.runtime.programs.resolving import resolve
from arena.runtime.programs.samples import SAMPLES, missing_tool, sample
from tests.support.lobby import Hall, pool
from tests.support.tools import missing

AWAY = "the server is away; trying again\n"


@pytest.fixture(scope="module", params=SAMPLES)
def program(request, tmp_path_factory):
    source = sample(request.param)
    if tool := missing_tool(source):
        missing(f"{tool} is not installed")
    return trio.run(prepare, resolve(str(source)), tmp_path_factory.mktemp("builds"))


def replies(program, lines):
    done = subprocess.run(
        program.argv, cwd=program.folder, input=lines, capture_output=True, text=True, check=True
    )
    return done.stdout.splitlines()[2:]


@pytest.fixture(scope="module")
def turns():
    """Every turn of a match under each preset, in which bids climb until a call on each ninth move."""
    lines = []
    for rules in [*PRESETS, "classic,start_dice=1,sum_round=true"]:
        hall = Hall(pool(rules))
        peers = [hall.join("a"), hall.join("b")]
        while peer := next((peer for peer in peers if peer.turn), None):
            keys = peer.turn.keys
            peer.move("RAISE" if "raise" in keys["can"] and keys["history"].count(":") < 25 else "LIAR")
        lines += [text for peer in peers for text in peer.text if text.startswith("TURN")]
    return "\n".join(lines[::3]) + "\n"


@pytest.mark.slow
def test_each_sample_passes_the_check_under_every_preset(program, capsys):
    trio.run(check, program, PRESETS, 30)
    assert "ok    rules: common-hand" in capsys.readouterr().out


def test_all_samples_play_the_same_moves(program, turns):
    expected = replies(resolve(str(sample("python"))), turns)
    assert {move.split()[0] for move in expected} == {"BID", "LIAR", "RAISE"}
    assert replies(program, turns) == expected


def test_over_tcp_each_signs_in_as_told_reads_byte_by_byte_and_reports_a_goodbye(program, turns):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        argv = [*program.argv, "127.0.0.1", str(listener.getsockname()[1]), "ann", "duel", "3"]
        env = os.environ | {"ARENA_SECRET": "hush"}
        with subprocess.Popen(argv, cwd=program.folder, env=env, stderr=subprocess.PIPE, text=True) as bot:
            connection, _ = listener.accept()
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with connection, connection.makefile(encoding="ascii") as heard:
                for byte in f"{turns.splitlines()[0]}\nERROR code=late\nBYE code=kicked # go\n".encode():
                    connection.send(bytes([byte]))
                hello, play, move = heard.read().splitlines()
            assert (hello, play) == ("HELLO ann secret=hush", "PLAY duel matches=3")
            assert move.startswith("BID ")
            assert bot.stderr.read() == "ERROR code=late\nBYE code=kicked # go\n"
    assert bot.returncode == 0


@pytest.mark.slow
def test_over_tcp_each_says_that_it_joined_comes_back_after_a_restart_and_stops_at_ctrl_c(program):
    def welcome(listener):
        listener.settimeout(60)
        connection, _ = listener.accept()
        with connection.makefile(encoding="ascii") as heard:
            assert [heard.readline(), heard.readline()] == ["HELLO ann\n", "PLAY duel\n"]
        connection.sendall(b"WELCOME name=ann\n")
        while (line := bot.stderr.readline()) != "WELCOME name=ann\n":
            assert line == AWAY
        return connection

    listener = socket.create_server(("127.0.0.1", 0))
    address = listener.getsockname()
    argv = [*program.argv, *map(str, address), "ann", "duel"]
    options = {"cwd": program.folder, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    # A test run that a shell has put in the background ignores Ctrl-C, and so would its children.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(argv, **options) as bot:
        try:
            with listener, welcome(listener) as connection:
                connection.sendall(b"BYE code=shutdown\n")
            assert [bot.stderr.readline() for _ in range(3)] == ["BYE code=shutdown\n", AWAY, AWAY]
            with socket.create_server(address) as listener, welcome(listener) as connection:
                # It ends with a reset, as when the server is killed.
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            assert bot.stderr.readline() == AWAY
            os.killpg(bot.pid, signal.SIGINT)
            assert bot.stderr.read() == ""
        finally:
            bot.kill()


def test_the_rust_sample_suits_the_system_compiler_too(tmp_path):
    if not Path("/usr/bin/rustc").exists():
        missing("the system has no rustc")
    argv = ["/usr/bin/rustc", "--edition=2021", "--emit=metadata", "-Dwarnings", sample("rust")]
    assert subprocess.run(argv, cwd=tmp_path, check=False).returncode == 0
