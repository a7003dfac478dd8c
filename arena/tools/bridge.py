"""A bot process on a remote server. The bridge signs in and queues, so the bot never holds the secret."""

import dataclasses
import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

import click
import trio
from msgspec.structs import replace

from arena.bots.client.address import Address
from arena.bots.client.remote import Remote, look_up
from arena.bots.client.session import Heard, Refused, Session, Signup
from arena.core.protocol.errors import Refusal
from arena.core.protocol.lines import Line, parse_line
from arena.core.protocol.messages import (
    End,
    Error,
    Fault,
    Greeting,
    MatchStarted,
    Message,
    Out,
    Queued,
    RankRow,
    Welcome,
    encode,
)
from arena.core.protocol.moves import MOVE_VERBS
from arena.core.protocol.requests import LOOK_UPS, Command, parse_hello, parse_play
from arena.errors import ArenaError, UsageError
from arena.results.log.disk import cannot_write
from arena.runtime.programs.building import prepared
from arena.runtime.programs.languages import LANGUAGES
from arena.runtime.programs.program import Program
from arena.runtime.running.bot import Bot, run_bot
from arena.runtime.tasks import race
from arena.text import plural, printable, warn
from arena.tools.contest.batch import Said
from arena.tools.contest.transcript import Transcriber, open_transcript

_RATING_EVERY_S = 15
_REFIT_TRIES = 12
_REFIT_PAUSE_S = 0.4
_FAULTS = {"timeout": "ran out of time", "illegal": "made three illegal moves in one turn"}
PATIENCE_S = 30
"""For a bot to read what it is sent."""
_FAREWELL_S = 1
_PASSED_ON = MOVE_VERBS | LOOK_UPS | {"RESIGN", "QUIT", "STOP", "PING"}
_ADVICE = "arena check may show why"


def tell(text: str) -> None:
    click.echo(text, err=True)


class Commentary:
    """Results go to stdout, and the rest to stderr."""

    def __init__(self, address: Address, session: Session, standings: list[Message]) -> None:
        self._address = address
        self._playing = session.matches
        self._name = session.signup.name
        self._pool: str | None = None
        self._waits: set[str] = set()
        self._played = self._won = self._rated = 0
        self._rated_before = self._counted(standings)

    def hear(self, message: Message | None) -> None:
        match message:
            case Welcome():
                guest = ", a guest: set ARENA_SECRET to play rated matches" if message.guest else ""
                tell(f"signed in as {message.name}{guest}")
            case Queued(pool=pool, waiting=None):
                self._pool = pool
                tell(f"queued in {self._pool}; Ctrl-C stops after the running matches")
            case Queued(waiting=str(cause)) if cause not in self._waits:
                self._waits.add(cause)
                tell(f"waiting: {message.comment or cause}")
            case Fault(match=match) if match in self._playing and message.seat == self._playing[match].seat:
                fault = _FAULTS.get(message.reason, "faulted")
                tell(f"{self._name} {fault} in {match}; arena check may show why")
            case Error():
                tell(str(Refused(message)))
            case End() | Out() if message.match in self._playing:
                with suppress(IndexError):
                    self._result(self._playing[message.match], message)

    async def follow_rating(self) -> None:
        """Show the rating now and then, for as long as rated matches keep ending."""
        shown = 0
        while True:
            await trio.sleep(_RATING_EVERY_S)
            if self._rated > shown:
                shown = self._rated
                with suppress(ArenaError):  # If the server is away, the bot's own connection says so.
                    click.echo(self._rating(await self._standings()))

    async def sum_up(self) -> None:
        if self._played:
            click.echo(f"{self._name} won {self._won:,} of {plural(self._played, 'match', 'matches')}")
        if not self._rated:
            return
        try:
            for _ in range(_REFIT_TRIES):  # The server refits its ratings a moment after a match.
                standings = await self._standings()
                if self._counted(standings) >= self._rated_before + self._rated:
                    break
                await trio.sleep(_REFIT_PAUSE_S)
            click.echo(self._rating(standings))
        except ArenaError as error:
            tell(f"no rating to show: {error}")

    def _result(self, start: MatchStarted, end: End | Out) -> None:
        others = [name for seat, name in enumerate(start.players) if seat != start.seat]
        place = end.place if isinstance(end, Out) else end.places[start.seat or 0]
        self._played += 1
        self._won += place == 1
        self._rated += start.rated
        outcome = "won" if place == 1 else "lost" if len(others) == 1 else f"place {place}"
        reason = f" ({end.reason})" if isinstance(end, End) and end.reason != "played" else ""
        click.echo(f"{start.match}  {outcome:<4} against {', '.join(others)}{reason}")

    async def _standings(self) -> list[Message]:
        return (await look_up(self._address, Command("RANK", self._pool)))[1]

    def _row(self, standings: list[Message]) -> RankRow | None:
        name = self._name.lower()
        return next((row for row in standings if isinstance(row, RankRow) and row.name.lower() == name), None)

    def _counted(self, standings: list[Message]) -> int:
        return row.matches if (row := self._row(standings)) else 0

    def _rating(self, standings: list[Message]) -> str:
        if not (row := self._row(standings)):
            return f"{self._name} is not rated in {self._pool} yet"
        place = f"place {row.place} of {len(standings)}" if row.place else "no place yet"
        return (
            f"{self._name} is rated {row.rating} ({row.low} to {row.high}) "
            f"in {self._pool} after {plural(row.matches, 'match', 'matches')}: "
            f"{place}{', provisional' if row.provisional else ''}"
        )


@contextmanager
def transcribing(path: Path | None, label: str) -> Iterator[Transcriber | None]:
    """A file that fails ends the transcript but not the play, as leaving would forfeit rated matches."""
    if path is None:
        yield None
        return
    if path.suffix.lower() in LANGUAGES:
        raise UsageError(f"{path.name} looks like a bot: --transcript takes a FILE to write")
    failed = False

    def write(said: Said) -> None:
        nonlocal failed
        try:
            if not failed:
                print(said.text, end="", file=file, flush=True)
        except OSError as error:
            failed = True
            warn(f"{cannot_write(path, error)}; playing on without a transcript")

    with open_transcript(path) as file, closing(Transcriber(label, write)) as transcriber:
        yield transcriber


async def connect(program: Program, address: Address, signup: Signup, transcript: Path | None = None) -> None:
    """Play as `signup` asks, at as many tables as the bot does. Raises ArenaError."""
    greeting, standings = await look_up(address, Command("RANK", signup.pool))
    tell(f"connected to {address}{' with TLS' if address.tls else ''}")
    async with prepared(program) as program:
        with transcribing(transcript, program.name) as transcriber:
            # On our stderr, the bot's is shown already.
            on_stderr = transcriber.stderr if transcriber and str(transcript) != "-" else None
            async with run_bot(dataclasses.replace(program, show_stderr=True), on_stderr) as bot:
                bot.tap = transcriber.tap if transcriber else None
                remote = Remote(address, replace(signup, tables=await _tables_asked(bot, greeting)))
                results = Commentary(address, remote.session, standings)
                await _Bridge(bot, remote, results).run()
    await results.sum_up()


async def _tables_asked(bot: Bot, greeting: Greeting) -> int:
    try:
        return parse_hello(await bot.expect(encode(greeting), "HELLO")).tables
    except Refusal as refusal:
        raise ArenaError(f"the bot's HELLO is wrong: {refusal.advice}") from None
    except ArenaError as error:
        raise ArenaError(f"{error}; {_ADVICE}") from None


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


class _Bridge:
    def __init__(self, bot: Bot, remote: Remote, results: Commentary) -> None:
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
            raise await self._bot.silence(f" before the server was done; {_ADVICE}")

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
