"""Who is to be marked, with what bot, and on what terms."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from msgspec import structs

from arena.core.referee.pool import Pool
from arena.errors import ArenaError, UsageError
from arena.results.log.disk import temporary_folder
from arena.results.marks import Facts, Goal
from arena.runtime.programs.archives import is_archive
from arena.runtime.programs.building import BUILD_SECONDS
from arena.runtime.programs.downloads import read_download
from arena.runtime.programs.main_file import has_script
from arena.runtime.programs.program import Program
from arena.runtime.programs.resolving import house_bot, resolve
from arena.runtime.sandbox.bubblewrap import Sandbox
from arena.text import printable
from arena.tools.contest.entrants import encodable, named


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """One account's work."""

    account: str
    bot: Program | ArenaError
    pool: Pool
    submission: str = ""
    people: tuple[Facts, ...] = ()
    """Its members, as a gradebook may know them."""
    notes: tuple[str, ...] = ()
    deals: int = 0
    """Which set of the marking's deals it plays: the first that its author cannot have seen."""


@dataclass(frozen=True)
class Roll:
    candidates: list[Candidate]
    sandbox: Sandbox | None
    """Its limits, and what it must hide."""
    passed_over: dict[str, str] = field(default_factory=dict)
    hosted: Mapping[str, Callable[[], Program]] = field(default_factory=dict)
    """A ladder's own bots, by name."""
    scheduler: str | None = None
    """Where a ladder runs its submitted bots, if not on its own machine."""
    build_s: float = BUILD_SECONDS

    def with_terms(self, terms: Mapping[str, object]) -> "Roll":
        """Change each field of the pools for which there is a value."""
        given = {key: value for key, value in terms.items() if value is not None}
        candidates = [replace(each, pool=structs.replace(each.pool, **given)) for each in self.candidates]
        return replace(self, candidates=candidates)

    def hiding(self, paths: Iterable[Path]) -> "Roll":
        hide = (*(self.sandbox.hide if self.sandbox else ()), *paths)
        return replace(self, sandbox=self.sandbox and structs.replace(self.sandbox, hide=hide))

    def opponents(self, goals: Iterable[Goal], folder: Path | None) -> dict[str, Program]:
        """Find the bot of each `against`. Paths start from `folder`; with none, only names are allowed."""
        find = partial(resolve, folder=folder) if folder else house_bot
        names = dict.fromkeys(goal.against for goal in goals)
        return {name: self.hosted[name]() if name in self.hosted else find(name) for name in names}


def from_download(source: Path, pool: Pool, sandbox: Sandbox) -> Roll:
    """Read a folder or zip of submissions. Raises UsageError."""
    if not source.exists():
        raise UsageError(f"there is no folder or file {source}")
    if has_script(source) or not (source.is_dir() or is_archive(source)):
        raise UsageError(f"{source} does not hold submissions; to mark one bot, put it in a folder")
    download = read_download(source, scratch := temporary_folder())
    if not any(each.student or isinstance(each.bot, Program) for each in download.submissions):
        causes = (f"{printable(each.files[0])}: {each.bot}" for each in download.submissions)
        raise UsageError(f"{source} holds no bot", "\n".join(causes))
    names = Counter(each.name for each in download.submissions)
    candidates = []
    for account, each in named(download.submissions):
        student = each.student
        # `ann.pdf` stands for Ann only if there is no `ann.py`.
        is_somebody = isinstance(each.bot, Program) or names[each.name] == 1
        candidates.append(
            Candidate(
                account=account,
                bot=each.bot,
                pool=pool,
                submission=encodable(", ".join(each.files)),
                people=student.people if student else ((("Name", each.name),),) * is_somebody,
                notes=tuple(filter(None, ("late" * student.late, encodable(student.doubt))))
                if student
                else (),
            )
        )
    candidates.sort(key=lambda each: each.account.lower())
    return Roll(candidates, sandbox, download.passed_over).hiding([source.absolute(), scratch])
