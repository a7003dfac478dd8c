"""The arena as users get it, outside the checkout. These tests need the network."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import pytest

from tests.support.serving import serving
from tests.support.tools import need_program

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

ROOT = Path(__file__).parents[1]


def run(*argv, cwd):
    result = subprocess.run(argv, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_arena_serves_plays_ranks_replays_and_verifies(tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    pip, python, arena = (tmp_path / "env" / "bin" / name for name in ("pip", "python", "arena"))
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(pip, "wheel", "--no-deps", ROOT, cwd=tmp_path)
        (package,) = tmp_path.glob("*.whl")
    run(pip, "install", package, cwd=tmp_path)
    for language in ("python", "bash"):
        assert Path(run(arena, "new", "--lang", language, cwd=tmp_path).split()[-1]).is_file()  # protocol.md
    with serving(tmp_path, house=True, web=True, command=[arena]) as server:
        where = ["127.0.0.1", str(server.port)]
        bots = [
            subprocess.Popen([python, "bot.py", *where, "py", "duel", "3"]),
            subprocess.Popen(["bash", "bot.sh", *where, "sh", "duel", "3"]),
        ]
        assert [bot.wait(60) for bot in bots] == [0, 0]
        assert server.connect("HELLO me\nPLAY practice").play_until("END").keys["reason"] == "played"
        with urlopen(server.web) as page:
            assert b"duel" in page.read()
        for path in ("/protocol", "/rules", "/start/bot.py"):
            with urlopen(server.web + path) as page:
                assert b"LIAR" in page.read()
    assert {"py", "sh"} <= {
        row["name"] for row in json.loads(run(arena, "rank", "data", "--json", cwd=tmp_path))
    }
    assert "wins" in run(arena, "replay", "data", cwd=tmp_path)
    run(arena, "verify", "data", cwd=tmp_path)


def test_the_readmes_first_command_serves_in_a_fresh_clone(tmp_path):
    run(need_program("git"), "clone", ROOT, "clone", cwd=tmp_path)
    command = re.search(r"```sh\n(.*)", (ROOT / "README.md").read_text(encoding="utf-8"))[1]
    argv = [shutil.which("bash"), "-c", f"{command} --port 0 --web-port 0"]
    with subprocess.Popen(
        argv, cwd=tmp_path / "clone", stdout=subprocess.PIPE, start_new_session=True
    ) as shell:
        try:
            assert any(line.startswith(b"listening on 127.0.0.1:") for line in shell.stdout)
        finally:
            os.killpg(shell.pid, signal.SIGTERM)
            shell.stdout.read()
