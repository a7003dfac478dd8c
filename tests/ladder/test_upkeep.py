"""Whatever befalls a real server's files or children is mended or announced."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from arena.errors import ArenaError
from arena.ladder.store.folder import FolderLock
from arena.results.state.manifest import manifest_in
from arena.results.state.reading import read
from tests.benchmarks.soak import soak
from tests.ladder.test_admin import admin, secrets, verdict
from tests.ladder.test_service import QUICK, duel, finish
from tests.site.visiting import get
from tests.support.logs import day_file, ladder_records, text_of
from tests.support.mishaps import MISHAPS, child_of, logged_ids, settle_accounts
from tests.support.serving import eventually, serving
from tests.support.state import accounts_of
from tests.support.tools import ARENA, arena, missing


@contextmanager
def held(data):
    (lock := FolderLock(data)).take(0)
    yield
    lock.release()


@pytest.fixture
def linux():
    if sys.platform != "linux":
        missing("finding and limiting another process's children needs Linux")


def play(server, first="alice secret=s", second="bob"):
    finish(*(wires := duel(server, first, second)))
    match = wires[0].until("END").keys["match"]
    for wire in wires:
        wire.send("QUIT").until("BYE")
    return match


def status(data):
    return json.loads(admin(data, "status", "--json"))


def health(server):
    return get(server.web, "/healthz")


def is_shown_everywhere(server, words):
    eventually(lambda: words in health(server).text)
    assert (health(server).status, health(server).json["ok"]) == (503, False)
    assert words in get(server.web, "/metrics").text
    assert words in admin(server.data, "status")
    return words in server.stderr


@pytest.fixture
def stopped(tmp_path):
    """The folder of a server that is not running, with rated matches of Alice's."""
    admin(data := tmp_path / "data", "invite", "alice")
    day_file(data, 1).write_bytes(text_of(ladder_records(10)))
    with accounts_of(data) as accounts:
        for name in {name for record in ladder_records(10) for name in record.players}:
            accounts.add_entry(name)
    return data


def test_every_end_is_logged_once_though_the_log_is_gzipped_or_the_whole_folder_removed(tmp_path):
    with serving(tmp_path, config=QUICK) as server:
        data, seen = server.data, [play(server)]
        admin(data, "void", "bob")
        admin(data, "ban", "eve")
        MISHAPS["gzip"](next(data.glob("matches/*.jsonl")))
        seen.append(play(server))
        assert logged_ids(data) == (dict.fromkeys(seen, 1), 0)
        assert "was removed or changed while in use" in server.stderr
        data.rename(tmp_path / "gone")
        seen.append(play(server))
        assert status(data)["state"] == "running"
        assert logged_ids(data) == (dict.fromkeys(seen[1:], 1), 0)
        assert (status(data)["voided"], status(data)["banned"]) == (["bob"], ["eve"])
        assert verdict(server, "alice secret=other") == "bad-secret"
        with pytest.raises(ArenaError, match="another server"), held(data):
            pass


@pytest.mark.parametrize(
    "mishap", [pytest.param(m, marks=() if m == "remove" else pytest.mark.slow) for m in MISHAPS]
)
def test_a_running_server_puts_back_its_database_and_admin_commands_still_act(tmp_path, mishap):
    with serving(tmp_path, config=QUICK) as server:
        data = server.data
        play(server)
        admin(data, "void", "bob")
        settle_accounts(data)
        MISHAPS[mishap](data / "accounts.sqlite")
        admin(data, "ban", "eve")
        assert verdict(server, "eve") == "banned"
        assert "trouble: accounts.sqlite was removed or" in server.stderr
    assert (status(data)["voided"], status(data)["banned"]) == (["bob"], ["eve"])
    assert list(manifest_in(read(data)).pools) == ["duel"]
    with accounts_of(data) as accounts:
        assert accounts.account("alice").secret


@pytest.mark.slow
def test_a_server_whose_lock_is_taken_by_another_pauses_until_it_is_free(tmp_path, linux):
    with serving(tmp_path) as server:
        wire = server.connect()
        server.process.send_signal(signal.SIGSTOP)
        (server.data / "server.lock").unlink()
        with held(server.data):
            server.process.send_signal(signal.SIGCONT)
            eventually(lambda: wire.ask("STATUS")[-1]["state"] == "paused")
            assert "another server has taken the data folder" in server.stderr
        eventually(lambda: wire.ask("STATUS")[-1]["state"] == "running")


def test_rated_names_are_locked_when_the_database_and_its_copy_were_lost_while_stopped(stopped):
    for file in stopped.glob("accounts*"):
        file.unlink()
    with serving(stopped.parent) as server:
        assert verdict(server, "alice@v2 secret=mine") == verdict(server, "Alice") == "name-taken"
        assert verdict(server, "newcomer") == "welcome"
        assert "accounts.sqlite has lost" in server.stderr
        secret = secrets(admin(stopped, "invite", "alice"))["alice"]
        assert verdict(server, f"Alice secret={secret}") == "welcome"
        admin(stopped, "accept", "accounts")
        assert status(stopped)["troubles"] == []


def test_a_server_does_not_start_on_a_damaged_database_that_has_no_copy(stopped):
    MISHAPS["halve"](stopped / "accounts.sqlite")
    (stopped / "accounts-copy.sqlite").unlink()
    result = arena("serve", "--port", 0, "--no-web", "--data", stopped)
    assert (result.returncode, "accounts.sqlite is damaged" in result.stderr) == (1, True)


@pytest.mark.slow
def test_status_names_a_full_disk_though_the_server_could_leave_no_address(stopped, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=0))
    with held(stopped):
        assert "its disk is full" in admin(stopped, "status")


def test_status_lists_strangers(tmp_path):
    with serving(tmp_path) as server:
        server.connect().until("ARENA")
        for _ in range(2):
            server.connect("WATCH").until("OK")
        assert "2 watching (loopback), 1 not signed in (loopback)" in admin(server.data, "status")


@pytest.mark.slow
@pytest.mark.parametrize("is_new", [False, True])
def test_a_server_starts_paused_on_a_full_disk_and_admin_can_read_there(stopped, tmp_path, linux, is_new):
    import resource

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, -1))

    if is_new:
        shutil.rmtree(stopped)
    else:
        argv = [*ARENA, "admin", "status", "--data", stopped]
        assert subprocess.run(argv, preexec_fn=fill, capture_output=True).returncode == 0
    with serving(tmp_path, config=QUICK, command=["prlimit", "--fsize=0:", *ARENA]) as server:
        wire = server.connect()
        assert wire.ask("STATUS")[-1]["state"] == "paused"
        assert verdict(server, "newcomer") == "server-full"
        assert is_new or verdict(server, "alice") == "bad-secret"
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (-1, -1))
        eventually(lambda: wire.ask("STATUS")[-1]["state"] == "running")
        assert play(server, "cy", "dee") in logged_ids(stopped)[0]


@pytest.mark.slow
def test_children_that_print_or_crash_as_they_start_are_borne_and_announced(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\n"
        "if '-P' in sys.orig_argv:\n"
        "    print('QUIT\\n[1]\\nunended', end='', flush=True)\n"
        "    print('buffered')\n"
        f"    if 'arena.ladder.indexer' in sys.orig_argv and os.path.exists({str(tmp_path / 'crash')!r}):\n"
        "        os._exit(3)\n"
    )
    (tmp_path / "crash").touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with serving(tmp_path, config=QUICK, web=True) as server:
        play(server)
        assert is_shown_everywhere(server, "the indexer ended with status 3")
        (tmp_path / "crash").unlink()
        eventually(lambda: health(server).status == 200)
        assert len(server.connect().ask("RANK")) == 2
        assert "mended: the indexer ended" in server.stderr
        assert "trouble: the site" not in server.stderr


@pytest.mark.slow
def test_frozen_children_are_announced_and_replaced(tmp_path, linux):
    with serving(tmp_path, config=QUICK, web=True) as server:
        play(server)
        wire = server.connect()
        eventually(lambda: health(server).status == 200 and wire.ask("RANK"))
        frozen = [child_of(server, module) for module in ("arena.ladder.indexer", "arena.site.child")]
        for pid in frozen:
            os.kill(pid, signal.SIGSTOP)
        for name in ("indexer", "site"):
            eventually(lambda name=name: f"the {name} does not answer" in admin(server.data, "status"))
        eventually(lambda: not status(server.data)["troubles"])
        assert not [pid for pid in frozen if Path(f"/proc/{pid}").exists()]
        eventually(lambda: health(server).status == 200)


@pytest.mark.slow
def test_the_site_tells_of_a_server_that_is_frozen_and_ends_with_one_that_is_killed(tmp_path, linux):
    with serving(tmp_path, web=True) as server:
        eventually(lambda: health(server).status == 200)
        server.process.send_signal(signal.SIGSTOP)
        eventually(lambda: "frozen" in health(server).text)
        assert "frozen" in status(server.data)["troubles"][0]
        site = child_of(server, "arena.site.child")
        server.process.kill()
        eventually(lambda: not psutil.pid_exists(site) or psutil.Process(site).status() == "zombie")
    with serving(tmp_path, "--web-port", server.web.rpartition(":")[2], web=True) as again:
        assert again.web == server.web
        eventually(lambda: health(again).status == 200)


@pytest.mark.slow
def test_a_short_soak(tmp_path, linux):
    outcome = soak(tmp_path, seconds=20, seed=2)
    assert outcome.ends
    assert outcome.mishaps
    assert outcome.failures == []
