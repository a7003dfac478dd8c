"""One submission, from what was handed in to a folder that holds a bot. Every command reads it here."""

import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.errors import ArenaError
from arena.runtime.programs.archives import (
    Allowance,
    Member,
    Unpacker,
    UnpackLimits,
    archive_stem,
    is_archive,
    listed,
    members,
)
from arena.runtime.programs.languages import TEXT_SUFFIXES, is_vendored, recipe_for
from arena.runtime.programs.litter import BUILDS, ENVIRONMENTS, Marks, written_by_tools
from arena.runtime.programs.main_file import has_code, program_in
from arena.runtime.programs.program import MADE, Program
from arena.runtime.programs.toolchains import is_package
from arena.text import printable

_USUAL = UnpackLimits()
_SAVED_AS = re.compile(r"(.+?)(?: ?\(\d+\))?(\.\w+)(?:\.txt)?", re.IGNORECASE)
"""A browser numbers a second download, as in `bot (1).py`, and Notepad adds `.txt`."""
_JAVA_TYPE = re.compile(
    rb"(?m)^public\s+(?:(?:final|abstract|sealed)\s+)?(?:class|interface|enum|record)\s+(\w+)"
)


def read_submission(source: Path, target: Path, limits: UnpackLimits = _USUAL) -> Program:
    """Copy a file, a folder or an archive to the new folder `target`, and say how to run it from there.

    `target` appears whole or not at all, and holds only ordinary files. Later, `program_in(target)` gives
    the same program. Raises ArenaError, in words for the author that name no path of this machine.
    """
    if is_archive(source) and source.stat().st_size > limits.size:
        raise ArenaError(f"{printable(source.name)} is more than {limits.size / 1e6:g} MB")
    with members(source, Allowance(limits)) as files:
        return read_members(files, target, limits, archive_stem(source.name) or source.resolve().name)


def read_members(
    files: Iterable[Member], target: Path, limits: UnpackLimits = _USUAL, name: str = "bot"
) -> Program:
    """`read_submission`, for some files of a folder or an archive. If they are a package, it gets `name`."""
    target = target.absolute()
    files = listed(files)  # Before anything is written, as the target may lie in the folder that is read.
    name = re.sub(r"\W", "_", name[:50]) or "bot"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target.parent, prefix=".unpacking-") as scratch:
            draft, dropped = _unpack(files, Path(scratch, "clean", name), limits, [ENVIRONMENTS, BUILDS])
            recipe = program_in(draft).recipe
            if dropped and recipe.run != MADE and not (recipe.otherwise or recipe).build:
                # Nothing will build it again, and a script may run what its author built.
                draft, _ = _unpack(files, Path(scratch, "whole", name), limits, [ENVIRONMENTS])
            draft.rename(target)
        return program_in(target)
    except OSError as error:
        raise ArenaError(f"cannot unpack the submission: {error.strerror}") from None


def _unpack(
    files: list[Member], folder: Path, limits: UnpackLimits, litter: list[Marks]
) -> tuple[Path, bool]:
    """Return the folder that holds the bot, and whether a build's output was left out.

    An archive that lies beside code is that code's data, and stays as it is.
    """
    unpacker, allowance, dropped = Unpacker(limits), Allowance(limits), False

    def write(files: list[Member], folder: Path) -> None:
        nonlocal dropped
        for marks in litter:
            is_written = written_by_tools((each.path for each in files), marks)
            kept = [each for each in files if not is_written(each.path)]
            files, dropped = kept, dropped or (marks is BUILDS and len(kept) < len(files))
        folder.mkdir(parents=True)
        unpacker.write(files, folder)

    write(files, folder)
    for depth in count(1):
        _restore_names(folder)
        if not (archives := [] if has_code(folder) else sorted(filter(is_archive, folder.rglob("*")))):
            break
        if depth > limits.zips:
            raise ArenaError(f"there are archives within archives, more than {limits.zips} deep")
        for path in archives:
            inside = path.with_name(f"{path.name}.files")
            with members(path, allowance) as inner:
                write(list(inner), inside)
            path.unlink()
            inside.rename(path)
    return _unwrapped(folder.parent), dropped


def _restore_names(folder: Path) -> None:
    """Give sources the names that imports and compilers look for, where those are free."""
    for path in sorted(folder.rglob("*")):
        saved = _SAVED_AS.fullmatch(path.name)
        if not (saved and path.is_file() and (suffix := saved[2].lower()) in TEXT_SUFFIXES):
            continue
        public = _JAVA_TYPE.search(path.read_bytes()) if suffix == ".java" else None
        proper = path.with_name((public[1].decode() if public else saved[1]) + suffix)
        if not is_vendored(path.relative_to(folder)) and (not proper.exists() or proper.samefile(path)):
            path.rename(proper)


def _unwrapped(folder: Path) -> Path:
    """Take off the folders that only wrap it. A Python package's own folder is not one."""
    while len(inside := list(folder.iterdir())) == 1 and inside[0].is_dir():
        if is_package(inside[0]):
            inside[0].rename(folder / inside[0].name.replace(".", "_"))
            return folder
        folder = inside[0]
    if len(inside) == 1 and inside[0].suffix == ".go":
        inside[0].rename(folder / recipe_for(inside[0]).places[0])  # Go passes over some names.
    return folder
