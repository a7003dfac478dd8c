import json
import os
import re
import shlex
import shutil
import sys
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from click.testing import CliRunner

from arena.cli import arena as cli
from arena.errors import UsageError
from tests.support.tools import arena
from tests.tools.contest.helpers import ROGUE, SAMPLE, SHORT, causes, faults, play_of, records, report, rogue


def dialogues(transcript):
    """Each process's lines, as (mark, text)."""
    lines = defaultdict(list)
    for line in Path(transcript).read_text(encoding="utf-8").splitlines():
        process, mark, text = line.split(" ", 2)
        lines[process].append((mark, text))
    return lines


def test_a_seed_gives_the_same_matches_at_any_concurrency_and_rank_agrees(tmp_path):
    command = ("match", SAMPLE, "house-bluffer", "house-random", "--matches", 31, "--seed", 7, *SHORT)
    one = report(*command, "--jobs", 1, "--log", "one.jsonl")
    report(*command, "--jobs", 3, "--log", "three.jsonl")
    assert play_of(records("one.jsonl")) == play_of(records("three.jsonl"))
    assert (one["matches"], one["complete"], one["faults"]) == (31, True, [])
    assert one["standings"] == json.loads(CliRunner().invoke(cli, ["rank", "one.jsonl", "--json"]).stdout)
    assert CliRunner().invoke(cli, ["verify", "one.jsonl"]).exit_code == 0


def test_no_process_sees_a_deal_twice_or_a_seed_or_more_tables_than_it_asked_for():
    bots = rogue("telltale"), rogue("juggler"), "house-odds"
    report("tournament", *bots, "-n", 20, "--seed", "sesame", "--log", "log", "--transcript", "said", *SHORT)
    said = Path("said").read_text(encoding="utf-8")
    seeds = Counter(record["seed"] for record in records("log"))
    assert list(seeds.values()) == [2] * 30
    assert "'PATH'" in said
    assert not [secret for secret in ("sesame", "ARENA_BOT_SEED", *seeds) if secret in said]
    most = Counter()
    for process, lines in dialogues("said").items():
        commits = [re.search(r"commit=(\w+)", text)[1] for _, text in lines if text.startswith("MATCH")]
        assert len(set(commits)) == len(commits)
        name, playing = process.partition("#")[0], 0
        for _, text in lines:
            playing += text.startswith("MATCH") - text.startswith("END")
            most[name] = max(most[name], playing)
    assert most == {"telltale": 1, "juggler": 4, "house-odds": 4}


def test_a_path_with_spaces_plays_a_bot_that_only_speaks_tcp_and_leaves_no_files(tmp_path):
    (tmp_path / "my bots").mkdir()
    spaced = shutil.copy(ROGUE, tmp_path / "my bots" / "new bot.py")
    tcp = f"wired={shlex.join([sys.executable, str(SAMPLE)])} {{host}} {{port}}"
    done = arena("match", spaced, tcp, "--matches", 60)
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r"1 +wired .* 60 .*\n2 +new-bot", done.stdout)
    assert "wired is stronger" in done.stdout
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [spaced]


def test_start_up_is_not_charged_to_a_move():
    result = report(
        "match", rogue("sluggard"), rogue("plain"), "-n", 2, "--move-ms", 800, "--bank-ms", 0, *SHORT
    )
    assert result["faults"] == []


def test_without_a_clock_a_late_bot_is_waited_for():
    done = arena(
        "match", rogue("sluggard"), "house-odds", "-n", 1, "--no-clock", "--startup", 0.1, "--log", "log"
    )
    assert done.returncode == 0
    assert "still waiting: sluggard did not say HELLO" in done.stderr
    assert records("log")[0]["clock"] == {"move_ms": None, "bank_ms": None}


def test_a_bot_that_never_flushes_is_told_so_and_plays_no_match():
    done = arena("match", rogue("mute"), "house-odds", "--startup", 0.3, "--log", "log")
    assert (done.returncode, done.stdout) == (1, "")
    assert re.fullmatch(r"arena: mute did not say HELLO within 0.3 s: flush stdout.*\n", done.stderr)
    assert not os.path.exists("log")  # noqa: PTH110


def test_a_megabyte_of_stderr_a_turn_and_debug_text_on_stdout_cost_no_match():
    result = report(
        "match", rogue("noisy"), rogue("chatty"), "-n", 4, "-j", 1, "--transcript", "said", *SHORT
    )
    (chatty,) = result["faults"]
    assert (chatty["name"], chatty["illegal"], chatty["timeout"], chatty["crash"]) == ("chatty", 0, 0, 0)
    assert re.search("belongs on stderr.*thinking about", causes(chatty))
    assert [row["wins"] for row in result["standings"]] == [2, 2]
    said = Path("said").read_text(encoding="utf-8")
    assert len(said) < 100_000
    assert "\x1b" not in said


def test_a_bot_that_crashes_now_and_then_forfeits_only_those_matches():
    result = report("match", rogue("flaky"), "house-odds", "-n", 40, "--seed", 1, "--log", "log", *SHORT)
    flaky = faults(result)["flaky"]
    assert "exited with status 1" in causes(flaky)
    assert "ValueError: no dice" in causes(flaky)
    forfeits = [record for record in records("log") if record["reason"] == "forfeit"]
    assert 2 < len(forfeits) == flaky["crash"] < 20
    for record in forfeits:
        seat = record["players"].index("flaky")
        assert (record["places"][seat], record["rounds"][-1]["dice"][seat]) == (2, [6])


@pytest.mark.slow
def test_a_bot_that_hangs_now_and_then_is_restarted():
    clock = "--move-ms", 150, "--bank-ms", 0, "--shutdown", 0.1
    result = report(
        "match", rogue("dozer"), "house-odds", "-n", 12, "--seed", 1, "--log", "log", *clock, *SHORT
    )
    assert "stopped answering in time" in causes(faults(result)["dozer"])
    hung = [
        any(step["action"] == "fault" for step in record["rounds"][-1]["moves"]) for record in records("log")
    ]
    assert not all(hung[hung.index(True) :: 2])


def test_sprt_finds_the_better_bot_and_says_so():
    done = arena("match", "house-odds", "house-random", "--sprt", "--seed", 1, *SHORT)
    assert done.returncode == 0
    assert "Verdict: better" in done.stdout


@pytest.mark.slow
def test_identical_bots_end_the_test_against_a_field():
    bots = rogue("plain", "new"), rogue("plain", "old")
    result = report(
        "match", *bots, "--sprt", "--elo1", 60, "--against", "house-odds,house-random", "--seed", 1, *SHORT
    )
    assert (result["sprt"]["verdict"], result["comparison"]["elo"]) == ("not better", 0)
    assert set(result["crosstable"]["new"]) == {"house-odds", "house-random"}
    assert result["matches"] == 4 * result["comparison"]["deals"] < 200


def test_the_cap_on_matches_makes_the_test_inconclusive():
    done = arena("match", "house-odds", "house-odds", "--sprt", "--matches", 4)
    assert "Verdict: inconclusive: the cap on --matches came first" in done.stdout


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("match ./gone house-odds --log log", "there is no file ./gone"),
        ("tournament house-odds house-random no-such-program --log log", "not a house bot, a file or an"),
        ("match house-odds", "a match takes 2 to 12 bots"),
        ("match house-odds house-odds house-odds --sprt", "compare two bots"),
        ("match house-odds house-odds --elo1 5", "--elo1 needs --sprt"),
        ("match house-odds house-odds --sprt --elo0 30", "above --elo0"),
        ("match house-odds house-odds --seats 3", "one seat for each BOT"),
        ("match house-odds house-odds --rules clasic", "did you mean classic"),
        ("match house-odds house-odds --json --csv -", "both print"),
        ("match house-odds house-odds --csv gone/table.csv", "cannot write gone/table.csv"),
        ("match house-odds house-odds --log log --transcript ./log", "different files"),
        ("tournament --csv first.py house-odds house-random", "first.py looks like a bot"),
        ("match house-odds house-odds --log -", "--log needs a file"),
        ("match house-odds house-odds --resume", "no run was interrupted"),
        ("tournament house-odds house-random --seats 3", "takes 3 bots, not 2"),
        ("tournament .", "holds no bot"),
    ],
)
def test_bad_usage_is_named_and_plays_nothing(line, cause, tmp_path):
    error = CliRunner().invoke(cli, line.split()).exception
    assert isinstance(error, UsageError)
    assert cause in str(error)
    assert not list(tmp_path.iterdir())


def test_a_python_that_prints_as_it_starts_spoils_no_run(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\nif '-P' in sys.orig_argv:\n    print('Welcome', flush=True)\n    print('buffered')\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    assert report("match", "house-odds", "house-random", "-n", 2, "-j", 1, *SHORT)["matches"] == 2
