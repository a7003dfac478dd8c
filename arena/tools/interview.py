"""Putting turns to a bot's process and waiting for its replies, with no server between."""

from collections.abc import Mapping
from contextlib import suppress

import trio

from arena.core.protocol.errors import Refusal
from arena.core.protocol.lines import VERSION, Line, parse_line
from arena.core.protocol.messages import Done, Greeting, Pong, Queued, Welcome, encode
from arena.core.protocol.requests import parse_hello
from arena.errors import ArenaError
from arena.runtime.running.bot import Bot
from arena.text import printable

_FAREWELL_S = 1.0


class Interview:
    """Every method but `close` raises ArenaError if the bot fails to answer."""

    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._unread: list[str] = []
        self._stray = ""

    async def open(self, pool: str, name: str, most_tables: int = 1) -> int:
        """Sign the bot in under this name. Returns the number of matches that it will play at once."""
        hello = await self._bot.expect(encode(Greeting(VERSION, (pool,))), "HELLO")
        tables = 1
        with suppress(Refusal):  # The name is ours to give, so a bad one does no harm.
            tables = min(parse_hello(hello).tables, most_tables)
        await self._bot.expect(encode(Welcome(name, tables)), "PLAY")
        with trio.move_on_after(self._bot.program.startup_s):
            await self._bot.send(encode(Queued(pool)))
        return tables

    async def ask(self, text: str, turns: Mapping[str, str], seconds: float) -> dict[str, Line]:
        """Send lines that open these turns, given as the match by the id, and return the replies by id.

        Each reply may take `seconds`. `RESIGN` counts as a reply, and so does `QUIT`, to every turn.
        """
        waiting, replies = dict(turns), dict[str, Line]()
        with trio.move_on_after(seconds) as patience:
            await self._bot.send(text)
            while waiting and (line := await self._next()):
                if answered := _answered(line, waiting):
                    patience.relative_deadline, self._stray = seconds, ""
                for turn_id in answered:
                    replies[turn_id] = line
                    del waiting[turn_id]
        if not waiting:
            return replies
        what, strays = f"reply with id={next(iter(waiting))}", self._bot.remarks.strays
        if not patience.cancelled_caught:
            raise await self._bot.silence(f" before its {what}")
        stray = printable(self._stray or (strays[-1] if strays else ""))
        hint = f"its last line was: {stray}" if stray else "does it flush after each line?"
        raise ArenaError(f"{self._bot.program.name} sent no {what} within {round(seconds, 1):g} s; {hint}")

    async def close(self, text: str = "") -> None:
        """Send the last lines, and give the bot a moment to exit."""
        with trio.move_on_after(_FAREWELL_S):
            await self._bot.send(text + encode(Done()))
            await self._bot.process.wait()

    async def _next(self) -> Line | None:
        """None at the end of its output."""
        if not self._unread:
            self._unread = (await self._bot.next_lines())[::-1]
        if not self._unread:
            return None
        text = self._unread.pop()
        self._stray = text.strip() or self._stray
        if (line := parse_line(text)).verb == "PING":
            await self._bot.send(encode(Pong()))
        return line


def _answered(line: Line, waiting: Mapping[str, str]) -> list[str]:
    if (turn_id := line.keys.get("id", "")) in waiting:
        return [turn_id]
    if line.verb not in ("RESIGN", "QUIT"):
        return []
    named = line.keys.get("match") or "".join(line.args[:1])
    return [turn_id for turn_id, match in waiting.items() if named in ("", match)]
