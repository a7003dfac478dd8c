import sys

import pytest

from arena.core.protocol.names import is_entry, is_house
from arena.errors import UsageError
from arena.runtime.programs.building import prepare
from arena.runtime.programs.commands import split
from arena.runtime.programs.program import name_from, unique_names
from arena.runtime.programs.resolving import resolve
from arena.tools.contest.entrants import gather
from tests.runtime.programs.helpers import output, run, write


@pytest.fixture
def folder(tmp_path):
    for name in ("bot.py", "my bot.py", "a=b.py", "house-odds.py", "alice@v2.py", "main.c"):
        write(tmp_path / name, "print('hi')")
    write(tmp_path / "team/run", "echo hi")
    (tmp_path / "empty").mkdir()
    return tmp_path


@pytest.mark.parametrize(
    ("bot", "name", "env"),
    [
        ("house-odds", "house-odds", {}),
        ("sparring=house-odds", "sparring", {}),
        ("bot.py", "bot", {}),
        ("my bot.py", "my-bot", {}),
        ("'my bot.py' --bold", "my-bot", {}),
        ("NEW=my bot.py", "NEW", {}),
        ("a=b.py", "a-b", {}),
        ("house-odds.py", "house_odds", {}),
        ("alice@v2.py", "alice@v2", {}),
        ("team/", "team", {}),
        ("sh bot.py --depth=3", "bot", {}),
        ("cat", "cat", {}),
        ("NEW=sh ./bot.py", "NEW", {}),
        ("FOO=1 sh bot.py", "bot", {"FOO": "1"}),
        ("DEBUG=true A='b c' ./bot.py", "bot", {"DEBUG": "true", "A": "b c"}),
        ("NEW=FOO=1 sh bot.py", "NEW", {"FOO": "1"}),
    ],
)
def test_a_bot_gets_its_name_and_variables(folder, bot, name, env):
    program = resolve(bot, folder)
    assert (program.name, dict(program.env)) == (name, env)


@pytest.mark.parametrize(
    ("bot", "message"),
    [
        ("house-ods", "did you mean house-odds"),
        ("bluffer", "did you mean house-bluffer"),
        ("missing.py", "there is no file missing.py"),
        ("my bots/gone v2.py", "there is no file or folder my bots/gone v2.py;"),
        ("Week 3 (late).zip", r"there is no file or folder Week 3 \(late\).zip;"),
        ("o'neil.py", "there is no file or folder o'neil.py;"),
        ("NEW=pyhton bot.py", "pyhton is not a house bot, a file or an installed program"),
        ("House-x=bot.py", "reserved"),
        ("b!=bot.py", "cannot be a bot's name"),
        ("empty", "empty: there is no source file"),
        ("main.c --fast", "takes no arguments"),
        ("sh 'bot.py", "no closing quotation"),
        ("sh bot.py | cat", "not run by a shell"),
        ("a\0b", "NUL"),
        ("x" * 5000, "not a house bot"),
        ("", "empty"),
        ("new=", "empty"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_bad_bot_is_refused_with_its_cause(folder, bot, message):
    with pytest.raises(UsageError, match=message):
        resolve(bot, folder)


def test_windows_paths_keep_their_backslashes():
    line = r'"C:\Program Files\py.exe" C:\o' + "'neil\\bot.py"
    assert split(line, windows=True) == [r"C:\Program Files\py.exe", "C:\\o'neil\\bot.py"]


@pytest.mark.parametrize(
    "text", ["", "@", "a@b@c", "_HOUSE-x", "@house-x", "house x", "骰子", "é" * 99, "a\n"]
)
def test_any_file_name_gives_a_valid_name_that_is_not_a_house_name(text):
    assert is_entry(name_from(text))
    assert not is_house(name_from(text))


def test_copies_and_names_that_differ_in_case_are_told_apart():
    names = ["Bot", "bot", "bot-2", "bot", "a@v2", "a@v2", "house", "house", "x" * 32, "x" * 32]
    renamed = [program.name for program in unique_names(resolve("cat", name=name) for name in names)]
    assert renamed[:8] == ["Bot", "bot-3", "bot-2", "bot-4", "a@v2", "a-2@v2", "house", "house_2"]
    assert renamed[8:] == ["x" * 32, "x" * 30 + "-2"]


@pytest.mark.parametrize("bot", ["my bots/a b.sh", "'my bots/a b.sh' x", "bash 'my bots/a b.sh'", "./plain"])
async def test_scripts_run_despite_spaces_crlf_and_no_exec_bit(tmp_path, bot):
    script = "if true; then\r\n  echo hi\r\nfi\r\n"
    write(tmp_path / "my bots/a b.sh", script)
    write(tmp_path / "plain", "#!/usr/bin/env bash\r\n" + script)
    assert await run(bot, tmp_path) == "hi"


async def test_the_working_directory_cannot_shadow_a_house_bots_imports(tmp_path, monkeypatch):
    for name in ("arena/__init__.py", "random.py"):
        write(tmp_path / name, "raise SystemExit('shadowed')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ".")
    program = resolve("house-random")
    assert program.argv[0] == sys.executable
    assert (await output(program)).startswith("HELLO")


async def test_a_broken_submission_does_not_stop_or_shadow_the_others(tmp_path):
    entries = tmp_path / "entries"
    for name in ("alice.py", "random.py"):
        write(entries / name, "import random; print(random.randint(4, 4))")
    for name in ("Alice/run", "bob/notes.txt", "carol.docx", ".DS_Store"):
        write(entries / name, "echo 4")
    write(entries / "zoe.script", "#!/bin/sh\r\necho 4\r\n", 0o644)
    (entries / "dangling.py").symlink_to("nowhere")
    entrants = gather([], [str(entries)])
    programs = entrants.programs
    assert [program.name for program in programs] == ["Alice", "alice-2", "random", "zoe"]
    assert [unfit.bot for unfit in entrants.unreadable] == ["bob", "carol.docx", "dangling.py"]
    for program in programs:
        assert await output(await prepare(program, tmp_path / "builds")) == "4"
