"""The site's connection to the lobby. It is an ordinary watcher's, so it is never told a hidden die."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import trio

from arena.core.protocol.framing import LineReader
from arena.core.protocol.messages import (
    EntryRow,
    Error,
    LiveRow,
    Message,
    Ok,
    Status,
    Trouble,
    decode,
)
from arena.runtime.channel import Stream

_FRESH_SECONDS = 1
_PATIENCE_SECONDS = 3
_LONGEST_LINE = 1 << 20

Rows = list[Message]


class NoAnswer(Exception):
    """The lobby is stalled."""


@dataclass
class _Reply:
    asked: float
    rows: Rows = field(default_factory=list)
    done: trio.Event = field(default_factory=trio.Event)

    async def wait(self) -> Rows:
        with trio.move_on_after(_PATIENCE_SECONDS):
            await self.done.wait()
            return self.rows
        raise NoAnswer


class Watcher:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._commands, self._unsent = trio.open_memory_channel[str](math.inf)
        self._awaited: deque[_Reply] = deque()
        """The lobby answers in order, and ends each answer with `OK` or `ERROR`."""
        self._listings: dict[str, _Reply] = {}
        self.troubles: list[str] = []
        """Those that came with the latest `STATUS`."""

    async def run(self, hear: Callable[[str, Message], None]) -> None:
        """Call `hear` with a watched match's id and each message, until the lobby closes the connection."""
        async with trio.open_nursery() as tasks:
            tasks.start_soon(self._write)
            reader = LineReader(_LONGEST_LINE)
            while chunk := await self._stream.receive_some(_LONGEST_LINE):
                for message in filter(None, map(decode, reader.feed(bytes(chunk)))):
                    if isinstance(message, EntryRow | LiveRow | Status | Trouble):
                        self._awaited[0].rows.append(message)
                        if isinstance(message, Status):
                            self.troubles = [row.comment for row in self._awaited[0].rows[:-1]]
                    elif match := getattr(message, "match", None):
                        hear(match, message)
                    elif isinstance(message, Ok | Error):
                        self._awaited.popleft().done.set()
            tasks.cancel_scope.cancel()

    def tell(self, command: str) -> _Reply:
        self._awaited.append(reply := _Reply(trio.current_time()))
        self._commands.send_nowait(f"{command}\n")
        return reply

    async def ask(self, command: str) -> Rows:
        """Raises NoAnswer, and sends nothing more to a lobby that has stopped answering."""
        if self._awaited and trio.current_time() - self._awaited[0].asked > _PATIENCE_SECONDS:
            raise NoAnswer
        return await self.tell(command).wait()

    async def listing(self, command: str) -> Rows:
        """However many visitors ask, the lobby is asked at most once a second. Raises NoAnswer."""
        reply = self._listings.get(command)
        if reply is None or (reply.done.is_set() and trio.current_time() - reply.asked > _FRESH_SECONDS):
            reply = self._listings[command] = self.tell(command)
        return await reply.wait()

    def forget_listings(self) -> None:
        self._listings.clear()

    async def _write(self) -> None:
        async for command in self._unsent:
            try:
                await self._stream.send_all(command.encode("ascii"))
            except trio.BrokenResourceError:
                return  # The reader is about to meet the end too.
