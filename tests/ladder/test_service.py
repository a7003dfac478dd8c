"""`arena serve` as a host runs it: a real process, on real sockets."""

import json
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import pytest
import trustme

from arena.ladder.admin.server import Address
from arena.results.state.reading import read
from tests.support.serving import eventually, serving
from tests.support.tools import arena, missing, need_program

SAMPLES = Path(__file__).parents[2] / "sample_bots"
QUICK = '[pools.duel]\nrules = "classic,start_dice=1"\nmove_ms = 60000\npace = 0\n'


def duel(server, first="alice", second="bob"):
    """Two wires in a match that has begun, the one whose turn it is first."""
    wires = [server.connect(f"HELLO {name}\nPLAY matches=1") for name in (first, second)]
    opener = wires[0].until("ROUND").keys["opener"]
    return wires if wires[0].heard[-2].keys["seat"] == opener else wires[::-1]


def finish(opener, other):
    opener.send(f"RAISE id={opener.until('TURN').keys['id']}")
    other.send(f"LIAR id={other.until('TURN').keys['id']}")


def test_a_person_on_nc_finishes_a_practice_match_by_typing_what_the_server_suggests(tmp_path):
    with serving(tmp_path, house=True) as server:
        argv = [need_program("nc", "ncat"), "127.0.0.1", str(server.port)]
        with subprocess.Popen(
            argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
        ) as nc:
            for line in nc.stdout:
                comment = line.partition(" # ")[2]
                if line.startswith("ARENA"):
                    print(
                        *re.search(r"type (HELLO \w+), then (PLAY \w+)", comment).groups(),
                        sep="\n",
                        file=nc.stdin,
                    )
                elif comment.startswith("YOUR TURN"):
                    print(re.findall(r"LIAR|BID \d+ \d", comment)[-1], file=nc.stdin)
                elif "wins the match" in comment:
                    break
            nc.kill()
        first = server.records()[0]
    assert (first.pool, first.rated, first.reason) == ("practice", False, "played")
    assert "nc 127.0.0.1" in server.stderr


def test_sample_bots_play_each_other_and_live_ratings_equal_arena_rank(tmp_path):
    with serving(tmp_path, config="window = 10\n[pools.duel]\nmove_ms = 60000") as server:
        commands = {
            "py": [sys.executable, SAMPLES / "bot.py"],
            "sh": [need_program("bash"), SAMPLES / "bot.sh"],
        }
        bots = [
            subprocess.Popen([*command, "127.0.0.1", str(server.port), name, "duel", "15"])
            for name, command in commands.items()
        ]
        assert [bot.wait(60) for bot in bots] == [0, 0]
        keys = ("name", "rating", "low", "high", "matches", "wins")
        rows = json.loads(arena("rank", server.data, "--json").stdout)
        expected = {tuple(row[key] if key == "name" else f"{row[key]:.0f}" for key in keys) for row in rows}
        wire = server.connect()
        eventually(lambda: {tuple(row[key] for key in keys) for row in wire.ask("RANK")} == expected)
    assert [row["matches"] for row in rows] == [10, 10]
    assert arena("verify", server.data).returncode == 0
    assert server.records()[-1].match in arena("replay", server.data).stdout


@pytest.mark.slow
def test_house_bots_fill_a_table_of_twelve(tmp_path):
    with serving(tmp_path, config=QUICK + "seats = 12", house=True) as server:
        players = server.connect("HELLO alice\nPLAY").until("MATCH").keys["players"].split(",")
    assert len(set(players)) == 12


def test_a_secret_survives_a_restart_and_is_stored_nowhere(tmp_path):
    with serving(tmp_path) as server:
        server.connect("HELLO alice secret=hunter2").until("WELCOME")
    with serving(tmp_path) as server:
        assert server.connect("HELLO alice secret=hunter3").until("BYE").keys["code"] == "bad-secret"
        server.connect("HELLO alice secret=hunter2").until("WELCOME")
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and b"hunter" in file.read_bytes()]


@pytest.mark.slow
def test_set_up_mistakes_get_one_line_and_no_traceback(tmp_path):
    (tmp_path / "bad.toml").write_text("[pools.duel]\nseat = 2")
    (tmp_path / "ghost.toml").write_text('[[bots]]\nname = "ghost"\ncommand = "./nowhere"')
    (tmp_path / "tls.toml").write_text('[tls]\nport = 0\ncert = "bad.toml"')
    with serving(tmp_path) as server:
        cases = [
            (["--port", server.port], 1, f"port {server.port} is in use"),
            (["--data", server.data], 1, "another server is using"),
            (["--data", "bad.toml"], 2, "it is a file"),
            (["--config", "bad.toml"], 2, "bad.toml: there is no key pools.duel.seat; did you mean seats?"),
            (["--config", "none.toml"], 2, "cannot read the config"),
            (["--config", "ghost.toml"], 2, "the hosted bot ghost"),
            (["--config", "tls.toml"], 2, "PEM certificate"),
        ]
        for flags, status, cause in cases:
            result = arena("serve", "--port", 0, "--no-web", *flags, cwd=tmp_path)
            assert (result.returncode, result.stdout, result.stderr.count("\n")) == (status, "", 1), (
                result.stderr
            )
            assert cause in result.stderr


def test_a_public_address_defaults_to_secrets_and_warns_if_it_is_open(tmp_path):
    with serving(tmp_path, "--host", "0.0.0.0") as server:
        guest = server.connect("HELLO alice\nPLAY duel")
        assert guest.until("ERROR").keys["code"] == "secret-needed"
        assert "public address" not in server.stderr
    with serving(tmp_path, "--host", "0.0.0.0", config='auth = "open"') as server:
        assert "public address" in server.stderr


def test_ncat_plays_over_tls_only_with_a_certificate_that_it_trusts(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(tmp_path / "both.pem")
    with serving(tmp_path, config='[tls]\nport = 0\ncert = "both.pem"') as server:
        argv = [need_program("ncat"), "--ssl-verify", "localhost", str(server.tls_port)]
        assert subprocess.run(argv, input=b"QUIT\n", capture_output=True, timeout=60).stdout == b""
        argv[2:2] = "--ssl-trustfile", str(tmp_path / "ca.pem")
        heard = subprocess.run(argv, input="HELLO alice\nQUIT\n", capture_output=True, text=True, timeout=60)
    assert [line.split()[0] for line in heard.stdout.splitlines()] == ["ARENA", "WELCOME", "BYE"]
    assert (heard.returncode, heard.stderr) == (0, "")


def test_sigterm_lets_a_match_finish_starts_no_other_and_says_bye(tmp_path):
    with serving(tmp_path, config=QUICK) as server:
        opener, other = duel(server)
        server.process.send_signal(signal.SIGTERM)
        late = [server.connect() for _ in "ab"]
        eventually(lambda: late[0].ask("STATUS")[0]["state"] == "closing")
        for wire, name in zip(late, "ab", strict=True):
            wire.send(f"HELLO {name}\nPLAY").until("QUEUED")
        finish(opener, other)
        assert opener.until("END").keys["reason"] == "played"
        assert [wire.until("BYE", "MATCH").keys["code"] for wire in (opener, *late)] == ["shutdown"] * 3
        assert server.process.wait(60) == 0
    assert len(server.records()) == 1


def test_a_second_signal_does_not_cut_the_clean_up_short(tmp_path):
    with serving(tmp_path) as server:
        server.connect("HELLO alice secret=s").until("WELCOME")
    assert server.process.returncode == 0
    assert not [*server.data.glob("accounts.sqlite-*"), *filter(None, [read(server.data).fact(Address).port])]


def test_a_match_that_outlasts_the_shutdown_is_nobodys_loss(tmp_path):
    with serving(tmp_path, config="shutdown_s = 0.1\n" + QUICK) as server:
        opener, _ = duel(server)
        server.process.send_signal(signal.SIGTERM)
        assert opener.until("BYE", "END").keys["code"] == "shutdown"
    assert server.records() == []


def test_closing_its_terminal_stops_it_in_good_order(tmp_path):
    if sys.platform == "win32":
        missing("there is no SIGHUP on Windows")
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests may be running under nohup.
    try:
        with serving(tmp_path) as server:
            wire = server.connect()
            wire.until("ARENA")
            server.process.send_signal(signal.SIGHUP)
            assert wire.until("BYE").keys["code"] == "shutdown"
    finally:
        signal.signal(signal.SIGHUP, before)


def test_an_end_that_was_seen_survives_sigkill_and_the_loss_of_the_index(tmp_path):
    seen = []
    for _ in range(2):
        with serving(tmp_path, config=QUICK) as server:
            opener, other = duel(server)
            finish(opener, other)
            seen.append(opener.until("END").keys["match"])
            server.process.kill()
    for file in server.data.glob("index.sqlite*"):
        file.unlink(missing_ok=True)
    assert [record.match for record in server.records()] == seen
    with serving(tmp_path, config=QUICK) as server:
        wire = server.connect()
        eventually(lambda: [row["matches"] for row in wire.ask("RANK")] == ["2", "2"])


def test_a_log_that_cannot_grow_pauses_play_until_it_can(tmp_path):
    if sys.platform != "linux":
        missing("limiting another process's files needs Linux")
    import resource

    with serving(tmp_path, config=QUICK) as server:
        for _ in range(3):
            finish(*(wires := duel(server)))
            for wire in wires:
                wire.send("STOP").until("DONE")
                wire.send("QUIT").until("BYE")
        (log,) = (server.data / "matches").iterdir()
        opener, other = duel(server)
        waiting = server.connect("HELLO carol\nPLAY")
        waiting.until("QUEUED")
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (log.stat().st_size + 100, -1))
        finish(opener, other)
        eventually(lambda: "play is paused" in server.stderr)
        assert opener.ask("STATUS")[-1]["state"] == "paused"
        assert "END" not in [line.verb for line in opener.heard]
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (-1, -1))
        assert opener.until("END").keys["match"] == server.records()[3].match
        opener.send("PLAY")
        waiting.until("MATCH")


@pytest.mark.slow
def test_a_hosted_bot_plays_under_its_configured_name_and_is_restarted(tmp_path):
    shutil.copy(SAMPLES / "bot.py", tmp_path)
    (tmp_path / "flaky.sh").write_text(
        f'test -e tried || {{ touch tried; echo oops >&2; exit 3; }}\nexec "{sys.executable}" bot.py\n'
    )
    with serving(tmp_path, config=QUICK + '[[bots]]\nname = "teacher"\ncommand = "bash flaky.sh"') as server:
        alice = server.connect("HELLO alice\nPLAY matches=1")
        assert alice.play_until("END").keys["reason"] == "played"
    assert set(server.records()[0].players) == {"alice", "teacher"}
    assert "retired teacher" in arena("admin", "retire", "teacher", "--data", server.data).stdout
    assert "is a hosted bot" in arena("admin", "invite", "teacher", "--data", server.data).stderr
    assert re.search(r"teacher exited with status 3.*\n.*oops", server.stderr)


def test_a_sandboxed_bot_plays_but_cannot_see_the_data_folder(tmp_path):
    need_program("bwrap")
    (tmp_path / "spy.py").write_text(
        "import os\nfrom arena.bots import LIAR, RAISE, run\n"
        f"assert not os.path.exists({str(tmp_path / 'data')!r})\n"
        "run(lambda turn: LIAR if turn.bid else RAISE)\n"
    )
    config = QUICK + '[[bots]]\nname = "spy"\ncommand = "spy.py"\nsandbox = true'
    with serving(tmp_path, config=config) as server:
        assert server.connect("HELLO alice\nPLAY matches=1").play_until("END").keys["reason"] == "played"


@pytest.mark.slow
def test_a_final_goes_on_after_a_restart_and_has_its_own_standings(tmp_path):
    start = datetime.now(UTC).isoformat()
    config = QUICK + f'roster = ["alice", "bob"]\nmatches = 3\nshow_s = 0\nstart = {start}'
    for _ in range(3):
        with serving(tmp_path, config=config) as server:
            finish(*(wires := duel(server)))
            wires[0].until("END")
    with serving(tmp_path, config=config) as server:
        wire = server.connect()
        eventually(lambda: [row["matches"] for row in wire.ask("RANK")] == ["3", "3"])
        assert [row["provisional"] for row in wire.ask("RANK")] == ["no", "no"]
        assert wire.send("HELLO alice\nPLAY").until("ERROR", "QUEUED").keys["code"] == "final-over"
        wire.until("DONE")
    assert "provisional" not in arena("rank", server.data).stdout
    assert server.records()[0].players == server.records()[1].players[::-1]


def test_the_control_port_answers_nobody_without_the_token(tmp_path):
    orders = [bytes(32), b"\xff" * 9000, b"short"]
    with serving(tmp_path) as server:
        assert not [
            path for path in [server.data, *server.data.glob("accounts*")] if path.stat().st_mode & 0o077
        ]
        address = "127.0.0.1", read(server.data).fact(Address).port
        for order in orders:
            with socket.create_connection(address) as stranger, suppress(OSError):  # A reset is no answer.
                stranger.sendall(order)
                stranger.shutdown(socket.SHUT_WR)
                assert stranger.recv(100) == b""
        assert "running" in arena("admin", "status", "--data", server.data).stdout
