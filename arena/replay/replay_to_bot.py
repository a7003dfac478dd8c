"""Reading a script to a bot process, and noting its answers."""

from collections.abc import Callable

import trio

from arena.errors import ArenaError
from arena.processes import Attached, Program, attach, prepared
from arena.protocol.lines import VERSION, Line, parse_line
from arena.protocol.messages import Done, Greeting, Pong, Queued, Welcome, encode
from arena.records.read import Warn
from arena.replay.script import Script
from arena.text import printable

PATIENCE_S = 10.0
"""The least that a bot gets for any reply: the question is what it plays, not how fast."""
_FAREWELL_S = 1.0


async def replay_to_bot(program: Program, script: Script, warn: Warn) -> dict[int, Line]:
    """The bot's reply to each cue, by frame. Its stderr goes to `warn`. Raises ArenaError."""
    async with prepared(program) as program, attach(program) as bot:
        try:
            return await _Dialogue(bot).hold(script)
        finally:
            await bot.last_status()
            if bot.process.stderr:
                warn(f"{program.name} wrote to stderr:\n{bot.process.stderr}")


class _Dialogue:
    def __init__(self, bot: Attached) -> None:
        self._bot = bot
        self._name = bot.program.name

    async def hold(self, script: Script) -> dict[int, Line]:
        if not await self._bot.connect():
            raise ArenaError(f"{self._name} did not connect ({self._bot.process.status})")
        startup_s = self._bot.program.startup_s
        await self._ask(
            encode(Greeting(VERSION, (script.pool,))), "HELLO", lambda line: line.verb == "HELLO", startup_s
        )
        await self._ask(encode(Welcome(script.name)), "PLAY", lambda line: line.verb == "PLAY", startup_s)
        replies, text = {}, encode(Queued(script.pool))
        for cue in script.cues:
            what, seconds = f"reply with id={cue.turn_id}", max(cue.seconds, PATIENCE_S)
            replies[cue.frame] = await self._ask(text + cue.text, what, _answers(cue.turn_id), seconds)
            text = ""
        with trio.move_on_after(_FAREWELL_S):
            await self._bot.send(text + script.ending + encode(Done()))
        return replies

    async def _ask(self, text: str, what: str, wanted: Callable[[Line], bool], seconds: float) -> Line:
        name, stray = self._name, ""
        with trio.move_on_after(seconds):
            await self._bot.send(text)
            while (heard := await self._bot.next_line()) is not None:
                if wanted(line := parse_line(heard)):
                    return line
                if line.verb == "PING":
                    await self._bot.send(encode(Pong()))
                stray = heard.strip() or stray
            if self._bot.reader.failure:
                raise ArenaError(f"{name} sent what cannot be read: {self._bot.reader.failure.advice}")
            raise ArenaError(
                f"{name} sent no {what} before its output ended ({await self._bot.last_status()})"
            )
        hint = f"its last line was: {printable(stray)}" if stray else "does it flush after each line?"
        raise ArenaError(f"{name} sent no {what} within {round(seconds, 1):g} s; {hint}")


def _answers(turn_id: str) -> Callable[[Line], bool]:
    return lambda line: line.keys.get("id") == turn_id or line.verb in ("RESIGN", "QUIT")
