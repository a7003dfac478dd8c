"""Reading a script to a bot process, and noting its answers."""

from collections import deque
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import trio

from arena.errors import ArenaError
from arena.processes import Program, Running, prepare, start
from arena.protocol.framing import MAX_CLIENT_LINE, LineReader
from arena.protocol.lines import VERSION, Line, format_line, parse_line
from arena.records.read import Warn
from arena.replay.script import Script
from arena.text import printable

PATIENCE_S = 10.0
"""The least that a bot gets for any line: the question is what it plays, not how fast."""
_FAREWELL_S = 1.0
_HOST = "127.0.0.1"


async def rehearse(program: Program, script: Script, warn: Warn) -> dict[int, Line]:
    """The bot's reply to each cue, by frame. Its stderr goes to `warn`. Raises ArenaError."""
    async with AsyncExitStack() as stack:
        program = await prepare(program, Path(stack.enter_context(TemporaryDirectory(prefix="arena-"))))
        listener = port = None
        if program.tcp_only:
            listener = await stack.enter_async_context((await trio.open_tcp_listeners(0, host=_HOST))[0])
            port = listener.socket.getsockname()[1]
        running = await stack.enter_async_context(start(program, host=_HOST, port=port))
        try:
            stream = await stack.enter_async_context(await _accept(listener, running)) if listener else None
            return await _Dialogue(running, stream or running.stream).hold(script)
        finally:
            with trio.move_on_after(_FAREWELL_S):
                await running.wait()
            if running.stderr:
                warn(f"{program.name} wrote to stderr:\n{running.stderr}")


async def _accept(listener: trio.SocketListener, running: Running) -> trio.SocketStream:
    with trio.move_on_after(PATIENCE_S):
        return await listener.accept()
    raise ArenaError(f"{running.program.name} did not connect within {PATIENCE_S:g} s ({running.status})")


class _Dialogue:
    def __init__(self, running: Running, stream: trio.abc.Stream) -> None:
        self._running = running
        self._stream = stream
        self._reader = LineReader(MAX_CLIENT_LINE)
        self._unread: deque[str] = deque()

    async def hold(self, script: Script) -> dict[int, Line]:
        greeting = format_line("ARENA", protocol=VERSION, pools=script.pool)
        await self._ask(greeting, "HELLO", lambda line: line.verb == "HELLO")
        await self._ask(format_line("WELCOME", name=script.name), "PLAY", lambda line: line.verb == "PLAY")
        replies, text = {}, format_line("QUEUED", pool=script.pool)
        for cue in script.cues:
            what = f"reply with id={cue.turn_id}"
            replies[cue.frame] = await self._ask(text + cue.text, what, _answers(cue.turn_id), cue.seconds)
            text = ""
        with trio.move_on_after(_FAREWELL_S):
            await self._send(text + script.ending + format_line("DONE"))
        return replies

    async def _ask(self, text: str, what: str, wanted: Callable[[Line], bool], seconds: float = 0) -> Line:
        name, stray, seconds = self._running.program.name, "", max(seconds, PATIENCE_S)
        with trio.move_on_after(seconds):
            await self._send(text)
            while (heard := await self._next_line()) is not None:
                if wanted(line := parse_line(heard)):
                    return line
                if line.verb == "PING":
                    await self._send(format_line("PONG"))
                stray = heard.strip() or stray
            if self._reader.failure:
                raise ArenaError(f"{name} sent what cannot be read: {self._reader.failure.advice}")
            with trio.move_on_after(_FAREWELL_S):
                await self._running.wait()
            raise ArenaError(f"{name} sent no {what} before its output ended ({self._running.status})")
        hint = f"its last line was: {printable(stray)}" if stray else "does it flush after each line?"
        raise ArenaError(f"{name} sent no {what} within {seconds:.0f} s; {hint}")

    async def _next_line(self) -> str | None:
        with suppress(trio.BrokenResourceError):
            while (
                not self._unread and not self._reader.failure and (data := await self._stream.receive_some())
            ):
                self._unread += self._reader.feed(bytes(data))
        return self._unread.popleft() if self._unread else None

    async def _send(self, text: str) -> None:
        with suppress(trio.BrokenResourceError):  # Reading will find that the bot has gone.
            await self._stream.send_all(text.encode())


def _answers(turn_id: str) -> Callable[[Line], bool]:
    return lambda line: line.keys.get("id") == turn_id or line.verb in ("RESIGN", "QUIT")
