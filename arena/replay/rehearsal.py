"""Reading a script to a bot process, and noting its answers."""

from collections.abc import Callable
from tempfile import TemporaryDirectory

import trio

from arena.errors import ArenaError
from arena.processes import Program
from arena.protocol.lines import VERSION, Line, format_line, parse_line
from arena.records.read import Warn
from arena.replay.script import Script
from arena.text import printable
from arena.workbench.attach import Attached, attach, build

PATIENCE_S = 10.0
"""The least that a bot gets for any line: the question is what it plays, not how fast."""
_FAREWELL_S = 1.0


async def rehearse(program: Program, script: Script, warn: Warn) -> dict[int, Line]:
    """The bot's reply to each cue, by frame. Its stderr goes to `warn`. Raises ArenaError."""
    with TemporaryDirectory(prefix="arena-") as builds:
        async with attach(await build(program, builds), PATIENCE_S) as bot:
            try:
                return await _Dialogue(bot).hold(script)
            finally:
                with trio.move_on_after(_FAREWELL_S):
                    await bot.process.wait()
                if bot.process.stderr:
                    warn(f"{program.name} wrote to stderr:\n{bot.process.stderr}")


class _Dialogue:
    def __init__(self, bot: Attached) -> None:
        self._bot = bot
        self._name = bot.process.program.name

    async def hold(self, script: Script) -> dict[int, Line]:
        if self._bot.stream is None:
            raise ArenaError(f"{self._name} did not connect ({self._bot.process.status})")
        greeting = format_line("ARENA", protocol=VERSION, pools=script.pool)
        await self._ask(greeting, "HELLO", lambda line: line.verb == "HELLO")
        await self._ask(format_line("WELCOME", name=script.name), "PLAY", lambda line: line.verb == "PLAY")
        replies, text = {}, format_line("QUEUED", pool=script.pool)
        for cue in script.cues:
            what = f"reply with id={cue.turn_id}"
            replies[cue.frame] = await self._ask(text + cue.text, what, _answers(cue.turn_id), cue.seconds)
            text = ""
        with trio.move_on_after(_FAREWELL_S):
            await self._bot.send(text + script.ending + format_line("DONE"))
        return replies

    async def _ask(self, text: str, what: str, wanted: Callable[[Line], bool], seconds: float = 0) -> Line:
        name, stray, seconds = self._name, "", max(seconds, PATIENCE_S)
        with trio.move_on_after(seconds):
            await self._bot.send(text)
            while (heard := await self._bot.next_line()) is not None:
                if wanted(line := parse_line(heard)):
                    return line
                if line.verb == "PING":
                    await self._bot.send(format_line("PONG"))
                stray = heard.strip() or stray
            if self._bot.reader.failure:
                raise ArenaError(f"{name} sent what cannot be read: {self._bot.reader.failure.advice}")
            with trio.move_on_after(_FAREWELL_S):
                await self._bot.process.wait()
            raise ArenaError(f"{name} sent no {what} before its output ended ({self._bot.process.status})")
        hint = f"its last line was: {printable(stray)}" if stray else "does it flush after each line?"
        raise ArenaError(f"{name} sent no {what} within {seconds:.0f} s; {hint}")


def _answers(turn_id: str) -> Callable[[Line], bool]:
    return lambda line: line.keys.get("id") == turn_id or line.verb in ("RESIGN", "QUIT")
