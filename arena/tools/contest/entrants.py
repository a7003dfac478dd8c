"""The bots that a command names, and whose they are."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from arena.core.protocol.names import HOUSE_BOTS
from arena.errors import ArenaError, UsageError
from arena.results.log.disk import temporary_folder
from arena.runtime.programs.archives import archive_stem
from arena.runtime.programs.downloads import Download, Submission, read_download
from arena.runtime.programs.main_file import SCRIPTS, has_script, is_project, speaks
from arena.runtime.programs.program import Program, unique
from arena.runtime.programs.resolving import resolve
from arena.text import first_few, printable, warn
from arena.tools.contest.batch import Unfit
from arena.tools.contest.report import StudentRow
from arena.tools.contest.sweep import named_by_arguments

_PARTS = {"test", "tests", "examples", "node_modules", "vendor", "target"}
_Entrant = TypeVar("_Entrant", bound=Program | Submission)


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
    passed_over: dict[str, str] = field(default_factory=dict)
    """What else lies there, with the reason for which it does not play."""


def gather(bots: Sequence[str], others: Iterable[str] = (), *, candidates: bool = False) -> Entrants:
    """Find the bots that a command names.

    Each of `bots` is one bot. Each of `others` may also be a folder or zip of submissions, or a list.
    """
    entrants = Entrants()
    programs = [_one_bot(bot) for bot in bots]
    found: list[Program | Submission] = [*(named_by_arguments(programs) if candidates else programs)]
    for text in (part for other in others for part in _listed(other)):
        if _may_hold_submissions(text) and (download := _submissions(text, scratch := temporary_folder())):
            found += download.submissions
            entrants.passed_over |= {encodable(name): why for name, why in download.passed_over.items()}
            entrants.folders += [Path(text).absolute(), scratch]
        else:
            found.append(resolve(text))
    for name, each in named(found):
        if isinstance(each, Program):
            entrants.programs.append(replace(each, name=name))
        else:
            _enter(entrants, name, each)
    if candidates:
        entrants.candidates = {
            each.name: encodable(bot) for each, bot in zip(entrants.programs, bots, strict=False)
        }
    return entrants


def _one_bot(text: str) -> Program:
    """Resolve a BOT. Refuse a course system's download, and warn of a folder that seems to hold several."""
    found: list[Submission] = []
    with suppress(UsageError), TemporaryDirectory(prefix="arena-") as scratch:
        if _may_hold_submissions(text):  # If it cannot be read, `resolve` says why.
            found = _bots_in(read_download(Path(text), Path(scratch)))
    several = f"{text} holds {len(found)} submissions ({first_few([each.name for each in found])})"
    advice = "to play each, name them one by one, or use arena tournament or arena grade"
    if sum(bool(each.student) for each in found) > 1:
        raise UsageError(printable(f"{several}, and is not one bot; {advice}"))
    program = resolve(text)
    if len(found) > 1:
        warn(f"it seems that {several}, but only {program.recipe.main} plays; {advice}")
    return program


def _bots_in(download: Download) -> list[Submission]:
    """Those that are a student's, or that look like a bot and not like a part of one."""
    return [
        each
        for each in download.submissions
        if each.student
        or (isinstance(each.bot, Program) and each.name not in _PARTS and speaks(each.bot.folder))
    ]


def named(found: Iterable[_Entrant]) -> Iterator[tuple[str, _Entrant]]:
    """Give each a name of its own. What cannot play takes no name from what can."""
    found = sorted(found, key=_is_broken)
    return zip(unique(map(_wanted_name, found)), found, strict=True)


def _enter(entrants: Entrants, name: str, submission: Submission) -> None:
    bot, student = submission.bot, submission.student
    if isinstance(bot, Program):
        entrants.programs.append(replace(bot, name=name))
    else:
        entrants.unreadable.append(Unfit(name, f"{name}: {bot}"))
    if student or isinstance(bot, Program):
        entrants.submitted[name] = encodable(", ".join(submission.files))
    if student:
        main = bot.recipe.main if isinstance(bot, Program) else ""
        entrants.students[name] = StudentRow(
            encodable(student.name),
            encodable(student.id),
            student.late,
            encodable(main),
            encodable(student.doubt),
        )


def _may_hold_submissions(text: str) -> bool:
    # Unlike Path's methods, these do not raise for a command that is too long to be a path.
    if os.path.isdir(text):  # noqa: PTH112
        return not has_script(Path(text))
    return bool(archive_stem(text)) and os.path.isfile(text)  # noqa: PTH113


def _submissions(text: str, scratch: Path) -> Download | None:
    """None for a project or an archive that holds the files of one bot."""
    download = read_download(Path(text), scratch)
    submissions = download.submissions
    programs = [each.bot for each in submissions if isinstance(each.bot, Program)]
    if any(each.student for each in submissions):
        return download
    names, bots = [each.files[0] for each in submissions], len(_bots_in(download))
    if Path(text).is_file() and (bots == 1 or not set(SCRIPTS).isdisjoint(names)):
        return None
    if is_project(names) and bots <= 1:  # Beside several bots, a Makefile is the teacher's.
        return None
    if not programs:
        causes = (f"{printable(each.files[0])}: {each.bot}" for each in submissions)
        raise UsageError(f"{printable(text)} holds no bot", "\n".join(causes))
    return download


def _is_broken(entrant: Program | Submission) -> bool:
    return isinstance(entrant, Submission) and isinstance(entrant.bot, ArenaError)


def _wanted_name(entrant: Program | Submission) -> str:
    if isinstance(entrant, Submission) and _is_broken(entrant) and not entrant.student:
        return encodable(entrant.files[0])
    return entrant.name


def encodable(name: str) -> str:
    """A file's name may hold bytes that are no text, which JSON cannot carry."""
    return name.encode(errors="backslashreplace").decode()


def _listed(text: str) -> list[str]:
    """A command may have commas of its own, so only house bots and paths make a list."""
    parts = text.split(",")
    return parts if all(part in HOUSE_BOTS or (part and os.path.exists(part)) for part in parts) else [text]  # noqa: PTH110
