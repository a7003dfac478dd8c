"""A bot process on a remote server. The bridge signs in and queues, so the bot never holds the secret."""

import dataclasses
import signal
from functools import partial
from pathlib import Path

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
from arena.protocol.lines import Line, parse_line
from arena.protocol.messages import Greeting, encode
from arena.protocol.moves import MOVE_VERBS
from arena.protocol.requests import LOOK_UPS, Command, parse_hello, parse_play
from arena.tasks import race
from arena.text import plural, printable
from arena.workbench.results import Commentary, tell
from arena.workbench.transcript import transcribing

PATIENCE_S = 30
"""For a bot to read what it is sent."""
_FAREWELL_S = 1
_PASSED_ON = MOVE_VERBS | LOOK_UPS | {"RESIGN", "QUIT", "STOP", "PING"}
_ADVICE = "arena check may show why"


async def connect(program: Program, address: Address, signup: Signup, transcript: Path | None = None) -> None:
    """Play as `signup` asks, at as many tables as the bot does. Raises ArenaError."""
    greeting, standings = await look_up(address, Command("RANK", signup.pool))
    tell(f"connected to {address}{' with TLS' if address.tls else ''}")
    async with prepared(program) as program:
        with transcribing(transcript, program.name) as transcriber:
            # On our stderr, the bot's is shown already.
            on_stderr = transcriber.stderr if transcriber and str(transcript) != "-" else None
            async with attach(dataclasses.replace(program, show_stderr=True), on_stderr) as bot:
                bot.tap = transcriber.tap if transcriber else None
                remote = Remote(address, replace(signup, tables=await _tables_asked(bot, greeting)))
                results = Commentary(address, remote.session, standings)
                await _Bridge(bot, remote, results).run()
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


def _override(line: Line, signup: Signup) -> str:
    """What to say of a bot's `PLAY`, unless it gets all that it asks for."""
    try:
        play = parse_play(line)
    except Refusal as refusal:
        return f"it is also wrong ({refusal.advice})"
    wishes = {
        "--pool": (play.pool, signup.pool),
        "--matches": (play.matches, signup.matches),
        "--vs": (",".join(play.vs), ",".join(signup.vs)),
    }
    flags = [
        f"{flag} {own}"
        for flag, (own, given) in wishes.items()
        if own and str(own).lower() != str(given).lower()
    ]
    return f"to play so, give {' '.join(flags)}" if flags else ""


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
        self._overridden = False

    async def run(self) -> None:
        playing = partial(self._remote.run, self.to_bot)
        await race(playing, self.to_server, self.stop_on_signal, self._results.follow_rating)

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
            elif not self._overridden and (why := _override(line, self._remote.session.signup)):
                self._overridden = True
                tell(
                    printable(
                        f"the bot's own {text.strip()} is not sent, as arena connect queues for it: {why}"
                    )
                )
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
