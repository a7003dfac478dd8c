"""What the user asked for: the bots, who meets whom, and on what terms."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path
from typing import Literal

from arena.core.game.dice import derive_seed
from arena.core.game.presets import format_rules
from arena.core.referee.pool import Pool
from arena.errors import UsageError
from arena.results.ratings.sprt import Hypotheses
from arena.runtime.programs.languages import LANGUAGES
from arena.runtime.programs.program import SHUTDOWN_S
from arena.runtime.sandbox.bubblewrap import Sandbox
from arena.text import printable
from arena.tools.contest.entrants import Entrants
from arena.tools.contest.plan import Lineup, gauntlet, round_robin
from arena.tools.contest.run_log import note_path

Format = Literal["match", "against", "round robin", "gauntlet"]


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
    limits: Sandbox = field(default_factory=Sandbox)
    """Those of the sandbox, if it is on."""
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
        if len(self.entrants.candidates) == 2 or (self.format == "match" and self.pool.seats == 2):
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
        return self.pool.seats - 1 + max(len(self.entrants.candidates), 1)

    def tables(self, names: Sequence[str]) -> list[list[Lineup]]:
        seats = self.pool.seats
        if self.format == "against":
            count = len(self.entrants.candidates)
            rest = round_robin(names[count:], seats - 1)
            return [[(candidate, *others) for candidate in names[:count]] for others in rest]
        lineups = (
            gauntlet(names[0], names[1:], seats) if self.format == "gauntlet" else round_robin(names, seats)
        )
        return [[lineup] for lineup in lineups]

    def total(self, tables: int) -> int:
        if self.format in ("match", "against"):
            return self.matches
        return tables * ceil(self.matches / self.pool.seats) * self.pool.seats

    @property
    def _sandbox_terms(self) -> str:
        limits = self.limits
        python = f", and the Python {limits.python}" if limits.python else ""
        chosen = ", ".join(f"{key} = {value}" for key, value in limits.chosen().items())
        return "on" if limits == Sandbox() else f"on, with {chosen}{python}"

    def terms(self) -> dict[str, str]:
        """What must not change if a run is resumed, by the name that the user knows."""
        pool, candidates = self.pool, self.entrants.candidates
        return {
            "the format": self.format if len(candidates) in (0, 2) else f"{len(candidates)} against a field",
            "--seats": str(pool.seats),
            "--rules": format_rules(pool.rules),
            "the clock": "off"
            if pool.move_ms is None
            else f"{pool.move_ms} ms and a bank of {pool.bank_ms} ms",
            "--matches": str(self.matches),
            "--seed": "none" if self.seed is None else f"one with hash {derive_seed('check', self.seed)[:8]}",
            "--sandbox": self._sandbox_terms if self.sandbox else "off",
            "--fresh-deals": "off" if self.duplicate else "on",
            "--sprt": repr(self.sprt) if self.sprt else "off",
        }

    def __post_init__(self) -> None:
        if len(self.names) < self.fewest_bots:
            raise UsageError(
                f"at tables of {self.pool.seats} this takes {self.fewest_bots} bots, not {len(self.names)}",
                "\n".join(f"left out: {printable(unfit.text)}" for unfit in self.entrants.unreadable),
            )


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How and where a contest is played. Any of it may change when a run is resumed."""

    jobs: int | None = None
    scheduler: str | None = None
    startup_s: float = 10
    shutdown_s: float = SHUTDOWN_S
    show_stderr: bool = False
    log: Path | None = None
    resume: bool = False
    transcript: Path | None = None
    csv: Path | None = None
    feedback: Path | None = None

    def __post_init__(self) -> None:
        if len(set(self.outputs)) < len(self.outputs):
            raise UsageError("--log, --transcript, --csv and --feedback need different files")
        if sources := [path.name for path in self.outputs if path.suffix.lower() in LANGUAGES]:
            raise UsageError(f"{sources[0]} looks like a bot: --log, --transcript and --csv each take a FILE")
        if str(self.log) == "-":
            raise UsageError("--log needs a file, as the report goes to stdout")

    @property
    def outputs(self) -> list[Path]:
        paths = self.log, self.log and note_path(self.log), self.transcript, self.csv, self.feedback
        return [path.resolve() for path in paths if path and str(path) != "-"]
