import os
import textwrap
from dataclasses import replace

import trio

from arena.runtime.programs.building import prepare
from arena.runtime.programs.resolving import resolve
from arena.runtime.running.process import start


def write(path, text, mode=0o600):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(textwrap.dedent(text).lstrip("\n").encode())
    path.chmod(mode)
    return path


async def output(program):
    """All that a prepared program prints, given no input."""
    async with start(program) as bot:
        await bot.stream.send_eof()
        printed = b"".join([data async for data in bot.stream])
        assert await bot.wait() == "exited with status 0", bot.stderr
    return printed.decode().strip()


async def run(bot, folder, sandbox=None):
    return await output(await prepare(replace(resolve(bot, folder), sandbox=sandbox), folder / "builds"))


async def read_line(stream):
    line = b""
    while not line.endswith(b"\n"):
        byte = await stream.receive_some(1)
        assert byte, "the bot closed its stdout"
        line += byte
    return line.decode().strip()


class Lifeline:
    """A FIFO that a bot's processes hold open, so that its end of file shows that all of them are gone."""

    def __init__(self, path):
        os.mkfifo(path)
        path.chmod(0o666)
        self._descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)

    async def wait_until_dropped(self):
        async with trio.lowlevel.FdStream(self._descriptor) as stream:
            with trio.fail_after(30):
                assert await stream.receive_some() == b""
