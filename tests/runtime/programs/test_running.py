import os
import signal

import pytest
import trio

from arena.errors import ArenaError
from arena.runtime.programs.resolving import resolve
from arena.runtime.running import groups
from arena.runtime.running.process import TAIL_BYTES, start
from arena.runtime.supervising import supervise
from tests.runtime.programs.helpers import Lifeline, read_line, run, write


@pytest.fixture
def patient(monkeypatch):
    monkeypatch.setattr(groups, "GRACE_SECONDS", 600)


async def test_a_bot_that_exits_at_the_end_of_its_input_is_not_signalled_or_waited_for(patient):
    async with start(resolve("cat")) as bot:
        os.write(bot.fds[1], b"one\n")
        await bot.stream.send_all(b"two\n")
        assert [await read_line(bot.stream) for _ in range(2)] == ["one", "two"]
        assert bot.status == "still running"
    assert bot.status == "exited with status 0"


@pytest.mark.parametrize(
    ("end", "status"), [("exit 1", "exited with status 1"), ("kill -9 $$", "killed by SIGKILL")]
)
async def test_a_crash_is_told_in_words_with_harmless_last_words(end, status):
    async with start(resolve(["sh", "-c", rf"printf 'oh\033[2J\nno' >&2; {end}"])) as bot:
        assert await bot.wait() == status
        assert bot.stderr == "oh\\x1b[2J\nno"


async def test_a_megabyte_of_stderr_a_turn_neither_blocks_nor_piles_up(patient):
    script = 'while read l; do head -c 1000000 /dev/zero | tr "\\0" x >&2; echo "$l"; done; echo bye >&2'
    async with start(resolve(["sh", "-c", script])) as bot:
        for turn in range(5):
            await bot.stream.send_all(b"%d\n" % turn)
            assert await read_line(bot.stream) == str(turn)
    assert bot.stderr == "x" * (TAIL_BYTES - 4) + "bye"


async def test_a_tcp_only_bot_is_told_where_to_connect_and_its_stdout_is_drained():
    program = resolve("sh -c 'head -c 300000 /dev/zero; echo; echo $0' {host}:{port}")
    assert program.tcp_only
    async with start(program, port=4321) as bot:
        await bot.wait()
    assert bot.stderr.endswith("\n127.0.0.1:4321")


@pytest.mark.parametrize("leave", ["return", "raise", "cancel", "ctrl-c"])
def test_a_child_that_ignores_sigterm_is_not_left_behind(tmp_path, monkeypatch, leave):
    monkeypatch.setattr(groups, "GRACE_SECONDS", 0.02)
    write(tmp_path / "start.sh", "(trap '' TERM; exec 3>lifeline; echo ready; exec sleep 60) & wait")
    lifeline = Lifeline(tmp_path / "lifeline")

    async def play():
        with trio.CancelScope() as scope:
            async with start(resolve("start.sh", tmp_path)) as bot:
                await read_line(bot.stream)
                if leave == "return":
                    return
                if leave == "raise":
                    raise ArenaError("not wrapped in a group")
                scope.cancel() if leave == "cancel" else signal.raise_signal(signal.SIGINT)
                await trio.sleep_forever()

    if expected := {"raise": ArenaError, "ctrl-c": KeyboardInterrupt}.get(leave):
        previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
        with pytest.raises(expected):
            trio.run(play)
        signal.signal(signal.SIGINT, previous)
    else:
        trio.run(play)
    trio.run(lifeline.wait_until_dropped)


async def test_secrets_are_not_passed_on_and_a_missing_flush_is_not_covered_up(tmp_path, monkeypatch):
    for key in ("ARENA_SECRET", "PYTHONUNBUFFERED", "KEPT"):
        monkeypatch.setenv(key, "1")
    write(tmp_path / "bot.py", "import os; print('lost', end=''); os._exit(0)")
    assert await run("bot.py", tmp_path) == ""
    assert await run("OWN=2 sh -c 'echo $ARENA_SECRET,$KEPT,$OWN'", tmp_path) == ",1,2"


async def test_an_executable_that_has_vanished_is_an_error(tmp_path):
    binary = write(tmp_path / "bot", "\0", 0o700)
    program = resolve("./bot", tmp_path)
    binary.unlink()
    with pytest.raises(ArenaError, match=r"cannot start bot: .*No such file"):
        async with start(program):
            pass


async def test_the_pause_doubles_to_a_cap_and_resets_after_a_healthy_run(autojump_clock):
    starts = []

    async def crash():
        starts.append(trio.current_time())
        await trio.sleep(30 if len(starts) == 5 else 0)

    with trio.move_on_after(38):
        await supervise(crash, longest_delay=2)
    assert starts == [0, 0.5, 1.5, 3.5, 5.5, 36, 37]
