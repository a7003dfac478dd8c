import re
import shutil
import sys

import pytest
import trio

from arena.errors import ArenaError, UsageError
from arena.runtime.programs.building import prepare
from arena.runtime.programs.files import fingerprint, pack, unpack
from arena.runtime.programs.resolving import resolve
from tests.runtime.programs.helpers import output, run, write
from tests.support.tools import need_program


async def test_a_submission_is_built_once_in_a_copy_and_again_when_it_changes(tmp_path):
    write(tmp_path / "team/build", f"#!/bin/sh\r\necho >>'{tmp_path}/count'\r\ncp word made\r\n")
    write(tmp_path / "team/run", "cat made")
    write(tmp_path / "team/word", "one")
    async with trio.open_nursery() as nursery:
        for _ in range(3):
            nursery.start_soon(run, "team", tmp_path)
    assert (tmp_path / "count").read_bytes() == b"\n"
    assert sorted(path.name for path in (tmp_path / "team").iterdir()) == ["build", "run", "word"]
    write(tmp_path / "team/word", "two")
    assert await run("team", tmp_path) == "two"


async def test_a_compile_error_shows_the_compilers_output_every_time(tmp_path):
    need_program("cc")
    write(tmp_path / "bot.c", "int main(void) { return oops; }")
    for _ in range(2):
        with pytest.raises(ArenaError, match=r"^the build of bot failed.*\)$") as failed:
            await run("bot.c", tmp_path)
        assert re.search(r"(?s)bot\.c:1.*oops", failed.value.detail)


async def test_a_build_that_hangs_is_stopped(tmp_path):
    write(tmp_path / "team/build", "sleep 60")
    with pytest.raises(ArenaError, match=r"took more than 0\.01 s"):
        await prepare(resolve("team", tmp_path), tmp_path / "builds", seconds=0.01)


@pytest.mark.parametrize(("source", "tool"), [("bot.go", "go"), ("bot.js", "node")])
async def test_a_missing_toolchain_is_named_before_anything_starts(tmp_path, monkeypatch, source, tool):
    write(tmp_path / source, "")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match=f"cannot run {tool}: it is not installed"):
        await prepare(resolve(source, tmp_path), tmp_path / "builds")


def test_the_fingerprint_follows_files_and_command_but_not_name_or_place(tmp_path):
    for side in "ab":
        write(tmp_path / side / "bot.py", "pass")
        write(tmp_path / side / "tables/odds", "1")
    before = fingerprint(resolve("bot.py tables", tmp_path / "a"))
    write(tmp_path / "a/tables/__pycache__/x.pyc", "")
    assert fingerprint(resolve("bot.py tables", tmp_path / "a")) == before
    assert fingerprint(resolve("other=bot.py tables", tmp_path / "b")) == before
    assert fingerprint(resolve("bot.py tables -x", tmp_path / "b")) != before
    write(tmp_path / "b/tables/odds", "2")
    assert fingerprint(resolve("bot.py tables", tmp_path / "b")) != before


@pytest.mark.parametrize("bot", ["bot.py", "team", "sh ../beside.sh", [sys.executable, "-m", "bot"]])
async def test_a_packed_program_runs_where_its_files_never_were(tmp_path, bot):
    write(tmp_path / "here/work/bot.py", "print('hi')")
    write(tmp_path / "here/work/team/build", "echo 'echo hi' >run")
    write(tmp_path / "here/beside.sh", "echo hi")
    program = resolve(bot, tmp_path / "here/work")
    data, expected = pack(program), fingerprint(program)
    shutil.rmtree(tmp_path / "here")
    arrived = unpack(program, data, tmp_path / "there")
    assert unpack(program, data, tmp_path / "there") == arrived
    assert (arrived.name, fingerprint(arrived)) == (program.name, expected)
    assert await output(await prepare(arrived, tmp_path / "there")) == "hi"
