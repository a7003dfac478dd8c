"""`--like`: check, match and tournament on a ladder's terms."""

import venv

import pytest

from arena.errors import ArenaError, UsageError
from arena.runtime.sandbox import bubblewrap
from tests.support.logs import load
from tests.support.tools import need_program
from tests.tools.helpers import altered, invoke

CONFIG = """
[pools.duel]
move_ms = 20
bank_ms = 100

[pools.Trio]
seats = 3
rules = "perudo,start_dice=2"
move_ms = 700
"""
CHOOSE = "def choose("


@pytest.fixture
def config(tmp_path):
    (tmp_path / "arena.toml").write_text(CONFIG)
    return tmp_path / "arena.toml"


def with_uploads(config, keys):
    need_program("bwrap")
    config.write_text(f"{CONFIG}\n[submissions]\n{keys}")
    return config


@pytest.mark.parametrize(
    "command",
    [
        ["match", "house-odds", "house-random"],
        pytest.param(["tournament", "house-odds", "house-random", "house-bluffer"], marks=pytest.mark.slow),
    ],
)
def test_a_contest_takes_the_pools_terms_unless_a_flag_says_otherwise(config, tmp_path, command):
    flags = "--like", config, "--pool", "trio", "--bank-ms", 55, "-n", 3, "-j", 1
    assert invoke(*command, *flags, "--log", tmp_path / "log").exit_code == 0
    records, _ = load(tmp_path / "log")
    terms = {(len(r.players), r.rules["start_dice"], r.clock.move_ms, r.clock.bank_ms) for r in records}
    assert terms == {(3, 2, 700, 55)}


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--pool", "duel"], "--pool needs --like"),
        (["--like", "CONFIG", "--pool", "dual"], "no pool dual; did you mean duel?"),
        (["--like", "missing.toml"], "cannot read the config missing.toml"),
        (["--like", "CONFIG", "--pool", "trio", "--sprt"], "has 3 seats: name 3 bots, or use --against"),
    ],
)
def test_a_mistake_is_named(config, flags, words):
    flags = [config if flag == "CONFIG" else flag for flag in flags]
    error = invoke("match", "house-odds", "house-random", *flags).exception
    assert isinstance(error, UsageError)
    assert words in str(error)


@pytest.mark.slow
@pytest.mark.parametrize("command", [["check"], ["match", "house-odds", "-n", 2, "-j", 1]])
def test_a_bot_gets_the_ladders_memory(config, tmp_path, command):
    bot = altered(tmp_path, (CHOOSE, f"import time\nheld = b'x' * (100 << 20)\ntime.sleep(1)\n{CHOOSE}"))
    result = invoke(*command, bot, "--like", with_uploads(config, "memory_mb = 64"))
    assert isinstance(result.exception, ArenaError)
    assert "killed for using more than 64 MB of memory" in f"{result.stdout}{result.exception}"


@pytest.mark.slow
def test_a_bot_gets_the_ladders_python_or_is_told_that_it_does_not(config, tmp_path):
    bot = altered(tmp_path, (CHOOSE, f"import trio\n{CHOOSE}"))
    flags = "--like", with_uploads(config, 'python = "env"'), "--pool", "trio"
    result = invoke("check", bot, *flags)
    assert (result.exit_code, "bots get your own Python" in result.stderr) == (0, True)
    venv.create(tmp_path / "env", symlinks=True)
    assert "No module named 'trio'" in invoke("check", bot, *flags).stdout


def test_without_a_sandbox_the_rest_of_the_terms_are_tried(config, monkeypatch):
    monkeypatch.setattr(bubblewrap, "SYSTEM_PATH", ("/nowhere",))
    result = invoke("check", "house-odds", "--like", with_uploads(config, ""), "--pool", "trio")
    assert "are not tried, as the sandbox is unavailable" in result.stderr
    assert "ok    a match in Trio\n" in result.stdout
