"""What the user asked for: the bots, who meets whom, and on what terms."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path
from typing import Literal

from arena.errors import UsageError
from arena.game.dice import derive_seed
from arena.game.presets import format_rules
from arena.processes.languages import LANGUAGES
from arena.processes.program import Program, unique_names
from arena.processes.resolving import list_submissions, resolve
from arena.protocol.names import HOUSE_BOTS
from arena.ratings.sprt import Hypotheses
from arena.referee.pool import Pool
from arena.runner.batch import Unfit
from arena.runner.plan import Lineup, gauntlet, round_robin
from arena.runner.run_log import note_path

Format = Literal["match", "against", "round robin", "gauntlet"]


@dataclass
class Entrants:
    programs: list[Program] = field(default_factory=list)
    """In the order given, under unique names."""
    submitted: dict[str, str] = field(default_factory=dict)
    """For each that came from a folder of submissions, what it is called there."""
    folders: list[Path] = field(default_factory=list)
    unreadable: list[Unfit] = field(default_factory=list)
    """What lies in those folders and is no bot."""


@dataclass(frozen=True, kw_only=True)
class Contest:
    """All that decides the results."""

    format: Format
    entrants: Entrants
    pool: Pool
    matches: int
    """In all; or in a tournament, at each table."""
    seed: str | None = None
    fresh_deals: bool = False
    sandbox: bool = False
    sprt: Hypotheses | None = None

    @property
    def names(self) -> list[str]:
        return [program.name for program in self.entrants.programs]

    @property
    def duplicate(self) -> bool:
        """Strangers' bots could pass a deal's dice on through files, unless they are confined."""
        return not self.fresh_deals and (self.sandbox or not self.entrants.submitted)

    @property
    def rivals(self) -> tuple[str, str] | None:
        """The two bots that are being compared."""
        if self.format == "against" or (self.format == "match" and self.pool.seats == 2):
            return self.names[0], self.names[1]
        return None

    @property
    def essential(self) -> set[str]:
        """The bots without which there is no point in playing."""
        if self.format in ("match", "against"):
            return set(self.names).difference(self.entrants.submitted)
        return set(self.names[:1]) if self.format == "gauntlet" else set()

    @property
    def fewest_bots(self) -> int:
        return self.pool.seats + (self.format == "against")

    def tables(self, names: Sequence[str]) -> list[list[Lineup]]:
        seats = self.pool.seats
        if self.format == "against":
            return [[lineup, (names[1], *lineup[1:])] for lineup in gauntlet(names[0], names[2:], seats)]
        lineups = (
            gauntlet(names[0], names[1:], seats) if self.format == "gauntlet" else round_robin(names, seats)
        )
        return [[lineup] for lineup in lineups]

    def total(self, tables: int) -> int:
        if self.format in ("match", "against"):
            return self.matches
        return tables * ceil(self.matches / self.pool.seats) * self.pool.seats

    def terms(self) -> dict[str, str]:
        """What must not change if a run is resumed, by the name that the user knows."""
        pool = self.pool
        return {
            "the format": self.format,
            "--seats": str(pool.seats),
            "--rules": format_rules(pool.rules),
            "the clock": "off"
            if pool.move_ms is None
            else f"{pool.move_ms} ms and a bank of {pool.bank_ms} ms",
            "--matches": str(self.matches),
            "--seed": "none" if self.seed is None else f"one with hash {derive_seed('check', self.seed)[:8]}",
            "--sandbox": "on" if self.sandbox else "off",
            "--fresh-deals": "off" if self.duplicate else "on",
            "--sprt": repr(self.sprt) if self.sprt else "off",
        }

    def __post_init__(self) -> None:
        if len(self.names) < self.fewest_bots:
            raise UsageError(
                f"at tables of {self.pool.seats} this takes {self.fewest_bots} bots, not {len(self.names)}"
            )


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How and where a contest is played. Any of it may change when a run is resumed."""

    jobs: int | None = None
    scheduler: str | None = None
    startup_s: float = 10
    log: Path | None = None
    resume: bool = False
    transcript: Path | None = None
    csv: Path | None = None

    def __post_init__(self) -> None:
        if len(set(self.outputs)) < len(self.outputs):
            raise UsageError("--log, --transcript and --csv need different files")
        if sources := [path.name for path in self.outputs if path.suffix.lower() in LANGUAGES]:
            raise UsageError(f"{sources[0]} looks like a bot: --log, --transcript and --csv each take a FILE")
        if str(self.log) == "-":
            raise UsageError("--log needs a file, as the report goes to stdout")
        if not self.startup_s > 0:
            raise UsageError("--startup must be a number above 0")

    @property
    def outputs(self) -> list[Path]:
        paths = self.log, self.log and note_path(self.log), self.transcript, self.csv
        return [path.resolve() for path in paths if path and str(path) != "-"]


def gather(bots: Iterable[str], others: Iterable[str] = ()) -> Entrants:
    """Each of `bots` is one bot. Each of `others` may also be a folder of submissions, or a list."""
    entrants = Entrants()
    found = [(resolve(bot), False) for bot in bots]
    for text in (part for other in others for part in _listed(other)):
        if not _holds_submissions(text):
            found.append((resolve(text), False))
            continue
        programs, broken = list_submissions(Path(text))
        if not programs:
            raise UsageError(
                f"the folder {text} holds no bot: no source file, and no folder with a run script"
            )
        found += [(program, True) for program in programs]
        entrants.folders.append(Path(text).absolute())
        entrants.unreadable += [Unfit(path.name, str(error)) for path, error in broken.items()]
    entrants.programs = unique_names(program for program, _ in found)
    entrants.submitted = {
        p.name: p.files[0].name
        for p, (_, submitted) in zip(entrants.programs, found, strict=True)
        if submitted
    }
    return entrants


def _listed(text: str) -> list[str]:
    """A command may have commas of its own, so only house bots and paths make a list."""
    parts = text.split(",")
    return parts if all(part in HOUSE_BOTS or (part and os.path.exists(part)) for part in parts) else [text]  # noqa: PTH110


def _holds_submissions(text: str) -> bool:
    # Unlike Path.is_dir, this does not raise for a command that is too long to be a path.
    return os.path.isdir(text) and not any(Path(text, script).is_file() for script in ("run", "build"))  # noqa: PTH112
