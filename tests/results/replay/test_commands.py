import os
import subprocess
import time

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from arena.cli import arena as cli
from arena.core.game.presets import PRESETS
from arena.errors import ArenaError, UsageError
from tests.support.games import random_record
from tests.support.logs import text_of
from tests.support.tools import ARENA, arena

RECORDS = [
    random_record(PRESETS["classic"], ["alice", "bob"], 0, match="aaa"),
    random_record(PRESETS["perudo"], ["Alice@v2", "carol"], 1, match="bbb"),
    random_record(PRESETS["tavern"], ["bob", "carol"], 2, mishaps=0.05, match="ccc"),
    random_record(PRESETS["common-hand"], ["bob", "dave"], 3, match="ddd"),
]


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_bytes(text_of(RECORDS))
    return path


def replay(log, words=""):
    return CliRunner().invoke(cli, ["replay", str(log), *words.split()], catch_exceptions=False).stdout


def test_a_sound_log_verifies(log):
    run = arena("verify", "-", input=log.read_text(encoding="utf-8"))
    assert (run.returncode, run.stdout, run.stderr) == (0, "4 matches verified\n", "")


def test_verify_names_each_match_that_does_not_hold(log):
    forged = [
        replace(RECORDS[0], places=RECORDS[0].places[::-1]),
        replace(RECORDS[1], match="\x1bb", seed="0"),
    ]
    log.write_bytes(text_of([*forged, RECORDS[2]]) + b'{"players":["a","b"],"places":[1,2]}\n')
    run = arena("verify", log)
    assert [line.partition(":")[0] for line in run.stdout.splitlines()] == ["aaa", "\\x1bb", "record 4"]
    assert (run.returncode, run.stderr) == (1, "arena: 3 of 4 matches failed\n")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "nothing was verified"),
        (b"hello\n", "nothing was verified"),
        (text_of(RECORDS)[:-20], "1 line could not be checked"),
        (text_of([RECORDS[0], replace(RECORDS[1], match="aaa")]), "1 line could not be checked"),
    ],
    ids=["empty", "no log", "torn", "one id twice"],
)
def test_an_empty_or_damaged_log_does_not_verify(log, content, reason):
    log.write_bytes(content)
    with pytest.raises(ArenaError, match=reason):
        CliRunner().invoke(cli, ["verify", str(log)], catch_exceptions=False)


@pytest.mark.parametrize(
    ("filters", "ids"),
    [
        ("", "aaa bbb ccc ddd"),
        ("--player alice", "aaa bbb"),
        ("--player alice@V2", "bbb"),
        ("--faults", "ccc"),
        ("--player carol --lost", "ccc"),
    ],
)
def test_filters_list_their_matches_and_replay_the_last(log, filters, ids):
    assert [line.split()[0] for line in replay(log, f"{filters} --list").splitlines()] == ids.split()
    assert replay(log, filters).startswith(f"Match {ids[-3:]},")


@pytest.mark.parametrize("who", ["0", "alice", "ALICE@v2"])
def test_a_seat_is_named_by_number_account_or_entry(log, who):
    assert "As Alice@v2 saw it" in replay(log, f"b --as {who}")


@pytest.mark.parametrize(
    ("words", "kind", "reason"),
    [
        ("--lost", UsageError, "give --player"),
        ("aaa --list", UsageError, "only the filters"),
        ("--as 2", UsageError, "its seats are 0 bob, 1 dave"),
        ("--step", UsageError, "needs a terminal"),
        ("--player dave --faults", ArenaError, "no match in which dave faulted or forfeited"),
        ("--player Davé --faults", ArenaError, "no match of Davé; did you mean dave"),
        ("aaa --player dave", ArenaError, "not a match in which dave played"),
        ("zzz", ArenaError, "no match whose id starts with zzz"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(log, words, kind, reason):
    with pytest.raises(kind, match=reason):
        replay(log, words)


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_stepping_shows_one_move_a_key_until_q(log):
    import termios

    ours, theirs = os.openpty()

    def press(key):
        while termios.tcgetattr(theirs)[3] & termios.ICANON:  # Keys typed before it listens are dropped.
            time.sleep(0.01)
        os.write(ours, key)

    def read_until(word):
        text = b""
        while word not in text:
            text += os.read(ours, 4096)
        return text

    with subprocess.Popen(
        [*ARENA, "replay", log, "aaa", "--step"], stdin=theirs, stdout=theirs, stderr=theirs
    ):
        assert b"bids" not in read_until(b"q to quit")
        press(b" ")
        assert read_until(b"bids").count(b"bids") == 1
        press(b"q")
    os.close(ours)
    os.close(theirs)
