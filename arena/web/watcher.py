"""The site's connection to the lobby. It is an ordinary watcher's, so it is never told a hidden die."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import trio

from arena.protocol.lines import Line, parse_line

_FRESH_SECONDS = 1
_PATIENCE_SECONDS = 3
_LISTED = ("ENTRY", "LIVE", "STATUS")

Rows = list[dict[str, str]]


class NoAnswer(Exception):
    """The lobby is stalled, or gone."""


@dataclass
class _Reply:
    asked: float
    rows: Rows = field(default_factory=list)
    troubles: list[str] = field(default_factory=list)
    done: trio.Event = field(default_factory=trio.Event)

    async def wait(self) -> Rows:
        with trio.move_on_after(_PATIENCE_SECONDS):
            await self.done.wait()
            return self.rows
        raise NoAnswer


class Watcher:
    def __init__(self, stream: trio.abc.Stream) -> None:
        self._stream = stream
        self._commands, self._unsent = trio.open_memory_channel[str](math.inf)
        self._awaited: deque[_Reply] = deque()
        """The lobby answers in order, and ends each answer with `OK` or `ERROR`."""
        self._listings: dict[str, _Reply] = {}
        self.troubles: list[str] = []
        """Those that came with the latest `STATUS`."""
        self.is_gone = False
        self.was_dismissed = False

    async def run(self, hear: Callable[[Line], None]) -> None:
        """Pass the lines of watched matches to `hear`, until the lobby closes the connection."""
        async with trio.open_nursery() as tasks:
            tasks.start_soon(self._write)
            rest = b""
            async for chunk in self._stream:
                *lines, rest = (rest + chunk).split(b"\n")
                for text in lines:
                    if text.startswith(b"TROUBLE"):
                        self._awaited[0].troubles.append(text.partition(b"# ")[2].decode("ascii", "replace"))
                    else:
                        self._take(parse_line(text.decode("ascii", "replace")), hear)
            self.is_gone = True
            tasks.cancel_scope.cancel()

    def tell(self, command: str) -> _Reply:
        self._awaited.append(reply := _Reply(trio.current_time()))
        self._commands.send_nowait(f"{command}\n")
        return reply

    async def ask(self, command: str) -> Rows:
        """Raises NoAnswer, and sends nothing more to a lobby that has stopped answering."""
        if self.is_gone or (
            self._awaited and trio.current_time() - self._awaited[0].asked > _PATIENCE_SECONDS
        ):
            raise NoAnswer
        return await self.tell(command).wait()

    async def listing(self, command: str) -> Rows:
        """However many visitors ask, the lobby is asked at most once a second. Raises NoAnswer."""
        if self.is_gone:
            raise NoAnswer
        reply = self._listings.get(command)
        if reply is None or (reply.done.is_set() and trio.current_time() - reply.asked > _FRESH_SECONDS):
            reply = self._listings[command] = self.tell(command)
        return await reply.wait()

    async def _write(self) -> None:
        async for command in self._unsent:
            try:
                await self._stream.send_all(command.encode("ascii"))
            except trio.BrokenResourceError:
                return  # The reader is about to meet the end too.

    def _take(self, line: Line, hear: Callable[[Line], None]) -> None:
        if line.verb in _LISTED:
            self._awaited[0].rows.append(line.keys)
            if line.verb == "STATUS":
                self.troubles = self._awaited[0].troubles
        elif line.verb == "BYE":
            self.was_dismissed = True
        elif "match" in line.keys:
            hear(line)
        elif line.verb in ("OK", "ERROR"):
            self._awaited.popleft().done.set()
