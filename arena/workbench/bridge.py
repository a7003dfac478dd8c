"""A bot process on a remote server. The bridge signs in and queues, so the bot never holds the secret."""

import dataclasses
import signal

import trio
from msgspec.structs import replace

from arena.client.address import Address
from arena.client.remote import Remote, look_up
from arena.client.session import Heard, Signup
from arena.errors import ArenaError
from arena.processes.attaching import Attached, attach
from arena.processes.building import prepared
from arena.processes.program import Program
from arena.protocol.errors import Refusal
from arena.protocol.lines import parse_line
from arena.protocol.messages import Greeting, encode
from arena.protocol.moves import MOVE_VERBS
from arena.protocol.requests import LOOK_UPS, Command, parse_hello
from arena.tasks import race
from arena.text import plural, printable
from arena.workbench.results import Commentary, tell

PATIENCE_S = 30
"""For a bot to read what it is sent."""
_FAREWELL_S = 1
_PASSED_ON = MOVE_VERBS | LOOK_UPS | {"RESIGN", "QUIT", "STOP", "PING"}
_ADVICE = "arena check may show why"


async def connect(program: Program, address: Address, signup: Signup) -> None:
    """Play as `signup` asks, at as many tables as the bot does. Raises ArenaError."""
    greeting, standings = await look_up(address, Command("RANK", signup.pool))
    tell(f"connected to {address}{' with TLS' if address.tls else ''}")
    async with prepared(program) as program, attach(dataclasses.replace(program, show_stderr=True)) as bot:
        remote = Remote(address, replace(signup, tables=await _tables_asked(bot, greeting)))
        results = Commentary(address, remote.session, standings)
        bridge = _Bridge(bot, remote, results)
        await race(
            lambda: remote.run(bridge.to_bot), bridge.to_server, bridge.stop_on_signal, results.follow_rating
        )
    await results.sum_up()


async def _tables_asked(bot: Attached, greeting: Greeting) -> int:
    if not await bot.connect():
        raise ArenaError(
            f"the bot did not connect to {{host}} and {{port}} ({bot.process.status}); {_ADVICE}"
        )
    await bot.send(encode(greeting))
    with trio.move_on_after(seconds := bot.program.startup_s):
        while (text := await bot.next_line()) is not None:
            if (line := parse_line(text)).verb == "HELLO":
                try:
                    return parse_hello(line).tables
                except Refusal as refusal:
                    raise ArenaError(f"the bot's HELLO is wrong: {refusal.advice}") from None
            _stray(text)
        raise await _gone(bot)
    hint = bot.hello_advice or "does it flush after each line?"
    raise ArenaError(f"the bot sent no HELLO within {seconds:g} s; {hint}")


def _stray(text: str) -> None:
    if parse_line(text).verb:
        tell(f"not sent, as it is no move: {printable(text)}")


async def _gone(bot: Attached) -> ArenaError:
    if bot.reader.failure:
        return ArenaError(f"the bot's output cannot be read: {bot.reader.failure.advice}")
    return ArenaError(f"the bot stopped before the server was done ({await bot.last_status()}); {_ADVICE}")


class _Bridge:
    def __init__(self, bot: Attached, remote: Remote, results: Commentary) -> None:
        self._bot = bot
        self._remote = remote
        self._results = results

    async def to_bot(self, heard: Heard) -> None:
        passed_on = ""
        for text, message in heard:
            self._results.hear(message)
            if not isinstance(message, Greeting):
                passed_on += f"{text}\n"
        with trio.move_on_after(PATIENCE_S):
            return await self._bot.send(passed_on)
        raise ArenaError(f"the bot has not read its input for {PATIENCE_S} s; {_ADVICE}")

    async def to_server(self) -> None:
        while (text := await self._bot.next_line()) is not None:
            line = parse_line(text)
            if line.verb in _PASSED_ON or "id" in line.keys:
                await self._remote.send(f"{text}\n")
            elif line.verb != "PLAY":
                _stray(text)
        if not self._remote.session.done:
            raise await _gone(self._bot)

    async def stop_on_signal(self) -> None:
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            await anext(signals)
            if running := len(self._remote.session.matches):
                tell(
                    f"finishing {plural(running, 'match', 'matches')}; Ctrl-C again leaves now, and forfeits"
                )
            self._remote.session.stop()
            await self._remote.send()
            with trio.move_on_after(_FAREWELL_S):  # A match may be starting just now.
                await anext(signals)
                self._bot.hurried = True
                return
            if self._remote.session.matches:
                await anext(signals)
                self._bot.hurried = True
