"""What a worker is asked to play, and what it reports back."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct, convert, to_builtins

from arena.core.record import Record
from arena.core.referee.pool import Pool
from arena.results.marks import Goal, judge
from arena.runtime.programs.building import BUILD_SECONDS
from arena.runtime.programs.program import Program

IncidentKind = Literal["crash", "hang", "stray", "cut-off", "given-up"]


class Fixture(Struct, frozen=True):
    number: int
    match: str
    players: tuple[str, ...]
    seed: str
    deal: str | None


class Until(Struct):
    """Stops a batch once some goals are decided for the bot that sits in seat N % seats of its fixture N."""

    goals: tuple[Goal, ...]
    wins: list[bool]
    """By fixture, from 0, as far as they are known."""

    def is_decided_by(self, record: Record) -> bool:
        seats = len(record.players)
        if record.fixture == len(self.wins):
            self.wins.append(record.places[record.fixture % seats] == 1)
        return all(judge(goal, self.wins, seats) for goal in self.goals)


@dataclass(frozen=True, kw_only=True)
class Batch:
    """Matches for one set of bot processes, so no deal is in it twice. A worker plays them with the processes
    of its earlier batches where it can. With no fixtures it is a preflight: each bot is built and signed in.
    """

    number: int
    pool: Pool
    transcript: bool
    programs: Mapping[str, Program]
    fixtures: tuple[Fixture, ...] = ()
    absent: frozenset[str] = frozenset()
    """Bots that forfeit without being started."""
    keep: bool = False
    """Keep the processes that have no part in it, or that a preflight starts: a later batch will use them."""
    build_s: float = BUILD_SECONDS
    until: Until | None = None
    """With this, it shares no process with any other batch."""

    def to_json(self) -> str:
        """Return it in ASCII, which suits any system, even if a command has a file name that is not text."""
        return json.dumps(to_builtins(self, enc_hook=os.fsdecode))

    @staticmethod
    def from_json(text: str) -> "Batch":
        return convert(json.loads(text), Batch, dec_hook=lambda _, path: Path(path))


class Played(Struct, tag=True):
    record: Record


class Incident(Struct, tag=True):
    """Something that a bot's author should know, and that the log cannot tell."""

    bot: str
    kind: IncidentKind
    text: str
    stderr: str = ""


class Unfit(Struct, tag=True):
    """A bot that cannot be built or started."""

    bot: str
    text: str
    detail: str = ""
    missing: bool = False
    """The command is at fault, and not the bot's code."""


class Waiting(Struct, tag=True):
    """To be shown at once: why the run is waiting, or a line of a bot's stderr."""

    text: str


class Said(Struct, tag=True):
    """Lines for the transcript."""

    text: str


class Printed(Struct, tag=True):
    """The end of a build's output, or of a process's stderr."""

    bot: str
    heading: str
    text: str


Event = Played | Incident | Unfit | Waiting | Said | Printed
Sink = Callable[[list[Event]], None]


class Executor(Protocol):
    """Whatever plays batches, `slots` at a time, and hands their events to the sink that it was given."""

    slots: int

    async def play(self, batch: Batch) -> None:
        """Play a batch. Raises ArenaError if it could not be played to its end."""
