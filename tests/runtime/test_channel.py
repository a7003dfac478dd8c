"""Requests to a real child."""

import os
from pathlib import Path

import pytest
import trio

from arena.errors import ArenaError, UsageError
from arena.runtime.channel import Closed, Handlers, Ping
from arena.runtime.children import start_child
from tests.runtime import adder
from tests.runtime.adder import Add, Echo, Fail, Progress


@pytest.fixture(autouse=True)
def noisy_python(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('hello', end='', flush=True)")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), str(Path(__file__).parents[2])]))


async def test_replies_are_typed_and_come_after_all_that_was_told_in_its_order():
    steps = []

    def progress(request: Progress):
        steps.append(request.step)

    async with start_child(adder, Handlers(progress), exit_s=30) as (child, process):
        assert await child.ask(Add(list(range(200)))) == 19900
        assert steps == list(range(200))
        large = Echo(Path(os.fsdecode(b"caf\xe9")), os.urandom(3 << 20))
        assert await child.ask(large) == (large.path, large.content)
    assert process.returncode == 0


async def test_a_request_that_fails_or_hangs_harms_no_other_and_an_end_answers_all_that_wait():
    async with start_child(adder) as (child, process):
        with pytest.raises(UsageError, match="no such thing") as raised:
            await child.ask(Fail("usage"))
        assert raised.value.detail == "in detail"
        with pytest.raises(ArenaError, match="failed at Fail"):
            await child.ask(Fail("a bug"))
        with pytest.raises(ArenaError, match="does not know Progress"):
            await child.ask(Progress(1))
        with pytest.raises(UsageError, match="not text"):
            await child.ask(Fail("\udce9"))
        with trio.move_on_after(0.01):
            await child.ask(Fail("hang"))
        await child.ask(Ping())
        for request in (Fail("exit"), Ping()):
            with pytest.raises(Closed):
                await child.ask(request)
    assert process.returncode == 3
