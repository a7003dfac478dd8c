"""Telling an author how their bot is doing on a server."""

from contextlib import suppress

import click
import trio

from arena.client.address import Address
from arena.client.remote import look_up
from arena.client.session import Refused, Session
from arena.errors import ArenaError
from arena.protocol.messages import End, Error, Fault, MatchStarted, Message, Out, Queued, RankRow, Welcome
from arena.protocol.requests import Command
from arena.text import plural

_RATING_EVERY_S = 15
_REFIT_TRIES = 12
_REFIT_PAUSE_S = 0.4
_FAULTS = {"timeout": "ran out of time", "illegal": "made three illegal moves in one turn"}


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
        return (
            f"{self._name} is rated {row.rating} ({row.low} to {row.high}) "
            f"in {self._pool} after {plural(row.matches, 'match', 'matches')}: "
            f"place {row.place} of {len(standings)}{', provisional' if row.provisional else ''}"
        )
