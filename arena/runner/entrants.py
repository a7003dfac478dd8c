"""The bots of a run, from what the user typed."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from arena.errors import UsageError
from arena.processes.program import Program, unique_names
from arena.processes.resolving import list_submissions, resolve
from arena.protocol.house import HOUSE_BOTS
from arena.runner.batch import Unfit


@dataclass
class Entrants:
    programs: list[Program] = field(default_factory=list)
    """In the order given, under unique names."""
    submitted: dict[str, str] = field(default_factory=dict)
    """For each that came from a folder of submissions, what it is called there."""
    folders: list[Path] = field(default_factory=list)
    unreadable: list[Unfit] = field(default_factory=list)
    """What lies in those folders and is no bot."""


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
