"""The bots that a command names, and whose they are."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from arena.core.protocol.names import HOUSE_BOTS
from arena.errors import ArenaError, UsageError
from arena.results.log.disk import temporary_folder
from arena.runtime.programs.downloads import Submission, read_download
from arena.runtime.programs.main_file import SCRIPTS, has_script, speaks
from arena.runtime.programs.program import Program, unique
from arena.runtime.programs.resolving import resolve
from arena.text import printable
from arena.tools.contest.batch import Unfit
from arena.tools.contest.report import StudentRow
from arena.tools.contest.sweep import named_by_arguments


@dataclass
class Entrants:
    programs: list[Program] = field(default_factory=list)
    """In the order given, under unique names."""
    candidates: dict[str, str] = field(default_factory=dict)
    """The first programs, if they are to face a field of the others: each BOT as it was typed."""
    submitted: dict[str, str] = field(default_factory=dict)
    """For each that came from a folder of submissions, what it is called there."""
    students: dict[str, StudentRow] = field(default_factory=dict)
    folders: list[Path] = field(default_factory=list)
    """Where the submissions lie, packed and unpacked."""
    unreadable: list[Unfit] = field(default_factory=list)
    """What lies in those folders and is no bot."""


def gather(bots: Sequence[str], others: Iterable[str] = (), *, candidates: bool = False) -> Entrants:
    """Each of `bots` is one bot. Each of `others` may also be a folder or zip of submissions, or a list."""
    entrants = Entrants()
    programs = [resolve(bot) for bot in bots]
    found: list[Program | Submission] = [*(named_by_arguments(programs) if candidates else programs)]
    for text in (part for other in others for part in _listed(other)):
        if _may_hold_submissions(text) and (submissions := _submissions(text, scratch := temporary_folder())):
            found += submissions
            entrants.folders += [Path(text).absolute(), scratch]
        else:
            found.append(resolve(text))
    found.sort(key=_is_broken)  # What cannot play takes no name from what can.
    for name, each in zip(unique(map(_wanted_name, found)), found, strict=True):
        if isinstance(each, Program):
            entrants.programs.append(replace(each, name=name))
        else:
            _enter(entrants, name, each)
    if candidates:
        entrants.candidates = {
            each.name: _encodable(bot) for each, bot in zip(entrants.programs, bots, strict=False)
        }
    return entrants


def _enter(entrants: Entrants, name: str, submission: Submission) -> None:
    bot, student = submission.bot, submission.student
    if isinstance(bot, Program):
        entrants.programs.append(replace(bot, name=name))
    else:
        entrants.unreadable.append(Unfit(name, f"{name}: {bot}"))
    if student or isinstance(bot, Program):
        entrants.submitted[name] = _encodable(", ".join(submission.files))
    if student:
        main = bot.recipe.main if isinstance(bot, Program) else ""
        entrants.students[name] = StudentRow(
            _encodable(student.name), student.id, student.late, _encodable(main)
        )


def _may_hold_submissions(text: str) -> bool:
    # Unlike Path's methods, these do not raise for a command that is too long to be a path.
    if os.path.isdir(text):  # noqa: PTH112
        return not has_script(Path(text))
    return text.lower().endswith(".zip") and os.path.isfile(text)  # noqa: PTH113


def _submissions(text: str, scratch: Path) -> list[Submission]:
    """Empty for a zip that holds the files of one bot."""
    submissions = read_download(Path(text), scratch)
    programs = [each.bot for each in submissions if isinstance(each.bot, Program)]
    if any(each.student for each in submissions):
        return submissions
    if Path(text).is_file() and (
        any(each.files[0] in SCRIPTS for each in submissions)
        or sum(speaks(bot.folder) for bot in programs) == 1
    ):
        return []
    if not programs:
        causes = (f"{printable(each.files[0])}: {each.bot}" for each in submissions)
        raise UsageError(f"{printable(text)} holds no bot", "\n".join(causes))
    return submissions


def _is_broken(entrant: Program | Submission) -> bool:
    return isinstance(entrant, Submission) and isinstance(entrant.bot, ArenaError)


def _wanted_name(entrant: Program | Submission) -> str:
    if isinstance(entrant, Submission) and _is_broken(entrant) and not entrant.student:
        return _encodable(entrant.files[0])
    return entrant.name


def _encodable(name: str) -> str:
    """A file's name may hold bytes that are no text, which JSON cannot carry."""
    return name.encode(errors="backslashreplace").decode()


def _listed(text: str) -> list[str]:
    """A command may have commas of its own, so only house bots and paths make a list."""
    parts = text.split(",")
    return parts if all(part in HOUSE_BOTS or (part and os.path.exists(part)) for part in parts) else [text]  # noqa: PTH110
