import os
import re
import signal
import socket
import subprocess
from contextlib import contextmanager

import pytest

from arena.runtime.programs.samples import sample
from tests.support.serving import serving
from tests.support.tools import ARENA, arena, need_module
from tests.tools.contest.helpers import habits
from tests.tools.helpers import altered

SECRET = os.environ | {"ARENA_SECRET": "hush-hush"}
MATCH = "MATCH match=m pool=duel rated=no seat=0 players=bot,\x1b[2Jeve"


@contextmanager
def scripted(*args):
    """`arena ARGS` aimed at a listener of our own. `visit()` takes its next connection, after the look-up."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        argv = [str(arg).format(f"127.0.0.1:{listener.getsockname()[1]}") for arg in args]

        @contextmanager
        def visit(greeting="ARENA protocol=1\nWELCOME name=bot\n"):
            with listener.accept()[0] as peer, peer.makefile(encoding="utf-8") as heard:
                peer.sendall(greeting.encode())
                yield (lambda text: peer.sendall(f"{text}\n".encode())), heard

        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        with subprocess.Popen([*ARENA, *argv], env=SECRET, text=True, **pipes) as process:
            try:
                with visit("ARENA protocol=1\nOK\n") as (_, heard):
                    heard.readline()
                yield process, visit
            finally:
                process.kill()


@pytest.mark.slow
def test_over_tls_a_bot_earns_a_rating_and_never_sees_the_secret(tmp_path):
    authority = need_module("trustme").CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "cert.pem")
    loop = "    for line in reader:\n"
    nosy = altered(
        tmp_path, (loop, f"    print(os.environ, file=sys.stderr)\n{loop}        sys.stderr.write(line)\n")
    )
    with serving(tmp_path, house=True, config='[tls]\nport = 0\ncert = "cert.pem"') as server:
        address = f"127.0.0.1:{server.tls_port}"
        done = arena("connect", address, "--ca", tmp_path / "ca.pem", "--matches", 2, "--", nosy, env=SECRET)
        untrusted = arena("connect", address, "--tls", "--", nosy)
    assert re.search(r"altered is rated \d+ .* after 2 matches", done.stdout), done.stderr
    assert "WELCOME name=altered" in done.stderr
    assert "hush" not in done.stdout + done.stderr
    assert untrusted.returncode == 1
    assert "its certificate is not trusted" in untrusted.stderr


def test_it_comes_back_after_a_break_and_finishes_its_match_on_ctrl_c():
    with scripted("connect", "{}", "--", sample("python")) as (process, visit):
        with visit() as (say, heard):
            assert [heard.readline(), heard.readline()] == [
                "HELLO bot secret=hush-hush tables=16\n",
                "PLAY\n",
            ]
        with visit() as (say, heard):
            say(f"{MATCH} resumed=yes\nTURN id=7 can=liar history=-")
            assert [heard.readline() for _ in range(3)][-1] == "LIAR id=7\n"
            process.send_signal(signal.SIGINT)
            assert heard.readline() == "STOP\n"
            say("END match=m places=1,2 reason=played\nDONE")
            out, err = process.communicate(timeout=60)
    assert out == "m  won  against \\x1b[2Jeve\nbot won 1 of 1 match\n"
    assert "trying again" in err
    assert "not sent" not in err
    assert process.returncode == 0


@pytest.mark.parametrize(("place", "words"), [(1, "place 1 of 1"), (0, "no place yet")])
def test_the_rating_comes_with_its_place_if_it_has_one(place, words):
    row = f"RANK pool=duel place={place} name=bot rating=9 low=1 high=20 matches=1 wins=1 provisional=yes"
    with scripted("connect", "{}", "--", sample("python")) as (process, visit), visit() as (say, _):
        say(f"QUEUED pool=duel\n{MATCH.replace('rated=no', 'rated=yes')}")
        say("END match=m places=1,2 reason=played\nDONE")
        with visit(f"ARENA protocol=1\n{row}\nOK\n"):
            out = process.communicate(timeout=60)[0]
    assert out.endswith(f"in duel after 1 match: {words}, provisional\n")


def test_it_plays_whom_it_is_told_and_says_what_it_overrode(tmp_path):
    bot = altered(tmp_path, ("\\nPLAY\\n", "\\nPLAY duel matches=9 vs=bob\\n"))
    flags = "--pool", "duel", "--vs", "house-odds, ann", "--transcript", tmp_path / "lines.txt"
    with scripted("connect", "{}", *flags, "--", bot) as (process, visit), visit() as (say, heard):
        say(f"{MATCH}\nTURN id=7 can=liar history=-")
        assert [heard.readline() for _ in range(3)][1:] == ["PLAY duel vs=house-odds,ann\n", "LIAR id=7\n"]
        say("DONE")
        err = process.communicate(timeout=60)[1]
    assert re.search(r"own PLAY duel matches=9 vs=bob is not sent.* give --matches 9 --vs bob\n", err)
    lines = (tmp_path / "lines.txt").read_text(encoding="utf-8")
    assert "altered > TURN id=7 can=liar history=-\naltered < LIAR id=7\naltered > DONE\n" in lines
    assert "altered < HELLO sample-python" in lines
    assert "hush" not in lines


def test_a_transcript_never_takes_the_place_of_a_bot(tmp_path):
    text = (bot := altered(tmp_path)).read_text(encoding="utf-8")
    with scripted("connect", "{}", "--transcript", bot, "--", bot) as (process, _):
        assert "altered.py looks like a bot" in process.communicate(timeout=60)[1]
    assert bot.read_text(encoding="utf-8") == text


def test_a_bot_that_crashes_ends_the_command_with_its_last_words():
    with scripted("connect", "{}", "--", sample("python")) as (process, visit), visit() as (say, _):
        say("TURN id=1")
        _, err = process.communicate(timeout=60)
    assert "KeyError: 'can'" in err
    assert "bot exited with status 1 before the server was done" in err


def test_only_its_moves_reach_the_server():
    bot = habits(start="print('Hello from pygame')", turn="print(f'Quit with q\\n{line}{reply}')")
    unformatted = bot.replace("{", "{{").replace("}", "}}")
    with scripted("connect", "{}", "--", unformatted) as (process, visit), visit() as (say, heard):
        say(f"{MATCH}\nTURN id=7 can=liar\nTURN id=8 can=raise")
        assert [heard.readline() for _ in range(4)][2:] == ["LIAR id=7\n", "RAISE id=8\n"]
        say("BYE code=kicked")
        assert "bot sent stray text" in process.communicate(timeout=60)[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "cause"),
    [("move", "no id"), ("move + ' ' + turn['id']", "no id"), ("move + ' id= 1'", "the wrong id")],
)
def test_the_ladder_learns_what_was_wrong_with_a_reply(reply, cause, tmp_path):
    config = '[pools.duel]\nrules = "classic,start_dice=1"\nmove_ms = 2000\nbank_ms = 0'
    with serving(tmp_path, house=True, config=config) as server:
        bot = habits(turn=f"reply = {reply}")
        arena("connect", f"127.0.0.1:{server.port}", "--matches", 1, "--", bot, env=SECRET)
    (record,) = [record for record in server.records() if "bot" in record.players]
    assert f"its reply had {cause}" in str(record)


def test_a_refused_secret_names_the_variable():
    with (
        scripted("connect", "{}", "--", sample("python")) as (process, visit),
        visit("BYE code=bad-secret\n"),
    ):
        assert "the secret goes in ARENA_SECRET" in process.communicate(timeout=60)[1]


def test_a_person_is_shielded_from_a_hostile_server():
    with scripted("play", "--server", "{}", "--name", "ann") as (process, visit), visit() as (say, _):
        say(f"{MATCH} move_ms=-\nROUND round=1 kind=normal wild=no counts=1,1 dice=9")
        process.wait(60)
        out, err = process.communicate()
    assert "against \\x1b[2Jeve" in out
    assert err.startswith("arena: the server sent a line that makes no sense: ROUND")


def test_a_tcp_bot_that_never_connects_is_told_so():
    with scripted("connect", "{}", "--name", "bot", "--", "sh", "-c", "exit 3", "{{port}}") as (process, _):
        err = process.communicate(timeout=60)[1]
    assert "did not connect to {host} and {port} (exited with status 3)" in err
