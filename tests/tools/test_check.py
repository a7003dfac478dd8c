import sys

import pytest

from arena.runtime.programs.samples import sample
from tests.support.tools import need_program
from tests.support.zips import lay_out
from tests.tools.helpers import altered, invoke

TURN = '        if verb == "TURN":\n'
PAIRS = 'turn = dict(pair.partition("=")[::2] for pair in pairs)'
FLAWS = {
    "wrong id": ("a match", "with the id of that TURN", ("{turn['id']}", "0")),
    "no id": ("a match", "End each move with the id", (" id={turn['id']}", "")),
    "illegal": ("a match", "from min to max", ('f"BID {quantity} {face}"', '"BID 99 6"')),
    "crash": ("a match", "ZeroDivisionError", (TURN, TURN + "            1 / 0\n")),
    "prefixes": (
        "unknown verbs",
        "whole first word",
        ('verb in ("DONE", "BYE")', 'verb[:4] in ("DONE", "BYE")'),
    ),
    "positions": ("unknown keys", "never by position", ("id={turn['id']}", "{pairs[0]}")),
    "comments": ("comments", "Drop everything", ('.partition(" #")[0]', "")),
    "short buffer": ("long lines", "8 KiB", ('line.partition(" #")', 'line[:999].partition(" #")')),
    "exits on errors": (
        "an ERROR",
        "Never answer",
        ("sys.stderr.write(line)", "sys.exit()"),
    ),
    "found": (
        "faults",
        "found=-",
        (TURN, '        [int(p[6:]) for p in pairs if p[:6] == "found="]\n' + TURN),
    ),
    "no sums": ("rules: tavern", "--rules", (PAIRS, PAIRS + '; assert turn["kind"] != "sum"')),
    "no palifico": ("rules: perudo", "--rules", (PAIRS, PAIRS + '; assert turn["kind"] != "palifico"')),
    "status": ("exit on DONE", "status 3", ("            return\n\n", "            sys.exit(3)\n\n")),
}


@pytest.mark.parametrize("flaw", FLAWS)
@pytest.mark.slow
def test_a_flaw_fails_its_own_step_with_the_dialogue_and_a_fix(flaw, tmp_path):
    step, advice, change = FLAWS[flaw]
    # A reply that has lost its id could be debug text, so the check waits for another.
    result = invoke(
        "check", altered(tmp_path, change), "--startup", 30, "--timeout", 2 if flaw == "positions" else 10
    )
    assert str(result.exception) == f"altered failed the step '{step}'"
    assert advice in result.stdout
    assert "  S: " in result.stdout


@pytest.mark.slow
def test_a_bot_that_does_not_flush_is_told_to(tmp_path):
    result = invoke("check", altered(tmp_path, ("writer.flush()", "pass")), "--timeout", 1)
    assert "FAIL  greeting" in result.stdout
    assert "flush" in result.stdout.partition("Fix:")[2].lower()


@pytest.mark.slow
def test_a_bot_that_reads_its_input_in_blocks_is_told_that_and_not_to_flush():
    script = 'BEGIN { print "HELLO a\\nPLAY"; fflush() } /^TURN/ { print "RAISE", $2; fflush() }'
    result = invoke("check", "--timeout", 1, "--startup", 30, "--", need_program("mawk"), script)
    assert "awk -W interactive" in result.stdout
    assert "Flush" not in result.stdout


def test_a_bot_that_asks_for_several_tables_gets_them():
    assert "several tables (4 at once)" in invoke("check", "house-odds", "--rules", "common-hand").stdout


def test_a_bot_that_speaks_only_tcp_can_pass():
    result = invoke("check", "--rules", "plain", "--", sys.executable, sample("python"), "{host}", "{port}")
    assert "bot passed" in result.stdout


def test_it_says_what_runs_and_what_to_do_about_a_library_that_is_not_installed(tmp_path):
    lay_out(tmp_path, {"pack.sh": "", "bot.py": "import torches\nprint('HELLO')"})
    said = invoke("check", tmp_path).stdout
    assert said.startswith("ok    runs bot.py\n")
    assert "requirements.txt" in said.partition("Fix:")[2]


def test_a_compilers_complaints_are_shown_as_it_wrote_them(tmp_path):
    need_program("cc")
    (tmp_path / "bad.c").write_text("int main(void) {\n  return nonsense;\n}\n", encoding="utf-8")
    result = invoke("check", tmp_path / "bad.c")
    assert str(result.exception) == "the build of bad failed (exited with status 1)"
    assert "nonsense" in result.exception.detail
