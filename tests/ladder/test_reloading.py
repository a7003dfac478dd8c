"""`arena admin reload`, against a real server."""

import ssl
import sys
import venv
from datetime import UTC, datetime
from functools import partial
from urllib.request import urlopen

import msgspec
import pytest
import trustme

from arena.errors import ArenaError, UsageError
from arena.ladder.admin import actions, control
from arena.results.state.manifest import manifest_in
from arena.results.state.reading import read
from tests.runtime.programs.helpers import write
from tests.support.serving import eventually, serving
from tests.support.submitted import hand_in, private_log, shell_bot
from tests.support.tools import arena, need_program

LIBRARY_BOT = """
    from arena.bots import run
    from arena.bots.house.random_play import play
    run(play)
"""


def pool(name, *keys, move_ms=60000):
    return "\n".join(
        [f"[pools.{name}]", 'rules = "classic,start_dice=1"', f"move_ms = {move_ms}", "pace = 0", *keys, ""]
    )


def final(matches=2):
    start = f"start = {datetime.now(UTC).replace(second=0, microsecond=0).isoformat()}"
    return pool("cup", 'roster = ["ann", "bob"]', start, f"matches = {matches}")


def hosted(name, command):
    return f'[[bots]]\nname = "{name}"\ncommand = "{command}"\n'


def reload(server, config):
    (server.data.parent / "arena.toml").write_text(config, encoding="utf-8")
    reloaded = control.perform(server.data, actions.Reload(), (warnings := []).append)
    return msgspec.structs.asdict(reloaded) | {"warnings": warnings}


def status(server):
    return control.perform(server.data, actions.Status(), pytest.fail)


def renew(folder):
    """Write a new certificate. Returns what wraps a socket so that it trusts only that one."""
    authority, context = trustme.CA(), ssl.create_default_context()
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(folder / "both.pem")
    authority.configure_trust(context)
    return partial(context.wrap_socket, server_hostname="localhost")


def pair(server, play):
    """Two wires in a match that has begun, the one whose turn it is first."""
    return seated([server.connect(f"HELLO {name}\nPLAY {play}") for name in ("ann", "bob")])


def seated(wires):
    for wire in wires:
        match = wire.until("MATCH")
    return wires[::-1] if wires[1].until("ROUND").keys["opener"] == match.keys["seat"] else wires


def finish(opener, other):
    opener.send(f"RAISE id={opener.until('TURN').keys['id']}")
    other.send(f"LIAR id={other.until('TURN').keys['id']}")
    opener.until("END")


def test_a_running_match_keeps_its_terms_and_the_next_has_the_new_ones(tmp_path):
    with serving(tmp_path, config=pool("duel")) as server:
        opener, other = pair(server, "duel")
        outcome = reload(server, "window = 7\n" + pool("duel", move_ms=70000) + pool("blitz"))
        assert outcome["changed"] == ["window", "pools.duel.move_ms", "pools.blitz (added)"]
        finish(opener, other)
        assert opener.until("MATCH").keys["move_ms"] == "70000"
        assert [record.clock.move_ms for record in server.records()] == [60000]
        assert server.connect("HELLO cy\nPLAY blitz").until("QUEUED", "ERROR").verb == "QUEUED"
        assert manifest_in(read(server.data)).window == 7


@pytest.mark.parametrize("closing", [pool("cup"), final()], ids=["a pool", "a final"])
def test_those_in_a_removed_pool_are_told_and_finish_their_match(tmp_path, closing):
    with serving(tmp_path, config=closing + pool("duel")) as server:
        opener, other = pair(server, "cup")
        assert reload(server, pool("duel"))["changed"] == ["pools.cup (removed)"]
        finish(opener, other)
        for wire in (opener, other):
            wire.until("DONE")
            assert [line.keys["code"] for line in wire.heard if line.verb == "ERROR"] == ["unknown-pool"]
            wire.send("PLAY")
        assert opener.until("MATCH").keys["pool"] == "duel"
        assert [record.reason for record in server.records()] == ["played"]


def test_a_final_can_be_added_and_goes_on_through_a_reload_but_cannot_change_in_mid_match(tmp_path):
    with serving(tmp_path, config=pool("duel")) as server:
        config = pool("duel") + final()
        reload(server, config)
        opener, other = pair(server, "cup")
        with pytest.raises(UsageError, match=r"pools\.cup: a final cannot be set or changed while"):
            reload(server, pool("duel") + final(matches=3))
        reload(server, "window = 5\n" + config)
        finish(opener, other)
        finish(*seated([opener, other]))
        assert [record.fixture for record in server.records()] == [0, 1]


def test_auth_and_limits_bind_newcomers_and_nobody_is_dropped(tmp_path):
    with serving(tmp_path, config="") as server:
        ann = server.connect("HELLO ann")
        ann.until("WELCOME")
        reload(server, "[limits]\ntables_per_account = 2")
        assert server.connect("HELLO cy tables=9").until("WELCOME").keys["tables"] == "2"
        reload(server, 'auth = "invite"')
        assert server.connect("HELLO bob").until("WELCOME", "BYE").verb == "BYE"
        assert ann.send("PING").until("PONG", "BYE").verb == "PONG"


def test_a_bad_config_changes_nothing_and_says_why(tmp_path):
    write(tmp_path / "bot.sh", "cat")
    mistakes = {
        "[pools.duel]\nseat = 3": "did you mean seats",
        "window = ": "not valid TOML",
        hosted("ghost", "./nowhere"): "the hosted bot ghost",
        hosted("ann@2", "bot.sh"): "ann is connected",
    }
    with serving(tmp_path, config=pool("duel")) as server:
        ann = server.connect("HELLO ann")
        before = ann.until("WELCOME"), ann.ask("POOLS"), manifest_in(read(server.data))
        for text, cause in mistakes.items():
            with pytest.raises(UsageError, match=f"nothing has changed: .*{cause}"):
                reload(server, f'auth = "invite"\n{text}\n{pool("blitz")}')
        assert (ann.ask("POOLS"), manifest_in(read(server.data))) == before[1:]
        assert server.connect("HELLO bob").until("WELCOME", "BYE").verb == "WELCOME"
    with pytest.raises(ArenaError, match="no server is running"):
        reload(server, "")


@pytest.mark.slow
def test_a_renewed_certificate_is_served_and_a_new_port_waits_for_a_restart(tmp_path):
    first = renew(tmp_path)
    with serving(tmp_path, config='[tls]\nport = 0\ncert = "both.pem"') as server:
        early = server.connect(port=server.tls_port, wrap=first)
        second = renew(tmp_path)
        write(tmp_path / "arena.toml", 'window = 5\n[tls]\nport = 1\ncert = "both.pem"')
        result = arena("admin", "reload", "--data", server.data)
        assert result.stdout == "reloaded; changed: window\nthe certificate was read again\n"
        assert "only a restart can change tls.port" in result.stderr
        write(tmp_path / "both.pem", "half written")
        result = arena("admin", "reload", "--data", server.data)
        assert (result.returncode, "must be a PEM certificate" in result.stderr) == (2, True)
        for wire in (early, server.connect(port=server.tls_port, wrap=second)):
            wire.send("PING").until("PONG")


@pytest.mark.slow
def test_a_bot_that_does_not_build_is_a_trouble_until_it_is_mended_and_reloaded(tmp_path):
    write(tmp_path / "good.py", LIBRARY_BOT)
    write(tmp_path / "team/bot.py", LIBRARY_BOT)
    write(tmp_path / "team/run", f"exec {sys.executable} bot.py")
    write(tmp_path / "team/build", "echo missing semicolon; exit 1")
    config = pool("duel") + hosted("good", "good.py") + hosted("team", "team")
    with serving(tmp_path, config=config) as server:
        eventually(lambda: list(status(server)["online"]) == ["good"])
        assert [text.partition(";")[0] for text in status(server)["troubles"]] == [
            "the bot team did not build"
        ]
        assert "missing semicolon" in server.stderr
        assert "missing semicolon" in reload(server, config)["failed"][0]
        write(tmp_path / "team/build", "true")
        assert reload(server, config)["changed"] == ["the bot team"]
        assert not status(server)["troubles"]
        eventually(server.records)


@pytest.mark.slow
def test_a_changed_or_removed_bot_finishes_its_match_first_and_an_unchanged_one_runs_on(tmp_path):
    def version(number):
        note = f"    print({number}, file=open({str(starts)!r}, 'a'), flush=True)"
        write(tmp_path / "bot.py", note + LIBRARY_BOT)

    starts = tmp_path / "starts"
    version(1)
    config = pool("duel") + hosted("teacher", "bot.py")
    with serving(tmp_path, config=config) as server:
        ann = server.connect("HELLO ann\nPLAY matches=1")
        ann.until("MATCH")
        assert reload(server, config)["changed"] == []
        version(2)
        assert reload(server, config)["changed"] == ["the bot teacher"]
        ann.play_until("DONE")
        eventually(lambda: starts.read_bytes().split() == [b"1", b"2"])
        ann.send("PLAY matches=1").until("MATCH")
        assert reload(server, pool("duel"))["changed"] == ["bots.teacher (removed)"]
        ann.play_until("DONE")
        eventually(lambda: list(status(server)["online"]) == ["ann"])
        assert [record.reason for record in server.records()] == ["played", "played"]
        server.connect("HELLO teacher").until("WELCOME")
    assert "trouble" not in server.stderr


@pytest.mark.slow
def test_house_bots_and_the_site_follow_a_reload(tmp_path):
    with serving(tmp_path, config=pool("duel"), house=True, web=True) as server:
        server.connect("HELLO bob\nPLAY matches=1").play_until("DONE")
        reload(server, 'auth = "secret"\n' + pool("crowd", "seats = 8"))
        match = server.connect("HELLO ann secret=hunter2\nPLAY").until("MATCH")
        assert len(set(match.keys["players"].split(","))) == 8
        with urlopen(server.web) as page:
            text = page.read().decode()
        assert "crowd" in text
        assert "secret=yoursecret" in text


@pytest.mark.slow
def test_the_site_serves_a_renewed_certificate(tmp_path):
    config = '[tls]\nport = 0\ncert = "both.pem"\nweb = true'
    renew(tmp_path)
    with serving(tmp_path, config=config, web=True) as server:
        port = int(server.web.rpartition(":")[2])
        wrap = renew(tmp_path)
        assert reload(server, config.replace("true", "false"))["need_restart"] == ["tls.web"]
        assert server.connect("GET / HTTP/1.0\r\n\r", port=port, wrap=wrap).socket.recv(12) == b"HTTP/1.1 200"


@pytest.mark.slow
def test_submitted_bots_follow_their_pool_and_python_and_are_never_blamed_for_a_reload(tmp_path):
    def count():
        return len(server.records())

    need_program("bwrap")
    venv.create(tmp_path / "offered", symlinks=True)
    script = shell_bot(on_turn="command -v python3 >&2")
    versions = [hand_in(tmp_path / "data", name, script) for name in ("ann", "bob")]
    with serving(tmp_path, config="[submissions]\n" + pool("duel")) as server:
        eventually(count)
        with pytest.raises(UsageError, match="cannot use the Python"):
            reload(server, '[submissions]\npython = "nowhere"\n' + pool("duel"))
        assert reload(server, pool("other"))["need_restart"] == ["submissions (removed)"]
        eventually(lambda: not status(server)["online"])
        assert "the pool duel, which is not in the config" in status(server)["troubles"][0]
        before = count()
        reload(server, '[submissions]\npython = "offered"\n' + pool("duel"))
        eventually(lambda: count() > before)
        eventually(lambda: "/offered/bin/python3" in private_log(server.data, versions[0], "stderr"))
    assert {record.reason for record in server.records()} == {"played"}
    assert [private_log(server.data, version, "crashes") for version in versions] == ["", ""]
