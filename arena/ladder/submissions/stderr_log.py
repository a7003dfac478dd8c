"""A submitted bot's stderr, sorted by match, for its private log."""

import re
import time
from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial

import trio

from arena.core.lobby.limits import Meter
from arena.core.protocol.lines import parse_line
from arena.core.times import timestamp
from arena.runtime.programs.program import Program
from arena.runtime.running.bot import Bot, run_bot
from arena.runtime.running.outcome import Outcome
from arena.runtime.running.remarks import Kind
from arena.runtime.tasks import race

Write = Callable[[str], Awaitable[None]]
"""Adds to a bot's log of stderr."""

_BYTES_PER_MATCH = 8000
_MATCHES = 8
"""The most that are passed on in a second. With the bytes, this bounds what a flood writes to the disk."""
_PASS_ON_S = 1.0
_BYTES_PER_S = 2_000_000
_BYTES_PER_READ = 4000
"""A read costs this much, however little it brings."""
_PAUSE_S = 0.02
_NOTED = re.compile(rb"^(?:MATCH|ERROR) .*", re.MULTILINE)


async def run_logged(program: Program, converse: Callable[[Bot], Awaitable[None]], write: Write) -> Outcome:
    """Run a submitted bot for as long as `converse` takes."""
    log = StderrLog()
    async with run_bot(program, log.stderr, log.remark) as bot:
        bot.tap = log.tap
        await race(partial(converse, bot), partial(log.keep_passing_on, write))
    await write(log.take())
    return bot.outcome


class StderrLog:
    def __init__(self) -> None:
        self._title = "starting"
        self._titled = False
        """Whether text has been taken under this title already."""
        self._text = b""
        self._written = Meter(time.monotonic())
        self._sections: deque[str] = deque(maxlen=_MATCHES)

    def stderr(self, data: bytes) -> float:
        """Returns how long to leave the pipe unread, so that a flood takes its writer's time and not ours."""
        self._add(data)
        flooding = self._written.charge(max(len(data), _BYTES_PER_READ), _BYTES_PER_S, time.monotonic())
        return _PAUSE_S if flooding else 0

    def remark(self, kind: Kind, text: str) -> None:
        self._add(f"(the bot {text})\n".encode())

    def tap(self, direction: str, data: bytes) -> None:
        """Follow what the server says, in whole lines."""
        if direction != ">" or not (b"MATCH " in data or b"ERROR " in data):
            return
        for text in _NOTED.findall(data):
            line = parse_line(text.decode(errors="replace"))
            if line.verb == "ERROR":
                self._add(b"(the server said: %s)\n" % text)
            else:
                self._close_section()
                self._title, self._titled = f"match {line.keys['match']} of {line.keys['players']}", False

    def take(self) -> str:
        """Return the text that has come since the last call."""
        self._close_section()
        text = "\n".join(self._sections)
        self._sections.clear()
        return text

    async def keep_passing_on(self, write: Write) -> None:
        while True:
            await trio.sleep(_PASS_ON_S)
            if text := self.take():
                await write(text)

    def _add(self, data: bytes) -> None:
        self._text = (self._text + data[-_BYTES_PER_MATCH:])[-_BYTES_PER_MATCH:]

    def _close_section(self) -> None:
        if data := self._text:
            title = "" if self._titled else f"--- {timestamp()} {self._title}\n"
            cut = "(cut) " if len(data) == _BYTES_PER_MATCH else ""
            self._sections.append(title + cut + data.decode(errors="replace").removesuffix("\n"))
            self._text, self._titled = b"", True
