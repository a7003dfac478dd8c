"""Telling an author how their bot is doing on a server."""

from contextlib import suppress

import click
import trio

from arena.bots.endings import complaint, match_over
from arena.errors import ArenaError
from arena.protocol.lines import Line
from arena.text import plural
from arena.workbench.remote import Remote

_RATING_EVERY_S = 15
_REFIT_TRIES = 12
_REFIT_PAUSE_S = 0.4
_FAULTS = {"timeout": "ran out of time", "illegal": "made three illegal moves in one turn"}


def tell(text: str) -> None:
    click.echo(text, err=True)


class Progress:
    """Results go to stdout, and the rest to stderr. Any key of a line may be missing or malformed."""

    def __init__(self, remote: Remote, name: str, standings: list[Line]) -> None:
        self.playing: dict[str, dict[str, str]] = {}
        """The keys of each running match's `MATCH` line."""
        self._remote = remote
        self._name = name
        self._pool = ""
        self._waits: set[str] = set()
        self._played = self._won = self._rated = 0
        self._rated_before = self._counted(standings)

    def hear(self, line: Line) -> None:
        keys, match = line.keys, line.keys.get("match", "")
        match line.verb:
            case "WELCOME":
                self.playing.clear()
                guest = ", a guest: set ARENA_SECRET to play rated matches" if "guest" in keys else ""
                tell(f"signed in as {keys.get('name')}{guest}")
            case "QUEUED" if "waiting" not in keys:
                self._pool = keys.get("pool", "")
                tell(f"queued in {self._pool}; Ctrl-C stops after the running matches")
            case "QUEUED" if keys["waiting"] not in self._waits:
                self._waits.add(keys["waiting"])
                tell(f"waiting: {line.comment or keys['waiting']}")
            case "MATCH":
                self.playing[match] = keys
            case "FAULT" if match in self.playing and keys.get("seat") == self.playing[match].get("seat"):
                deed = _FAULTS.get(keys.get("reason", ""), "faulted")
                tell(f"{self._name} {deed} in {match}; arena check may show why")
            case "ERROR":
                self.playing.pop(match_over(line) or "", None)
                tell(complaint(line))
            case "END" | "OUT" if match in self.playing:
                with suppress(KeyError, ValueError, IndexError):
                    self._result(self.playing.pop(match), keys)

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

    def _result(self, start: dict[str, str], end: dict[str, str]) -> None:
        seat, others = int(start["seat"]), start["players"].split(",")
        place = int(end.get("place") or end["places"].split(",")[seat])
        del others[seat]
        self._played += 1
        self._won += place == 1
        self._rated += start.get("rated") == "yes"
        outcome = "won" if place == 1 else "lost" if len(others) == 1 else f"place {place}"
        reason = f" ({end['reason']})" if end.get("reason", "played") != "played" else ""
        click.echo(f"{start['match']}  {outcome:<4} against {', '.join(others)}{reason}")

    async def _standings(self) -> list[Line]:
        return (await self._remote.look_up(f"RANK {self._pool}"))[1]

    def _row(self, standings: list[Line]) -> dict[str, str]:
        name = self._name.lower()
        return next((line.keys for line in standings if line.keys.get("name", "").lower() == name), {})

    def _counted(self, standings: list[Line]) -> int:
        with suppress(KeyError, ValueError):
            return int(self._row(standings)["matches"])
        return 0

    def _rating(self, standings: list[Line]) -> str:
        row = self._row(standings)
        if not row:
            return f"{self._name} is not rated in {self._pool} yet"
        return (
            f"{self._name} is rated {row.get('rating')} ({row.get('low')} to {row.get('high')}) "
            f"in {self._pool} after {plural(self._counted(standings), 'match', 'matches')}: "
            f"place {row.get('place')} of {len(standings)}"
            + (", provisional" if row.get("provisional") == "yes" else "")
        )
