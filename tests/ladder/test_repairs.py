"""Whatever befalls a real server's files or children is mended or announced."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from arena.core.record import Result
from arena.errors import ArenaError
from arena.ladder.store.database import Accounts
from arena.ladder.store.folder import held
from arena.ladder.store.recovery import ServedAccounts
from arena.results.index.manifest import read_manifest
from tests.benchmarks.soak import soak
from tests.ladder.test_admin import admin, secrets, verdict
from tests.ladder.test_service import QUICK, duel, finish
from tests.site.visiting import get
from tests.support.logs import day_file, ladder_records, text_of
from tests.support.mishaps import MISHAPS, child_of, logged_ids, settle_accounts
from tests.support.serving import eventually, serving
from tests.support.tools import ARENA, arena, missing

FILES = ("accounts.sqlite", "voids.jsonl", "ladder.json", "control.json")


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
    with Accounts(data) as accounts:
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
def test_a_running_server_puts_back_each_file_and_admin_commands_still_act(tmp_path, mishap):
    with serving(tmp_path, config=QUICK) as server:
        data = server.data
        play(server)
        admin(data, "void", "bob")
        settle_accounts(data)
        for number, name in enumerate(FILES):
            MISHAPS[mishap](data / name)
            admin(data, "ban", f"eve{number}")
            assert verdict(server, f"eve{number}") == "banned"
            assert f"trouble: {name} was removed or" in server.stderr
    assert (status(data)["voided"], len(status(data)["banned"])) == (["bob"], len(FILES))
    assert list(read_manifest(data).pools) == ["duel"]
    with Accounts(data) as accounts:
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


@pytest.mark.parametrize("mishap", MISHAPS)
def test_the_accounts_outlive_their_journal(stopped, mishap):
    with ServedAccounts(stopped) as served:
        served.mend()
        served.set_banned("eve", True)
        served.mend()
        MISHAPS[mishap](stopped / "accounts.sqlite-wal")
        served.mend()
        served.set_banned("mallory", True)
    assert status(stopped)["banned"] == ["eve", "mallory"]


def test_names_that_an_old_backup_of_the_accounts_lacks_are_locked(stopped):
    newer = Result(match="new", players=["Alice", "zed@v2"], places=[1, 2])
    day_file(stopped, 2).write_bytes(text_of([newer]))
    admin(stopped, "reindex")
    with ServedAccounts(stopped) as served:
        assert served.locked() == ["zed"]


def test_rated_names_are_locked_when_the_accounts_were_lost_while_stopped(stopped):
    (stopped / "accounts.sqlite").unlink()
    with serving(stopped.parent) as server:
        assert verdict(server, "alice@v2 secret=mine") == verdict(server, "Alice") == "name-taken"
        assert verdict(server, "newcomer") == "welcome"
        assert "accounts.sqlite has lost" in server.stderr
        secret = secrets(admin(stopped, "invite", "alice"))["alice"]
        assert verdict(server, f"Alice secret={secret}") == "welcome"
        admin(stopped, "accept", "accounts")
        assert status(stopped)["troubles"] == []


@pytest.mark.parametrize("mishap", MISHAPS)
def test_no_admin_command_hides_that_the_accounts_were_lost(stopped, mishap):
    MISHAPS[mishap](stopped / "accounts.sqlite")
    if mishap in ("remove", "gzip", "empty"):
        admin(stopped, "ban", "eve")
        assert "now locked" in status(stopped)["troubles"][0]
    else:
        with pytest.raises(ArenaError, match=r"is damaged.*backup"):
            admin(stopped, "ban", "eve")


def test_a_server_does_not_start_on_damaged_accounts(stopped):
    MISHAPS["halve"](stopped / "accounts.sqlite")
    result = arena("serve", "--port", 0, "--no-web", "--data", stopped)
    assert (result.returncode, "accounts.sqlite is damaged" in result.stderr) == (1, True)


@pytest.mark.parametrize("mishap", MISHAPS)
def test_voids_that_were_lost_while_stopped_are_put_back(stopped, mishap):
    admin(stopped, "void", "alice")
    MISHAPS[mishap](stopped / "voids.jsonl")
    assert (status(stopped)["voided"], status(stopped)["troubles"]) == (["alice"], [])


def test_a_line_of_the_voids_that_cannot_be_read_is_a_trouble(stopped):
    (stopped / "voids.jsonl").write_text('\n{"action": "vo\n')
    assert "line 2 of voids.jsonl cannot be read" in status(stopped)["troubles"][0]


def test_retiring_changes_nothing_if_it_fails_and_makes_up_no_manifest(stopped):
    (stopped / "ladder.json").write_text("{")
    with pytest.raises(ArenaError, match=r"ladder\.json"):
        admin(stopped, "retire", "alice")
    assert status(stopped)["retired"] == []
    (stopped / "ladder.json").unlink()
    admin(stopped, "unretire", "alice")
    assert not (stopped / "ladder.json").exists()


def test_a_backup_that_fails_leaves_no_part(stopped, tmp_path):
    (stopped / "matches" / "folder.jsonl").mkdir()
    with pytest.raises(ArenaError, match="no backup was made"):
        admin(stopped, "backup", tmp_path / "copy")
    assert not list((tmp_path / "copy").iterdir())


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
        frozen = [child_of(server, module) for module in ("arena.ladder.indexer", "arena.site")]
        for pid in frozen:
            os.kill(pid, signal.SIGSTOP)
        for name in ("indexer", "site"):
            eventually(lambda name=name: f"the {name} does not answer" in admin(server.data, "status"))
        eventually(lambda: not status(server.data)["troubles"])
        assert not [pid for pid in frozen if Path(f"/proc/{pid}").exists()]
        eventually(lambda: health(server).status == 200)


@pytest.mark.slow
def test_the_site_tells_of_a_server_that_is_frozen_or_gone_and_makes_way_for_the_next(tmp_path, linux):
    with serving(tmp_path, web=True) as server:
        eventually(lambda: health(server).status == 200)
        server.process.send_signal(signal.SIGSTOP)
        eventually(lambda: "frozen" in health(server).text)
        assert "frozen" in status(server.data)["troubles"][0]
        server.process.kill()
        eventually(lambda: "ended without warning" in health(server).text)
        assert "arena_troubles 1.0" in get(server.web, "/metrics").text
    with serving(tmp_path, "--web-port", server.web.rpartition(":")[2], web=True) as again:
        assert again.web == server.web
        eventually(lambda: health(again).status == 200)


@pytest.mark.slow
def test_a_short_soak(tmp_path, linux):
    outcome = soak(tmp_path, seconds=20, seed=2)
    assert outcome.ends
    assert outcome.mishaps
    assert outcome.failures == []
